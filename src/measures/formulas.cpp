#include "measures/formulas.h"

#include <algorithm>
#include <set>
#include <utility>

#include "values/error.h"
#include "values/serialization.h"

namespace almanac {

NodeId Formulas::add(FormulaNode node) {
  constexpr int kDeepest = 1000;
  std::string content;
  Serializer out(content);
  out.integer(static_cast<int>(node.kind)).integer(static_cast<std::int64_t>(node.detail)).bytes(node.text);
  out.value(node.constant.get()).integer(node.collation ? static_cast<int>(*node.collation) : -1);
  int depth = 0;
  for (const NodeId operand : node.operands) {
    out.integer(operand);
    depth = std::max(depth, depths_[operand] + 1);
  }
  if (depth > kDeepest) throw Error("measures build on each other past the limit of 1000 steps; use fewer");
  const auto [entry, is_new] = by_content_.try_emplace(std::move(content), static_cast<NodeId>(size()));
  if (is_new) {
    nodes_.push_back(std::move(node));
    depths_.push_back(depth);
  }
  return entry->second;
}

NodeId Formulas::constant(Value value) {
  return add({.kind = FormulaNode::Kind::kConstant, .constant = OwnedValue(value), .is_number = value.is_number()});
}

// Each branch is read by itself, so that a blank cell gives way to the next of a coalesce, and an error names its
// column.
NodeId Formulas::number(NodeId node, const std::string& label) {
  using enum FormulaNode::Kind;
  FormulaNode read = nodes_[node];
  if (is_number_or_null(node)) return node;
  if (read.kind != kCase && read.kind != kCoalesce) {
    return add(
        {.kind = kNumber, .operands = {node}, .text = read.kind == kSlot ? read.text : label, .is_number = true});
  }
  if (const auto known = as_numbers_.find(node); known != as_numbers_.end()) return known->second;
  for (NodeId& operand : read.operands) operand = number(operand, label);
  read.is_number = std::ranges::all_of(read.operands, [&](NodeId operand) { return is_number_or_null(operand); });
  return as_numbers_[node] = add(std::move(read));
}

NodeId Formulas::only_if(NodeId condition, NodeId node) {
  const NodeId null = constant({});
  return add(
      {.kind = FormulaNode::Kind::kCase, .operands = {condition, node, null}, .is_number = nodes_[node].is_number});
}

bool Formulas::any_within(NodeId node, const std::function<bool(const FormulaNode&)>& test) const {
  for (std::set<NodeId> waiting{node}; !waiting.empty();) {
    const FormulaNode& latest = nodes_[waiting.extract(*waiting.rbegin()).value()];
    if (test(latest)) return true;
    waiting.insert(latest.operands.begin(), latest.operands.end());
  }
  return false;
}

std::vector<std::size_t> Formulas::slots_of(NodeId node) const {
  std::set<std::size_t> slots;
  any_within(node, [&](const FormulaNode& part) {
    if (part.kind == FormulaNode::Kind::kSlot) slots.insert(part.detail);
    return false;
  });
  return {slots.begin(), slots.end()};
}

}  // namespace almanac
