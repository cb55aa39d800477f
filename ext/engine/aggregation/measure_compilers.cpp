// What names mean in the SQL of `measures` and `where`: inside an aggregate the columns of one input, and outside it
// the dimensions and the earlier measures.
#include <algorithm>
#include <utility>

#include "engine/aggregation/measure_set.h"
#include "engine/aggregation/sql_calls.h"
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

class MeasureSet::ResultCompiler final : public OptionCompiler {
 public:
  ResultCompiler(MeasureSet& set, BindContext& context, const Option& option)
      : OptionCompiler(set.formulas_, context), set_(set), binding_(context), option_(option) {}

 private:
  std::optional<NodeId> find(const std::string& name) {
    for (const Measure& measure : set_.measures_) {
      const std::string& own = measure.column.name;
      if (same_name(own, name) || (measure.option != nullptr && same_name(context_.generated(own), name)))
        return measure.formula;
    }
    for (std::size_t i = 0; i < set_.dimensions_.size(); ++i) {
      if (same_name(set_.dimensions_[i].name, name))
        return formulas_.add(column_slot(set_.parameters_.size() + i, set_.dimensions_[i]));
    }
    return std::nullopt;
  }

  NodeId resolve(const Syntax& name) override {
    if (name.kind == Syntax::Kind::kParameter) return parameter(name.name);
    if (const std::optional<NodeId> found = find(name.name)) return computed_once(*found);
    throw Error(std::string(name.source) +
                " is neither a dimension nor an earlier measure; put a column inside an aggregate, as in sum(" +
                std::string(name.source) + ")");
  }

  // It becomes one more input, of one row, in which the names that it uses are columns. Stored views go by the
  // positions of the operands.
  NodeId subquery(const Syntax& query) override {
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

  NodeId parameter(const std::string& name) {
    return formulas_.add(set_.parameters_.slot(set_.parameters_.position(name)));
  }

  std::optional<NodeId> aggregate(const Syntax& call) override {
    const AggregateFunction* function = aggregate_called(call);
    if (function == nullptr) return std::nullopt;
    if (function->timed && set_.timing_ == Timing::kUntimed) {
      throw Error(call.name + " needs windows of time; use it in timeseries");
    }
    const std::size_t input = input_of(call);
    RowCompiler row(set_.inputs_[input], context_, option_, &set_.parameters_);
    AggregateCall made = compile_call(*function, call, row);
    made.input = input;
    return set_.add_call(std::move(made));
  }

  // The input that the call names; else the only one that has its columns; else the first.
  std::size_t input_of(const Syntax& call) const {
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

  static bool has_column(const Input& input, std::string_view name) {
    for (std::size_t column = 0; column < input.size(); ++column) {
      if (same_name(trim(input[column].name), trim(name))) return true;
    }
    return false;
  }

  MeasureSet& set_;
  BindContext& binding_;  // takes the inputs that subqueries become
  const Option& option_;
};

NodeId MeasureSet::add_condition(BindContext& context, const Option& condition) {
  return compile_option(condition, [&](const Syntax& syntax) {
    return RowCompiler(inputs_[0], context, condition, &parameters_).number(syntax);
  });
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
  if (!lasting.empty()) input.extent_where = all_of(lasting);
}

void MeasureSet::define_formula(BindContext& context, const std::string& name, const Option& formula) {
  const auto compile = [&](const Syntax& syntax) { return ResultCompiler(*this, context, formula).compile(syntax); };
  add_measure(name, compile_option(formula, compile), nullptr);
}

}  // namespace almanac
