#include "lookup/field_condition.h"

#include <algorithm>

#include "engine/aggregation/measure_set.h"
#include "measures/compiler.h"

namespace almanac {
namespace {

class WhenCompiler final : public OptionCompiler {
 public:
  WhenCompiler(Formulas& formulas, const Option& when, const LookupOperands& operands, const BindContext& context)
      : OptionCompiler(formulas, context), when_(when), operands_(operands) {}

 private:
  NodeId resolve(const Syntax& name) override {
    if (name.kind == Syntax::Kind::kParameter) when_.fail("holds a parameter, which nothing can bind; write its value");
    const std::size_t operand = operands_.find(name.name, when_.name());
    return formulas_.add(column_slot(operand, operands_[operand]));
  }

  NodeId subquery(const Syntax& /*query*/) override {
    when_.fail("reads an earlier field, and so can hold no subquery; make that a field or a column of the input");
  }

  void comparing(const FormulaNode& slot) override {
    if (slot.is_column && !operands_.is_field(slot.detail) && !is_stored()) operands_.input().collation(slot.detail);
  }

  const Option& when_;
  const LookupOperands& operands_;
};

}  // namespace

std::optional<FieldCondition> field_condition(const Option& when, const LookupOperands& operands,
                                              const BindContext& context) {
  const std::string sql = when.text();
  if (std::ranges::none_of(tokenize(sql),
                           [&](const Token& token) { return operands.field(token.unquoted()).has_value(); })) {
    return std::nullopt;
  }
  // The same word in a string or a subquery is no field.
  const Syntax syntax = parse_expression(sql);
  bool names_field = false;
  syntax.walk([&](const Syntax& node) {
    names_field |= node.kind == Syntax::Kind::kName && node.qualifier.empty() && operands.field(node.name);
    return true;
  });
  if (!names_field) return std::nullopt;
  FieldCondition condition{.schema = context.identity().schema};
  condition.root = WhenCompiler(condition.formulas, when, operands, context).number(syntax);
  return condition;
}

FieldConditionTest::FieldConditionTest(const FieldCondition& condition, const NumberFormat& numbers,
                                       std::span<const std::size_t> positions, ExecutionContext& context)
    : OptionEvaluator(condition.formulas, numbers, {}, condition.schema, context),
      root_(condition.root),
      format_(numbers),
      positions_(positions),
      diagnostics_(context.diagnostics()) {}

bool FieldConditionTest::passes(Row row, bool is_new) {
  cells_ = row;
  warns_ = is_new;
  next_row();
  return holds(root_);
}

Value FieldConditionTest::doubtful_number(Value cell, const std::string& label) {
  return warns_ ? diagnostics_.number(cell, format_, label, {}) : parse_number(cell, format_).number;
}

}  // namespace almanac
