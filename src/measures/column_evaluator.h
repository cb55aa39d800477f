// Evaluates Formulas for all rows of a batch at once. Typed vectors go through kernels, and a formula that reads one
// column of codes is evaluated once for each entry, SQL functions included.
//
// It never warns or fails. Where some row would, or would need a call of SQLite to itself, it gives up on the batch and
// leaves it to FormulaEvaluator, which reads only the cells that count.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "measures/formulas.h"
#include "measures/sql_operations.h"
#include "values/number.h"
#include "values/time_format.h"
#include "vector/vector.h"

namespace almanac {
namespace kernels {
struct RangeTest;
}
class QuietEvaluator;
class SharedResults;

class ColumnEvaluator {
 public:
  // A slot's value in each row, or its only one for all of them. That of a parameter never changes.
  using SlotVector = std::function<const Vector&(std::size_t position)>;
  // For a deterministic kSql. Nothing if it fails. The result must last until the next call for the same node.
  using SqlCall = std::function<std::optional<Value>(const FormulaNode& node, Row arguments)>;
  // Is the function of this name SQLite's own?
  using IsBuiltIn = std::function<bool(const std::string& name)>;

  // The first two must outlive this object, and `formulas` must be complete.
  ColumnEvaluator(const Formulas& formulas, const NumberFormat& numbers, const TimeFormat& times, SlotVector slot,
                  SqlCall sql_call, const IsBuiltIn& is_built_in);
  ColumnEvaluator(const ColumnEvaluator&) = delete;
  ColumnEvaluator& operator=(const ColumnEvaluator&) = delete;
  ~ColumnEvaluator();

  // For a lane, before either evaluates anything: it never makes its own SqlCall, but takes the results that `leader`
  // has had for the same formulas, and gives up where there is none yet.
  void follow(ColumnEvaluator& leader);
  // For rows that go by another clock.
  void set_times(const TimeFormat& times);

  void start(std::size_t rows) {
    rows_ = rows;
    ++batch_;
  }
  // Null if it gave up. It lasts until the next start(), or as long as the vectors of its slots.
  const Vector* vector(NodeId node) {
    NodeFacts& facts = facts_[node];
    if (facts.batch < batch_) update(node);
    return facts.vector;
  }
  // Keeps those of the rows for which the condition is true. False, with the rows as they were, if it gave up.
  bool select(NodeId condition, std::vector<std::uint32_t>& rows);

 private:
  // In place of the one slot that a node reads.
  static constexpr NodeId kNoSlot = UINT32_MAX;
  static constexpr NodeId kSeveralSlots = UINT32_MAX - 1;

  struct NodeBuffers;
  struct NodeFacts {
    NodeId slot = kNoSlot;
    std::uint32_t cost = 0;  // of one row, roughly, in nodes
    std::optional<SqlOperation> operation = {};
    bool is_json_property = false;  // that has the short cut
    bool reads_json = false;        // by that
    std::uint64_t batch = 0;
    const Vector* vector = nullptr;
    std::unique_ptr<NodeBuffers> buffers;
  };

  NodeBuffers& buffers_of(NodeId node);
  std::optional<Value> call(NodeId id, Row arguments);
  std::optional<Value> ask_sqlite(NodeId id, Row arguments);
  void update(NodeId node);
  const Vector* compute(NodeId id, NodeBuffers& own);
  std::optional<Value> fixed_value(NodeId node);
  const Vector* repeated(Value value, NodeBuffers& own) const;
  const Vector* if_none_is_blank(NodeId node);
  const Vector* codes_for(NodeId node);
  // These two are vector(), typed if it can be, and as a truth vector.
  const Vector* numbers(NodeId node);
  const Vector* truths(NodeId node);

  // For a comparison of typed numbers or times with what is the same in all rows. `side` is that of the former.
  std::optional<kernels::RangeTest> range_test(NodeId id);
  std::optional<kernels::RangeTest> range_of_numbers(NodeId id, std::size_t side);
  std::optional<kernels::RangeTest> range_of_times(NodeId id, std::size_t side);

  const Vector* read(const FormulaNode& node, NodeBuffers& own);
  const Vector* arithmetic(const FormulaNode& node, NodeBuffers& own);
  const Vector* comparison(const FormulaNode& node, NodeBuffers& own);
  const Vector* compare_times(NodeId id, NodeBuffers& own);
  const Vector* connective(const FormulaNode& node, NodeBuffers& own);
  const Vector* choice(const FormulaNode& node, NodeBuffers& own);
  const Vector* first_filled(const FormulaNode& node, NodeBuffers& own);
  const Vector* sql_operation(NodeId id, NodeBuffers& own);
  const Vector* json_property(NodeId id, NodeBuffers& own);
  const Vector* row_by_row(NodeId id, NodeBuffers& own);

  const Formulas& formulas_;
  const NumberFormat& numbers_;
  SlotVector slot_;
  SqlCall call_;  // none in a lane
  std::shared_ptr<SharedResults> shared_;
  std::unique_ptr<QuietEvaluator> quiet_;
  std::vector<NodeFacts> facts_;  // by node
  std::size_t buffered_ = 0;      // how many of them have buffers
  std::size_t rows_ = 0;
  std::uint64_t batch_ = 0;
};

}  // namespace almanac
