#include "measures/evaluator.h"

#include "measures/operations.h"
#include "values/error.h"
#include "values/number.h"
#include "values/time_format.h"
#include "values/time_parser.h"

namespace almanac {

FormulaEvaluator::FormulaEvaluator(const Formulas& formulas, const NumberFormat& numbers, const TimeFormat& times)
    : formulas_(formulas), numbers_(numbers), times_(times), computed_(formulas.size()), read_times_(formulas.size()) {
  for (NodeId node = 0; node < formulas.size(); ++node) {
    if (formulas[node].kind == FormulaNode::Kind::kConstant)
      computed_[node] = {formulas[node].constant.get(), UINT64_MAX};
  }
}

Value FormulaEvaluator::compute(const FormulaNode& node) {
  using enum FormulaNode::Kind;
  const std::vector<NodeId>& operands = node.operands;
  switch (node.kind) {
    case kSlot:
      return slot(node.detail);
    case kNumber:
    case kNumberOrValue:
    case kFilled:
      return read(node);
    case kIsoTime:
      return iso_time(node);
    case kCompare:
      return operations::comparison(node, numbers_, [&](std::size_t operand) { return value(operands[operand]); });
    case kCompareTimes:
      return compare_times(node);
    case kNot:
      return operations::negated(value(operands[0]));
    case kAnd:
    case kOr:
      return connective(node, node.kind == kOr);
    case kCase:
      for (std::size_t i = 0; i + 1 < operands.size(); i += 2) {
        if (holds(operands[i])) return value(operands[i + 1]);
      }
      return value(operands.back());
    case kCoalesce:
      for (const NodeId operand : operands) {
        if (!value(operand).is_null()) return value(operand);
      }
      return {};
    case kSql:
      for (const NodeId operand : operands) value(operand);
      arguments_.clear();
      for (const NodeId operand : operands) arguments_.push_back(value(operand));
      return call_sql(node, arguments_);
    case kQuery:
      return call_query(node);
    default:
      const Value left = value(operands[0]);
      return operations::arithmetic(node.kind, left, value(operands[1]));
  }
}

Value FormulaEvaluator::read(const FormulaNode& node) {
  const Value cell = value(node.operands[0]);
  const std::optional<Value> number = operations::read(node, cell, numbers_);
  return number ? *number : doubtful_number(cell, node.text);
}

// What is no time stays as it is, since SQLite also takes numbers, 'now' and times of day.
Value FormulaEvaluator::iso_time(const FormulaNode& node) {
  const Value cell = value(node.operands[0]);
  const bool is_local = (node.detail & FormulaNode::kByLocalClock) != 0 && rules_of(times_.format()).local_zone;
  const bool is_time_column = (node.detail & FormulaNode::kCountsTime) != 0;
  if (with_numeric_affinity(cell).is_number()) {
    if (!is_time_column) return cell;
  } else if (!cell.is_text() || (!is_local && starts_as_iso_date(cell.bytes()))) {
    return cell;
  }
  const ComparedTime read = times_.read(node, cell);
  if (read.kind == ComparedTime::Kind::kUnclear) unreadable_time(cell, node.text);
  const bool is_sure =
      read.kind == ComparedTime::Kind::kTime && (is_time_column || read.time.precision >= Precision::kDay);
  if (!is_sure || infinite_time(cell)) return cell;
  return Value::of_text(
      writers_[&node].timestamp(read.time.has_offset && !is_local ? read.time.instant : read.time.clock()));
}

void FormulaEvaluator::set_times(const TimeFormat& times) {
  times_ = TimeComparer(times);
  read_times_.assign(read_times_.size(), {});
}

const ComparedTime& FormulaEvaluator::time(NodeId side) {
  const FormulaNode& node = formulas_[side];
  ReadTime& known = read_times_[side];
  if (known.row < row_) known = {times_.read(node, value(node.operands[0])), is_fixed(node) ? UINT64_MAX : row_};
  return known.time;
}

Value FormulaEvaluator::compare_times(const FormulaNode& node) {
  using enum TimeVerdict::Kind;
  const std::vector<NodeId>& operands = node.operands;
  const FormulaNode& left = formulas_[operands[0]];
  const FormulaNode& right = formulas_[operands[1]];
  if (!TimeComparer::applies(node, is_fixed(left) ? &time(operands[0]) : nullptr,
                             is_fixed(right) ? &time(operands[1]) : nullptr)) {
    return value(operands[2]);
  }
  const bool of_numbers = value(left.operands[0]).is_number() && value(right.operands[0]).is_number();
  if (of_numbers && times_.counts_time()) return value(operands[2]);
  const TimeVerdict verdict =
      TimeComparer::compare(node, is_fixed(left), time(operands[0]), is_fixed(right), time(operands[1]));
  if (verdict.kind == kTruth) return verdict.truth;
  if (verdict.kind == kAsOtherValues || of_numbers) return value(operands[2]);
  const FormulaNode& unreadable = verdict.kind == kLeftUnreadable ? left : right;
  const Value cell = value(unreadable.operands[0]);
  if ((unreadable.detail & FormulaNode::kAmongPeriods) != 0) {
    throw Error(unreadable.text + " holds " + describe(cell) +
                ", which is no date, and is compared with one; compare a period with one that is spelled as the "
                "input's are, or use start and end");
  }
  unreadable_time(cell, unreadable.text);
  return {};
}

// One operand that is `deciding` settles it, and those after it are not read.
Value FormulaEvaluator::connective(const FormulaNode& node, bool deciding) {
  Value result = operations::truth_value(!deciding);
  for (const NodeId operand : node.operands) {
    if (value(operand).is_null()) {
      result = {};
    } else if (holds(operand) == deciding) {
      return operations::truth_value(deciding);
    }
  }
  return result;
}

}  // namespace almanac
