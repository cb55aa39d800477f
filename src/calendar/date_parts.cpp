#include "calendar/date_parts.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "values/error.h"
#include "values/text.h"

namespace almanac {
namespace {

struct NamedPart {
  std::array<std::string_view, 3> names;
  CalendarDuration length;
};

constexpr std::array<NamedPart, 11> kParts{{
    {{"year", "yy", "yyyy"}, {.months = 12}},
    {{"quarter", "qq", "q"}, {.months = 3}},
    {{"month", "mm", "m"}, {.months = 1}},
    {{"day", "dd", "d"}, {.fixed = std::chrono::days{1}}},
    {{"dayofyear", "dy", "y"}, {.fixed = std::chrono::days{1}}},
    {{"weekday", "dw", "w"}, {.fixed = std::chrono::days{1}}},
    {{"week", "wk", "ww"}, {.fixed = std::chrono::days{7}}},
    {{"hour", "hh", "hh"}, {.fixed = std::chrono::hours{1}}},
    {{"minute", "mi", "n"}, {.fixed = std::chrono::minutes{1}}},
    {{"second", "ss", "s"}, {.fixed = std::chrono::seconds{1}}},
    {{"millisecond", "ms", "ms"}, {.fixed = std::chrono::milliseconds{1}}},
}};

std::int64_t part_number(CalendarDuration part, Instant time) {
  constexpr Day kSunday{std::chrono::days{3}};
  if (part.months != 0) return floor_divide(month_number(time), part.months);
  return floor_divide((time - kSunday).count(), part.fixed.count());
}

}  // namespace

std::optional<CalendarDuration> find_date_part(std::string_view name) {
  for (const NamedPart& part : kParts) {
    if (std::ranges::any_of(part.names, [&](std::string_view known) { return same_name(known, name); })) {
      return part.length;
    }
  }
  return std::nullopt;
}

CalendarDuration date_part(std::string_view name) {
  if (const std::optional<CalendarDuration> part = find_date_part(trim(name))) return *part;
  throw Error(describe(Value::of_text(name)) +
              " is not a date part; use year, quarter, month, week, day, hour, minute, second or millisecond");
}

Instant date_add(CalendarDuration part, double count, Instant time) {
  constexpr double kMostMonths = 120'000;
  constexpr double kMostMicroseconds = 3.2e17;
  if (std::abs(count) * static_cast<double>(part.months) <= kMostMonths &&
      std::abs(count) * static_cast<double>(part.fixed.count()) <= kMostMicroseconds) {
    const auto whole = static_cast<std::int64_t>(count);
    time = shift(time, {part.months * whole, part.fixed * whole});
    if (time >= kFirstDay && day_of(time) <= kLastDay) return time;
  }
  throw Error("the result falls outside the years 0001 to 9999; add less");
}

std::int64_t date_difference(CalendarDuration part, Instant from, Instant to) {
  return part_number(part, to) - part_number(part, from);
}

std::int64_t month_number(Instant time) {
  const CivilDate date = civil_date(day_of(time));
  return std::int64_t{date.year} * 12 + date.month - 1;
}

}  // namespace almanac
