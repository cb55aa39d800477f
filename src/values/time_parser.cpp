#include "values/time_parser.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "values/text.h"

namespace almanac {
namespace {

using std::chrono::days;
using std::chrono::milliseconds;
using std::chrono::seconds;

constexpr Duration kTenThousandYears = days{3'652'425};

// `number` units after `epoch`, to the nearest `resolution`.
std::optional<Instant> counted_from(Instant epoch, Value number, Duration unit, Duration resolution) {
  if (std::abs(number.number() * static_cast<double>(unit.count())) >
      2 * static_cast<double>(kTenThousandYears.count())) {
    return std::nullopt;
  }
  const double whole = std::floor(number.number());
  const double part = (number.number() - whole) * static_cast<double>(unit / resolution);
  return epoch + static_cast<std::int64_t>(whole) * unit + std::llround(part) * resolution;
}

std::optional<Time> plain_count(Value number) {
  // The two least and the two greatest integers are left to stand for "unbounded".
  std::int64_t count = number.is_integer() ? number.integer() : 0;
  if (number.is_real() && !whole_number(number.real(), count)) return std::nullopt;
  if (count <= INT64_MIN + 1 || count >= INT64_MAX - 1) return std::nullopt;
  return Time{.instant = Instant{Duration{count}}, .precision = Precision::kTick};
}

// A double holds a count of days to a fraction of a millisecond only, so such counts are rounded to one.
std::optional<Time> encoded_time(Value number, TimeEncoding encoding) {
  std::optional<Instant> instant;
  if (encoding == TimeEncoding::kUnixSeconds) instant = counted_from({}, number, seconds{1}, Duration{1});
  if (encoding == TimeEncoding::kUnixMilliseconds) instant = counted_from({}, number, milliseconds{1}, Duration{1});
  if (encoding == TimeEncoding::kJulianDay) instant = counted_from(kJulianEpoch, number, days{1}, milliseconds{1});
  if (encoding == TimeEncoding::kExcel && std::floor(number.number()) != kExcelPhantomDay) {
    const Instant epoch = kExcelEpoch + days{number.number() < kExcelPhantomDay ? 1 : 0};
    instant = counted_from(epoch, number, days{1}, milliseconds{1});
  }
  if (!instant) return std::nullopt;
  Time time{.instant = *instant, .precision = Precision::kTick, .has_offset = encoding != TimeEncoding::kExcel};
  if (encoding == TimeEncoding::kUnixMilliseconds) return time;
  if (*instant == std::chrono::floor<seconds>(*instant)) time.precision = Precision::kSecond;
  if (encoding != TimeEncoding::kUnixSeconds && *instant == day_of(*instant)) time.precision = Precision::kDay;
  return time;
}

// 20240305 and 202403, also where a spreadsheet made them reals.
std::optional<Time> packed_date(Value number, Months months) {
  std::int64_t digits = number.is_integer() ? number.integer() : 0;
  if (number.is_real() && !whole_number(number.real(), digits)) return std::nullopt;
  std::array<char, 24> text{};
  const char* end = std::to_chars(text.data(), text.data() + text.size(), digits).ptr;
  return parse_written_time({text.data(), end}, DateOrder::kUnknown, months);
}

std::optional<Time> any_time(Value value, TimeFormat format, Months months) {
  if (value.is_text()) {
    const std::string_view text = trim(value.bytes());
    if (format.encoding == TimeEncoding::kText) {
      if (const std::optional<Time> time = parse_written_time(text, format.date_order, months)) return time;
    }
    value = with_numeric_affinity(Value::of_text(text));
    if (value.is_text() && format.encoding != TimeEncoding::kNumber)
      return parse_written_time(text, format.date_order, months);
  }
  if (!value.is_number()) return std::nullopt;
  if (format.encoding == TimeEncoding::kNumber) return plain_count(value);
  return format.encoding == TimeEncoding::kText ? packed_date(value, months) : encoded_time(value, format.encoding);
}

struct DurationUnit {
  std::string_view names;  // each between spaces
  int months;
  Duration length;
};

constexpr std::array<DurationUnit, 10> kDurationUnits{{
    {" microsecond microseconds us ", 0, Duration{1}},
    {" millisecond milliseconds ms ", 0, milliseconds{1}},
    {" second seconds sec secs s ss ", 0, seconds{1}},
    {" minute minutes min mins mi ", 0, seconds{60}},
    {" hour hours hr hrs h hh ", 0, seconds{3600}},
    {" day days d dd ", 0, days{1}},
    {" week weeks w wk ", 0, days{7}},
    {" month months mm ", 1, {}},
    {" quarter quarters qq ", 3, {}},
    {" year years y yr yy ", 12, {}},
}};

// Takes a count and a unit off the front of `text`.
bool add_term(std::string_view& text, CalendarDuration& duration) {
  const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789."));
  text = trim(text.substr(digits.size()));
  const std::string_view name = text.substr(0, std::ranges::find_if_not(text, is_letter) - text.begin());
  text = trim(text.substr(name.size()));
  const Value count = with_numeric_affinity(Value::of_text(digits));
  const std::string sought = " " + to_lower(name) + " ";
  const auto* unit =
      std::ranges::find_if(kDurationUnits, [&](const auto& u) { return u.names.find(sought) != std::string::npos; });
  if (!count.is_number() || unit == kDurationUnits.end()) return false;
  const std::optional<Instant> end = unit->months == 0 ? counted_from({}, count, unit->length, Duration{1}) : Instant{};
  std::int64_t months = 0;
  if (!end || !whole_number(count.number() * unit->months, months) || months > 120'000) return false;
  duration.months += months;
  duration.fixed += end->time_since_epoch();
  return duration.months <= 120'000 && duration.fixed <= kTenThousandYears;
}

}  // namespace

ParsedTime parse_any_time(Value value, TimeFormat format, Months months) {
  if (value.is_text() && format.encoding != TimeEncoding::kNumber) {
    if (const std::optional<Time> time = parse_canonical_timestamp(value.bytes())) return {Outcome::kOk, *time};
  }
  if (value.is_blank()) return {Outcome::kBlank, {}};
  const std::optional<Time> time = any_time(value, format, months);
  if (!time) return {Outcome::kUnreadable, {}};
  const bool in_years = time->instant >= kFirstDay && time->instant < kLastDay + days{1};
  return {in_years || format.encoding == TimeEncoding::kNumber ? Outcome::kOk : Outcome::kUnreadable, *time};
}

std::string time_advice(Value value, TimeFormat format) {
  const auto reads = [&](DateOrder order, Months months = Months::kRefused) {
    return parse_time(value, {order, format.encoding}, months).outcome == Outcome::kOk;
  };
  if (format.encoding == TimeEncoding::kNumber) return "time_format=number takes plain integers";
  const bool day_first = reads(DateOrder::kDayFirst);
  const bool month_first = reads(DateOrder::kMonthFirst);
  if (day_first && month_first) return "set date_order=dmy or date_order=mdy";
  if (day_first || month_first) return day_first ? "set date_order=dmy" : "set date_order=mdy";
  if (reads(format.date_order, Months::kAllowed)) return "it names a month, and a day is needed";
  if (!with_numeric_affinity(value).is_number())
    return "write a date that exists, with a four-digit year, as in 2024-03-05 or 2024-03-05 14:30";
  if (format.encoding != TimeEncoding::kText) return "under this time_format it is no day of the years 0001 to 9999";
  return "set time_format to unixepoch, unixepoch_ms, julianday, excel or number";
}

std::optional<CalendarDuration> parse_duration(std::string_view text) {
  CalendarDuration duration;
  text = trim(text);
  do {
    if (!add_term(text, duration)) return std::nullopt;
  } while (!text.empty());
  return duration;
}

Instant shift(Instant instant, CalendarDuration duration, int times) {
  if (duration.months != 0) instant += add_months(day_of(instant), duration.months * times) - day_of(instant);
  return instant + duration.fixed * times;
}

}  // namespace almanac
