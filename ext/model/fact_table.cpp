#include "model/fact_table.h"

#include <algorithm>

#include "engine/formulas/option_compiler.h"
#include "values/text.h"

namespace almanac::model {

std::optional<std::size_t> FactTable::find(std::string_view name) const {
  const auto found =
      std::ranges::find_if(columns, [&](const FactColumn& each) { return same_name(each.column.name, name); });
  return found == columns.end() ? std::nullopt : std::optional(static_cast<std::size_t>(found - columns.begin()));
}

// It has the input's relation, so that a driver finds an index on the time.
InputState FactTable::state(const Fact& fact) const {
  const Relation& relation = fact.table->relation();
  InputState made;
  made.name = fact.alias;
  made.relation = {.from = relation.from, .from_schema = relation.from_schema};
  for (const FactColumn& each : columns) {
    made.slots.push_back({.column = each.column, .source_name = each.column.name});
    const bool is_own = each.kind == FactColumn::Kind::kCell && !each.source.join;
    made.relation.columns.push_back(
        is_own && each.source.column < relation.columns.size() ? relation.columns[each.source.column] : "NULL");
  }
  return made;
}

void FactTable::complete(const Fact& fact, const Options& values, const BindContext& context,
                         const Parameters& parameters) {
  input = std::make_unique<Input>(state(fact));
  const bool holds_periods =
      fact.unit && fact.unit != Unit::kDay && fact.unit != Unit::kMonth && fact.unit != Unit::kYear;
  formulas = {input.get(), fact.numbers, fact.times(values), {}, fact.alias, holds_periods};
  formulas.first_column_slot = parameters.size();
  if (time) formulas.time_columns = {*time};
  for (FactFilter& filter : filters) {
    filter.node = compile_option(filter.sql, [&](const Syntax& condition) {
      return RowCompiler(formulas, context, filter.sql, &parameters).number(condition);
    });
  }
  for (FactColumn& each : columns) {
    if (!each.sql) continue;
    each.node = compile_option(*each.sql, [&](const Syntax& value) {
      return RowCompiler(formulas, context, *each.sql, &parameters).compared(value);
    });
    const FormulaNode& node = formulas.formulas[each.node];
    each.column.collation = node.collation.value_or(Collation::kBinary);
    if (node.affinity != Affinity::kNone) each.column.type = node.affinity == Affinity::kText ? "TEXT" : "NUMERIC";
    for (const std::size_t read : formulas.columns_of(each.node))
      std::ranges::copy(columns[read].column.sources, std::back_inserter(each.column.sources));
  }
}

}  // namespace almanac::model
