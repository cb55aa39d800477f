#include "timeseries/period_type.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

#include "values/error.h"
#include "values/text.h"

namespace almanac::timeseries {
namespace {

using enum PeriodType::Shape;

struct BuiltInType {
  std::string_view name;       // empty where only last year's has one
  std::string_view last_year;  // where that is not just the name with LY appended
  PeriodType::Shape shape;
  Unit span = Unit::kYear;
  int offset = 0;
};

constexpr std::array<BuiltInType, 12> kBuiltInTypes{{
    {"MONTH", "SMLY", kWholeSpan, Unit::kMonth},
    {"PERIOD", "SPLY", kRange},
    {"PP", "", kRange, Unit::kYear, -1},
    {"WTD", "", kToDate, Unit::kWeek},
    {"MTD", "", kToDate, Unit::kMonth},
    {"QTD", "", kToDate, Unit::kQuarter},
    {"YTD", "LYTD", kToDate, Unit::kYear},
    {"FQTD", "", kToDate, Unit::kFiscalQuarter},
    {"FYTD", "FLYTD", kToDate, Unit::kFiscalYear},
    {"", "LY", kWholeSpan, Unit::kYear},
    {"", "FLY", kWholeSpan, Unit::kFiscalYear},
    {"ITD", "", kInception},
}};

constexpr std::array<std::pair<std::string_view, Unit>, 3> kSpanBeforeTypes{
    {{"PWTD", Unit::kWeek}, {"PMTD", Unit::kMonth}, {"PQTD", Unit::kQuarter}}};

// R3, PR3, R28D and PR28D, and each with LY
std::optional<PeriodType> rolling_type(const std::string& name) {
  const bool is_previous = name.starts_with('P');
  std::string_view rest = std::string_view(name).substr(is_previous ? 1 : 0);
  if (rest.size() < 2 || rest[0] != 'R' || !is_digit(rest[1])) return std::nullopt;
  int length = 0;
  rest = std::from_chars(&rest[1], rest.data() + rest.size(), length).ptr;
  const bool in_days = rest.starts_with('D');
  if (in_days) rest.remove_prefix(1);
  if (!rest.empty() && rest != "LY") return std::nullopt;
  const bool could_be_period = !in_days && !is_previous;
  if (length < (could_be_period ? 2 : 1) || length > kMostPeriods) {
    throw Error("the length of " + name + " is past the limit; give one from " +
                (could_be_period ? "2 to 100000, or PERIOD for a single one" : "1 to 100000"));
  }
  const int end_offset = is_previous ? -length : 0;
  return PeriodType{.name = name,
                    .shape = in_days ? kDays : kRange,
                    .years_back = rest.empty() ? 0 : 1,
                    .start_offset = end_offset + 1 - length,
                    .end_offset = end_offset,
                    .cut_at_as_of = true};
}

int coarseness(Unit unit) { return unit == Unit::kDay ? -1 : months_in(unit); }

}  // namespace

bool PeriodType::counts_days() const { return shape == kDays || std::ranges::any_of(moves, &PeriodType::counts_days); }

std::optional<std::size_t> PeriodType::fiscal_column() const {
  const auto move = std::ranges::find_if(moves, [](const PeriodType& each) { return each.fiscal.column.has_value(); });
  return move == moves.end() ? fiscal.column : move->fiscal.column;
}

std::optional<PeriodType> named_type(std::string_view name) {
  const std::string upper = to_upper(name);
  if (upper.empty()) return std::nullopt;
  for (const BuiltInType& type : kBuiltInTypes) {
    const bool last_year = upper == type.last_year || (!type.name.empty() && upper == std::string(type.name) + "LY");
    if (!last_year && upper != type.name) continue;
    return PeriodType{upper, type.shape, type.span, last_year ? 1 : 0, type.offset, type.offset, !type.name.empty()};
  }
  for (const auto& [type_name, span] : kSpanBeforeTypes) {
    if (upper != type_name) continue;
    return PeriodType{.name = upper, .shape = kToDate, .span = span, .cut_at_as_of = true, .span_before = true};
  }
  return rolling_type(upper);
}

std::vector<std::string> type_names() {
  std::vector<std::string> names;
  for (const BuiltInType& type : kBuiltInTypes) {
    if (!type.name.empty()) names.emplace_back(type.name);
    names.push_back(type.last_year.empty() ? std::string(type.name) + "LY" : std::string(type.last_year));
  }
  for (const auto& type : kSpanBeforeTypes) names.emplace_back(type.first);
  names.insert(names.end(), {"R3", "R12", "R12LY", "PR3", "R28D", "PR28D", "R28DLY"});
  return names;
}

bool is_finer(const PeriodType& type, Unit grain) {
  return type.has_span() && coarseness(type.span) < coarseness(grain);
}

bool is_own_period(const PeriodType& type, Unit grain) {
  if (type.years_back != 0 || type.start_offset != 0 || type.end_offset != 0 || type.span_before) return false;
  if (!type.moves.empty()) return false;
  return type.shape == kRange || (type.has_span() && type.span == grain && !type.fiscal.is_own());
}

}  // namespace almanac::timeseries
