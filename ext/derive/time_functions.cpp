#include "derive/time_functions.h"

#include <cmath>

#include "calendar/date_parts.h"
#include "derive/grid.h"

namespace almanac::derive {
namespace {

// As in T-SQL, a small number counts days from 1900-01-01.
std::optional<Instant> date_argument(Value argument) {
  constexpr double kMostDays = 700'000;
  if (!argument.is_number() || std::abs(argument.number()) > kMostDays) {
    const std::optional<Time> time = time_argument(argument);
    return time ? std::optional(time->instant) : std::nullopt;
  }
  return kDayZero + std::chrono::round<std::chrono::milliseconds>(
                        std::chrono::duration<double, std::ratio<86400>>(argument.number()));
}

CalendarDuration part_argument(const Call& call) {
  return *call.cached<CalendarDuration>(0, [&] { return date_part(call.text(0)); });
}

void call_dateadd(const Call& call) {
  const CalendarDuration part = part_argument(call);
  const ParsedNumber count = parse_number(call[1], {});
  const std::optional<Instant> time = date_argument(call[2]);
  if (count.outcome == Outcome::kBlank || !time) return;
  if (count.outcome != Outcome::kOk)
    throw Error(describe(call[1]) + " is not a number; give the count of parts to add");
  call.result(Value::of_text(TimeWriter().timestamp(date_add(part, count.number.number(), *time))));
}

void call_datediff(const Call& call) {
  const CalendarDuration part = part_argument(call);
  const std::optional<Instant> from = date_argument(call[1]);
  const std::optional<Instant> to = date_argument(call[2]);
  if (from && to) call.result(Value::of_integer(date_difference(part, *from, *to)));
}

void call_time_bucket(const Call& call) {
  if (call[0].is_null() || (call.size() > 2 && call[2].is_null())) return;
  const auto frequency = call.cached<Frequency>(0, [&] { return parse_frequency(call.text(0)); });
  const TimeZone zone =
      call.size() > 2 ? *call.cached<TimeZone>(2, [&] { return TimeZone::named(call.text(2)); }) : TimeZone();
  const BoundaryGrid grid(*frequency, zone);
  if (const std::optional<Time> time = time_argument(call[1])) {
    call.result(Value::of_text(TimeWriter().timestamp(grid.boundary(grid.number_at(time->instant)))));
  }
}

}  // namespace

std::optional<Time> time_argument(Value argument) {
  const ParsedTime parsed = parse_time(argument, {});
  if (parsed.outcome == Outcome::kBlank) return std::nullopt;
  if (parsed.outcome == Outcome::kOk) return parsed.time;
  throw Error(describe(argument) + " cannot be read as a time; pass it through almanac_time(x, options) and " +
              time_advice(argument, {}));
}

std::vector<Function> time_functions() {
  return {{"dateadd", "part, count, time", "The time plus a count of years, months, days, ..., as in T-SQL", 3, 3,
           Effect::kPure, call_dateadd},
          {"datediff", "part, from, to", "How many boundaries of a date part lie between two times, as in T-SQL", 3, 3,
           Effect::kPure, call_datediff},
          {"time_bucket", "frequency, time[, zone]", "The start of the bucket that holds the time, in UTC", 2, 3,
           Effect::kPure, call_time_bucket}};
}

}  // namespace almanac::derive
