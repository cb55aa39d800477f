#include "timeseries/measure_demand.h"

#include <algorithm>
#include <set>

namespace almanac::timeseries {

MeasureDemand::MeasureDemand(const ReportDefinition& definition, const ExecutionContext& context)
    : definition_(definition), set_(definition.measures), computed_(set_.measures().size()) {
  const auto is_shown = [&](std::size_t column) { return context.uses(definition.values_position() + column); };
  for (std::size_t i = 0; i < definition.columns.size(); ++i) {
    if (is_shown(i)) shown_.push_back(i);
    if (definition.blank_rows == BlankRows::kDrop ||
        (definition.blank_rows == BlankRows::kSelected && context.named(definition.values_position() + i)))
      keepers_.push_back(i);
  }
  std::stable_partition(keepers_.begin(), keepers_.end(), is_shown);
  for (const std::size_t column : shown_) computed_[definition.columns[column].measure] = true;
  for (std::size_t input = 0; input < definition.inputs.size(); ++input) add_one_for(input);
  add_free_ones();
}

std::vector<std::size_t> MeasureDemand::left_out() const {
  std::set<std::size_t> measures;
  for (const std::size_t column : keepers_) {
    if (!computed_[definition_.columns[column].measure]) measures.insert(definition_.columns[column].measure);
  }
  return {measures.begin(), measures.end()};
}

bool MeasureDemand::is_cheap(const Measure& measure) const {
  return !measure.has_per && measure.lifted == 0 &&
         std::ranges::none_of(measure.calls, [&](std::size_t call) { return set_.calls()[call].function->holistic; });
}

// The rows of an input that no used measure reads are sure to need one.
void MeasureDemand::add_one_for(std::size_t input) {
  const auto reads_it = [&](std::size_t measure) {
    return std::ranges::any_of(set_.measures()[measure].calls,
                               [&](std::size_t call) { return set_.calls()[call].input == input; });
  };
  for (std::size_t measure = 0; measure < computed_.size(); ++measure) {
    if (computed_[measure] && reads_it(measure)) return;
  }
  std::vector<std::size_t> readers = left_out();
  std::erase_if(readers, [&](std::size_t measure) { return !reads_it(measure); });
  const auto cheap = std::ranges::find_if(readers, [&](std::size_t each) { return is_cheap(set_.measures()[each]); });
  if (!readers.empty()) computed_[cheap != readers.end() ? *cheap : readers[0]] = true;
}

// Those that need no more rows, and no other states than those of a plain count(*).
void MeasureDemand::add_free_ones() {
  const std::vector<bool> calls = set_.calls_for(computed_);
  const GroupingMask spanned = set_.spanned_by(computed_);
  const auto is_free = [&](std::size_t number) {
    const AggregateCall& call = set_.calls()[number];
    return calls[number] || (call.function->argument == AggregateFunction::Argument::kRow && call.per.empty() &&
                             call.value == call.argument);
  };
  for (const std::size_t position : left_out()) {
    const Measure& measure = set_.measures()[position];
    computed_[position] = (measure.lifted & ~spanned) == 0 && std::ranges::all_of(measure.calls, is_free);
  }
}

void MeasureDemand::add(const std::vector<bool>& needed) {
  std::vector<std::size_t> measures = left_out();
  std::erase_if(measures, [&](std::size_t measure) { return !needed[measure]; });
  const auto is_dear = [&](std::size_t measure) { return !is_cheap(set_.measures()[measure]); };
  if (!std::ranges::all_of(measures, is_dear)) std::erase_if(measures, is_dear);
  for (const std::size_t measure : measures) computed_[measure] = true;
  add_free_ones();
}

}  // namespace almanac::timeseries
