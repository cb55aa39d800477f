#include "calendar/period_names.h"

#include <algorithm>
#include <array>
#include <cassert>
#include <charconv>

#include "values/number.h"
#include "values/text.h"

namespace almanac {
namespace {

struct UnitFacts {
  std::string_view keyword;
  int months;
  std::string_view letter;    // before the number
  std::size_t digits;         // of the number, as it is written
  std::size_t packed_digits;  // of the number, straight after the year
};

// In the order of the enumeration.
constexpr std::array<UnitFacts, 9> kUnitFacts{{
    {"day", 0, "", 0, 0},
    {"week", 0, "W", 2, 2},
    {"month", 1, "", 2, 2},
    {"quarter", 3, "Q", 1, 1},
    {"year", 12, "", 0, 0},
    {"fiscal_week", 0, "W", 2, 2},
    {"fiscal_period", 1, "P", 2, 3},
    {"fiscal_quarter", 3, "Q", 1, 1},
    {"fiscal_year", 12, "", 0, 0},
}};

const UnitFacts& facts_of(Unit unit) { return kUnitFacts[static_cast<std::size_t>(unit)]; }

std::string zero_padded(int number, std::size_t width) {
  const std::string digits = std::to_string(number);
  return std::string(width - std::min(width, digits.size()), '0') + digits;
}

// Takes the parts of a name off its front. Each returns whether it was there.
class LabelScanner {
 public:
  explicit LabelScanner(std::string_view text) : rest_(text) {}

  bool word(std::string_view text) {
    if (text.empty() || !same_name(rest_.substr(0, text.size()), text)) return false;
    rest_.remove_prefix(text.size());
    return true;
  }
  bool number(int& out, std::size_t fewest, std::size_t most) {
    std::size_t size = 0;
    while (size < std::min(most, rest_.size()) && is_digit(rest_[size])) ++size;
    if (size < fewest) return false;
    std::from_chars(rest_.data(), rest_.data() + size, out);
    rest_.remove_prefix(size);
    return true;
  }
  bool separator() {
    const std::size_t size = std::min(rest_.find_first_not_of(" -/._"), rest_.size());
    rest_.remove_prefix(size);
    return size > 0;
  }
  bool year(int& out, Unit unit) {
    if (is_fiscal(unit) && word("FY")) separator();
    return number(out, 4, 4);
  }
  bool done() const { return rest_.empty(); }

 private:
  std::string_view rest_;
};

bool is_likely(Unit unit, PeriodLabel label) {
  const int months = months_in(unit);
  const int most = months == 3 ? 4 : (months == 0 ? 53 : 999);
  return is_likely_year(label.year) && label.number >= 1 && label.number <= most;
}

// 092004, and 92004, which has lost its zero. Five digits with an unlikely year are sooner a count of days.
std::optional<PeriodLabel> month_then_year(std::string_view text) {
  LabelScanner in(text);
  PeriodLabel label{};
  const std::size_t digits = text.size() == 5 ? 1 : 2;
  const bool read = in.number(label.number, digits, digits) && in.number(label.year, 4, 4) && in.done() &&
                    (digits == 2 || is_likely_year(label.year) || label.year == 9999);
  return read && label.number >= 1 && label.number <= 12 ? std::optional(label) : std::nullopt;
}

// 052001 and 52001 as a week, 32024 as a quarter, 0072024 as a fiscal period.
std::optional<PeriodLabel> number_then_year(Unit unit, std::string_view text) {
  const std::size_t most = facts_of(unit).packed_digits;
  if (text.size() < 5 || text.size() > most + 4) return std::nullopt;
  LabelScanner in(text);
  PeriodLabel label{};
  const bool read = in.number(label.number, text.size() - 4, text.size() - 4) && in.number(label.year, 4, 4);
  return read && is_likely(unit, label) ? std::optional(label) : std::nullopt;
}

// 2024, 2024-Q3, 20243 and Q3 2024
std::optional<PeriodLabel> year_and_number(Unit unit, std::string_view text) {
  const UnitFacts& facts = facts_of(unit);
  LabelScanner in(text);
  PeriodLabel label{0, 1};
  if (in.word(facts.letter)) {
    if (!in.number(label.number, 1, 3) || !in.separator() || !in.year(label.year, unit)) return std::nullopt;
  } else if (!in.year(label.year, unit)) {
    return std::nullopt;
  } else if (facts.digits > 0 && !in.number(label.number, facts.packed_digits, facts.packed_digits)) {
    in.separator();
    if (!in.word(facts.letter) || !in.number(label.number, 1, 3)) return std::nullopt;
  }
  return in.done() ? std::optional(label) : std::nullopt;
}

}  // namespace

std::string_view keyword(Unit unit) { return facts_of(unit).keyword; }
int months_in(Unit unit) { return facts_of(unit).months; }

std::string spell_day(Day day) { return std::string(TimeWriter().date(day)); }

std::string spell_label(Unit unit, PeriodLabel label) {
  assert(unit != Unit::kDay);
  const UnitFacts& facts = facts_of(unit);
  std::string name = zero_padded(label.year, 4);
  if (facts.digits > 0) name.append("-").append(facts.letter).append(zero_padded(label.number, facts.digits));
  return name;
}

std::optional<PeriodLabel> parse_label(Unit unit, Value cell) {
  assert(unit != Unit::kDay);
  std::string_view text = cell.is_text() ? trim(cell.bytes()) : std::string_view{};
  // A spreadsheet makes 202405 a real, and saves it as 202405.0.
  if (text.ends_with(".0")) text.remove_suffix(2);
  std::array<char, 24> digits{};
  std::int64_t whole = cell.is_integer() ? cell.integer() : 0;
  if (cell.is_integer() || (cell.is_real() && whole_number(cell.real(), whole))) {
    text = {digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), whole).ptr};
  }
  if (unit == Unit::kMonth) {
    if (const std::optional<PeriodLabel> label = month_then_year(text)) return label;
  }
  const std::optional<PeriodLabel> year_first = year_and_number(unit, text);
  if (unit == Unit::kMonth || (year_first && is_likely(unit, *year_first))) return year_first;
  const std::optional<PeriodLabel> year_last = number_then_year(unit, text);
  return year_last ? year_last : year_first;
}

std::optional<int> parse_year_span(Value cell) {
  if (!cell.is_text()) return std::nullopt;
  LabelScanner in(trim(cell.bytes()));
  int first = 0;
  int second = 0;
  if (!in.year(first, Unit::kFiscalYear) || !(in.word("\xe2\x80\x93") || in.separator()))
    return std::nullopt;  // an en dash
  const bool follows =
      in.number(second, 4, 4) ? second == first + 1 : in.number(second, 2, 2) && second == (first + 1) % 100;
  return follows && in.done() && first > 0 ? std::optional(first) : std::nullopt;
}

bool is_period_or_ordinal_date(Value cell) {
  const Value number = with_numeric_affinity(cell);
  return number.is_number() && number.number() >= 1'000'000 && number.number() < 10'000'000;
}

}  // namespace almanac
