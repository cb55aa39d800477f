#include "derive/functions/time_functions.h"

#include <cmath>

#include "calendar/date_parts.h"
#include "derive/grid.h"
#include "engine/columns/calendar_options.h"
#include "options/formats.h"
#include "values/text.h"

namespace almanac::derive {
namespace {

const OptionList& date_options() {
  static const OptionList options = time_options();
  return options;
}

TimeFormat date_format(const Options& options) {
  TimeFormat format = time_format(options);
  require_dates(options, format);
  return format;
}

// Of dateadd and datediff.
TimeFormat format_argument(const Call& call) {
  if (call.size() < 4) return {};
  return *call.cached<TimeFormat>(3, [&] { return date_format({call.text(3), date_options()}); });
}

void give_time(const Call& call, Instant time, const TimeFormat& format) {
  call.result(TimeWriter().write(time, Precision::kTick, format.encoding));
}

// As in T-SQL, a small number counts days from 1900-01-01, unless time_format says what it counts.
std::optional<Instant> date_argument(Value argument, const TimeFormat& format) {
  constexpr double kMostDays = 700'000;
  if (format.encoding != TimeEncoding::kText || !argument.is_number() || std::abs(argument.number()) > kMostDays) {
    const std::optional<Time> time = time_argument(argument, format);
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
  const TimeFormat format = format_argument(call);
  const std::optional<Instant> time = date_argument(call[2], format);
  if (count.outcome == Outcome::kBlank || !time) return;
  if (count.outcome != Outcome::kOk)
    throw Error(describe(call[1]) + " is not a number; give the count of parts to add");
  give_time(call, date_add(part, count.number.number(), *time), format);
}

void call_datediff(const Call& call) {
  const CalendarDuration part = part_argument(call);
  const TimeFormat format = format_argument(call);
  const std::optional<Instant> from = date_argument(call[1], format);
  const std::optional<Instant> to = date_argument(call[2], format);
  if (from && to) call.result(Value::of_integer(date_difference(part, *from, *to)));
}

const OptionList& bucket_options() {
  static const OptionList options =
      OptionList{{"time_zone", "The zone whose clock the buckets follow"}} + time_options();
  return options;
}

struct BucketOptions {
  TimeZone zone;
  TimeFormat format = {};
};

BucketOptions bucket_argument(const Call& call) {
  if (!lists_options(call.text(2))) return {TimeZone::named(call.text(2))};
  const Options options = options_argument(call.text(2), bucket_options(), "time_zone");
  const Option* zone = options.find("time_zone");
  return {zone != nullptr ? TimeZone::named(zone->text()) : TimeZone(), date_format(options)};
}

void call_time_bucket(const Call& call) {
  if (call[0].is_null() || (call.size() > 2 && call[2].is_null())) return;
  const auto frequency = call.cached<Frequency>(0, [&] { return parse_frequency(call.text(0)); });
  const auto given = call.size() > 2 ? call.cached<BucketOptions>(2, [&] { return bucket_argument(call); }) : nullptr;
  const BucketOptions options = given ? *given : BucketOptions{};
  const BoundaryGrid grid(*frequency, options.zone);
  if (const std::optional<Time> time = time_argument(call[1], options.format))
    give_time(call, grid.boundary(grid.number_at(time->instant)), options.format);
}

}  // namespace

std::optional<Time> time_argument(Value argument, const TimeFormat& format) {
  const ParsedTime parsed = parse_time(argument, format);
  if (parsed.outcome == Outcome::kBlank) return std::nullopt;
  if (parsed.outcome == Outcome::kOk) return parsed.time;
  throw Error(describe(argument) + " cannot be read as a time; with options as the last argument, " +
              time_advice(argument, format));
}

Options options_argument(std::string_view argument, const OptionList& declared, std::string_view unnamed) {
  const std::size_t comma = argument.find(',');
  if (comma == std::string_view::npos || lists_options(argument.substr(0, comma))) return {argument, declared};
  Options options(argument.substr(comma + 1), declared);
  options.add(unnamed, std::string(trim(argument.substr(0, comma))));
  return options;
}

std::vector<Function> time_functions() {
  return {
      {"dateadd", "part, count, time[, options]", "The time plus a count of years, months, days, ..., as in T-SQL", 3,
       4, Effect::kPure, call_dateadd, nullptr, date_options()},
      {"datediff", "part, from, to[, options]", "How many boundaries of a date part lie between two times, as in T-SQL",
       3, 4, Effect::kPure, call_datediff, nullptr, date_options()},
      {"time_bucket", "frequency, time[, zone or options]", "The start of the bucket that holds the time, in UTC", 2, 3,
       Effect::kPure, call_time_bucket, nullptr, bucket_options()}};
}

}  // namespace almanac::derive
