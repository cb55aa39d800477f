#include "squash/group_totals.h"

#include <algorithm>

#include "values/error.h"

namespace almanac {

GroupTotals::GroupTotals(const SquashDefinition& definition, ExecutionContext& context)
    : definition_(definition),
      diagnostics_(context.diagnostics()),
      dimension_names_(definition.input.names(definition.dimensions)),
      scan_{definition.input, definition.dimensions} {
  std::size_t column = definition.dimensions.size();
  for (const std::size_t other : definition.others) {
    if (!context.uses(column++)) continue;
    other_outputs_.push_back(column - 1);
    scan_.columns.push_back(other);
  }
  others_.emplace(definition.input, std::span(scan_.columns).subspan(definition.dimensions.size()));
  for (const Measure& measure : definition.measures) {
    if (context.uses(column)) outputs_.push_back({column, measure.statistic, keep(measure)});
    ++column;
  }
  for (const SortTerm& term : definition.order) {
    if (!ends_.empty()) order_positions_.push_back(scanned(term.column));
  }
  scratch_.resize(std::max(order_positions_.size(), other_outputs_.size()));

  scan_.ordered = !other_outputs_.empty() || !ends_.empty() || (definition.adjacent && !definition.autosort);
  if (definition.autosort) scan_.sort = definition.dimensions;
}

std::size_t GroupTotals::scanned(std::size_t column) {
  const auto position = static_cast<std::size_t>(std::ranges::find(scan_.columns, column) - scan_.columns.begin());
  if (position == scan_.columns.size()) scan_.columns.push_back(column);
  return position;
}

std::size_t GroupTotals::keep(const Measure& measure) {
  if (measure.statistic == Statistic::kRows) return 0;
  const std::size_t position = scanned(measure.column);
  const Column& source = definition_.input[measure.column];
  if (NumberSummaries::serves(measure.statistic)) {
    auto kept = std::ranges::find(numbers_, position, &Kept<NumberSummaries>::position);
    if (kept == numbers_.end()) kept = numbers_.insert(kept, {position, source.name, {}});
    kept->summary.want(measure.statistic);
    return static_cast<std::size_t>(kept - numbers_.begin());
  }
  if (measure.statistic == Statistic::kDistinct) {
    distincts_.push_back(
        {position, source.name, DistinctCounts(definition_.input.collations({&measure.column, 1})[0])});
    return distincts_.size() - 1;
  }
  ends_.push_back({position, source.name, EndValues(measure.statistic, definition_.order)});
  return ends_.size() - 1;
}

void GroupTotals::resize(std::uint32_t groups) {
  if (groups == 0) others_->clear();
  rows_.resize(groups);
  for (auto& kept : numbers_) kept.summary.resize(groups);
  for (auto& kept : ends_) kept.summary.resize(groups);
  for (auto& kept : distincts_) kept.summary.resize(groups);
}

void GroupTotals::add(std::span<const std::uint32_t> groups, Row row) {
  const RowKey key{dimension_names_, row};
  for (const std::uint32_t group : groups) ++rows_[group];
  if (!other_outputs_.empty()) {
    others_->add(groups[0], row.subspan(dimension_names_.size(), other_outputs_.size()), diagnostics_, key);
  }
  for (auto& kept : numbers_) {
    const Value number = diagnostics_.number(row[kept.position], definition_.numbers, kept.name, key);
    if (number.is_null()) continue;
    for (const std::uint32_t group : groups) kept.summary.add(group, number);
  }
  for (auto& kept : distincts_) {
    if (is_missing(row[kept.position], definition_.numbers)) continue;
    for (const std::uint32_t group : groups) kept.summary.add(group, row[kept.position]);
  }
  const std::span<Value> place = std::span(scratch_).first(order_positions_.size());
  for (std::size_t i = 0; i < place.size(); ++i) place[i] = sort_value(row[order_positions_[i]], definition_.order[i]);
  for (auto& kept : ends_) {
    if (is_missing(row[kept.position], definition_.numbers)) continue;
    for (const std::uint32_t group : groups) kept.summary.add(group, row[kept.position], place);
  }
}

Value GroupTotals::result(std::uint32_t group, const Output& output, Row row) {
  if (output.statistic == Statistic::kRows) return Value::of_integer(rows_[group]);
  if (output.statistic == Statistic::kDistinct) return distincts_[output.kept].summary.result(group);
  if (!NumberSummaries::serves(output.statistic)) return ends_[output.kept].summary.result(group);
  try {
    return numbers_[output.kept].summary.result(group, output.statistic);
  } catch (const Error& overflow) {
    throw Error(located(numbers_[output.kept].name + ": " + overflow.what(), {dimension_names_, row}));
  }
}

void GroupTotals::write(std::uint32_t group, std::span<Value> row) {
  others_->get(group, std::span(scratch_).first(other_outputs_.size()));
  for (std::size_t i = 0; i < other_outputs_.size(); ++i) row[other_outputs_[i]] = scratch_[i];
  for (const Output& output : outputs_) row[output.column] = result(group, output, row);
}

}  // namespace almanac
