// What the SQL of all options shares when it is evaluated: warnings and errors, functions and subqueries.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>

#include "engine/scan/execution_context.h"
#include "measures/evaluator.h"

namespace almanac {

// A subclass supplies the row.
class OptionEvaluator : public FormulaEvaluator {
 public:
  // The SQL has the rights of a view in `schema`.
  OptionEvaluator(const Formulas& formulas, const NumberFormat& numbers, const TimeFormat& times, std::string schema,
                  ExecutionContext& context);

  // Where doubtful cells go from now on; at first to the context's.
  void report_to(Diagnostics& diagnostics) { diagnostics_ = &diagnostics; }
  Diagnostics& diagnostics() const { return *diagnostics_; }
  // A subquery's statement goes on from row to row until this is called, and meanwhile the schema cannot change.
  void end_subqueries();

 protected:
  // Names the row at hand in messages.
  virtual RowKey row_key() { return {}; }
  // Reads the view that holds the OneRowQuery of that number. Only for formulas that have a kQuery.
  virtual sqlite::Statement open_subquery(std::size_t number);
  // For a ColumnEvaluator.
  std::optional<Value> try_sql(const FormulaNode& node, Row arguments);

 private:
  struct PreparedCall {
    sqlite::Statement statement;
    OwnedValue result;
  };

  Value run(PreparedCall& call, const FormulaNode& node, Row arguments);
  Value doubtful_number(Value cell, const std::string& label) override;
  void unreadable_time(Value cell, const std::string& label) override;
  Value call_sql(const FormulaNode& node, Row arguments) override;
  Value call_query(const FormulaNode& node) override;

  sqlite::Database db_;
  std::string schema_;
  Diagnostics* diagnostics_;
  std::map<const FormulaNode*, PreparedCall> calls_;
  std::map<const FormulaNode*, PreparedCall>
      tried_calls_;  // apart, since they run while a row holds the others' results
  std::map<const FormulaNode*, PreparedCall> subqueries_;
};

}  // namespace almanac
