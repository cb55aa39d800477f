#include "engine/aggregation/result_compiler.h"

#include <algorithm>
#include <utility>

#include "engine/formulas/sql_calls.h"
#include "values/text.h"

namespace almanac {
namespace {

bool has_column(const Input& input, std::string_view name) {
  for (std::size_t column = 0; column < input.size(); ++column) {
    if (same_name(trim(input[column].name), trim(name))) return true;
  }
  return false;
}

}  // namespace

std::optional<NodeId> MeasureSet::ResultCompiler::find(const std::string& name) {
  for (const Measure& measure : set_.measures_) {
    const std::string& own = measure.column.name;
    if (same_name(own, name) || (measure.option != nullptr && same_name(context_.generated(own), name)))
      return measure.formula;
  }
  for (const Syntax* key : keys_) {
    if (key->kind == Syntax::Kind::kName && same_name(key->name, name)) return key_slot(*key);
  }
  for (std::size_t i = 0; i < set_.dimensions_.size(); ++i) {
    if (same_name(set_.dimensions_[i].name, name))
      return formulas_.add(column_slot(set_.parameters_.size() + i, set_.dimensions_[i]));
  }
  return std::nullopt;
}

NodeId MeasureSet::ResultCompiler::resolve(const Syntax& name) {
  if (name.kind == Syntax::Kind::kParameter) return parameter(name.name);
  if (const std::optional<NodeId> found = find(name.name)) return computed_once(*found);
  throw Error(std::string(name.source) +
              " is neither a dimension nor an earlier measure; put a column inside an aggregate, as in sum(" +
              std::string(name.source) + ")");
}

// It becomes one more input, of one row, in which the names that it uses are columns. Stored views go by the
// positions of the operands.
NodeId MeasureSet::ResultCompiler::subquery(const Syntax& query) {
  FormulaNode node{.kind = FormulaNode::Kind::kQuery};
  OneRowQuery view;
  const auto offer = [&](const std::string& name, NodeId operand) {
    node.operands.push_back(operand);
    return view.offer(name, node.operands.size() - 1, formulas_[operand]);
  };
  const bool is_in = query.kind == Syntax::Kind::kInQuery;
  const std::string_view written = is_in ? query.name : query.source;
  std::string sql = is_in ? offer("almanac:sought", compared(query.operands[0])) + " IN " : "";
  sql += with_parameters(written, [&](const std::string& name) {
    node.operands.push_back(parameter(name));
    return ViewArguments::sql(node.operands.size() - 1);
  });
  for (const Token& token : tokenize(written)) {
    const std::optional<NodeId> found = token.kind == Token::Kind::kString ? std::nullopt : find(token.unquoted());
    if (found) offer(token.unquoted(), *found);
  }
  Input& input = binding_.input({option_.name(), "(" + view.select(sql) + ")", nullptr});
  input.all_columns();
  node.detail = set_.queries_.size();
  set_.queries_.push_back(&input);
  return formulas_.add(std::move(node));
}

NodeId MeasureSet::ResultCompiler::parameter(const std::string& name) {
  return formulas_.add(set_.parameters_.slot(set_.parameters_.position(name)));
}

std::optional<NodeId> MeasureSet::ResultCompiler::aggregate(const Syntax& call) {
  const AggregateFunction* function = aggregate_called(call);
  if (function == nullptr) return std::nullopt;
  if (!call.operands.empty() && call.operands[0].kind == Syntax::Kind::kPer) return per_key(call);
  if (function->timed && set_.timing_ == Timing::kUntimed) {
    throw Error(call.name + " needs windows of time; use it in timeseries");
  }
  const std::size_t input = input_of(call);
  RowCompiler row = row_compiler(input);
  AggregateCall made = compile_call(*function, call, row);
  made.input = input;
  return set_.add_term({Term::Kind::kCall, std::move(made)});
}

// The input that the call names; else the only one that has its columns; else the first.
std::size_t MeasureSet::ResultCompiler::input_of(const Syntax& call) const {
  const std::vector<MeasuredInput>& inputs = set_.inputs_;
  if (inputs.size() == 1) return 0;
  std::vector<const Syntax*> names;
  call.walk([&](const Syntax& node) {
    if (node.kind == Syntax::Kind::kName && (node.name != "*" || !node.qualifier.empty())) names.push_back(&node);
    return true;
  });
  std::vector<std::string> aliases;
  aliases.reserve(inputs.size());
  for (const MeasuredInput& input : inputs) aliases.push_back(input.alias);
  for (const Syntax* name : names) {
    if (name->qualifier.empty()) continue;
    const auto named =
        std::ranges::find_if(aliases, [&](const std::string& alias) { return same_name(alias, name->qualifier); });
    if (named != aliases.end()) return static_cast<std::size_t>(named - aliases.begin());
    throw Error("no input is named " + name->qualifier + "; " + suggest(name->qualifier, aliases));
  }
  std::vector<std::size_t> able;
  for (std::size_t i = 0; i < inputs.size() && !names.empty(); ++i) {
    if (std::ranges::all_of(names, [&](const Syntax* name) { return has_column(*inputs[i].input, name->name); }))
      able.push_back(i);
  }
  if (able.size() <= 1) return able.empty() ? 0 : able[0];
  throw Error("both " + aliases[able[0]] + " and " + aliases[able[1]] + " have a column " + names[0]->name +
              "; say which, as in " + aliases[able[0]] + "." + names[0]->name);
}

Measure MeasureSet::define_formula(BindContext& context, const std::string& name, const Option& formula) {
  const NodeId node = compile_option(
      formula, [&](const Syntax& syntax) { return ResultCompiler(*this, context, formula).compile(syntax); });
  bind_time_contexts(node, formula);
  return measure_of(name, node, nullptr);
}

}  // namespace almanac
