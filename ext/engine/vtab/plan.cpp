#include "engine/vtab/plan.h"

#include <algorithm>
#include <charconv>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>

#include "engine/vtab/running_statements.h"
#include "values/number.h"
#include "values/text.h"

namespace almanac {
namespace {

// A plan is a list of numbers: colUsed, what becomes of ORDER BY, then one per constraint, which packs these.
struct PlanTerm {
  std::uint64_t declared_column;
  Comparison comparison;
  Collation collation;
  bool constant;

  std::uint64_t packed() const {
    return declared_column << 8 | static_cast<unsigned>(comparison) << 4 | static_cast<unsigned>(collation) << 1 |
           (constant ? 1U : 0U);
  }
  static PlanTerm unpacked(std::uint64_t n) {
    return {n >> 8, static_cast<Comparison>(n >> 4 & 15), static_cast<Collation>(n >> 1 & 3), (n & 1) != 0};
  }
};

// What follows a constraint's number: kPlain, or for an IN a letter by its collation, of which the last stands for any
// that is not built in.
constexpr char kPlain = ' ';
constexpr char kUnknown = '?';
constexpr char kInList = 'a';
constexpr char kInRowValue = 'A';
constexpr int kForeign = 3;

std::uint64_t take_number(std::string_view& plan) {
  std::uint64_t number = 0;
  plan.remove_prefix(std::from_chars(plan.data(), plan.data() + plan.size(), number).ptr - plan.data() + 1);
  return number;
}

std::optional<Comparison> comparison_of(int op) {
  switch (op) {
    case SQLITE_INDEX_CONSTRAINT_EQ:
      return Comparison::kEqual;
    case SQLITE_INDEX_CONSTRAINT_IS:
    case SQLITE_INDEX_CONSTRAINT_ISNULL:
      return Comparison::kIs;
    case SQLITE_INDEX_CONSTRAINT_LT:
      return Comparison::kLess;
    case SQLITE_INDEX_CONSTRAINT_LE:
      return Comparison::kLessOrEqual;
    case SQLITE_INDEX_CONSTRAINT_GT:
      return Comparison::kGreater;
    case SQLITE_INDEX_CONSTRAINT_GE:
      return Comparison::kGreaterOrEqual;
    case SQLITE_INDEX_CONSTRAINT_NE:
      return Comparison::kNotEqual;
    default:
      return std::nullopt;
  }
}

std::optional<Collation> collation_named(std::string_view name) {
  for (const Collation known : {Collation::kBinary, Collation::kNoCase, Collation::kRTrim}) {
    if (same_name(name, keyword(known))) return known;
  }
  return std::nullopt;
}

// LIMIT is never taken: SQLite tests ordinary conditions again, and would drop rows that had been counted.
class ConstraintPlanner {
 public:
  ConstraintPlanner(const Schema& schema, sqlite3_index_info& info) : schema_(schema), info_(info) {}

  bool run(std::optional<std::size_t> sorted_column) {
    // SQLite leaves only the first 16 constraints untested, so those on hidden columns go first.
    for (const bool hidden : {true, false}) {
      for (int i = 0; i < info_.nConstraint; ++i) consider(i, hidden);
    }
    if (timed_later_ || given_ != wanted_) return false;
    estimate();
    const SortDirection order = sorted_column ? order_by(*sorted_column) : SortDirection::kAny;
    info_.orderByConsumed = order != SortDirection::kAny ? 1 : 0;
    const int sorting = static_cast<int>(order) << 1 | (info_.nOrderBy > 0 ? 1 : 0);
    text_.insert(0, std::to_string(info_.colUsed) + " " + std::to_string(sorting) + " ");
    info_.idxStr = sqlite3_mprintf("%s", text_.c_str());
    if (info_.idxStr == nullptr) throw std::bad_alloc();
    info_.needToFreeIdxStr = 1;
    return true;
  }

 private:
  using Kind = DeclaredColumn::Kind;

  SortDirection order_by(std::size_t column) const {
    const auto declared = static_cast<int>(schema_.leading_columns() + column);
    if (info_.nOrderBy != 1 || info_.aOrderBy[0].iColumn != declared) return SortDirection::kAny;
    for (auto before = static_cast<int>(schema_.leading_columns()); before < declared; ++before) {
      if (!fixed_.contains(before)) return SortDirection::kAny;
    }
    return info_.aOrderBy[0].desc != 0 ? SortDirection::kDescending : SortDirection::kAscending;
  }

  void consider(int i, bool hidden) {
    const auto& constraint = info_.aConstraint[i];
    const std::optional<Comparison> comparison = comparison_of(constraint.op);
    if (!comparison || constraint.iColumn < 0) return;
    const Kind kind = DeclaredColumn::at(schema_, static_cast<std::size_t>(constraint.iColumn)).kind;
    if (hidden == (kind == Kind::kResult)) return;
    if (kind == Kind::kValidOn && *comparison != Comparison::kIs) {
      if (constraint.usable != 0) take(i, *comparison, Collation::kBinary, true);
      timed_later_ |= constraint.usable == 0;
      wanted_.insert(constraint.iColumn);
      given_.insert(constraint.iColumn);
    }
    if (kind == Kind::kParameter && is_equality(*comparison)) bind(i);
    if (kind == Kind::kArgument && *comparison == Comparison::kEqual) bind(i);
    if (kind == Kind::kResult && constraint.usable != 0) {
      if (const std::optional<Collation> collation = collation_named(sqlite3_vtab_collation(&info_, i)))
        take(i, *comparison, *collation, false);
    }
  }

  // For IN, SQLite makes one request per value. A second condition on the column is tested against the bound value.
  void bind(int i) {
    const auto& constraint = info_.aConstraint[i];
    wanted_.insert(constraint.iColumn);
    if (constraint.usable != 0 && given_.insert(constraint.iColumn).second)
      append(i, {.comparison = Comparison::kEqual}, true);
  }

  void take(int i, Comparison comparison, Collation collation, bool omit) {
    sqlite3_value* literal = nullptr;
    const bool constant = info_.aConstraint[i].op == SQLITE_INDEX_CONSTRAINT_ISNULL ||
                          sqlite3_vtab_rhs_value(&info_, i, &literal) == SQLITE_OK;
    if (sqlite3_vtab_in(&info_, i, 1) != 0) comparison = Comparison::kIn;
    if (is_equality(comparison)) ++equalities_;
    if (is_equality(comparison) && comparison != Comparison::kIn) fixed_.insert(info_.aConstraint[i].iColumn);
    probes_ |= is_equality(comparison) && comparison != Comparison::kIn && !constant;
    append(i, {.comparison = comparison, .collation = collation, .constant = constant}, omit);
    if (!omit && !constant && (comparison == Comparison::kIn || comparison == Comparison::kEqual))
      text_.back() = kUnknown;
  }

  void append(int i, PlanTerm term, bool omit) {
    term.declared_column = static_cast<std::uint64_t>(info_.aConstraint[i].iColumn);
    text_ += std::to_string(term.packed()) + kPlain;
    info_.aConstraintUsage[i] = {++taken_, static_cast<unsigned char>(omit)};
  }

  // Only a probe is cheap, since the result is kept for the next. Equal costs elsewhere keep SQLite from splitting an
  // OR into several reads, except where valid_on or a parameter cannot be served in any other way: a plan that would
  // read one of them unconstrained can only fail.
  void estimate() {
    constexpr double kRead = 1e6;
    info_.estimatedRows = std::max<sqlite3_int64>(100'000 >> (5 * std::min(equalities_, 3)), 1);
    if (probes_) info_.estimatedRows = 4;
    int used = 0;
    int unserved = 0;
    for (int column = 0; column < std::min(static_cast<int>(schema_.leading_columns()), 63); ++column) {
      if ((info_.colUsed >> column & 1) == 0) continue;
      ++used;
      if (!given_.contains(column)) ++unserved;
    }
    if (used == 0) {
      info_.estimatedCost = probes_ ? 100.0 / equalities_ : kRead;
    } else {
      info_.estimatedCost = unserved > 0 ? 1e30 : kRead * (probes_ ? 0.8 : 1);
    }
  }

  const Schema& schema_;
  sqlite3_index_info& info_;
  std::set<int> wanted_;  // the hidden columns that have a constraint
  std::set<int> given_;   // those that have a usable one
  std::set<int> fixed_;   // the columns that are to equal one value
  std::string text_;
  int taken_ = 0;
  int equalities_ = 0;
  bool probes_ = false;
  bool timed_later_ = false;  // has valid_on a constraint that is not usable yet?
};

// What the column's affinity would make of the value. A real comes from SQLite's own conversion, which may differ from
// ours in the last bit. sqlite3_value_numeric_type would change the caller's value, and on some hosts crashes on a
// copy.
OwnedValue as_compared(sqlite3_value* value, bool numeric) {
  const Value compared = numeric ? with_numeric_affinity(sqlite::view(value)) : sqlite::view(value);
  return OwnedValue(compared.is_real() ? Value::of_real(sqlite3_value_double(value)) : compared);
}

void read_values(Filter& filter, sqlite3_value* value, bool numeric) {
  filter.values.clear();
  if (filter.comparison != Comparison::kIn) return filter.values.push_back(as_compared(value, numeric));
  sqlite3_value* item = nullptr;
  int code = sqlite3_vtab_in_first(value, &item);
  for (; code == SQLITE_OK; code = sqlite3_vtab_in_next(value, &item))
    filter.values.push_back(as_compared(item, numeric));
  if (code != SQLITE_DONE) throw sqlite::Failure(code, sqlite3_errstr(code));
}

[[noreturn]] void refuse_row_value(const Column& column, const std::string& difference) {
  throw Error("SQLite would lose rows in (..., " + column.name + ") IN (SELECT ...), since " + difference +
              "; write it as a join, or as EXISTS (SELECT ... WHERE " + column.name + " = ...)");
}

// Of one part of a row value. Returns whether its rows have to be checked.
bool check_part(const Column& column, int collation, sqlite3_value* value) {
  const Value given = sqlite::view(value);
  const int own = column.foreign_collation.empty() ? static_cast<int>(column.collation) : kForeign;
  if (given.is_text() && collation != own) refuse_row_value(column, "the list has another collation than the column");
  return given.is_number() && column.affinity() != Affinity::kNumeric;
}

}  // namespace

bool choose_plan(const Schema& schema, std::optional<std::size_t> sorted_column, sqlite3_index_info& info) {
  return ConstraintPlanner(schema, info).run(sorted_column);
}

void complete_plan(sqlite::Database db, std::string_view plan) {
  if (plan.find(kUnknown) == std::string_view::npos) return;
  std::vector<char*> marks;
  for (char& c : std::span(const_cast<char*>(plan.data()), plan.size())) {
    if (!is_digit(c)) marks.push_back(&c);
  }
  marks.erase(marks.begin(), marks.begin() + 2);
  const std::map<std::size_t, InOperand> operands = in_operands(db, plan, marks.size());
  for (std::size_t position = 0; position < marks.size(); ++position) {
    if (*marks[position] != kUnknown) continue;
    *marks[position] = kPlain;
    const auto found = operands.find(position);
    if (found == operands.end()) continue;
    const InOperand& operand = found->second;
    const auto collation = operand.collation.empty() ? Collation::kBinary : collation_named(operand.collation);
    *marks[position] = static_cast<char>((operand.of_row_value ? kInRowValue : kInList) +
                                         (collation ? static_cast<int>(*collation) : kForeign));
  }
}

void Selection::assign(const Schema& schema, std::string_view plan, sqlite::Arguments values) {
  declared_used = take_number(plan);
  const std::uint64_t sorting = take_number(plan);
  sorted = (sorting & 1) != 0;
  order = static_cast<SortDirection>(sorting >> 1);
  arguments.assign(schema.arguments.size(), {});
  parameters.assign(schema.parameters.size(), std::nullopt);
  std::size_t filter_count = 0;
  std::size_t time_count = 0;
  retested.clear();
  for (sqlite3_value* value : values) {
    PlanTerm term = PlanTerm::unpacked(take_number(plan));
    const char mark = *(plan.data() - 1);
    const auto [kind, column] = DeclaredColumn::at(schema, static_cast<std::size_t>(term.declared_column));
    if (kind == DeclaredColumn::Kind::kArgument) arguments[column].assign(sqlite::view(value));
    if (kind == DeclaredColumn::Kind::kParameter) parameters[column].emplace(sqlite::view(value));
    const bool is_time = kind == DeclaredColumn::Kind::kValidOn;
    if (!is_time && kind != DeclaredColumn::Kind::kResult) continue;
    if (mark != kPlain) {
      const bool of_row_value = mark < kInList;
      const int collation = mark - (of_row_value ? kInRowValue : kInList);
      const bool needs_check = of_row_value && check_part(schema.columns[column], collation, value);
      if (collation == kForeign) continue;
      if (needs_check) retested.push_back(filter_count);
      term.collation = static_cast<Collation>(collation);
    }
    std::vector<Filter>& list = is_time ? times : filters;
    const std::size_t position = is_time ? time_count++ : filter_count++;
    Filter& filter = position < list.size() ? list[position] : list.emplace_back();
    filter = {column,        term.comparison,          term.collation,
              term.constant, std::move(filter.values), sqlite3_value_frombind(value) != 0};
    read_values(filter, value, !is_time && schema.columns[column].affinity() == Affinity::kNumeric);
  }
  filters.resize(filter_count);
  times.resize(time_count);
}

void Selection::check_row(const Schema& schema, Row row) const {
  for (const std::size_t position : retested) {
    const Column& column = schema.columns[filters[position].column];
    const Value cell = row[filters[position].column];
    const Value number = filters[position].values[0].get();
    if (!cell.is_text() || compare(with_numeric_affinity(cell), number) != 0) continue;
    if (column.affinity() == Affinity::kText && cell.bytes() == literal(number)) continue;
    refuse_row_value(column, "the text " + describe(cell) + " meets the number " + describe(number));
  }
}

bool Selection::names(const Schema& schema, std::size_t column) const {
  return (declared_used >> std::min<std::size_t>(column + schema.leading_columns(), 63) & 1) != 0;
}

}  // namespace almanac
