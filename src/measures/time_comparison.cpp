#include "measures/time_comparison.h"

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "calendar/period_names.h"
#include "measures/operations.h"
#include "values/text.h"
#include "values/time_parser.h"

namespace almanac {
namespace {

ComparedTime::Kind kind_of_unreadable(const FormulaNode& side, Value value, const TimeFormat& format) {
  using enum ComparedTime::Kind;
  if (value.is_text() && operations::is_word(value)) return kWord;
  const std::string options = missing_time_options(value, format);
  if (options.empty()) return kOther;
  const bool is_version = (side.detail & FormulaNode::kMayBeVersion) != 0 &&
                          options.find("first_year") != std::string::npos &&
                          value.bytes().find_first_not_of("0123456789.-") == std::string_view::npos;
  return is_version ? kOther : kUnclear;
}

bool is_bare_date(const Time& time) { return time.precision <= Precision::kDay && !time.has_offset; }

TimeFormat zones_of(const TimeFormat& format, bool keeps_input_zone) {
  const TimeRules& rules = rules_of(format);
  if (keeps_input_zone) return with_rules({}, {.input_zone = rules.input_zone, .local_zone = rules.local_zone});
  return rules.day_zone() == nullptr ? TimeFormat{} : with_rules({}, {.local_zone = *rules.day_zone()});
}

}  // namespace

bool starts_as_iso_date(std::string_view text) {
  constexpr std::string_view kForm = "0000-00-00";
  const auto fits = [](char c, char form) { return form == '-' ? c == '-' : is_digit(c); };
  return std::ranges::equal(text.substr(0, kForm.size()), kForm, fits);
}

bool spells_iso_time(Value value) {
  const std::string_view text = value.is_text() ? trim(value.bytes()) : std::string_view{};
  if (text.size() < 10 || !std::ranges::all_of(text.substr(0, 4), is_digit)) return false;
  const bool has_form = (text[4] == '-' && (text[7] == '-' || text[5] == 'W')) || text[8] == 'T';
  return has_form && parse_time(Value::of_text(text), {}).outcome == Outcome::kOk;
}

TimeComparer::TimeComparer(const TimeFormat& format)
    : cells_(format), iso_(zones_of(format, true)), utc_(zones_of(format, false)) {
  if (cells_.encoding == TimeEncoding::kNumber) cells_.encoding = TimeEncoding::kText;
}

ComparedTime TimeComparer::read(const FormulaNode& side, Value value) const {
  const bool in_utc = (side.detail & FormulaNode::kInUtc) != 0;
  const bool is_iso = is_fixed(side) && spells_iso_time(value);
  const TimeFormat& format = in_utc && (is_iso || !is_fixed(side)) ? utc_ : (is_iso ? iso_ : cells_);
  const ParsedTime parsed = parse_time(value, format, Months::kAndYears);
  if (parsed.outcome == Outcome::kOk && (side.detail & FormulaNode::kAmongPeriods) != 0 &&
      (parsed.time.precision < Precision::kDay || is_period_or_ordinal_date(value))) {
    return {.kind = ComparedTime::Kind::kOther};
  }
  if (parsed.outcome == Outcome::kOk) return {.time = parsed.time, .is_iso = is_iso};
  std::optional<Instant> beyond = infinite_time(value);
  if (is_fixed(side) && value.is_number() && counts_time())
    beyond = value.number() < 0 ? Instant::min() : Instant::max();
  if (beyond) return {.time = {.instant = *beyond, .precision = Precision::kTick}};
  return {.kind =
              parsed.outcome == Outcome::kBlank ? ComparedTime::Kind::kBlank : kind_of_unreadable(side, value, format)};
}

// A blank literal asks whether the cell is filled, as in day <> ''.
bool TimeComparer::applies(const FormulaNode& comparison, const ComparedTime* left, const ComparedTime* right) {
  bool of_times = (comparison.detail & (FormulaNode::kOfTimeColumn | FormulaNode::kIfTimes)) != 0;
  for (const ComparedTime* side : {left, right}) {
    if (side != nullptr && side->kind == ComparedTime::Kind::kBlank) return false;
    of_times |= side != nullptr && side->is_iso;
  }
  return of_times;
}

TimeVerdict TimeComparer::compare(const FormulaNode& comparison, bool left_is_fixed, const ComparedTime& left,
                                  bool right_is_fixed, const ComparedTime& right) {
  using enum ComparedTime::Kind;
  using enum TimeVerdict::Kind;
  const auto truth = [&](int order) { return TimeVerdict{kTruth, operations::outcome(comparison, order)}; };
  if (left.kind == kTime && right.kind == kTime) {
    // A bare date begins at midnight by the clock of the row's time.
    const bool by_clock = (is_bare_date(left.time) && !right_is_fixed) || (is_bare_date(right.time) && !left_is_fixed);
    const auto place = [&](const Time& time) {
      return std::pair(by_clock ? time.clock() : time.instant, time.nanoseconds);
    };
    return truth(static_cast<int>(place(left.time) > place(right.time)) -
                 static_cast<int>(place(left.time) < place(right.time)));
  }
  const auto is_no_time = [](const ComparedTime& side) { return side.kind == kWord || side.kind == kOther; };
  if ((comparison.detail & FormulaNode::kIfTimes) != 0 && (is_no_time(left) || is_no_time(right)))
    return {kAsOtherValues};
  if (left.kind == kBlank || right.kind == kBlank) {
    const bool is_identity = (comparison.detail & FormulaNode::kNullsCompare) != 0;
    return is_identity ? truth(left.kind == right.kind ? 0 : 1) : TimeVerdict{kTruth};
  }
  if (left.kind == kUnclear || right.kind == kUnclear)
    return {left.kind == kUnclear ? kLeftUnreadable : kRightUnreadable};
  if (left.kind != kTime && right.kind != kTime) return {kAsOtherValues};
  // What is surely no time equals none, but has no place among them.
  const bool is_left = left.kind != kTime;
  const bool is_sure = is_left ? left.kind == kWord || left_is_fixed : right.kind == kWord || right_is_fixed;
  const bool is_equality =
      ((comparison.detail & FormulaNode::kLess) != 0) == ((comparison.detail & FormulaNode::kGreater) != 0);
  if (is_sure && is_equality) return truth(1);
  return {is_left ? kLeftUnreadable : kRightUnreadable};
}

}  // namespace almanac
