#include "engine/formulas/row_formulas.h"

#include <algorithm>

#include "engine/formulas/sql_calls.h"
#include "options/tokenizer.h"
#include "values/row_zones.h"
#include "values/text.h"

namespace almanac {

NodeId RowFormulas::add_condition(const BindContext& context, const Option& condition) {
  return compile_option(condition,
                        [&](const Syntax& syntax) { return RowCompiler(*this, context, condition).number(syntax); });
}

TimeFormat RowFormulas::times_under(Row parameters) const {
  return zone_parameter ? on_clock(times, zone_of_parameter(parameters[*zone_parameter])) : times;
}

// Under time_format=number, times are the plain numbers that they seem.
FormulaNode RowFormulas::slot_of(std::size_t column) const {
  FormulaNode slot = column_slot(first_column_slot + column, (*input)[column]);
  if (std::ranges::count(time_columns, column) > 0 && times.encoding != TimeEncoding::kNumber) {
    slot.role = holds_periods ? FormulaNode::Role::kPeriodColumn : FormulaNode::Role::kTimeColumn;
  }
  return slot;
}

std::vector<std::size_t> RowFormulas::columns_of(NodeId node) const {
  std::vector<std::size_t> columns;
  for (const std::size_t slot : formulas.slots_of(node)) {
    if (slot >= first_column_slot) columns.push_back(slot - first_column_slot);
  }
  return columns;
}

std::size_t RowCompiler::use_parameter(const std::string& name) {
  if (parameters_ == nullptr) throw Error("holds a parameter, which nothing can bind; write its value");
  return row_.used_parameters.emplace_back(parameters_->position(name));
}

NodeId RowCompiler::resolve(const Syntax& name) {
  if (name.kind == Syntax::Kind::kParameter) {
    const std::size_t position = use_parameter(name.name);
    return formulas_.add(parameters_->slot(position));
  }
  const std::string& alias = row_.alias;
  if (!name.qualifier.empty() && !same_name(name.qualifier, alias)) {
    throw Error(std::string(name.source) + " is not of " + (alias.empty() ? "the input" : alias) +
                "; an aggregate or a condition reads one input, named as its table or its `as`");
  }
  return formulas_.add(row_.slot_of(row_.input->column(name.name, option_.name())));
}

bool RowCompiler::varies(const std::string& sql) const {
  const std::vector<Token> tokens = tokenize(sql);
  return std::ranges::adjacent_find(tokens, [&](const Token& name, const Token& next) {
           if (name.kind == Token::Kind::kSymbol || !next.is("(")) return false;
           const SqlFunction function(context_.connection().db(), context_.identity().schema, name.unquoted());
           return function.is_scalar() && !function.is_deterministic();
         }) != tokens.end();
}

// The same text would give the same column, so a subquery that calls a function such as random() is spelled apart.
NodeId RowCompiler::subquery(const Syntax& query) {
  std::string sql =
      with_parameters(query.source, [&](const std::string& name) { return ViewArguments::sql(use_parameter(name)); });
  if (!is_stored() && varies(std::string(query.source))) {
    sql = "CASE WHEN " + std::to_string(formulas_.size() + 1) + " THEN " + sql + " END";
  }
  const std::size_t column = row_.input->computed(sql, option_.name());
  return formulas_.add(column_slot(row_.first_column_slot + column, Column{.name = std::string(query.source)}));
}

void RowCompiler::comparing(const FormulaNode& slot) {
  if (slot.is_column && !is_stored()) row_.input->collation(slot.detail - row_.first_column_slot);
}

}  // namespace almanac
