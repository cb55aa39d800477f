#include "engine/columns/row_condition.h"

#include <algorithm>
#include <utility>

#include "values/text.h"

namespace almanac {
namespace {

class ConditionCompiler final : public RowCompiler {
 public:
  ConditionCompiler(RowFormulas& row, const BindContext& context, const Option& option, std::span<const Column> fields)
      : RowCompiler(row, context, option), input_(*row.input), fields_(fields) {}

 private:
  NodeId resolve(const Syntax& name) override {
    const auto field =
        std::ranges::find_if(fields_, [&](const Column& each) { return same_name(each.name, name.name); });
    if (name.kind == Syntax::Kind::kName && name.qualifier.empty() && field != fields_.end())
      return formulas_.add(column_slot(static_cast<std::size_t>(field - fields_.begin()), *field));
    Syntax bare = name;
    if (same_name(name.qualifier, input_.name())) bare.qualifier.clear();
    return RowCompiler::resolve(bare);
  }

  NodeId subquery(const Syntax& query) override {
    if (input_.is_released()) throw Error("the input's view has no column for a subquery");
    return RowCompiler::subquery(query);
  }

  void comparing(const FormulaNode& slot) override {
    if (slot.detail >= fields_.size()) RowCompiler::comparing(slot);
  }

  const Input& input_;
  std::span<const Column> fields_;
};

// SQL that holds wherever a comparison of a column with a number or a word does. Any text may read as a number.
std::string comparison_bound(const RowFormulas& row, const FormulaNode& comparison) {
  using enum FormulaNode::Kind;
  const FormulaNode& left = row.formulas[comparison.operands[0]];
  const FormulaNode& right = row.formulas[comparison.operands[1]];
  const FormulaNode& slot = left.kind == kNumber ? row.formulas[left.operands[0]] : left;
  if (slot.kind != kSlot || right.kind != kConstant) return {};
  const std::string& column = row.input->relation().columns[slot.detail - row.first_column_slot];
  const Value value = right.constant.get();
  const std::size_t outcomes = comparison.detail & (FormulaNode::kLess | FormulaNode::kEqual | FormulaNode::kGreater);
  // IS, since of an OR of = older hosts make an IN with one collation for all.
  if (value.is_text() && outcomes == FormulaNode::kEqual && std::ranges::none_of(value.bytes(), is_digit))
    return column + collate_clause(comparison.collation) + " IS " + literal(value);
  const bool below = (outcomes & FormulaNode::kLess) != 0;
  const bool above = (outcomes & FormulaNode::kGreater) != 0;
  if (!value.is_integer() || slot.affinity == Affinity::kText || (below && above)) return {};
  if (above) return column + " >= " + literal(value);
  return "(" + column + (below ? " <= " : " = ") + literal(value) + " OR " + column + " >= '')";
}

// The same for any node. Empty where there is none.
std::string bound_of(const RowFormulas& row, NodeId id) {
  using enum FormulaNode::Kind;
  constexpr std::size_t kMostTerms = 100;
  const FormulaNode& node = row.formulas[id];
  if (node.kind == kCompare) return comparison_bound(row, node);
  if ((node.kind != kAnd && node.kind != kOr) || node.operands.size() > kMostTerms) return {};
  std::vector<std::string> terms;
  for (const NodeId operand : node.operands) terms.push_back(bound_of(row, operand));
  if ((std::erase(terms, "") > 0 && node.kind == kOr) || terms.empty()) return {};
  return "(" + join(terms, node.kind == kOr ? " OR " : " AND ") + ")";
}

}  // namespace

std::optional<RowCondition> RowCondition::compile(RowFormulas row, const Option& sql, const BindContext& context,
                                                  std::span<const Column> fields) {
  row.first_column_slot = fields.size();
  NodeId root = 0;
  const std::string problem = sqlite::problem_of([&] {
    root = compile_option(
        sql, [&](const Syntax& syntax) { return ConditionCompiler(row, context, sql, fields).number(syntax); });
  });
  if (problem.empty()) return RowCondition{std::move(row), root, context.identity().schema};
  if (!row.input->is_released()) throw Error(problem);
  return std::nullopt;
}

std::vector<std::size_t> RowCondition::fields() const {
  std::vector<std::size_t> slots = row.formulas.slots_of(root);
  std::erase_if(slots, [&](std::size_t slot) { return slot >= row.first_column_slot; });
  return slots;
}

void RowCondition::narrow(ScanRequest& scan, StatementCache& statements) const {
  if (row.input->missing()) return;
  std::string bound = bound_of(row, root);
  const std::string from = row.input->relation().from;
  if (!bound.empty() && statements.access_path("SELECT 1 FROM " + from + " WHERE " + bound).seeks)
    scan.condition = std::move(bound);
}

}  // namespace almanac
