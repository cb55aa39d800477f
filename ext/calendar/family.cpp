// period_start, period_end, period_of and almanac_calendar.
#include "engine/core/family.h"

#include "calendar/call_options.h"
#include "calendar/date_dimension.h"
#include "engine/columns/calendar_options.h"

namespace almanac {
namespace {

// What the arguments (value, unit[, options]) stand for.
class PeriodCall {
 public:
  PeriodCall(const Call& call, std::string_view function) : value_(call[0]) {
    const Grain grain = grain_named(call.text(1));
    // SQLite keeps what belongs to a constant argument for the whole statement.
    kept_ = call.cached<Kept>(call.size() - 1, [&] {
      if (call.is_estimate() && names_calendar_table(call.text(2))) return Kept{.is_estimate = true};
      return Kept{read_call_options(call.connection(), function, call.text(2), call.is_bound(2))};
    });
    if (kept_->grain == grain) return;
    kept_->periods.emplace(kept_->options.calendar, grain.unit);
    kept_->clock.reset();
    if (grain.length) kept_->clock.emplace(*grain.length, format());
    kept_->grain = grain;
  }

  bool has_result() const { return !kept_->is_estimate && !is_blank_time(value_, format()); }

  // These last as long as this object.
  Value start() { return kept_->clock ? write(clock_start()) : write(periods().first_day(named())); }
  Value end() {
    return kept_->clock ? write(kept_->clock->last_of(clock_start())) : write(periods().last_day(named()));
  }
  Value name() {
    return Value::of_text(text_ = kept_->clock ? kept_->clock->spell(clock_start()) : periods().spell(holding()));
  }

 private:
  struct Kept {
    CallOptions options = {};
    std::optional<Grain> grain = {};
    std::optional<Periods> periods = {};
    std::optional<ClockPeriods> clock = {};  // under a day
    bool is_estimate = false;                // the planner's, for which no table is read
  };

  Period named() const {
    if (const std::optional<Period> period = periods().read(value_, format())) return *period;
    fail(periods().expected(), periods().advice(value_, format()));
  }

  Period holding() const {
    const ParsedTime parsed = parse_time(value_, format(), Months::kAllowed);
    const std::optional<Period> period = parsed.outcome == Outcome::kOk ? periods().holding(parsed.time) : std::nullopt;
    if (!period) fail("a time", time_advice(value_, format()));
    return *period;
  }

  Instant clock_start() const {
    const ParsedTime parsed = parse_time(value_, format());
    if (parsed.outcome != Outcome::kOk) fail("a time", time_advice(value_, format()));
    return kept_->clock->start_of(parsed.time.instant);
  }

  Value write(Day day) { return write_day(day, format(), writer_); }
  Value write(Instant instant) {
    if (format().encoding == TimeEncoding::kText) return Value::of_text(text_ = kept_->clock->spell(instant));
    return writer_.write(instant, Precision::kSecond, format().encoding);
  }

  const Periods& periods() const { return *kept_->periods; }
  const TimeFormat& format() const { return kept_->options.format; }
  [[noreturn]] void fail(const std::string& expected, const std::string& advice) const {
    throw Error("cannot read " + describe(value_) + " as " + expected + "; " + advice);
  }

  Value value_;
  std::shared_ptr<Kept> kept_;
  TimeWriter writer_;
  std::string text_;
};

bool gives_null(const Call& call) { return call[0].is_blank() || call[1].is_null(); }

void period_start(const Call& call) {
  if (gives_null(call)) return;
  PeriodCall given(call, "period_start");
  if (given.has_result()) call.result(given.start());
}

void period_end(const Call& call) {
  if (gives_null(call)) return;
  PeriodCall given(call, "period_end");
  if (given.has_result()) call.result(given.end());
}

void period_of(const Call& call) {
  if (gives_null(call)) return;
  PeriodCall given(call, "period_of");
  if (given.has_result()) call.result(given.name());
}

Function period_function(std::string_view name, std::string_view arguments, std::string_view help,
                         void (*scalar)(const Call&)) {
  return {name, arguments, help, 2, 3, Effect::kPure, scalar, nullptr, calendar_function_options()};
}

}  // namespace

Family calendar_family() {
  return {.modules = {{.name = "almanac_calendar",
                       .help = "almanac_calendar(from, to[, options]): a date dimension, one row per day",
                       .options = calendar_function_options(),
                       .eponymous = define<DateDimension>}},
          .functions = {
              period_function("period_start", "value, unit[, options]", "The first day or second of a period",
                              period_start),
              period_function("period_end", "value, unit[, options]", "The last day or second of a period", period_end),
              period_function("period_of", "time, unit[, options]", "The period that holds a time", period_of),
          }};
}

}  // namespace almanac
