#include "options/formats.h"

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "values/error.h"
#include "values/text.h"

namespace almanac {
namespace {

// In the order of the enumerations.
constexpr std::array<std::string_view, 6> kEncodings{"text",      "unixepoch", "unixepoch_ms",
                                                     "julianday", "excel",     "number"};
constexpr std::array<std::string_view, 7> kCountUnits{"nanoseconds", "microseconds", "milliseconds", "seconds",
                                                      "minutes",     "hours",        "days"};
constexpr std::array<std::string_view, 2> kBounds{"closed", "half_open"};
constexpr std::string_view kSince = " since ";
constexpr std::string_view kInZone = " in ";

OptionSpec missing_values_option() {
  return {"missing_values", "Values that stand for no value, such as (-9999, 'NA'); the words apply to times too"};
}

// Puts the option before the message of an error.
template <class Read>
auto read_option(const Option& option, const Read& read) {
  const std::string text = option.text();
  try {
    return read(text);
  } catch (const Error& error) {
    option.fail(error.what());
  }
}

std::optional<CountUnit> count_unit_named(const std::string& name) {
  if (name == "ns" || name == "nanosecond" || name == "nanoseconds") return CountUnit::kNanosecond;
  const std::optional<CalendarDuration> one = parse_duration("1 " + name);
  for (std::size_t unit = 0; one && one->months == 0 && unit < kCountUnits.size(); ++unit) {
    if (length_of(static_cast<CountUnit>(unit)) == one->fixed) return static_cast<CountUnit>(unit);
  }
  return std::nullopt;
}

TimeEncoding encoding_named(std::string_view written) {
  const std::string text = to_lower(trim(written));
  if (const auto named = std::ranges::find(kEncodings, text); named != kEncodings.end()) {
    return static_cast<TimeEncoding::Kind>(named - kEncodings.begin());
  }
  const std::size_t since = text.find(kSince);
  if (since == std::string::npos) {
    throw Error("is not one of text, unixepoch, unixepoch_ms, julianday, excel, number or '<unit> since <time>'; " +
                std::string(text.find('%') == std::string::npos ? "choose one of them" : "give it as time_pattern"));
  }
  const std::optional<CountUnit> unit = count_unit_named(text.substr(0, since));
  if (!unit) {
    throw Error(
        "counts no unit of a fixed length; use nanoseconds, microseconds, milliseconds, seconds, minutes, hours or "
        "days");
  }
  const ParsedTime epoch = parse_time(Value::of_text(std::string_view(text).substr(since + kSince.size())), {});
  if (epoch.outcome != Outcome::kOk) throw Error("counts from no time; write it as in 'days since 1904-01-01'");
  return {*unit, epoch.time};
}

std::vector<std::string> marks_of(const Option& option, const char* example) {
  std::vector<std::string> marks;
  for (const Option& item : option.items()) {
    const std::string& mark = marks.emplace_back(trim(item.text()));
    if (mark.find_first_not_of("0123456789+-.,() ") == std::string::npos || is_digit(mark.front())) {
      item.fail(std::string("could be part of a number; list marks such as ") + example);
    }
  }
  // US$ must be tried before $.
  std::ranges::stable_sort(marks, std::ranges::greater{}, &std::string::size);
  return marks;
}

std::vector<std::string> missing_words_of(const Options& options) {
  std::vector<std::string> words;
  for (const OwnedValue& missing : number_format(options).missing_values) {
    if (missing.get().is_text()) words.emplace_back(missing.get().bytes());
  }
  return words;
}

}  // namespace

OptionList number_options() {
  return {{"decimal_mark", "'.' or ',': the mark before a fraction; the other one, a space or ' then groups thousands"},
          {"unit_marks", "Marks before or after a number that are passed over, such as ('$', USD)"},
          {"negative_marks", "Marks before or after a number that stand for a minus, such as DR"},
          missing_values_option()};
}

OptionList time_options() {
  return {{"date_order", "dmy or mdy: how to read 03/04/2024"},
          {"first_year", "A year of two digits is among the hundred from this one, such as 1950"},
          {"time_pattern", "How times are spelled, in strptime's conversions, such as '%d-%b-%y %I.%M.%S %p'"},
          {"time_format",
           "text (default), unixepoch, unixepoch_ms, julianday, excel, number or '<unit> since <time>': how times are "
           "stored"},
          {"input_time_zone", "The zone of input times that have no offset, such as 'America/New_York'; default UTC"},
          missing_values_option()};
}

OptionSpec time_zone_option() {
  return {"time_zone", "The zone by whose clock an instant falls on a day, such as 'Europe/Berlin'"};
}

NumberFormat number_format(const Options& options, NumberFormat inherited) {
  NumberFormat format = std::move(inherited);
  format.decimal_mark = options.choice<char>("decimal_mark", {{".", '.'}, {",", ','}}, format.decimal_mark);
  if (const Option* marks = options.find("unit_marks")) format.unit_marks = marks_of(*marks, "('$', USD)");
  if (const Option* marks = options.find("negative_marks")) format.negative_marks = marks_of(*marks, "DR");
  for (const std::string& mark : format.negative_marks) {
    if (std::ranges::any_of(format.unit_marks, [&](const std::string& unit) { return same_name(unit, mark); }))
      throw Error(mark + " is in both negative_marks and unit_marks; list it in one of them");
  }
  const Option* missing = options.find("missing_values");
  if (missing == nullptr) return format;
  format.missing_values.clear();
  const NumberFormat spelling = format;
  for (const Option& item : missing->items()) {
    // '-9999' stands for that number in any spelling, as a bare -9999 does.
    OwnedValue value = item.value();
    const ParsedNumber parsed = parse_number(value.get(), spelling);
    if (parsed.outcome == Outcome::kBlank) continue;
    format.missing_values.emplace_back(parsed.outcome == Outcome::kOk ? parsed.number
                                                                      : Value::of_text(trim(value.get().bytes())));
  }
  return format;
}

TimeFormat time_format(const Options& options, TimeFormat inherited) {
  inherited.date_order = options.choice("date_order", {{"dmy", DateOrder::kDayFirst}, {"mdy", DateOrder::kMonthFirst}},
                                        inherited.date_order);
  if (const Option* option = options.find("time_format")) inherited.encoding = read_option(*option, encoding_named);
  TimeRules rules = rules_of(inherited);
  rules.first_year = static_cast<int>(options.integer("first_year", 100, 9900, rules.first_year));
  if (const Option* pattern = options.find("time_pattern")) {
    rules.pattern = read_option(*pattern, [](const std::string& text) { return TimePattern(text); });
    if (rules.pattern->has_short_year() && rules.first_year == 0) {
      pattern->fail("has a year of two digits; set first_year=1950 for the years 1950 to 2049");
    }
  }
  if (options.has("missing_values")) rules.missing_words = missing_words_of(options);
  if (const Option* zone = options.find("input_time_zone")) {
    rules.input_zone = read_option(*zone, TimeZone::named);
    if (!rules.local_zone) rules.day_zone_name = trim(zone->text());
  }
  return with_rules(std::move(inherited), std::move(rules));
}

TimeFormat with_time_zone(const Options& options, TimeFormat format) {
  const Option* zone = options.find("time_zone");
  if (zone == nullptr) return format;
  TimeRules rules = rules_of(format);
  rules.local_zone = read_option(*zone, TimeZone::named);
  rules.day_zone_name = trim(zone->text());
  return with_rules(std::move(format), std::move(rules));
}

Bounds bounds_of(const Option& option) {
  return static_cast<Bounds>(option.position_in(std::vector<std::string>(kBounds.begin(), kBounds.end())));
}

std::string_view keyword(Bounds bounds) { return kBounds[static_cast<std::size_t>(bounds)]; }

std::string keyword(TimeEncoding encoding) {
  if (encoding.kind != TimeEncoding::kSince) return std::string(kEncodings[encoding.kind]);
  return std::string(kCountUnits[static_cast<std::size_t>(encoding.unit)])
      .append(kSince)
      .append(TimeWriter().timestamp(encoding.epoch))
      .append(encoding.counts_local_time ? "" : "Z");
}

std::string spell_result_format(const TimeFormat& format) {
  const std::string& zone = rules_of(format).day_zone_name;
  return keyword(format.encoding) + (zone.empty() ? "" : std::string(kInZone) + zone);
}

std::optional<TimeFormat> parse_result_format(std::string_view text) {
  const std::size_t in = text.find(kInZone);
  TimeFormat format;
  try {
    format.encoding = encoding_named(text.substr(0, in));
  } catch (const Error&) {
    return std::nullopt;
  }
  if (in == std::string_view::npos) return format;
  const std::string zone(text.substr(in + kInZone.size()));
  return with_rules(format, {.local_zone = TimeZone::named(zone), .day_zone_name = zone});
}

}  // namespace almanac
