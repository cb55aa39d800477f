// What names mean in the SQL of `measures` and `where`: inside an aggregate the columns of one input, and outside it
// the dimensions and the earlier measures.
#include <algorithm>
#include <functional>

#include "engine/aggregation/measure_set.h"
#include "engine/aggregation/sql_calls.h"
#include "measures/compiler.h"
#include "sqlite/barrier.h"
#include "values/text.h"

namespace almanac {
namespace {

// `sql` with each :name replaced.
std::string with_parameters(std::string_view sql, const std::function<std::string(const std::string&)>& replacement) {
  const std::vector<Token> tokens = tokenize(sql);
  Splicer made(sql);
  for (std::size_t at = 0; at + 1 < tokens.size(); ++at) {
    if (!tokens[at].is(":")) continue;
    made.replace(source_of(Tokens(tokens).subspan(at, 2)), " " + replacement(tokens[at + 1].unquoted()) + " ");
    ++at;
  }
  return made.result();
}

FormulaNode parameter_slot(const Parameters& parameters, const std::string& name) {
  const std::size_t position = parameters.position(name);
  return {.kind = FormulaNode::Kind::kSlot, .detail = position, .text = ":" + parameters.names()[position]};
}

// A function that is missing later on is reported when the table is read.
void check_function(const BindContext& context, const Syntax& call) {
  if (context.mode() == BindContext::Mode::kStored || call.name == "iif" || call.name == "coalesce") return;
  const sqlite::Database db = context.connection().db();
  require_scalar_function(db, context.identity().schema, call.name);
  db.prepare("SELECT " + quote(call.name) + "(" + join(std::vector<std::string>(call.operands.size(), "?")) + ")");
}

// What work() gives. Its errors name the option.
template <class Work>
NodeId in_option(const Option& option, const Work& work) {
  NodeId made = 0;
  const std::string problem = sqlite::problem_of([&] { made = work(option.text()); });
  if (problem.empty()) return made;
  if (problem.starts_with(option.name())) throw Error(problem);
  option.fail(problem);
}

}  // namespace

class MeasureSet::RowCompiler final : public FormulaCompiler {
 public:
  RowCompiler(MeasureSet& set, const BindContext& context, std::size_t input, const Option& option)
      : FormulaCompiler(set.inputs_[input].formulas),
        set_(set),
        context_(context),
        position_(input),
        input_(*set.inputs_[input].input),
        option_(option) {}

 private:
  NodeId resolve(const Syntax& name) override {
    if (name.kind == Syntax::Kind::kParameter) {
      set_.row_parameters_.push_back(set_.parameters_.position(name.name));
      return formulas_.add(parameter_slot(set_.parameters_, name.name));
    }
    const std::string& alias = set_.inputs_[position_].alias;
    if (!name.qualifier.empty() && !same_name(name.qualifier, alias)) {
      throw Error(std::string(name.source) + " is not of " + (alias.empty() ? "the input" : alias) +
                  "; an aggregate or a condition reads one input, named as its table or its `as`");
    }
    if (set_.inputs_.size() > 1 && option_.name() == "where" && !input_.find(name.name)) {
      throw Error(alias + " has no column " + name.name + "; to filter one input, write input=(table=..., where=...)");
    }
    return set_.column_node(position_, input_.column(name.name, option_.name()));
  }

  NodeId subquery(const Syntax& query) override {
    const std::string sql = with_parameters(query.source, [&](const std::string& name) {
      return ViewArguments::sql(set_.row_parameters_.emplace_back(set_.parameters_.position(name)));
    });
    const std::size_t column = input_.computed(sql, option_.name());
    return formulas_.add(column_slot(set_.parameters_.size() + column, Column{.name = std::string(query.source)}));
  }

  std::optional<NodeId> aggregate(const Syntax& call) override {
    if (aggregate_called(call) != nullptr) {
      throw Error(std::string(call.source) +
                  " stands where one row is meant; aggregate once, and use its result in a later measure");
    }
    check_function(context_, call);
    return std::nullopt;
  }

  void comparing(const FormulaNode& slot) override {
    if (slot.is_column && context_.mode() != BindContext::Mode::kStored)
      input_.collation(slot.detail - set_.parameters_.size());
  }

  MeasureSet& set_;
  const BindContext& context_;
  std::size_t position_;
  Input& input_;
  const Option& option_;
};

class MeasureSet::ResultCompiler final : public FormulaCompiler {
 public:
  ResultCompiler(MeasureSet& set, BindContext& context, const Option& option)
      : FormulaCompiler(set.formulas_), set_(set), context_(context), option_(option) {}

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
    if (name.kind == Syntax::Kind::kParameter) return formulas_.add(parameter_slot(set_.parameters_, name.name));
    if (const std::optional<NodeId> found = find(name.name)) return *found;
    throw Error(std::string(name.source) +
                " is neither a dimension nor an earlier measure; put a column inside an aggregate, as in sum(" +
                std::string(name.source) + ")");
  }

  // It becomes one more input, of one row, in which the names that it uses are columns.
  NodeId subquery(const Syntax& query) override {
    FormulaNode node{.kind = FormulaNode::Kind::kSql};
    const auto argument = [&](NodeId operand) {
      node.operands.push_back(operand);
      return ViewArguments::sql(node.operands.size() - 1) + collate_clause(formulas_[operand].collation);
    };
    const bool is_in = query.kind == Syntax::Kind::kInQuery;
    const std::string_view written = is_in ? query.name : query.source;
    std::string sql = is_in ? argument(compared(query.operands[0])) + " IN " : "";
    sql += with_parameters(written, [&](const std::string& name) {
      return argument(formulas_.add(parameter_slot(set_.parameters_, name)));
    });
    std::vector<std::string> names{"NULL"};
    for (const Token& token : tokenize(written)) {
      const std::optional<NodeId> found = token.kind == Token::Kind::kString ? std::nullopt : find(token.unquoted());
      if (found) names.push_back(argument(*found) + " AS " + quote(token.unquoted()));
    }
    Input& input =
        context_.input({option_.name(), "(SELECT " + sql + " AS result FROM (SELECT " + join(names) + "))", nullptr});
    input.all_columns();
    set_.queries_.push_back(&input);
    node.detail = set_.queries_.size();
    return formulas_.add(
        {FormulaNode::Kind::kCoalesce, {formulas_.add(std::move(node))}});  // so that no SQL takes it in
  }

  std::optional<NodeId> aggregate(const Syntax& call) override {
    const AggregateFunction* function = aggregate_called(call);
    if (function == nullptr) {
      check_function(context_, call);
      return std::nullopt;
    }
    if (function->timed && set_.timing_ == Timing::kUntimed) {
      throw Error(call.name + " needs windows of time; use it in timeseries");
    }
    const std::size_t input = input_of(call);
    RowCompiler row(set_, context_, input, option_);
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
  BindContext& context_;
  const Option& option_;
};

NodeId MeasureSet::compile_condition(BindContext& context, std::size_t input, const Option& condition) {
  return in_option(condition, [&](const std::string& sql) {
    return RowCompiler(*this, context, input, condition).number(parse_expression(sql));
  });
}

void MeasureSet::define_formula(BindContext& context, const std::string& name, const Option& formula) {
  const NodeId node = in_option(formula, [&](const std::string& sql) {
    return ResultCompiler(*this, context, formula).compile(parse_expression(sql));
  });
  add_measure(name, node, nullptr);
}

}  // namespace almanac
