// The parsers of src, each with a promise that holds for whatever it accepts.
#include <cmath>
#include <cstring>

#include "calendar/calendar.h"
#include "keys/key_json.h"
#include "measures/syntax.h"
#include "options/formats.h"
#include "targets.h"
#include "values/error.h"

namespace almanac::fuzz {
namespace {

template <class Work>
void unless_refused(const Work& work) {
  try {
    work();
  } catch (const Error& error) {
    require(*error.what() != '\0', "a refusal has a message");
  }
}

// The input as text, and its first eight bytes as an integer and as a real.
std::vector<Value> readings_of(std::string_view input) {
  std::vector<Value> values{Value::of_text(input), Value::of_blob(input)};
  if (std::int64_t integer = 0; input.size() >= sizeof integer) {
    double real = 0;
    std::memcpy(&integer, input.data(), sizeof integer);
    std::memcpy(&real, input.data(), sizeof real);
    values.push_back(Value::of_integer(integer));
    if (!std::isnan(real)) values.push_back(Value::of_real(real));  // SQLite has no NaN.
  }
  return values;
}

void read_every_way(const Option& option) {
  unless_refused([&] { option.text(); });
  unless_refused([&] { option.value(); });
  unless_refused([&] { option.boolean(); });
  unless_refused([&] { require(std::abs(option.integer(-100, 100)) <= 100, "an integer is in its range"); });
  unless_refused([&] { option.real(); });
  unless_refused([&] { option.duration(); });
  unless_refused([&] { option.names(); });
  unless_refused([&] { option.pairs(); });
  unless_refused([&] { option.is_query(); });
  unless_refused([&] {
    for (const Option& item : option.items()) item.value();
  });
}

void read_time(Value value, const TimeFormat& format) {
  const ParsedTime parsed = parse_time(value, format, Months::kAllowed);
  if (parsed.outcome == Outcome::kUnreadable) require(!time_advice(value, format).empty(), "there is advice");
  if (parsed.outcome != Outcome::kOk || format.encoding == TimeEncoding::kNumber) return;
  TimeWriter writer;
  const ParsedTime again = parse_time(Value::of_text(writer.timestamp(parsed.time.instant)), {});
  require(again.outcome == Outcome::kOk && again.time.instant == parsed.time.instant, "a time is read as written");
}

void read_period(Value value, const Periods& periods) {
  const std::optional<Period> period = periods.read(value);
  if (!period || periods.label(*period).year > 9999) return;  // The last days of 9999 lie in fiscal 10000.
  require(periods.read(Value::of_text(periods.spell(*period))) == period, "a period is read as written");
}

bool is_enclosed(const std::string& sql) {
  const std::vector<Token> tokens = tokenize(sql);
  return !tokens.empty() && tokens[0].is("(") && closing_parenthesis(tokens, 0) + 1 == tokens.size();
}

}  // namespace

void options(std::string_view input) {
  static const OptionList declared =
      number_options() + time_options() +
      OptionList{{"a", "", true}, {"b", "", false, "alias"}, {"r", "", true, {}, {{"a", ""}, {"b", "", true}}}};
  unless_refused([&] {
    const Options given(input, declared);
    for (const Option& option : given.all("a")) read_every_way(option);
    for (const Option& option : given.all("r")) {
      for (const Options& record : option.records()) read_every_way(record.required("a"));
    }
    number_format(given);
    time_format(given);
  });
}

void times(std::string_view input) {
  using enum TimeEncoding::Kind;
  static const std::array all_periods{Periods({}, Unit::kWeek), Periods({}, Unit::kMonth), Periods({}, Unit::kQuarter),
                                      Periods({.fiscal_end = 3}, Unit::kFiscalPeriod)};
  static const OptionList declared = time_options();
  static const std::array with_options{
      time_format(Options("first_year=1950, date_order=dmy, input_time_zone='America/New_York'", declared)),
      time_format(Options("first_year=1950, time_pattern='%d-%b-%y %I.%M.%S.%f %p %z'", declared)),
      time_format(Options("time_format='nanoseconds since 2001-01-01', missing_values=open", declared))};
  for (const Value value : readings_of(input)) {
    for (const DateOrder order : {DateOrder::kDayFirst, DateOrder::kMonthFirst}) read_time(value, {order});
    for (const TimeEncoding encoding : {kText, kUnixSeconds, kUnixMilliseconds, kJulianDay, kExcel, kNumber}) {
      read_time(value, {.encoding = encoding});
    }
    for (const TimeFormat& format : with_options) read_time(value, format);
    for (const Periods& periods : all_periods) unless_refused([&] { read_period(value, periods); });
  }
  if (const auto duration = parse_duration(input)) {
    require(duration->months >= 0 && duration->fixed.count() >= 0, "a duration is not negative");
  }
}

void numbers(std::string_view input) {
  for (const Value value : readings_of(input)) {
    with_numeric_affinity(value);
    for (const char mark : {'\0', '.', ','}) {
      const NumberFormat format{mark};
      const ParsedNumber parsed = parse_number(value, format);
      require(parsed.number.is_number() == (parsed.outcome == Outcome::kOk), "only success gives a number");
      if (parsed.outcome == Outcome::kUnreadable) require(!number_advice(value, format).empty(), "there is advice");
      if (!parsed.number.is_number() || !std::isfinite(parsed.number.number())) continue;
      const std::string written = literal(parsed.number);
      require(compare(parse_number(Value::of_text(written), {}).number, parsed.number) == 0,
              "a number is read as written");
    }
  }
}

void key_json(std::string_view input) {
  const auto comes_back = [](Row fields) {
    std::string json;
    write_key_json(fields, json);
    KeyJsonReader reader;
    return std::ranges::equal(fields, reader.read(json), [](Value a, Value b) { return compare(a, b) == 0; });
  };
  KeyJsonReader reader;
  require(comes_back(reader.read(input)), "a business key that was read can be stored");
  require(comes_back(readings_of(input)), "any field comes back from JSON");
}

void expressions(std::string_view input) {
  unless_refused([&] {
    parse_expression(input);
    const std::string respelled = in_sqlite_spelling(input);
    require(tokenize(respelled).size() == tokenize(input).size(), "T-SQL's spellings are replaced token by token");
    require(is_enclosed(parenthesized(respelled)), "an expression stays in its parentheses");
  });
}

}  // namespace almanac::fuzz
