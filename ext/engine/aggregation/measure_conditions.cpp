// The conditions of a MeasureSet on the rows of its inputs.
#include <algorithm>

#include "engine/aggregation/measure_set.h"
#include "values/text.h"

namespace almanac {
namespace {

// Calls visit(part) for each part of a condition between its ANDs.
template <class Visit>
void each_part(const Syntax& condition, const Visit& visit) {
  condition.walk([&](const Syntax& part) {
    const bool is_and = part.is(Syntax::Kind::kOperator, "and");
    if (!is_and) visit(part);
    return is_and;
  });
}

bool is_slicer(const Syntax& part, const RowFormulas& row) {
  const std::vector<Token> tokens = tokenize(part.source);
  bool has_parameter = false;
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    if (tokens[at].is(":")) {
      has_parameter = true;
      ++at;
    } else if (tokens[at].kind != Token::Kind::kString && (at + 1 == tokens.size() || !tokens[at + 1].is("("))) {
      const auto is_named = [&](std::size_t column) {
        return same_name((*row.input)[column].name, tokens[at].unquoted());
      };
      if (std::ranges::any_of(row.time_columns, is_named)) return false;
    }
  }
  return has_parameter;
}

// The option `where` is for each input.
void require_columns(const Syntax& where, const RowFormulas& row) {
  where.walk([&](const Syntax& name) {
    if (name.kind != Syntax::Kind::kName || !name.qualifier.empty() || row.input->find(name.name))
      return name.kind != Syntax::Kind::kInQuery;
    throw Error(row.alias + " has no column " + name.name +
                "; to filter one input, write input=(table=..., where=...)");
  });
}

}  // namespace

NodeId MeasureSet::compile_condition(const BindContext& context, MeasuredInput& input, const Option& condition) {
  return compile_option(condition, [&](const Syntax& syntax) {
    return RowCompiler(input, context, condition, &parameters_).number(syntax);
  });
}

NodeId MeasureSet::add_condition(BindContext& context, const Option& condition) {
  return compile_condition(context, inputs_[0], condition);
}

void MeasureSet::define_where(const BindContext& context, MeasuredInput& input) {
  std::vector<NodeId> parts;
  std::vector<NodeId> lasting;
  const auto all_of = [&](const std::vector<NodeId>& conditions) {
    return input.formulas.add({.kind = FormulaNode::Kind::kAnd, .operands = conditions, .is_number = true});
  };
  for (const Option* where : {context.options().find("where"), input.own_where}) {
    if (where == nullptr) continue;
    RowCompiler row(input, context, *where, &parameters_);
    input.where = compile_option(*where, [&](const Syntax& condition) {
      if (inputs_.size() > 1 && where != input.own_where) require_columns(condition, input);
      each_part(condition, [&](const Syntax& part) {
        parts.push_back(row.number(part));
        if (!is_slicer(part, input)) lasting.push_back(parts.back());
      });
      return all_of(parts);
    });
  }
  for (const UngroupedField& field : input.fields) {
    if (field.condition == nullptr || lifts(field.name)) continue;
    parts.push_back(compile_condition(context, input, *field.condition));
    input.where = all_of(parts);
  }
  if (!lasting.empty()) input.extent_where = all_of(lasting);
}

}  // namespace almanac
