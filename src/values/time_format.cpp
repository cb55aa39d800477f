#include "values/time_format.h"

#include <algorithm>
#include <utility>

namespace almanac {
namespace {

// No zone moves a time on the first or the last day, which stand for "always" and "never", out of the years.
bool is_movable(Instant instant) { return instant >= kFirstDay + std::chrono::days{1} && instant < kLastDay; }

Instant midnight_in(const TimeZone* zone, Day day) {
  return zone != nullptr && is_movable(day) ? zone->first_reaching(day) : day;
}

std::int32_t whole_seconds(Duration offset) {
  return static_cast<std::int32_t>(std::chrono::floor<std::chrono::seconds>(offset).count());
}

}  // namespace

const TimeRules& rules_of(const TimeFormat& format) {
  static const TimeRules defaults;
  return format.rules ? *format.rules : defaults;
}

TimeFormat with_rules(TimeFormat format, TimeRules rules) {
  const bool needed = rules.first_year != 0 || rules.pattern || !rules.missing_words.empty() || rules.day_zone();
  const auto is_dated = [](const std::string& word) { return parse_canonical_date(word.substr(0, 10)) != kNoDate; };
  rules.keeps_canonical = !rules.pattern && std::ranges::none_of(rules.missing_words, is_dated);
  rules.keeps_canonical_utc = rules.keeps_canonical && rules.day_zone() == nullptr;
  format.rules = needed ? std::make_shared<TimeRules>(std::move(rules)) : nullptr;
  return format;
}

TimeFormat without_zones(const TimeFormat& format) {
  const TimeRules& rules = rules_of(format);
  return with_rules(format, {rules.first_year, rules.pattern, rules.missing_words});
}

TimeFormat result_format(const TimeFormat& format) {
  const TimeRules& rules = rules_of(format);
  if (rules.day_zone() == nullptr) return {.encoding = format.encoding};
  return with_rules({.encoding = format.encoding},
                    {.local_zone = *rules.day_zone(), .day_zone_name = rules.day_zone_name});
}

Instant midnight(Day day, const TimeFormat& format) {
  return format.rules ? midnight_in(format.rules->day_zone(), day) : day;
}

Day day_holding(Instant instant, const TimeFormat& format) {
  const TimeZone* zone = format.rules ? format.rules->day_zone() : nullptr;
  if (zone == nullptr || !is_movable(instant)) return day_of(instant);
  // A clock that is put back just after midnight shows the day before once more.
  const Day next = day_of(zone->to_local(instant)) + std::chrono::days{1};
  return instant >= midnight_in(zone, next) ? next : next - std::chrono::days{1};
}

Value write_day(Day day, const TimeFormat& format, TimeWriter& writer) {
  return writer.write(format.encoding.has_local_dates() ? day : midnight(day, format), Precision::kDay,
                      format.encoding);
}

Instant end_of(Time time, const TimeFormat& format) {
  if (time.precision > Precision::kDay) return time.instant + length_of(time.precision, format.encoding);
  const Day day = time.written_day();
  const Day next = time.precision == Precision::kDay ? day + std::chrono::days{1}
                                                     : add_months(day, time.precision == Precision::kYear ? 12 : 1);
  return time.has_offset ? next : midnight(next, format);
}

std::optional<Time> placed(const WrittenTime& written, const TimeRules& rules) {
  Time time = written.time;
  const Instant clock = time.clock();
  const bool is_date = time.precision <= Precision::kDay && !time.has_offset;
  const TimeZone* input_zone = rules.input_zone ? &*rules.input_zone : nullptr;
  if (!written.abbreviation.empty()) {
    const auto offset = input_zone != nullptr ? input_zone->offset_named(written.abbreviation, clock) : std::nullopt;
    if (!offset) return std::nullopt;
    time.instant = clock - *offset;
    time.has_offset = true;
  } else if (is_date) {
    time.instant = midnight_in(rules.day_zone(), day_of(clock));
  } else if (!time.has_offset && input_zone != nullptr && is_movable(clock)) {
    time.instant = input_zone->to_utc(clock);
  }
  time.offset_seconds = whole_seconds(clock - time.instant);
  if (!is_date && rules.local_zone && is_movable(time.instant)) {
    time.offset_seconds = whole_seconds(rules.local_zone->to_local(time.instant) - time.instant);
    if (time.precision == Precision::kDay) time.precision = Precision::kSecond;
  }
  return time;
}

}  // namespace almanac
