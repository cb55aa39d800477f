#include "squash/definition.h"

#include "aggregate/grouping_sets.h"
#include "options/formats.h"

namespace almanac {
namespace {

// The input columns that options other than the other columns' own have named.
std::vector<std::size_t> named_columns(const SquashDefinition& definition, std::span<const Measure> measures) {
  std::vector<std::size_t> named = definition.dimensions;
  for (const Measure& measure : measures) {
    if (measure.statistic != Statistic::kRows) named.push_back(measure.column);
  }
  for (const SortTerm& term : definition.order) named.push_back(term.column);
  return named;
}

}  // namespace

OptionList squash_options() {
  return OptionList{{"input", "The table, view or (SELECT ...) to group"},
                    {"dimensions", "The columns to group by; () makes one group"}} +
         other_column_options() + measure_options() +
         OptionList{subtotals_option(),
                    {"adjacent", "Whether only neighbouring rows combine, in constant memory; default false"},
                    {"autosort", "With adjacent: sort by the dimensions first, on disk if need be; default false"},
                    {"process_type", "squash; has no effect"},
                    date_order_option()} +
         number_options() + common_options();
}

SquashDefinition::SquashDefinition(BindContext& context, Schema& schema)
    : input(context.input(context.options().required("input"))),
      dimensions(input.columns(&context.options().required("dimensions"))),
      order(sort_terms(context.options().find("order_by"), input, context.options())),
      levels(subtotal_levels(context.options(), dimensions.size())),
      numbers(number_format(context.options())),
      has_grouping(context.options().has("subtotals")),
      adjacent(context.options().boolean("adjacent", false)),
      autosort(context.options().boolean("autosort", false) && adjacent) {
  const Options& options = context.options();
  options.choice("process_type", {{"squash", true}}, true);
  if (adjacent) options.exclusive("adjacent", "subtotals");

  Schema measured;
  measures = define_measures(context, input, measured);
  others = other_columns(options, input, named_columns(*this, measures));

  // A filter on the input would join runs that the filtered rows keep apart, and would change a subtotal.
  const bool runs = adjacent && !autosort;
  for (const std::size_t column : dimensions) {
    const std::size_t position =
        runs || has_grouping ? schema.pass_through(input, column) : schema.add_dimension(input, column);
    if (!runs) schema.key.push_back(position);
  }
  for (const std::size_t column : others) schema.pass_through(input, column);
  for (Column& column : measured.columns) schema.add(std::move(column));
  if (has_grouping) schema.key.push_back(schema.add({"grouping", "INTEGER"}));
}

}  // namespace almanac
