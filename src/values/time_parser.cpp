#include "values/time_parser.h"

#include <algorithm>
#include <array>
#include <cassert>
#include <charconv>
#include <cmath>
#include <vector>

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
  if (number.is_integer()) return epoch + number.integer() * unit;
  const double whole = std::floor(number.number());
  const double part = (number.number() - whole) * static_cast<double>(unit / resolution);
  return epoch + static_cast<std::int64_t>(whole) * unit + std::llround(part) * resolution;
}

std::optional<Time> plain_count(Value cell) {
  const Value number = cell.is_text() ? with_numeric_affinity(Value::of_text(trim(cell.bytes()))) : cell;
  if (!number.is_number()) return std::nullopt;
  // The two least and the two greatest integers are left to stand for "unbounded".
  std::int64_t count = number.is_integer() ? number.integer() : 0;
  if (number.is_real() && !whole_number(number.real(), count)) return std::nullopt;
  if (count <= INT64_MIN + 1 || count >= INT64_MAX - 1) return std::nullopt;
  return Time{.instant = Instant{Duration{count}}, .precision = Precision::kTick};
}

// A double holds 16 digits, so text that counts down to the nanosecond is read in two parts.
std::optional<Time> exact_count(std::string_view text, TimeEncoding encoding) {
  const std::size_t places = encoding.unit <= CountUnit::kSecond ? 3 * static_cast<std::size_t>(encoding.unit) : 0;
  if (places == 0 || text.size() < places + 2 || text[text.size() - places - 1] != '.') return std::nullopt;
  const std::string digits = std::string(text).erase(text.size() - places - 1, 1);
  const Value count = with_numeric_affinity(Value::of_text(digits));
  if (!count.is_integer() || count.integer() < 0 || count.integer() % 1000 == 0) return std::nullopt;
  return Time{.instant = encoding.epoch + Duration{count.integer() / 1000},
              .nanoseconds = static_cast<std::uint16_t>(count.integer() % 1000)};
}

// A double holds a count of days or hours to a fraction of a millisecond only, so such counts are rounded to one.
std::optional<Time> rounded_count(Value number, TimeEncoding encoding) {
  Instant epoch = encoding.epoch;
  if (encoding.kind == TimeEncoding::kExcel) {
    if (std::floor(number.number()) == kExcelPhantomDay) return std::nullopt;
    if (number.number() < kExcelPhantomDay) epoch += days{1};
  }
  if (encoding.unit == CountUnit::kNanosecond && number.is_integer()) {
    const auto past = static_cast<std::uint16_t>((number.integer() % 1000 + 1000) % 1000);
    return Time{.instant = epoch + std::chrono::floor<Duration>(std::chrono::nanoseconds{number.integer()}),
                .nanoseconds = past};
  }
  if (encoding.unit == CountUnit::kNanosecond) number = Value::of_real(number.real() / 1000);
  const Duration unit = std::chrono::ceil<Duration>(length_of(encoding.unit));
  const std::optional<Instant> instant = counted_from(epoch, number, unit, Duration{unit > seconds{1} ? 1000 : 1});
  return instant ? std::optional(Time{*instant}) : std::nullopt;
}

std::optional<WrittenTime> encoded_time(Value number, std::string_view text, TimeEncoding encoding) {
  std::optional<Time> time = text.empty() ? std::nullopt : exact_count(text, encoding);
  if (!time) time = rounded_count(number, encoding);
  if (!time) return std::nullopt;
  time->has_offset = !encoding.counts_local_time;
  time->precision = Precision::kTick;
  if (encoding.unit >= CountUnit::kSecond && time->instant == std::chrono::floor<seconds>(time->instant)) {
    time->precision =
        encoding.has_dates() && time->instant == day_of(time->instant) ? Precision::kDay : Precision::kSecond;
  }
  return WrittenTime{*time};
}

// The usual spellings serve beside a pattern, since a query compares with them.
std::optional<WrittenTime> spelled_time(std::string_view text, const TimeFormat& format) {
  if (!format.rules) return parse_written_time(text, {format.date_order});
  const TimeRules& rules = *format.rules;
  if (rules.pattern) {
    if (std::optional<WrittenTime> written = rules.pattern->read(text, rules.first_year)) return written;
    // Other digits that do not fit it are a mistake: 13012024 is no day of the year 1301.
    if (text.size() > 4 && std::ranges::all_of(text, is_digit)) return std::nullopt;
  }
  if (const std::optional<Time> time = parse_canonical_timestamp(text)) return WrittenTime{*time};
  if (const Day day = parse_canonical_date(text); day != kNoDate) return WrittenTime{{.instant = day}};
  return parse_written_time(text, {format.date_order, rules.first_year, !rules.pattern});
}

std::optional<WrittenTime> written_time(Value value, const TimeFormat& format) {
  const bool is_text_format = format.encoding.kind == TimeEncoding::kText;
  std::string_view text;
  if (value.is_text()) {
    text = trim(value.bytes());
    if (is_text_format) {
      if (std::optional<WrittenTime> written = spelled_time(text, format)) return written;
    }
    value = with_numeric_affinity(Value::of_text(text));
    if (value.is_text()) return is_text_format ? std::nullopt : spelled_time(text, format);
  }
  if (!value.is_number()) return std::nullopt;
  if (!is_text_format) return encoded_time(value, text, format.encoding);
  // 20240305 and 202403, also where a spreadsheet made them reals.
  std::int64_t whole = value.is_integer() ? value.integer() : 0;
  if (value.is_real() && !whole_number(value.real(), whole)) return std::nullopt;
  std::array<char, 24> digits{};
  return spelled_time({digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), whole).ptr}, format);
}

bool is_missing_word(Value value, const TimeFormat& format) {
  return format.rules && value.is_text() &&
         std::ranges::any_of(format.rules->missing_words,
                             [&](const std::string& word) { return same_name(word, trim(value.bytes())); });
}

// MySQL's 0000-00-00, with or without a clock of zeros.
bool is_zero_date(Value value) {
  const std::string_view text = value.is_text() ? trim(value.bytes()) : std::string_view{};
  return text.starts_with("0000-00-00") && text.find_first_not_of("0 T:.Z", 10) == std::string_view::npos;
}

bool is_allowed(Precision precision, Months months) {
  return precision >= Precision::kDay || months == Months::kAndYears ||
         (months == Months::kAllowed && precision == Precision::kMonth);
}

std::optional<Time> any_time(Value value, const TimeFormat& format) {
  std::optional<WrittenTime> written = written_time(value, format);
  if (!written) return std::nullopt;
  const std::optional<Time> time =
      format.rules || !written->abbreviation.empty() ? placed(*written, rules_of(format)) : written->time;
  return time && time->instant >= kFirstDay && time->instant < kLastDay + days{1} ? time : std::nullopt;
}

// What is wrong with the abbreviation of a time that is otherwise read.
std::string zone_option(const WrittenTime& written, const TimeRules& rules) {
  if (written.abbreviation.empty() || placed(written, rules)) return {};
  return "input_time_zone to the name of a zone that uses " + written.abbreviation;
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
  const auto unit =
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

ParsedTime parse_any_time(Value value, const TimeFormat& format, Months months) {
  const bool is_plain_count = format.encoding.kind == TimeEncoding::kNumber;
  if (value.is_text() && !is_plain_count && (!format.rules || format.rules->keeps_canonical)) {
    if (const std::optional<Time> time = parse_canonical_timestamp(value.bytes())) {
      const bool is_utc = !format.rules || format.rules->keeps_canonical_utc;
      return {Outcome::kOk, is_utc ? *time : placed({*time}, *format.rules).value_or(*time)};
    }
  }
  if (value.is_blank() || is_missing_word(value, format)) return {Outcome::kBlank, {}};
  const std::optional<Time> time = is_plain_count ? plain_count(value) : any_time(value, format);
  if (time && is_allowed(time->precision, months)) return {Outcome::kOk, *time};
  return {is_blank_time(value, format) ? Outcome::kBlank : Outcome::kUnreadable, {}};
}

bool is_blank_time(Value value, const TimeFormat& format) {
  return value.is_blank() || is_missing_word(value, format) || is_zero_date(value) || infinite_time(value);
}

std::optional<Instant> infinite_time(Value value) {
  if (value.is_real() && std::isinf(value.real())) return value.real() < 0 ? Instant::min() : Instant::max();
  const std::string_view text = value.is_text() ? trim(value.bytes()) : std::string_view{};
  if (same_name(text, "infinity") || same_name(text, "+infinity")) return Instant::max();
  return same_name(text, "-infinity") ? std::optional(Instant::min()) : std::nullopt;
}

std::string missing_time_options(Value value, const TimeFormat& format) {
  if (!value.is_text()) return {};
  const TimeRules& rules = rules_of(format);
  constexpr int kUsualFirstYear = 1950;
  for (const int first_year : {rules.first_year, rules.first_year == 0 ? kUsualFirstYear : rules.first_year}) {
    const auto read = [&](DateOrder order) {
      return parse_written_time(trim(value.bytes()), {order, first_year, !rules.pattern});
    };
    std::vector<std::string> options;
    std::optional<WrittenTime> written = read(format.date_order);
    if (!written) {
      std::vector<std::string> orders;
      for (const DateOrder order : {DateOrder::kDayFirst, DateOrder::kMonthFirst}) {
        if (!read(order)) continue;
        written = read(order);
        orders.emplace_back(order == DateOrder::kDayFirst ? "date_order=dmy" : "date_order=mdy");
      }
      options.push_back(join(orders, " or "));
    }
    if (!written) continue;
    if (first_year != rules.first_year) options.emplace_back("first_year=1950 for the years 1950 to 2049");
    if (std::string zone = zone_option(*written, rules); !zone.empty()) options.push_back(std::move(zone));
    return options.empty() ? "" : "set " + join(options, ", and ");
  }
  return {};
}

std::string time_advice(Value value, const TimeFormat& format) {
  if (format.encoding == TimeEncoding::kNumber) return "time_format=number takes plain integers";
  if (value.type() == Type::kBlob) return "convert the blob in a view";
  if (parse_time(value, format, Months::kAllowed).outcome == Outcome::kOk)
    return "it names a month, and a day is needed";
  const TimeRules& rules = rules_of(format);
  const bool is_number = with_numeric_affinity(value).is_number();
  if (is_number && format.encoding != TimeEncoding::kText) {
    return "under this time_format it is no day of the years 0001 to 9999";
  }
  if (const std::optional<WrittenTime> written = written_time(value, format)) {
    if (const std::string zone = zone_option(*written, rules); !zone.empty()) return "set " + zone;
  }
  if (value.is_text() && std::ranges::none_of(value.bytes(), is_digit)) {
    return "write a date, or list it in missing_values if it means no value";
  }
  if (rules.pattern) return "it is no date that exists and fits time_pattern=" + enclose(rules.pattern->text(), '\'');
  if (std::string options = missing_time_options(value, format); !options.empty()) return options;
  if (is_number) {
    return "set time_format to unixepoch, unixepoch_ms, julianday, excel, number or '<unit> since <time>', or set "
           "time_pattern if the digits spell a date";
  }
  return "write a date that exists, as in 2024-03-05 or 2024-03-05 14:30, or describe the spelling with time_pattern";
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
  assert(std::abs(times) <= 100);
  if (duration.months != 0) instant += add_months(day_of(instant), duration.months * times) - day_of(instant);
  return instant + duration.fixed * times;
}

}  // namespace almanac
