#include "model/fact_times.h"

#include <algorithm>
#include <string>

#include "calendar/period_names.h"
#include "values/time_parser.h"
#include "vector/counted_times.h"

namespace almanac::model {

void write_nulls(std::size_t size, Vector& out) {
  static const auto only_null = std::make_shared<const Dictionary>(std::vector<Value>(1));
  std::ranges::fill(out.make_codes(size, only_null), 0);
}

FactTimes::FactTimes(const ModelDefinition& model, std::size_t fact, const Options& values, ExecutionContext& context)
    : model_(model),
      fact_(model.star.facts[fact]),
      table_(model.tables[fact]),
      context_(context),
      formats_(fact_.times(values)) {
  if (fact_.unit) input_unit_ = model.calendar.periods(context, *fact_.unit);
}

const TimeFormat& FactTimes::format_in(Value zone) {
  if (const TimeFormat* format = formats_.of(zone)) return *format;
  context_.diagnostics().unreadable(
      zone, "a time zone", table_.columns[table_.zone.value_or(0)].column.name, {},
      "time_zone_column takes a name such as 'Europe/Berlin', or up to 24 hours either way");
  return formats_.plain();
}

FactTime FactTimes::read(Value cell, const TimeFormat& format) {
  const std::string& name = (*fact_.table)[fact_.time.value_or(0)].name;
  if (!input_unit_) {
    if (is_quiet_ && !cell.is_null() && parse_time(cell, format, Months::kAllowed).outcome != Outcome::kOk)
      throw NeedsItsTurn();
    const std::optional<Time> time = context_.diagnostics().time(cell, format, name, {}, Months::kAllowed);
    if (!time) return {};
    return {KeyDates::at(time->instant), {time->written_day(), last_day_of(*time) + kOneDay}, &format};
  }
  if (is_blank_time(cell, format)) return {};
  std::optional<Period> period = fact_.unit == Unit::kFiscalYear ? input_unit_->read_year_span(cell) : std::nullopt;
  if (!period) period = input_unit_->read(cell, format);
  if (!period) {
    context_.diagnostics().unreadable(cell, input_unit_->expected(), name, {}, input_unit_->advice(cell, format));
    return {};
  }
  const Day first = input_unit_->first_day(*period);
  return {KeyDates::at(midnight(first, format)), {first, input_unit_->first_day(*period + 1)}, &format};
}

void FactTimes::read(const Vector& cells, Row zones, std::vector<FactTime>& out) {
  out.resize(cells.size());
  if (!zones.empty()) {
    for (std::size_t row = 0; row < out.size(); ++row) out[row] = read(cells.value(row), format_in(zones[row]));
    return;
  }
  const TimeFormat& format = formats_.plain();
  if (const std::optional<CountedTimes> counted = CountedTimes::of(cells, format);
      counted && !input_unit_ && cells.types() == nullptr) {
    std::ranges::transform(cells.numbers(), out.begin(), [&](std::int64_t count) {
      const Instant instant = counted->time(count).instant;
      return FactTime{KeyDates::at(instant), {day_of(instant), day_of(instant) + kOneDay}, &format};
    });
    return;
  }
  const Vector* coded = encoder_.encode(cells, encoded_);
  const std::span<FactTime> known = coded != nullptr ? known_.of(coded->dictionary()) : std::span<FactTime>();
  for (std::size_t row = 0; row < out.size(); ++row) {
    FactTime unkept;
    FactTime& own = coded != nullptr ? known[coded->codes()[row]] : unkept;
    if (own.days.empty()) own = read(cells.value(row), format);
    out[row] = own;
  }
}

Code FactTimes::code_of(PeriodNames& names, const FactTime& time) const {
  const DayWindow days = time.days;
  if (days.empty() || (fact_.holds_intervals && days.from == kLastDay)) return 0;
  const std::optional<Duration> length = names.grain.length;
  const bool is_instant = length && days.to - days.from == kOneDay;
  const Interval own =
      is_instant ? Interval{time.dates.first, time.dates.first + Duration{1}} : Interval{days.from, days.to};
  const TimeFormat* clock = length ? time.format : nullptr;
  if (names.latest.shared_with(own) == own && names.latest_format == clock) return names.latest_code;

  const Periods& periods = names.periods;
  const Period period = periods.of(days.from);
  if (days.to > periods.first_day(period + 1)) {
    throw Error("a row of " + fact_.alias + " stands for the days from " + spell_day(days.from) +
                ", which lie in more than one " + std::string(keyword(periods.unit())) + "; ask for a longer unit");
  }
  names.latest_format = clock;
  names.latest = length ? ClockPeriods(*length, *clock).holding(own.from)
                        : Interval{periods.first_day(period), periods.first_day(period + 1)};
  const auto [entry, is_new] = names.codes.try_emplace({names.latest.from, clock});
  if (is_new) {
    const std::string name = length ? ClockPeriods(*length, *clock).spell(names.latest.from) : periods.spell(period);
    entry->second = names.names->add(Value::of_text(name));
  }
  return names.latest_code = entry->second;
}

void FactTimes::name_periods(Grain grain, std::span<const FactTime> times, Vector& out) {
  auto names = std::ranges::find(names_, grain, &PeriodNames::grain);
  if (names == names_.end()) names = names_.insert(names, {grain, model_.calendar.periods(context_, grain.unit)});
  std::ranges::transform(times, out.make_codes(times.size(), {}).begin(),
                         [&](const FactTime& time) { return code_of(*names, time); });
  out.set_dictionary({names->names});
}

}  // namespace almanac::model
