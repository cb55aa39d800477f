#include "squash/group_results.h"

namespace almanac {
namespace {

std::vector<std::size_t> used_others(const SquashDefinition& definition, const ExecutionContext& context) {
  std::vector<std::size_t> outputs;
  for (std::size_t column = definition.dimensions.size(); column < definition.first_measure(); ++column) {
    if (context.uses(column)) outputs.push_back(column);
  }
  return outputs;
}

std::vector<std::size_t> key_columns_of(const SquashDefinition& definition, std::span<const std::size_t> outputs) {
  std::vector<std::size_t> columns = definition.dimensions;
  for (const std::size_t output : outputs) columns.push_back(definition.others[output - definition.dimensions.size()]);
  return columns;
}

}  // namespace

GroupResults::GroupResults(const SquashDefinition& definition, ExecutionContext& context)
    : definition_(definition),
      diagnostics_(context.diagnostics()),
      dimension_names_(definition.input.names(definition.dimensions)),
      other_outputs_(used_others(definition, context)),
      key_columns_(key_columns_of(definition, other_outputs_)),
      others_(definition.input, std::span(key_columns_).last(other_outputs_.size())),
      other_values_(other_outputs_.size()),
      used_(definition.measures.used_measures(context, definition.first_measure())),
      aggregation_(definition.measures, 0, definition.measures.calls_for(used_),
                   {key_columns_, dimension_names_.size()}, context),
      evaluator_(definition.measures, context,
                 [this](std::size_t call) { return aggregation_.states(call)->finalize(group_); }) {
  ScanRequest& scan = aggregation_.reader().request();
  scan.ordered |= has_others() || (definition.adjacent && !definition.autosort);
  if (definition.autosort) scan.sort = definition.dimensions;
}

void GroupResults::add_others(StateId group, Row key) {
  others_.add(group, key.subspan(dimension_names_.size(), other_outputs_.size()), diagnostics_,
              {dimension_names_, key});
}

void GroupResults::reset() {
  others_.clear();
  aggregation_.grow(1);
  aggregation_.reset_all(1);
}

void GroupResults::write_others(StateId group, std::span<Value> row) {
  others_.get(group, other_values_);
  for (std::size_t i = 0; i < other_outputs_.size(); ++i) row[other_outputs_[i]] = other_values_[i];
}

void GroupResults::write(StateId group, std::span<Value> row) {
  write_others(group, row);
  group_ = group;
  evaluator_.start(row);
  evaluator_.write(used_, row.subspan(definition_.first_measure()));
}

}  // namespace almanac
