#include "timeseries/report_groups.h"

#include <algorithm>
#include <utility>

#include "aggregate/grouping_set.h"

namespace almanac::timeseries {
namespace {

std::vector<Collation> with_mask(std::vector<Collation> collations) {
  collations.push_back(Collation::kBinary);
  return collations;
}

}  // namespace

ReportGroups::ReportGroups(const ReportDefinition& definition, InputSummaries summaries, InterruptCheck& interrupts)
    : definition_(definition),
      summaries_(std::move(summaries)),
      inputs_(summaries_.size()),
      listed_(with_mask(definition.collations())),
      key_(listed_.width()) {
  InputSummary& first = *summaries_[0];
  first.fiscal_ends.resize(first.groups.size() * definition.fiscal_end_columns.size());
  std::ranges::replace(first.fiscal_ends, 0, 12);
  if (inputs_.size() == 1) direct_ = first.groups.size();
  std::vector<Value> dimensions(definition.dimensions.size());
  for (std::size_t input = 0; input < inputs_.size(); ++input) {
    const Groups& groups = summaries_[input]->groups;
    inputs_[input].count = groups.size();
    if (inputs_.size() == 1 || definition.inputs[input].lacking != 0) continue;
    for (std::uint32_t group = 0; group < groups.size(); ++group) {
      interrupts.poll();
      groups.get(group, dimensions);
      list(input, group, dimensions, 0);
    }
  }
  details_ = size();
  for (std::size_t input = 0; input < inputs_.size(); ++input) {
    const std::uint64_t lacking = definition.inputs[input].lacking;
    const StateId detail_cells = summaries_[input]->cells.size();
    for (const std::uint64_t mask : definition.levels) {
      if (mask != 0 && (mask & lacking) == lacking) add_subtotals(input, mask, detail_cells, interrupts);
    }
    inputs_[input].cells = CellIndex(std::move(summaries_[input]->cells), inputs_[input].count, interrupts);
  }
}

// Makes the input's group `own` a part of the report's group with those dimensions at that level. Returns the latter.
std::uint32_t ReportGroups::list(std::size_t input, std::uint32_t own, Row dimensions, std::uint64_t mask) {
  std::ranges::fill(key_, Value{});
  for (std::size_t i = 0; i < dimensions.size(); ++i)
    key_[definition_.inputs[input].dimensions[i].position] = dimensions[i];
  key_.back() = Value::of_integer(static_cast<std::int64_t>(mask));
  const std::uint32_t listed = listed_.insert(key_).id;
  inputs_[input].of_listed.resize(listed_.size(), kAbsent);
  inputs_[input].of_listed[listed] = own;
  return direct_ + listed;
}

std::uint32_t ReportGroups::own_number(std::uint32_t group, std::size_t input) const {
  if (group < direct_) return group;
  const std::vector<std::uint32_t>& numbers = inputs_[input].of_listed;
  return group - direct_ < numbers.size() ? numbers[group - direct_] : kAbsent;
}

void ReportGroups::add_subtotals(std::size_t input, std::uint64_t mask, StateId detail_cells,
                                 InterruptCheck& interrupts) {
  InputSummary& summary = *summaries_[input];
  std::uint64_t own_mask = 0;
  for (const InputDimension& own : definition_.inputs[input].dimensions)
    own_mask = own_mask << 1 | (mask >> (definition_.dimensions.size() - 1 - own.position) & 1);
  const GroupingSet totals(summary.groups, own_mask, interrupts);

  const std::uint32_t first = inputs_[input].count;
  std::vector<Value> dimensions(summary.groups.width());
  std::vector<std::uint32_t> in_report(totals.groups().size());
  for (std::uint32_t total = 0; total < totals.groups().size(); ++total) {
    totals.groups().get(total, dimensions);
    in_report[total] = list(input, inputs_[input].count++, dimensions, mask);
  }
  // The first input gives the fiscal ends, and a group that it does not have keeps the calendar year.
  for (std::uint32_t group = 0; input == 0 && group < summary.groups.size(); ++group)
    share_fiscal_ends(group, first + totals.group_of(group));
  for (std::uint32_t group = 0; input > 0 && group < details_; ++group) {
    const std::uint32_t own = own_number(group, input);
    if (own != kAbsent && own_number(group, 0) == kAbsent)
      share_fiscal_ends(kAbsent, own_number(in_report[totals.group_of(own)], 0));
  }
  for (StateId cell = 0; cell < detail_cells; ++cell) {
    interrupts.poll();
    const CellKey key = summary.cells.key(cell);
    summary.aggregation.combine(summary.cell({first + totals.group_of(key.group), key.bucket}), cell);
  }
}

// Both are numbered as in the first input.
void ReportGroups::share_fiscal_ends(std::uint32_t detail, std::uint32_t total) {
  std::vector<std::uint8_t>& ends = summaries_[0]->fiscal_ends;
  const std::size_t columns = definition_.fiscal_end_columns.size();
  for (std::size_t i = 0; total != kAbsent && i < columns; ++i) {
    const std::uint8_t month = detail == kAbsent ? 12 : ends[detail * columns + i];
    if (total * columns + i == ends.size()) ends.push_back(month);
    if (ends[total * columns + i] != month) ends[total * columns + i] = 0;
  }
}

std::uint64_t ReportGroups::describe(std::uint32_t group, std::span<Value> out) const {
  const std::size_t width = definition_.dimensions.size();
  std::uint64_t mask = 0;
  if (group < direct_) {
    summaries_[0]->groups.get(group, out);
  } else {
    listed_.get(group - direct_, out);
    mask = static_cast<std::uint64_t>(out[width].integer());
  }
  // It has NULLs for a number that is no detail group's.
  if (!definition_.others.empty())
    summaries_[0]->others.get(own_number(group, 0), out.subspan(width, definition_.others.size()));
  return mask;
}

int ReportGroups::fiscal_end(std::uint32_t group, std::size_t column) const {
  const std::uint32_t own = own_number(group, 0);
  return own == kAbsent ? 12 : summaries_[0]->fiscal_ends[own * definition_.fiscal_end_columns.size() + column];
}

GroupCells ReportGroups::cells(std::uint32_t group, std::size_t input) const {
  const std::uint32_t own = own_number(group, input);
  return own == kAbsent ? GroupCells{} : inputs_[input].cells.of(own);
}

AggregateStates& ReportGroups::states(std::size_t call) const {
  return *summaries_[definition_.measures.calls()[call].input]->aggregation.states(call);
}

}  // namespace almanac::timeseries
