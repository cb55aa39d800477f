#include "engine/formulas/option_evaluator.h"

#include <exception>
#include <utility>

#include "engine/formulas/sql_calls.h"
#include "options/tokenizer.h"

namespace almanac {

OptionEvaluator::OptionEvaluator(const Formulas& formulas, const NumberFormat& numbers, const TimeFormat& times,
                                 std::string schema, ExecutionContext& context)
    : FormulaEvaluator(formulas, numbers, times),
      db_(context.connection().db()),
      schema_(std::move(schema)),
      diagnostics_(&context.diagnostics()) {}

Value OptionEvaluator::doubtful_number(Value cell, const std::string& label) {
  return diagnostics_->number(cell, numbers(), label, row_key());
}

void OptionEvaluator::unreadable_time(Value cell, const std::string& label) {
  diagnostics_->unreadable(cell, "a time", label, row_key(), time_advice(cell, times().format()));
}

Value OptionEvaluator::call_sql(const FormulaNode& node, Row arguments) { return run(calls_[&node], node, arguments); }

std::optional<Value> OptionEvaluator::try_sql(const FormulaNode& node, Row arguments) {
  try {
    return run(tried_calls_[&node], node, arguments);
  } catch (const sqlite::Failure& failure) {
    if (const int code = failure.code() & 0xff; code == SQLITE_INTERRUPT || code == SQLITE_NOMEM) throw;
    return std::nullopt;
  } catch (const Error&) {
    return std::nullopt;
  }
}

Value OptionEvaluator::run(PreparedCall& call, const FormulaNode& node, Row arguments) {
  auto& [statement, result] = call;
  if (!statement) {
    for (const Token& token : tokenize(node.text)) {
      if (token.kind == Token::Kind::kIdentifier) SqlFunction(db_, schema_, token.unquoted()).require_scalar();
    }
    statement = db_.prepare("SELECT " + node.text);
  }
  result.assign(statement.with(arguments).step() ? statement.column(0) : Value{});
  statement.reset();
  return result.get();
}

sqlite::Statement OptionEvaluator::open_subquery(std::size_t /*number*/) {
  throw Error("a subquery cannot stand here; compute it in the input");
}

Value OptionEvaluator::call_query(const FormulaNode& node) {
  auto& [statement, result] = subqueries_[&node];
  if (!statement) statement = open_subquery(node.detail);
  std::exception_ptr failure;  // so that it reaches the caller as it is, and not as an error of almanac_argument
  const ViewArguments operands([&](std::size_t position) {
    try {
      return position < node.operands.size() && !failure ? value(node.operands[position]) : Value{};
    } catch (const Error&) {
      failure = std::current_exception();
      return Value{};
    }
  });
  bool has_row = statement.step();
  if (!has_row) has_row = statement.step();  // it had given its last row, and starts again
  if (failure) std::rethrow_exception(failure);
  if (!has_row) throw Error("the view that holds a subquery gives no row; make the table anew with almanac_redefine");
  result.assign(statement.column(0));
  return result.get();
}

void OptionEvaluator::end_subqueries() {
  for (auto& [node, subquery] : subqueries_) subquery.statement.reset();
}

}  // namespace almanac
