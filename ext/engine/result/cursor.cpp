#include "engine/result/cursor.h"

#include <utility>

#include "engine/table/operator_table.h"

namespace almanac {

// SQLite does not see a cycle that runs through virtual tables.
class OperatorCursor::Computing {
 public:
  explicit Computing(OperatorTable& table) : nesting_(*table.connection_), table_(table) {
    if (table.computing_) throw Error("the operators form a cycle, each the input of the next; drop one of them");
    table.computing_ = true;
    table.just_opened_ = nullptr;
  }
  Computing(const Computing&) = delete;
  Computing& operator=(const Computing&) = delete;
  ~Computing() { table_.computing_ = false; }

 private:
  Nesting nesting_;
  OperatorTable& table_;
};

OperatorCursor::OperatorCursor(OperatorTable& table) : table_(table) { table.just_opened_ = this; }

// For each row of a correlated subquery, older hosts open a new cursor and at once close the old one.
OperatorCursor::~OperatorCursor() {
  OperatorCursor* heir = std::exchange(table_.just_opened_, nullptr);
  if (heir != nullptr && heir != this) heir->results_ = std::move(results_);
}

void OperatorCursor::filter(std::string_view plan, sqlite::Arguments arguments) {
  const Computing computing(table_);
  at_end_ = true;
  selection_.assign(table_.declared_, plan, arguments);
  if (!results_ || !results_->serves(selection_)) {
    results_.reset();
    results_ = std::make_unique<Results>(table_.definition(), table_.declared_, selection_);
  }
  results_->select(selection_);
  at_end_ = !results_->next();
}

void OperatorCursor::next() {
  const Computing computing(table_);
  at_end_ = !results_->next();
}

void OperatorCursor::column(sqlite3_context* context, int index) {
  const Schema& schema = table_.declared_;
  if (schema.validity && index-- == 0) {
    if (sqlite3_vtab_nochange(context) != 0) return;
    throw Error(
        "valid_on has no value of its own, and serves only in plain conditions of WHERE or ON; "
        "here, use interval_overlaps(valid_from, valid_to, ...)");
  }
  const auto column = static_cast<std::size_t>(index);
  const std::size_t columns = schema.columns.size();
  sqlite::set_result(context,
                     column < columns ? results_->row()[column] : selection_.arguments[column - columns].get());
}

}  // namespace almanac
