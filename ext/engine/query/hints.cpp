#include "engine/query/hints.h"

#include <algorithm>
#include <optional>

#include "measures/sql_operations.h"
#include "values/number.h"

namespace almanac {
namespace {

std::optional<Comparison> comparison_for(std::size_t outcomes, bool is_mirrored) {
  using enum Comparison;
  const std::size_t below = is_mirrored ? FormulaNode::kGreater : FormulaNode::kLess;
  const std::size_t above = is_mirrored ? FormulaNode::kLess : FormulaNode::kGreater;
  if (outcomes == FormulaNode::kEqual) return kEqual;
  if (outcomes == below) return kLess;
  if (outcomes == above) return kGreater;
  if (outcomes == (below | FormulaNode::kEqual)) return kLessOrEqual;
  return outcomes == (above | FormulaNode::kEqual) ? std::optional(kGreaterOrEqual) : std::nullopt;
}

// An operator takes filters as SQLite hands them over, and allows for any affinity itself.
std::optional<QuerySlot> column_in(const FlatQuery& query, NodeId id) {
  const FormulaNode& node = query.formulas[id];
  const bool is_converted =
      node.text == sql_of(SqlOperation::kNumericAffinity) || node.text == sql_of(SqlOperation::kTextAffinity);
  const FormulaNode& bare = is_converted ? query.formulas[node.operands[0]] : node;
  if (bare.kind != FormulaNode::Kind::kSlot) return std::nullopt;
  const QuerySlot& slot = query.slots[bare.detail];
  if (slot.column == QuerySlot::kPresence || (is_converted && !query.tables[slot.table].is_operator()))
    return std::nullopt;
  return slot;
}

// As in +n < '5', which compares with text. Handed on as n < '5', it would compare with a number.
bool is_stray_numeral(const FlatQuery& query, const QuerySlot& slot, Value value) {
  return value.is_text() && query.tables[slot.table].columns[slot.column].affinity() == Affinity::kNumeric &&
         with_numeric_affinity(value).is_number();
}

std::optional<Filter> hint_for(const FlatQuery& query, NodeId id) {
  const FormulaNode& node = query.formulas[id];
  if (node.kind == FormulaNode::Kind::kOr) {
    std::optional<Filter> list;
    for (const NodeId operand : node.operands) {
      const std::optional<Filter> item = hint_for(query, operand);
      if (!item || !is_equality(item->comparison)) return std::nullopt;
      if (!list) list = Filter{item->column, Comparison::kIn, item->collation, true, {}};
      if (item->column != list->column || item->collation != list->collation) return std::nullopt;
      list->values.insert(list->values.end(), item->values.begin(), item->values.end());
    }
    return list;
  }
  for (std::size_t side = 0; side < 2 && node.kind == FormulaNode::Kind::kCompare; ++side) {
    const std::optional<QuerySlot> slot = column_in(query, node.operands[side]);
    const OwnedValue& value = query.formulas[node.operands[1 - side]].constant;
    const std::optional<Comparison> comparison = comparison_for(node.detail, side == 1);
    if (slot && comparison && !value.get().is_null() && !is_stray_numeral(query, *slot, value.get()))
      return Filter{slot->column, *comparison, node.collation.value_or(Collation::kBinary), true, {value}};
  }
  return std::nullopt;
}

}  // namespace

bool add_hints(const FlatQuery& query, NodeId condition, std::vector<Filter>& hints) {
  const FormulaNode& node = query.formulas[condition];
  if (node.kind == FormulaNode::Kind::kAnd) {
    const auto is_told = [&](NodeId part) { return add_hints(query, part, hints); };
    return std::ranges::count_if(node.operands, is_told) == std::ssize(node.operands);
  }
  const std::optional<Filter> hint = hint_for(query, condition);
  if (hint) hints.push_back(*hint);
  return hint.has_value();
}

}  // namespace almanac
