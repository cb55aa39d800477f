// Evaluates Formulas, one row at a time. A node is computed at most once for a row, and only if it is needed, so a cell
// warns once, and one that a condition guards is never read.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "measures/operations.h"
#include "measures/time_comparison.h"

namespace almanac {

// A subclass supplies the row.
class FormulaEvaluator {
 public:
  // The first two must outlive this object, and `formulas` must be complete.
  FormulaEvaluator(const Formulas& formulas, const NumberFormat& numbers, const TimeFormat& times);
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
  const NumberFormat& numbers() const { return numbers_; }
  const TimeComparer& times() const { return times_; }
  // For rows that go by another clock.
  void set_times(const TimeFormat& times);

  virtual Value slot(std::size_t position) = 0;
  // For a cell that is neither a number nor blank: warns or throws, and gives what stands for it.
  virtual Value doubtful_number(Value cell, const std::string& label) = 0;
  // The same for one that is compared with a time and is none. The comparison is then NULL.
  virtual void unreadable_time(Value cell, const std::string& label) = 0;
  // For a node of kSql. The result must last until the next call for the same node.
  virtual Value call_sql(const FormulaNode& node, Row arguments) = 0;
  // The same for a kQuery.
  virtual Value call_query(const FormulaNode& node) = 0;

 private:
  struct Computed {
    Value value;
    std::uint64_t row = 0;
  };

  struct ReadTime {
    ComparedTime time;
    std::uint64_t row = 0;
  };

  Value compute(const FormulaNode& node);
  Value read(const FormulaNode& node);
  Value iso_time(const FormulaNode& node);
  const ComparedTime& time(NodeId side);
  Value compare_times(const FormulaNode& node);
  Value connective(const FormulaNode& node, bool deciding);

  const Formulas& formulas_;
  const NumberFormat& numbers_;
  TimeComparer times_;
  std::vector<Computed> computed_;    // by node
  std::vector<ReadTime> read_times_;  // by node
  std::map<const FormulaNode*, TimeWriter> writers_;
  std::vector<Value> arguments_;
  std::uint64_t row_ = 1;
};

}  // namespace almanac
