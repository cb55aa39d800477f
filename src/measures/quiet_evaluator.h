// Evaluates one row of a batch, and notes that it is in doubt where another evaluator would warn or throw.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <utility>

#include "measures/evaluator.h"
#include "values/error.h"
#include "vector/vector.h"

namespace almanac {

class QuietEvaluator final : public FormulaEvaluator {
 public:
  using SlotVector = std::function<const Vector&(std::size_t position)>;
  using SqlCall = std::function<std::optional<Value>(const FormulaNode& node, Row arguments)>;

  QuietEvaluator(const Formulas& formulas, const NumberFormat& numbers, const TimeFormat& format, SlotVector slots,
                 SqlCall call)
      : FormulaEvaluator(formulas, numbers, format), slots_(std::move(slots)), call_(std::move(call)) {}
  using FormulaEvaluator::set_times;
  using FormulaEvaluator::times;

  // Both give nothing for a doubt.
  std::optional<Value> try_row(NodeId node, std::size_t row) {
    row_ = row;
    only_slot_ = SIZE_MAX;
    return try_value(node);
  }
  // For a node that reads one slot, which holds `cell`.
  std::optional<Value> try_cell(NodeId node, std::size_t position, Value cell) {
    row_ = 0;
    only_slot_ = position;
    only_cell_ = cell;
    return try_value(node);
  }

 private:
  std::optional<Value> try_value(NodeId node) {
    is_doubtful_ = is_in_sql_ = false;
    next_row();
    try {
      const Value result = value(node);
      return is_doubtful_ ? std::nullopt : std::optional(result);
    } catch (const Error&) {
      if (is_in_sql_) throw;  // such as an interrupt
      return std::nullopt;
    }
  }

  Value slot(std::size_t position) override {
    if (position == only_slot_) return only_cell_;
    const Vector& cells = slots_(position);
    return cells.value(cells.size() == 1 ? 0 : row_);
  }
  Value doubt() {
    is_doubtful_ = true;
    return {};
  }
  Value doubtful_number(Value /*cell*/, const std::string& /*label*/) override { return doubt(); }
  void unreadable_time(Value /*cell*/, const std::string& /*label*/) override { doubt(); }
  Value call_query(const FormulaNode& /*node*/) override { return doubt(); }
  Value call_sql(const FormulaNode& node, Row arguments) override {
    if (is_doubtful_ || node.detail != 0) return doubt();
    is_in_sql_ = true;
    const std::optional<Value> result = call_(node, arguments);
    is_in_sql_ = false;
    return result ? *result : doubt();
  }

  SlotVector slots_;
  SqlCall call_;
  std::size_t row_ = 0;
  std::size_t only_slot_ = SIZE_MAX;
  Value only_cell_;
  bool is_doubtful_ = false;
  bool is_in_sql_ = false;
};

}  // namespace almanac
