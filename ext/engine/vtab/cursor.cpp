#include "engine/vtab/cursor.h"

#include <map>
#include <string>
#include <utility>

#include "engine/vtab/compared_dates.h"
#include "engine/vtab/filtering_operator.h"
#include "engine/vtab/operator_table.h"
#include "engine/vtab/running_statements.h"

namespace almanac {

// SQLite does not see a cycle that runs through virtual tables.
class OperatorCursor::Computing {
 public:
  explicit Computing(OperatorTable& table) : nesting_(table.connection()), table_(table) {
    if (table.cursors().computing)
      throw Error("the operators form a cycle, each the input of the next; drop one of them");
    table.cursors().computing = true;
    table.cursors().just_opened = nullptr;
  }
  Computing(const Computing&) = delete;
  Computing& operator=(const Computing&) = delete;
  ~Computing() { table_.cursors().computing = false; }

 private:
  Nesting nesting_;
  OperatorTable& table_;
};

// A binding is one set of arguments and parameters. Most are used once, so only the results of the latest are held,
// and of those that a join has come back to.
struct OperatorCursor::StatementState {
  std::uint64_t declared_used;
  bool names_rowid;
  RowNumbers numbers = {};
  KeyBuilder key = {};
  KeyTable bindings = {};
  std::map<std::uint32_t, std::shared_ptr<Results>> revisited = {};
  std::shared_ptr<Results> latest = nullptr;
};

OperatorCursor::OperatorCursor(OperatorTable& table) : table_(table), memory_(table.connection().config().memory) {
  table.cursors().just_opened = this;
  memory_.hold();
}

// For each row of a correlated subquery, older hosts open a new cursor and at once close the old one.
OperatorCursor::~OperatorCursor() {
  OperatorCursor* heir = std::exchange(table_.cursors().just_opened, nullptr);
  if (heir != nullptr && heir != this) heir->state_ = std::move(state_);
  const MemoryBudget::Counting counting(&memory_);
  state_.reset();
  memory_.release();
}

Results& OperatorCursor::results_for_selection() {
  const Schema& schema = table_.declared();
  if (!state_ || state_->declared_used != selection_.declared_used) {
    const bool names_rowid = (selection_.sorted || !schema.own_rowid) && may_name_rowid(table_.connection().db());
    state_ = std::make_unique<StatementState>(StatementState{selection_.declared_used, names_rowid});
  }
  StatementState& state = *state_;
  state.key.clear();
  for (const OwnedValue& argument : selection_.arguments) add_exactly(state.key, argument.get());
  for (const std::optional<OwnedValue>& parameter : selection_.parameters) {
    state.key.add(Value::of_integer(parameter ? 1 : 0));
    if (parameter) add_exactly(state.key, parameter->get());
  }
  const auto [binding, is_new] = state.bindings.insert(state.key.bytes());
  const bool is_latest = state.latest && binding == state.numbers.binding();
  state.numbers.start_request(binding);
  if (is_latest) return *state.latest;

  const std::shared_ptr<Results> earlier = std::exchange(state.latest, nullptr);
  if (const auto found = state.revisited.find(binding); found != state.revisited.end()) {
    state.latest = found->second;
    return *state.latest;
  }
  state.latest = std::make_shared<Results>(table_.definition(), schema, selection_, state.names_rowid);
  if (schema.parameters.empty()) return *state.latest;
  if (earlier) state.latest->diagnostics().continue_from(earlier->diagnostics());
  if (!is_new) state.revisited[binding] = state.latest;
  return *state.latest;
}

void OperatorCursor::find_compared_dates(std::string_view plan) {
  const auto* filtering = dynamic_cast<const FilteringOperator*>(table_.definition().get());
  const std::optional<std::size_t> column = filtering != nullptr ? filtering->period_column() : std::nullopt;
  if (!column || !selection_.names(table_.declared(), *column)) return;
  // The text that SQLite keeps notes that the SQL has none, in place of the space after its first number.
  constexpr char kHasNone = '.';
  char& note = const_cast<char&>(plan[plan.find_first_not_of("0123456789")]);
  std::vector<OwnedValue> dates =
      compared_dates(table_.connection().db(), table_, *column + table_.declared().leading_columns(), note == kHasNone);
  if (dates.empty()) {
    note = kHasNone;
  } else {
    results_->note_comparison({*column, Comparison::kIn, Collation::kBinary, true, std::move(dates)});
  }
}

void OperatorCursor::filter(std::string_view plan, sqlite::Arguments arguments) {
  const Computing computing(table_);
  at_end_ = true;
  rowid_.reset();
  memory_.run([&] {
    complete_plan(table_.connection().db(), plan);
    selection_.assign(table_.declared(), plan, arguments);
    const bool is_first = !state_;
    results_ = &results_for_selection();
    if (is_first) find_compared_dates(plan);
    results_->select(selection_);
    advance();
  });
}

void OperatorCursor::start(Selection selection, const Handover* handover) {
  const Computing computing(table_);
  selection_ = std::move(selection);
  memory_.run([&] {
    results_ = &results_for_selection();
    results_->offer(handover);
    results_->select(selection_);
    advance();
  });
}

void OperatorCursor::advance() {
  at_end_ = !results_->next();
  if (!at_end_ && !selection_.retested.empty()) selection_.check_row(table_.declared(), results_->row());
}

void OperatorCursor::next() {
  const Computing computing(table_);
  rowid_.reset();
  memory_.run([&] { advance(); });
}

std::int64_t OperatorCursor::rowid() {
  if (!rowid_) memory_.run([&] { rowid_ = results_->rowid(state_->numbers); });
  return *rowid_;
}

// A condition such as lower(c) = 'x' or NOT IN never reaches the planner: SQLite just reads the column.
void OperatorCursor::column(sqlite3_context* context, int index) {
  using Kind = DeclaredColumn::Kind;
  const auto [kind, position] = DeclaredColumn::at(table_.declared(), static_cast<std::size_t>(index));
  if (kind == Kind::kResult) return sqlite::set_result(context, results_->row()[position]);
  if (kind == Kind::kArgument) return sqlite::set_result(context, selection_.arguments[position].get());
  if (sqlite3_vtab_nochange(context) != 0) return;
  if (kind == Kind::kValidOn) {
    throw Error(
        "valid_on has no value of its own, and serves only in plain conditions of WHERE or ON; "
        "for NOT BETWEEN a AND b, write (valid_on < a OR valid_on > b), and elsewhere use "
        "interval_overlaps(valid_from, valid_to, ...)");
  }
  const std::optional<OwnedValue>& bound = selection_.parameters[position];
  if (bound) return sqlite::set_result(context, bound->get());
  const std::string& name = table_.declared().parameters[position];
  throw Error(name + " has no value until the query gives it one; write " + name + " = ... or " + name +
              " IN (...) in WHERE or ON");
}

}  // namespace almanac
