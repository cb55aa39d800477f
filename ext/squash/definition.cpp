#include "squash/definition.h"

#include "aggregate/grouping_set.h"
#include "engine/aggregation/other_columns.h"
#include "engine/aggregation/similar_labels.h"
#include "options/formats.h"

namespace almanac {
OptionList squash_options() {
  return OptionList{{"input", "The table, view or (SELECT ...) to group"},
                    {"dimensions", "The columns to group by; () makes one group"}} +
         other_column_options() + measure_options() +
         OptionList{subtotals_option(),
                    top_option(),
                    {"adjacent", "Whether only neighbouring rows combine, in constant memory; default false"},
                    {"autosort", "With adjacent: sort by the dimensions first, on disk if need be; default false"},
                    {"process_type", "squash; has no effect"}} +
         time_options() + number_options() + common_options();
}

SquashDefinition::SquashDefinition(BindContext& context, Schema& schema)
    : input(context.input(context.options().required("input"))),
      dimensions(input.columns(&context.options().required("dimensions"))),
      levels(subtotal_levels(context.options(), dimensions.size())),
      measures(context, input, dimensions,
               context.options().boolean("adjacent", false) ? Sight::kOwnGroup : Sight::kAllGroups),
      has_grouping(context.options().has("subtotals")),
      adjacent(context.options().boolean("adjacent", false)),
      autosort(context.options().boolean("autosort", false) && adjacent) {
  const Options& options = context.options();
  options.choice("process_type", {{"squash", true}}, true);
  if (adjacent) options.exclusive("adjacent", "subtotals");
  if (adjacent) options.exclusive("adjacent", "top");
  if (autosort && measures.merges_labels())
    options.required("autosort").fail("sorts the spellings of a merged label apart; leave out adjacent and autosort");

  std::vector<std::size_t> named = measures.measured_columns();
  named.insert(named.end(), dimensions.begin(), dimensions.end());
  others = other_columns(options, input, named);

  const bool runs = adjacent && !autosort;
  for (const std::size_t column : dimensions) {
    const std::size_t position = schema.add_dimension(input, column);
    schema.columns[position].null_in_totals = has_grouping;
    if (!runs) schema.key.push_back(position);
  }
  measures.partition(schema.partitioning, has_grouping);
  if (runs) schema.partitioning.obstacle = "adjacent depends on the order of all rows; leave it out";
  if (measures.merges_labels()) read_all_spellings(dimensions.size(), schema);
  for (const std::size_t column : others) schema.pass_through(input, column);
  measures.add_columns(context, schema);
  measures.parameters().declare(schema);
  if (has_grouping) schema.key.push_back(schema.add({"grouping", "INTEGER"}));
}

std::vector<Collation> SquashDefinition::collations() const {
  return label_collations(input.collations(dimensions), measures.merges_labels());
}

}  // namespace almanac
