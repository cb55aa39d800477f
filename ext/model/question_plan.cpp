#include "model/question_plan.h"

#include <algorithm>
#include <charconv>
#include <functional>
#include <new>
#include <set>
#include <string>

#include "engine/vtab/running_statements.h"
#include "model/asked_days.h"
#include "values/text.h"

// A plan is two lists of numbers, with a bar between them. The first tells the loop from the statement's others, and
// begins with colUsed. The second has four for each constraint, as TakenConstraint.
namespace almanac::model {
namespace {

std::optional<FieldCondition::Kind> kind_of(int op) {
  switch (op) {
    using enum FieldCondition::Kind;
    case SQLITE_INDEX_CONSTRAINT_EQ:
      return kEqual;
    case SQLITE_INDEX_CONSTRAINT_IS:
    case SQLITE_INDEX_CONSTRAINT_ISNULL:
      return kIs;
    case SQLITE_INDEX_CONSTRAINT_LT:
      return kLess;
    case SQLITE_INDEX_CONSTRAINT_LE:
      return kLessOrEqual;
    case SQLITE_INDEX_CONSTRAINT_GT:
      return kGreater;
    case SQLITE_INDEX_CONSTRAINT_GE:
      return kGreaterOrEqual;
    case SQLITE_INDEX_CONSTRAINT_NE:
      return kNotEqual;
    case SQLITE_INDEX_CONSTRAINT_ISNOT:
      return kIsNot;
    case SQLITE_INDEX_CONSTRAINT_LIKE:
      return kLike;
    case SQLITE_INDEX_CONSTRAINT_GLOB:
      return kGlob;
    default:
      return std::nullopt;
  }
}

std::optional<Collation> built_in_collation(std::string_view name) {
  Column named;
  named.set_collation(name.empty() ? "BINARY" : name);
  return named.foreign_collation.empty() ? std::optional(named.collation) : std::nullopt;
}

class QuestionPlanner {
 public:
  QuestionPlanner(const OperatorTable& table, sqlite3_index_info& info)
      : schema_(table.declared()), info_(info), first_field_(schema_.leading_columns() + ModelColumns::kFirstField) {
    identity_ = std::to_string(info.colUsed) + " " + number_for(table.identity().sql());
  }

  bool run() {
    // SQLite leaves only the first 16 constraints untested. Those that fix a value can stand being tested.
    for (const bool fixes_value : {false, true}) {
      for (int i = 0; i < info_.nConstraint; ++i) consider(i, fixes_value);
    }
    if (given_ != wanted_) return false;
    if (tests_period_type_ && !wanted_.contains(schema_.leading_columns() + ModelColumns::kPeriodType))
      throw Error("period_type has only the values that a query gives it; name them with = or IN");
    // Equal costs keep SQLite from splitting an OR into several reads.
    info_.estimatedCost = 1e6;
    for (const std::size_t column : left_) info_.estimatedCost = std::max(info_.estimatedCost, cost_of_leaving(column));
    info_.estimatedRows = 100;
    info_.idxStr = sqlite3_mprintf("%s|%s", identity_.c_str(), constraints_.c_str());
    if (info_.idxStr == nullptr) throw std::bad_alloc();
    info_.needToFreeIdxStr = 1;
    return true;
  }

 private:
  static std::string number_for(std::string_view text) {
    return std::to_string(std::hash<std::string_view>()(text)) + " ";
  }

  const Column& column_at(std::size_t declared) const { return schema_.columns[declared - schema_.leading_columns()]; }

  bool is_grouped(std::size_t column) const {
    std::vector<Token> names;
    sqlite::problem_of([&] { names = tokenize(fields_); });
    return std::ranges::any_of(names,
                               [&](const Token& name) { return same_name(name.unquoted(), column_at(column).name); });
  }

  // To leave SQLite a condition on a field that may not be grouped is the last resort. One on a unit says how far open
  // intervals reach.
  double cost_of_leaving(std::size_t column) const {
    if (!is_grouped(column)) return 1e30;
    return std::ranges::count(unit_names(), column_at(column).name) > 0 ? 1e18 : 0;
  }

  void consider(int i, bool fixes_value) {
    using enum FieldCondition::Kind;
    const auto& constraint = info_.aConstraint[i];
    std::optional<FieldCondition::Kind> kind = kind_of(constraint.op);
    if (!kind || constraint.iColumn < 0 || schema_.parameters.empty()) return;
    const auto column = static_cast<std::size_t>(constraint.iColumn);
    const bool is_equality = kind == kEqual || kind == kIs;
    sqlite3_value* literal = nullptr;
    const bool is_literal =
        constraint.op == SQLITE_INDEX_CONSTRAINT_ISNULL || sqlite3_vtab_rhs_value(&info_, i, &literal) == SQLITE_OK;

    // For IN, SQLite makes one request for each value of an argument.
    if (column <= schema_.leading_columns() + ModelColumns::kPeriodType) {
      tests_period_type_ |= column == schema_.leading_columns() + ModelColumns::kPeriodType;
      if (!fixes_value || !is_equality) return;
      wanted_.insert(column);
      if (constraint.usable == 0 || !given_.insert(column).second) return;
      if (column == 0 && literal != nullptr) identity_ += number_for(fields_ = sqlite::text_of(literal));
      return take(i, kEqual, Collation::kBinary, is_literal);
    }
    if (column < first_field_ || !column_at(column).hidden) return;
    if (constraint.usable != 0 && sqlite3_vtab_in(&info_, i, 1) != 0) kind = kIn;
    if (fixes_value != (kind == kEqual || kind == kIs)) return;
    // From there on SQLite does not tell an IN, and would ask for each of its values.
    constexpr int kToldConstraints = 32;
    if (i >= kToldConstraints && kind == kEqual && !is_literal)
      throw Error("the query has more than the limit of 32 conditions on it; merge some with IN");
    const std::optional<Collation> collation = kind == kNotEqual || kind == kIsNot
                                                   ? column_at(column).collation
                                                   : built_in_collation(sqlite3_vtab_collation(&info_, i));
    if (constraint.usable == 0 || !collation) return left_.push_back(column);
    take(i, *kind, *collation, is_literal);
  }

  // The ranges that SQLite derives from a LIKE depend on what is bound.
  void take(int i, FieldCondition::Kind kind, Collation collation, bool is_literal) {
    const std::string constraint =
        std::to_string(info_.aConstraint[i].iColumn) + " " + std::to_string(static_cast<int>(kind)) + " ";
    if (!FieldCondition{kind}.is_range()) identity_ += constraint;
    constraints_ += constraint + std::to_string(static_cast<int>(collation)) + (is_literal ? " 1 " : " 0 ");
    info_.aConstraintUsage[i] = {++taken_, 1};
  }

  const Schema& schema_;
  sqlite3_index_info& info_;
  std::size_t first_field_;
  std::string fields_;             // the first argument, if it is a literal
  std::set<std::size_t> wanted_;   // the arguments that have a constraint
  std::set<std::size_t> given_;    // those that have a usable one
  std::vector<std::size_t> left_;  // the fields with a condition that SQLite will test
  std::string identity_;
  std::string constraints_;
  int taken_ = 0;
  bool tests_period_type_ = false;
};

std::uint64_t next_number(std::string_view& text) {
  std::uint64_t number = 0;
  text.remove_prefix(
      static_cast<std::size_t>(std::from_chars(text.data(), text.data() + text.size(), number).ptr - text.data()) + 1);
  return number;
}

std::vector<OwnedValue> values_of(sqlite3_value* value, bool is_list) {
  if (!is_list) return {OwnedValue(sqlite::view(value))};
  std::vector<OwnedValue> values;
  sqlite3_value* item = nullptr;
  int code = sqlite3_vtab_in_first(value, &item);
  for (; code == SQLITE_OK; code = sqlite3_vtab_in_next(value, &item)) values.emplace_back(sqlite::view(item));
  if (code != SQLITE_DONE) throw sqlite::Failure(code, sqlite3_errstr(code));
  return values;
}

}  // namespace

bool plan_question(const OperatorTable& table, sqlite3_index_info& info) { return QuestionPlanner(table, info).run(); }

QuestionPlan::QuestionPlan(sqlite::Database db, const Schema& declared, std::string_view text)
    : db_(db), declared_(declared), text_(text) {
  used_ = next_number(text);
  for (text = text_.substr(identity().size()); !text.empty();) {
    taken_.push_back({static_cast<std::size_t>(next_number(text)), static_cast<FieldCondition::Kind>(next_number(text)),
                      static_cast<Collation>(next_number(text)), next_number(text) != 0});
  }
  // The planner is not told the collation of IN (SELECT x COLLATE ...), nor that of a part of a row value.
  const auto may_be_list = [&](const TakenConstraint& each) {
    return !each.is_literal && (each.kind == FieldCondition::Kind::kIn || each.kind == FieldCondition::Kind::kEqual);
  };
  if (std::ranges::none_of(taken_, may_be_list)) return;
  for (const auto& [position, operand] : in_operands(db, text_, taken_.size())) {
    const std::optional<Collation> collation = built_in_collation(operand.collation);
    if (!collation)
      throw Error("a list has the collation " + operand.collation +
                  ", which is not built in; select it with COLLATE BINARY");
    if (taken_[position].kind == FieldCondition::Kind::kIn) taken_[position].collation = *collation;
  }
}

bool QuestionPlan::may_use(std::size_t column) const {
  return (used_ >> std::min(column + declared_.leading_columns(), kToldColumns) & 1) != 0;
}

std::vector<std::optional<OwnedValue>> QuestionPlan::arguments(sqlite::Arguments values) const {
  std::vector<std::optional<OwnedValue>> all(declared_.leading_columns() + 1);
  for (std::size_t i = 0; i < taken_.size(); ++i) {
    if (taken_[i].declared_column < all.size()) all[taken_[i].declared_column].emplace(sqlite::view(values[i]));
  }
  return all;
}

bool QuestionPlan::mentions_collation() const {
  return std::ranges::any_of(db_.statements(), [](sqlite3_stmt* statement) {
    const char* sql = sqlite3_stmt_busy(statement) != 0 ? sqlite3_sql(statement) : nullptr;
    return sql != nullptr && to_lower(sql).find("collate") != std::string::npos;
  });
}

FieldConditions QuestionPlan::conditions(const ModelDefinition& model, sqlite::Arguments values) const {
  using enum FieldCondition::Kind;
  const std::size_t first_field = declared_.leading_columns() + ModelColumns::kFirstField;
  FieldConditions all;
  for (std::size_t i = 0; i < taken_.size(); ++i) {
    const TakenConstraint& taken = taken_[i];
    if (taken.declared_column < first_field) continue;
    const Field& field = model.fields[taken.declared_column - first_field];
    FieldCondition condition{taken.kind, taken.collation, values_of(values[i], taken.kind == kIn)};
    const bool is_bound = sqlite3_value_frombind(values[i]) != 0;
    if (field.kind == Field::Kind::kUnit) {
      for (OwnedValue& value : condition.values) {
        if (std::int64_t year = 0; value.get().is_real() && whole_number(value.get().real(), year))
          value.assign(Value::of_integer(year));
      }
      // SQLite derives ranges of its own from a pattern.
      const bool may_be_derived =
          condition.is_range() && std::ranges::any_of(taken_, [&](const TakenConstraint& each) {
            return each.declared_column == taken.declared_column && FieldCondition{each.kind}.is_pattern();
          });
      if (!field.grain.length && !may_be_derived) check_unit_condition(field.grain.unit, condition);
    } else {
      // SQL has '10' below 5 in a TEXT column, and '5' unlike 5 in an untyped one, which no question means.
      const Affinity affinity = field.column.affinity();
      const bool misses_numerals = (affinity != Affinity::kText || condition.is_range()) &&
                                   std::ranges::any_of(condition.values, &Value::is_number, &OwnedValue::get);
      condition.may_be_of_numbers =
          affinity != Affinity::kNumeric && (misses_numerals || (!taken.is_literal && !is_bound));
      condition.may_have_collation =
          (taken.kind == kNotEqual || taken.kind == kIsNot) && !taken.is_literal && (!is_bound || mentions_collation());
    }
    if (model.merges_labels && field.kind == Field::Kind::kDimension && !condition.is_range()) {
      condition.collation = Collation::kLabel;
      condition.may_have_collation = false;
    }
    // SQLite forgets RTRIM on a hidden column, and tells BINARY as if the query had asked for that.
    if (field.column.collation == Collation::kRTrim && condition.collation == Collation::kBinary &&
        !condition.is_pattern() && std::ranges::any_of(condition.values, &Value::is_text, &OwnedValue::get)) {
      if (mentions_collation())
        throw Error("SQLite does not tell under which collation " + field.name() +
                    " is compared in a statement that says COLLATE; write " + field.name() + " COLLATE RTRIM");
      condition.collation = Collation::kRTrim;
    }
    all[taken.declared_column - first_field].push_back(std::move(condition));
  }
  return all;
}

}  // namespace almanac::model
