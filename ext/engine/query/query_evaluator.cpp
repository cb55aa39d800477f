#include "engine/query/query_evaluator.h"

#include <optional>
#include <utility>

#include "engine/formulas/sql_calls.h"

namespace almanac {
namespace {

const NumberFormat& plain_numbers() {
  static const NumberFormat format;
  return format;
}

}  // namespace

QueryEvaluator::QueryEvaluator(const Formulas& formulas, sqlite::Database db, ColumnEvaluator::SlotVector slot)
    : FormulaEvaluator(formulas, plain_numbers(), {}),
      db_(db),
      slot_(std::move(slot)),
      columns_(
          formulas, plain_numbers(), TimeFormat{}, slot_,
          [this](const FormulaNode& node, Row arguments) {
            std::optional<Value> result;
            sqlite::problem_of([&] { result = call_sql(node, arguments); });
            return result;
          },
          [db](const std::string& name) { return SqlFunction(db, "temp", name).is_built_in(); }) {}

void QueryEvaluator::follow(QueryEvaluator& leader) {
  columns_.follow(leader.columns_);
  is_following_ = true;
}

void QueryEvaluator::start(std::size_t rows) {
  rows_ = rows;
  bytes_.clear();
  columns_.start(rows);
}

Value QueryEvaluator::value_in(std::size_t row, NodeId node) {
  row_ = row;
  next_row();
  return value(node);
}

const Vector& QueryEvaluator::vector(NodeId node) {
  if (const Vector* whole = columns_.vector(node)) return *whole;
  Vector& out = by_rows_[node];
  const std::span<Value> values = out.make_tagged(rows_);
  for (std::size_t row = 0; row < rows_; ++row) values[row] = bytes_.keep(value_in(row, node));
  return out;
}

void QueryEvaluator::select(NodeId condition, std::vector<std::uint32_t>& rows) {
  if (columns_.select(condition, rows)) return;
  std::erase_if(rows, [&](std::uint32_t row) { return !operations::is_true(value_in(row, condition)); });
}

Value QueryEvaluator::call_sql(const FormulaNode& node, Row arguments) {
  const auto [entry, is_new] = calls_.try_emplace(&node);
  auto& [operation, statement, result] = entry->second;
  if (is_new) operation = operation_in(node.text);
  if (const std::optional<Value> known = operation ? shortcut(*operation, arguments) : std::nullopt) return *known;
  if (is_following_) throw NeedsSqlite();
  ++statements_run_;
  if (!statement) statement = db_.prepare("SELECT " + node.text);
  result.assign(statement.with(arguments).step() ? statement.column(0) : Value{});
  statement.reset();
  return result.get();
}

}  // namespace almanac
