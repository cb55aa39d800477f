#include "options/formats.h"

#include <array>
#include <string>

#include "values/text.h"

namespace almanac {
namespace {

// In the order of the enumerations.
constexpr std::array<std::string_view, 6> kEncodings{"text",      "unixepoch", "unixepoch_ms",
                                                     "julianday", "excel",     "number"};
constexpr std::array<std::string_view, 2> kBounds{"closed", "half_open"};

template <class Enumeration>
Enumeration chosen(const Option& option, std::span<const std::string_view> keywords) {
  return static_cast<Enumeration>(option.position_in(std::vector<std::string>(keywords.begin(), keywords.end())));
}

}  // namespace

OptionList number_options() {
  return {{"decimal_mark", "'.' or ',': the mark before a fraction; the other one, a space or ' then groups thousands"},
          {"missing_values", "Values that stand for no value, such as (-9999, 'NA')"}};
}

OptionSpec date_order_option() { return {"date_order", "dmy or mdy: how to read 03/04/2024"}; }

OptionList time_options() {
  return {date_order_option(),
          {"time_format", "text (default), unixepoch, unixepoch_ms, julianday, excel or number: how times are stored"}};
}

NumberFormat number_format(const Options& options) {
  NumberFormat format;
  format.decimal_mark = options.choice<char>("decimal_mark", {{".", '.'}, {",", ','}}, 0);
  const Option* missing = options.find("missing_values");
  if (missing == nullptr) return format;
  for (const Option& item : missing->items()) {
    // '-9999' stands for that number in any spelling, as a bare -9999 does.
    OwnedValue value = item.value();
    const ParsedNumber parsed = parse_number(value.get(), {.decimal_mark = format.decimal_mark});
    if (parsed.outcome == Outcome::kBlank) continue;
    format.missing_values.emplace_back(parsed.outcome == Outcome::kOk ? parsed.number
                                                                      : Value::of_text(trim(value.get().bytes())));
  }
  return format;
}

TimeFormat time_format(const Options& options, TimeFormat inherited) {
  inherited.date_order = options.choice("date_order", {{"dmy", DateOrder::kDayFirst}, {"mdy", DateOrder::kMonthFirst}},
                                        inherited.date_order);
  if (const Option* option = options.find("time_format"))
    inherited.encoding = chosen<TimeEncoding>(*option, kEncodings);
  return inherited;
}

Bounds bounds_of(const Option& option) { return chosen<Bounds>(option, kBounds); }

std::string_view keyword(Bounds bounds) { return kBounds[static_cast<std::size_t>(bounds)]; }
std::string_view keyword(TimeEncoding encoding) { return kEncodings[static_cast<std::size_t>(encoding)]; }

}  // namespace almanac
