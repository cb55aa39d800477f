// Evaluates Formulas, one row at a time. A node is computed at most once for a row, and only if it is needed, so a cell
// warns once, and one that a condition guards is never read.
#pragma once

#include <cstdint>
#include <vector>

#include "measures/operations.h"

namespace almanac {

// A subclass supplies the row.
class FormulaEvaluator {
 public:
  // Both must outlive this object, and `formulas` must be complete.
  FormulaEvaluator(const Formulas& formulas, const NumberFormat& numbers);
  virtual ~FormulaEvaluator() = default;

  // The slots are about to hold other values.
  void next_row() { ++row_; }
  // Its bytes last until next_row(), or as long as those of the slot that it comes from.
  Value value(NodeId node) {
    Computed& computed = computed_[node];
    if (computed.row < row_) computed = {compute(formulas_[node]), row_};
    return computed.value;
  }
  // Precondition: the node is a number.
  bool holds(NodeId node) { return operations::is_true(value(node)); }

 protected:
  virtual Value slot(std::size_t position) = 0;
  // For a cell that is neither a number nor blank: warns or throws, and gives what stands for it.
  virtual Value doubtful_number(Value cell, const std::string& label) = 0;
  // For a node of kSql. The result must last until the next call for the same node.
  virtual Value call_sql(const FormulaNode& node, Row arguments) = 0;

 private:
  struct Computed {
    Value value;
    std::uint64_t row = 0;
  };

  Value compute(const FormulaNode& node);
  Value read(const FormulaNode& node);
  Value connective(const FormulaNode& node, bool deciding);

  const Formulas& formulas_;
  const NumberFormat& numbers_;
  std::vector<Computed> computed_;  // by node
  std::vector<Value> arguments_;
  std::uint64_t row_ = 1;
};

}  // namespace almanac
