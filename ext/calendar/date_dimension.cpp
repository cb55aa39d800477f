#include "calendar/date_dimension.h"

#include <array>

#include "calendar/call_options.h"
#include "engine/scan/execution_context.h"

namespace almanac {
namespace {

constexpr std::array kDimensionUnits{Unit::kWeek,       Unit::kMonth,        Unit::kQuarter,       Unit::kYear,
                                     Unit::kFiscalWeek, Unit::kFiscalPeriod, Unit::kFiscalQuarter, Unit::kFiscalYear};
constexpr std::size_t kFirstUnitColumn = 2;

bool is_year(Unit unit) { return months_in(unit) == 12; }

// A month stands for all its days. Nothing for a blank.
std::optional<Day> bounding_day(Value argument, const TimeFormat& format, bool last) {
  const ParsedTime parsed = parse_time(argument, format, Months::kAllowed);
  if (parsed.outcome == Outcome::kBlank) return std::nullopt;
  if (parsed.outcome != Outcome::kOk) {
    throw Error("cannot read " + describe(argument) + " as a date; " + time_advice(argument, format));
  }
  return last ? last_day_of(parsed.time) : parsed.time.written_day();
}

class DayRows : public RowStream {
 public:
  DayRows(const CallOptions& options, Day first, Day last, InterruptCheck& interrupts)
      : format_(options.format), first_(first), last_(last), day_(first), interrupts_(interrupts) {
    for (const Unit unit : kDimensionUnits) {
      const Periods& periods = columns_.emplace_back(Current{{options.calendar, unit}}).periods;
      periods.require(first);
      periods.require(last);
    }
  }

  bool next(std::span<Value> row) override {
    if (day_ > last_) return false;
    interrupts_.poll();
    row[0] = write_day(day_, format_, writer_);
    row[1] = Value::of_integer(std::chrono::weekday{day_}.iso_encoding());
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      Current& column = columns_[i];
      if (day_ == first_ || day_ == column.end) column.move_to(day_);
      row[kFirstUnitColumn + i] =
          is_year(column.periods.unit()) ? Value::of_integer(column.year) : Value::of_text(column.name);
    }
    day_ += std::chrono::days{1};
    return true;
  }

  bool rewind() override {
    day_ = first_;
    return true;
  }

 private:
  struct Current {
    Periods periods;
    Day end = {};
    int year = 0;
    std::string name = {};

    void move_to(Day day) {
      const Period period = periods.of(day);
      end = periods.first_day(period + 1);
      year = periods.label(period).year;
      name = periods.spell(period);
    }
  };

  TimeFormat format_;
  Day first_;
  Day last_;
  Day day_;
  InterruptCheck& interrupts_;
  std::vector<Current> columns_;
  TimeWriter writer_;
};

}  // namespace

DateDimension::DateDimension(BindContext& /*context*/) {
  schema_.key = {schema_.add({"day"})};
  schema_.add({"day_of_week", "INTEGER"});
  for (const Unit unit : kDimensionUnits) schema_.add({std::string(keyword(unit)), is_year(unit) ? "INTEGER" : "TEXT"});
  schema_.arguments = {"from", "to", "options"};
}

std::unique_ptr<RowStream> DateDimension::read(ExecutionContext& context) const {
  const Value text = context.argument(2);
  if (!text.is_null() && !text.is_text()) throw Error("the options are not text; write them as 'fiscal_end=6'");
  const CallOptions options =
      read_call_options(connection(), identity().name, text.is_text() ? text.bytes() : std::string_view{}, false);
  const std::optional<Day> first = bounding_day(context.argument(0), options.format, false);
  const std::optional<Day> last = bounding_day(context.argument(1), options.format, true);
  if (first.has_value() != last.has_value()) {
    throw Error("one end of the range is missing; call almanac_calendar('2024-01-01', '2024-12-31')");
  }
  // min() and max() of an empty table give two NULLs.
  if (!first) return std::make_unique<RowList>();
  return std::make_unique<DayRows>(options, *first, *last, context.interrupts());
}

}  // namespace almanac
