// Evaluates Formulas for all rows of a batch at once, which is several times faster than row by row. It never warns or
// fails: where some row would, or needs SQLite, it gives up on the batch and leaves it to FormulaEvaluator, which
// reads only the cells that count.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include "measures/formulas.h"
#include "measures/time_comparison.h"
#include "values/number.h"

namespace almanac {

class ColumnEvaluator {
 public:
  // A slot's value in each row, or its only one for all of them.
  using SlotColumn = std::function<Row(std::size_t position)>;

  // The first three must outlive this object, and `formulas` must be complete.
  ColumnEvaluator(const Formulas& formulas, const NumberFormat& numbers, const TimeComparer& times, SlotColumn slot);

  void start(std::size_t rows) {
    rows_ = rows;
    ++batch_;
  }
  // One for each row, or null if it gave up. They last until the next start(), or as long as those of their slots.
  const Value* values(NodeId node) {
    NodeColumn& column = columns_[node];
    if (column.batch < batch_) update(formulas_[node], column);
    return column.values;
  }

 private:
  using Buffer = std::vector<Value>;
  struct NodeColumn {
    const Value* values = nullptr;
    std::uint64_t batch = 0;
    Buffer buffer;
    std::vector<ComparedTime> times;  // of a kTime
  };

  void update(const FormulaNode& node, NodeColumn& column);
  const Value* compute(const FormulaNode& node, Buffer& out);
  const Value* read(const FormulaNode& node, Buffer& out);
  const Value* arithmetic(const FormulaNode& node, Buffer& out);
  const Value* comparison(const FormulaNode& node, Buffer& out);
  const std::vector<ComparedTime>& times(NodeId side, const Value* cells);
  const Value* compare_times(const FormulaNode& node, Buffer& out);
  const Value* choice(const FormulaNode& node, Buffer& out);
  // Combines the operands from left to right.
  template <class Combine>
  const Value* fold(const FormulaNode& node, Value initial, Buffer& out, const Combine& combine);

  const Formulas& formulas_;
  const NumberFormat& numbers_;
  const TimeComparer& times_;
  SlotColumn slot_;
  std::vector<NodeColumn> columns_;  // by node
  std::size_t buffers_ = 0;          // how many of them have one
  std::size_t rows_ = 0;
  std::uint64_t batch_ = 0;
};

}  // namespace almanac
