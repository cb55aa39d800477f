#include "temporal/input_times.h"

#include "values/text.h"

namespace almanac {
namespace {

constexpr std::int64_t kLongestDelay = 100'000;

}  // namespace

OptionList input_time_options() {
  return interval_options() +
         OptionList{{"period", "Instead of from and to: a column that names a period of `unit`"},
                    {"key_date", "One or more date columns; a row joins only the versions valid on those dates"},
                    {"unit", "The kind of period that period and key_date name: day, week, month, quarter, year, ..."},
                    {"day", "With key_date and unit: first (default), last or N, the day of the period that counts"},
                    {"delay", "Days to add to each key date"}};
}

std::int64_t day_number(const Options& options) {
  const Option* day = options.find("day");
  if (day == nullptr || same_name(day->text(), "first")) return 1;
  if (same_name(day->text(), "last")) return kLastDayOfPeriod;
  if (parse_number(Value::of_text(day->text()), {}).outcome != Outcome::kOk) {
    day->fail("is not a day of a period; write first, last or a number from 1");
  }
  return day->integer(1, INT32_MAX);
}

Span span_of(const Periods& periods, Period period, const TimeFormat& format) {
  const Day last = periods.last_day(period);
  Time end{midnight(last, format)};
  end.offset_seconds = static_cast<std::int32_t>(std::chrono::floor<std::chrono::seconds>(last - end.instant).count());
  return {{midnight(periods.first_day(period), format)}, to_bound(end, Bounds::kClosed, {.rules = format.rules})};
}

InputTimes::InputTimes(const Options& own, Input& input, BindContext& context, const CalendarSource& outer)
    : interval_(own, context.options(), input),
      key_dates_(input.columns(own.find("key_date"))),
      day_(day_number(own)),
      delay_(own.integer("delay", -kLongestDelay, kLongestDelay, 0)),
      calendar_(own, context, interval_.format(), outer) {
  own.exclusive("period", "from");
  own.exclusive("period", "to");
  own.needs("period", "unit");
  own.needs("day", "unit");
  own.needs("day", "key_date");
  own.needs("delay", "key_date");
  if (!own.has("period")) own.needs("unit", "key_date");
  if (const Option* period = own.find("period")) period_ = input.column(*period);
  if (const Option* unit = own.find("unit")) unit_ = unit_of(*unit);
  for (const std::string_view option : {"unit", "delay"}) {
    if (own.has(option) && interval_.format().encoding == TimeEncoding::kNumber) {
      own.required(option).fail("needs dates, and time_format=number gives plain numbers; leave one of them out");
    }
  }
}

std::vector<std::size_t> InputTimes::columns() const {
  std::vector<std::size_t> all = interval_columns();
  all.insert(all.end(), key_dates_.begin(), key_dates_.end());
  return all;
}

InputTimes::TimesReader::TimesReader(const InputTimes& times, const ScanLayout& layout, ExecutionContext& context)
    : times_(times),
      layout_(layout),
      diagnostics_(context.diagnostics()),
      interval_(times.interval_, layout, diagnostics_) {
  if (times.unit_) periods_ = times.calendar_.periods(context, *times.unit_);
  for (const std::size_t column : times.key_dates_)
    key_dates_.emplace_back(layout, column, times.interval_.format(), diagnostics_);
}

void InputTimes::TimesReader::start(const Batch& batch) {
  batch_ = &batch;
  interval_.start(batch);
  for (TimeColumn& column : key_dates_) column.start(batch);
}

std::optional<Period> InputTimes::TimesReader::period(std::size_t row, std::size_t column) {
  const Value cell = batch_->vector(layout_.position(column)).value(row);
  const TimeFormat& format = times_.interval_.format();
  const std::optional<Period> named = periods_->read(cell, format);
  if (!named && !is_blank_time(cell, format)) {
    diagnostics_.unreadable(cell, periods_->expected(), layout_.input()[column].name,
                            layout_.key(layout_.row(*batch_, row, row_)), periods_->advice(cell, format));
  }
  return named;
}

// A blank is read again, since each may have to raise a warning.
KeyDates InputTimes::TimesReader::day_of_period(std::size_t row, std::size_t column) {
  const Vector& cells = batch_->vector(layout_.position(column));
  KeyDates unkept;
  KeyDates& known =
      cells.kind() == Vector::Kind::kCodes ? period_dates_.of(cells.dictionary())[cells.codes()[row]] : unkept;
  if (known.first == known.last) return known;
  const std::optional<Period> named = period(row, column);
  if (!named) return KeyDates::blank();
  const Day day = periods_->nth_day(*named, times_.day_) + times_.delay_;
  return known = KeyDates::at(midnight(day, times_.interval_.format()));
}

KeyDates InputTimes::TimesReader::key_date(std::size_t row, std::size_t which) {
  if (periods_) return day_of_period(row, times_.key_dates_[which]);
  const std::optional<Time> time = key_dates_[which].read(row);
  if (!time) return KeyDates::blank();
  const TimeFormat& format = times_.interval_.format();
  const bool moves_date = times_.delay_.count() != 0 && time->precision == Precision::kDay && format.rules;
  return KeyDates::at(moves_date ? midnight(time->written_day() + times_.delay_, format)
                                 : time->instant + times_.delay_);
}

std::optional<Span> InputTimes::TimesReader::span(std::size_t row) {
  if (!times_.period_) return interval_.read_valid(row);
  const std::optional<Period> named = period(row, *times_.period_);
  return named ? span_of(*periods_, *named, times_.interval_.format()) : Span{.to = {kForever}};
}

KeyDates InputTimes::TimesReader::dates(std::size_t row) {
  KeyDates all;
  for (std::size_t which = 0; which < key_dates_.size(); ++which) all = all.with(key_date(row, which));
  return all;
}

bool InputTimes::TimesReader::add(std::size_t row, TimedRows& rows) {
  if (times_.period_ || times_.interval_.exist()) {
    const std::optional<Span> own = span(row);
    if (!own) return false;
    append_per_row(rows.spans, *own);
  }
  if (!key_dates_.empty()) append_per_row(rows.dates, dates(row));
  return true;
}

}  // namespace almanac
