#include "measures/column_evaluator.h"

#include <algorithm>
#include <array>
#include <functional>
#include <utility>

#include "measures/operations.h"
#include "values/error.h"

namespace almanac {

ColumnEvaluator::ColumnEvaluator(const Formulas& formulas, const NumberFormat& numbers, const TimeComparer& times,
                                 SlotColumn slot)
    : formulas_(formulas), numbers_(numbers), times_(times), slot_(std::move(slot)), columns_(formulas.size()) {}

// A list of thousands after IN must not take a column for each.
void ColumnEvaluator::update(const FormulaNode& node, NodeColumn& column) {
  constexpr std::size_t kMostBuffers = 512;
  const bool had_buffer = column.buffer.capacity() > 0;
  column.values = had_buffer || buffers_ < kMostBuffers ? compute(node, column.buffer) : nullptr;
  column.batch = batch_;
  if (!had_buffer && column.buffer.capacity() > 0) ++buffers_;
}

template <class Combine>
const Value* ColumnEvaluator::fold(const FormulaNode& node, Value initial, Buffer& out, const Combine& combine) {
  out.assign(rows_, initial);
  for (const NodeId operand : node.operands) {
    const Value* next = values(operand);
    if (next == nullptr) return nullptr;
    std::transform(out.begin(), out.end(), next, out.begin(), combine);
  }
  return out.data();
}

const Value* ColumnEvaluator::compute(const FormulaNode& node, Buffer& out) {
  using enum FormulaNode::Kind;
  switch (node.kind) {
    case kConstant:
      out.resize(rows_, node.constant.get());
      return out.data();
    case kSlot: {
      const Row column = slot_(node.detail);
      if (column.size() == rows_) return column.data();
      out.assign(rows_, column[0]);
      return out.data();
    }
    case kNumber:
    case kNumberOrValue:
    case kFilled:
      return read(node, out);
    case kCompare:
      return comparison(node, out);
    case kCompareTimes:
      return compare_times(node, out);
    case kNot:
      return fold(node, {}, out, [](Value /*none*/, Value number) { return operations::negated(number); });
    case kAnd:
    case kOr: {
      const bool deciding = node.kind == kOr;
      const auto decides = [=](Value number) { return !number.is_null() && operations::is_true(number) == deciding; };
      return fold(node, operations::truth_value(!deciding), out, [=](Value so_far, Value next) {
        if (decides(so_far) || decides(next)) return operations::truth_value(deciding);
        return next.is_null() ? next : so_far;
      });
    }
    case kCase:
      return choice(node, out);
    case kCoalesce:
      return fold(node, {}, out, [](Value so_far, Value next) { return so_far.is_null() ? next : so_far; });
    case kSql:
    case kQuery:
      return nullptr;
    default:
      return arithmetic(node, out);
  }
}

const Value* ColumnEvaluator::read(const FormulaNode& node, Buffer& out) {
  const Value* cells = values(node.operands[0]);
  if (cells == nullptr) return nullptr;
  const Row all(cells, rows_);
  const bool is_clean = node.kind == FormulaNode::Kind::kFilled
                            ? std::ranges::none_of(all, [](Value cell) { return cell.is_text() && cell.is_blank(); })
                            : std::ranges::none_of(all, &Value::has_bytes);
  if (is_clean && numbers_.missing_values.empty()) return cells;
  out.resize(rows_);
  for (std::size_t row = 0; row < rows_; ++row) {
    const std::optional<Value> number = operations::read(node, cells[row], numbers_);
    if (!number) return nullptr;
    out[row] = *number;
  }
  return out.data();
}

const Value* ColumnEvaluator::arithmetic(const FormulaNode& node, Buffer& out) {
  const Value* left = values(node.operands[0]);
  const Value* right = left == nullptr ? nullptr : values(node.operands[1]);
  if (right == nullptr) return nullptr;
  out.resize(rows_);
  try {
    std::transform(left, left + rows_, right, out.begin(),
                   [kind = node.kind](Value a, Value b) { return operations::arithmetic(kind, a, b); });
  } catch (const Error&) {
    return nullptr;
  }
  return out.data();
}

const Value* ColumnEvaluator::comparison(const FormulaNode& node, Buffer& out) {
  const std::array sides{values(node.operands[0]), values(node.operands[1])};
  if (sides[0] == nullptr || sides[1] == nullptr) return nullptr;
  out.resize(rows_);
  bool gave_up = false;
  for (std::size_t row = 0; row < rows_; ++row) {
    out[row] = operations::comparison(node, numbers_, [&](std::size_t operand) {
      if (operand < sides.size()) return sides[operand][row];
      const Value* numbers = values(node.operands[operand]);
      gave_up |= numbers == nullptr;
      return numbers == nullptr ? Value{} : numbers[row];
    });
  }
  return gave_up ? nullptr : out.data();
}

// One for each row, or for a literal or a parameter just one.
const std::vector<ComparedTime>& ColumnEvaluator::times(NodeId side, const Value* cells) {
  const FormulaNode& node = formulas_[side];
  NodeColumn& column = columns_[side];
  if (std::exchange(column.batch, batch_) == batch_) return column.times;
  column.times.resize(is_fixed(node) ? 1 : rows_);
  std::transform(cells, cells + column.times.size(), column.times.begin(),
                 [&](Value cell) { return times_.read(node, cell); });
  return column.times;
}

const Value* ColumnEvaluator::compare_times(const FormulaNode& node, Buffer& out) {
  const std::vector<NodeId>& operands = node.operands;
  const std::array fixed{is_fixed(formulas_[operands[0]]), is_fixed(formulas_[operands[1]])};
  const std::array cells{values(formulas_[operands[0]].operands[0]), values(formulas_[operands[1]].operands[0])};
  if (cells[0] == nullptr || cells[1] == nullptr || rows_ == 0) return nullptr;
  const auto read = [&](std::size_t side) { return times(operands[side], cells[side]).data(); };
  const auto has_no_text = [&](const Value* side) {
    return std::none_of(side, side + rows_, std::mem_fn(&Value::has_bytes));
  };
  if (!TimeComparer::applies(node, fixed[0] ? read(0) : nullptr, fixed[1] ? read(1) : nullptr) ||
      (times_.counts_time() && has_no_text(cells[0]) && has_no_text(cells[1]))) {
    return values(operands[2]);
  }
  const std::array sides{read(0), read(1)};
  out.resize(rows_);
  for (std::size_t row = 0; row < rows_; ++row) {
    const TimeVerdict verdict =
        TimeComparer::compare(node, fixed[0], sides[0][fixed[0] ? 0 : row], fixed[1], sides[1][fixed[1] ? 0 : row]);
    const bool of_numbers = cells[0][row].is_number() && cells[1][row].is_number();
    if (verdict.kind == TimeVerdict::Kind::kTruth && !(of_numbers && times_.counts_time())) {
      out[row] = verdict.truth;
      continue;
    }
    const Value* others =
        of_numbers || verdict.kind == TimeVerdict::Kind::kAsOtherValues ? values(operands[2]) : nullptr;
    if (others == nullptr) return nullptr;
    out[row] = others[row];
  }
  return out.data();
}

// From the last branch to the first, so that the first one that holds is what remains.
const Value* ColumnEvaluator::choice(const FormulaNode& node, Buffer& out) {
  const Value* otherwise = values(node.operands.back());
  if (otherwise == nullptr) return nullptr;
  out.resize(rows_);
  for (std::size_t end = node.operands.size() - 1; end > 0; end -= 2) {
    const Value* conditions = values(node.operands[end - 2]);
    const std::array branches{otherwise, values(node.operands[end - 1])};
    if (conditions == nullptr || branches[1] == nullptr) return nullptr;
    for (std::size_t row = 0; row < rows_; ++row) out[row] = branches[operations::is_true(conditions[row])][row];
    otherwise = out.data();
  }
  return otherwise;
}

}  // namespace almanac
