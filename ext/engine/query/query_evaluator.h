// Evaluates the expressions of a query that is taken apart, for a batch: by column where it can, else row by row.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "measures/column_evaluator.h"
#include "measures/evaluator.h"
#include "measures/sql_operations.h"
#include "sqlite/database.h"

namespace almanac {

class QueryEvaluator final : private FormulaEvaluator {
 public:
  // `formulas` must outlive this object.
  QueryEvaluator(const Formulas& formulas, sqlite::Database db, ColumnEvaluator::SlotVector slot);

  // For a lane. From now on it goes by what SQLite has told `leader`, and throws this where that is not enough.
  struct NeedsSqlite {};
  void follow(QueryEvaluator& leader);

  // The slots are about to hold other rows, of which there must be some.
  void start(std::size_t rows);
  // It lasts until the next start(). Throws what SQLite raises.
  const Vector& vector(NodeId node);
  // Keeps those of the rows for which the condition is true.
  void select(NodeId condition, std::vector<std::uint32_t>& rows);
  std::size_t statements_run() const { return statements_run_; }

 private:
  struct SqlNode {
    std::optional<SqlOperation> operation;
    sqlite::Statement statement;
    OwnedValue result;
  };

  Value value_in(std::size_t row, NodeId node);
  Value slot(std::size_t position) override { return slot_(position).value(row_); }
  Value call_sql(const FormulaNode& node, Row arguments) override;
  // No node of such a query leads to these.
  Value doubtful_number(Value /*cell*/, const std::string& /*label*/) override { return {}; }
  void unreadable_time(Value /*cell*/, const std::string& /*label*/) override {}
  Value call_query(const FormulaNode& /*node*/) override { return {}; }

  sqlite::Database db_;
  bool is_following_ = false;
  ColumnEvaluator::SlotVector slot_;
  ColumnEvaluator columns_;
  std::map<const FormulaNode*, SqlNode> calls_;
  std::size_t statements_run_ = 0;
  std::size_t rows_ = 0;
  std::size_t row_ = 0;
  std::map<NodeId, Vector> by_rows_;
  Arena bytes_;
};

}  // namespace almanac
