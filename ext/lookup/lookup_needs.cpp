#include "lookup/lookup_needs.h"

namespace almanac {

LookupNeeds::LookupNeeds(const LookupDefinition& definition, const ExecutionContext& context)
    : operands(definition.passed + definition.fields.size()), lookups(definition.lookups.size()) {
  for (std::size_t i = definition.fields.size(); i-- > 0;) {
    const LookupField& field = definition.fields[i];
    if (!context.uses(field.column) && !operands[field.column]) continue;
    for (const std::size_t lookup : field.lookups) {
      lookups[lookup] = true;
      for (const std::size_t operand : definition.sources[definition.lookups[lookup].source].operands()) {
        operands[operand] = true;
      }
      if (const std::optional<RowCondition>& when = definition.lookups[lookup].when) {
        for (const std::size_t earlier : when->fields()) operands[definition.passed + earlier] = true;
      }
    }
  }
}

ScanLayout input_layout(const LookupDefinition& definition, const LookupNeeds& needs, const ExecutionContext& context) {
  std::vector<std::size_t> kept;
  std::vector<std::size_t> naming;
  const auto add = [&](std::vector<std::size_t>& list, std::size_t operand) {
    if (!definition.operands.is_field(operand)) list.push_back(operand);
  };
  for (std::size_t column = 0; column < definition.passed; ++column) {
    if (context.uses(column)) kept.push_back(column);
  }
  for (std::size_t i = 0; i < needs.lookups.size(); ++i) {
    if (!needs.lookups[i]) continue;
    const LookupSource& source = definition.sources[definition.lookups[i].source];
    if (const std::optional<RowCondition>& when = definition.lookups[i].when) {
      for (const std::size_t column : when->columns()) kept.push_back(column);
    }
    for (const LookupComparison& key : source.keys) {
      add(kept, *key.operand);
      add(naming, *key.operand);
    }
    for (const LookupAxis& axis : source.axes) {
      add(kept, axis.floor);
      add(kept, axis.ceiling);
    }
    if (source.valid_on) add(naming, *source.valid_on);
  }
  return {definition.input, kept, naming};
}

}  // namespace almanac
