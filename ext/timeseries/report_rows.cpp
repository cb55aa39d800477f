#include "timeseries/report_rows.h"

#include <algorithm>
#include <cassert>
#include <string>
#include <utility>

#include "calendar/period_names.h"
#include "engine/aggregation/similar_labels.h"
#include "timeseries/group_rows.h"

namespace almanac::timeseries {
namespace {

class ReportRows : public RowStream {
 public:
  ReportRows(const ReportDefinition& definition, InputSummaries summaries, std::shared_ptr<ReportLayout> layout,
             ExecutionContext& context)
      : definition_(definition),
        layout_(std::move(layout)),
        groups_(definition, std::move(summaries), context.interrupts()),
        rows_(definition, *layout_, groups_, context) {}

  bool next(std::span<Value> row) override {
    while (next_group_ == 0 || !rows_.next()) {
      if (next_group_ == groups_.size()) return false;
      const auto mask = static_cast<std::int64_t>(groups_.describe(next_group_, row));
      if (definition_.has_grouping) row[definition_.grouping_position()] = Value::of_integer(mask);
      rows_.open(next_group_++, row.first(definition_.dimensions.size()));
    }
    const std::span<Value> period = row.subspan(definition_.period_position());
    period[0] = Value::of_text(layout_->names[rows_.period()]);
    if (definition_.has_period_bounds) {
      period[1] = Value::of_text(layout_->bounds[2 * rows_.period()]);
      period[2] = Value::of_text(layout_->bounds[2 * rows_.period() + 1]);
    }
    rows_.write(row.subspan(definition_.values_position()));
    return true;
  }

  bool rewind() override {
    next_group_ = 0;
    return true;
  }

 private:
  const ReportDefinition& definition_;
  std::shared_ptr<ReportLayout> layout_;
  ReportGroups groups_;
  GroupRows rows_;
  std::uint32_t next_group_ = 0;
};

// An as_of at the end of a month cuts no earlier month, though it may leave out a 29 February.
void warn_of_partial_periods(const ReportDefinition& definition, const OutputPeriods& periods, const ReportInput& input,
                             const CellNumbers& cells, Diagnostics& diagnostics) {
  const Day next_day = periods.as_of->day + kDay;
  std::vector<Day> cuts = civil_date(next_day).day == 1 ? std::vector<Day>() : as_of_cuts(periods, definition.types);
  cuts.insert(std::ranges::upper_bound(cuts, next_day), next_day);
  for (std::uint32_t cell = 0; cell < cells.size(); ++cell) {
    const DayWindow days = cells.key(cell).bucket.days();
    const auto cut = std::ranges::upper_bound(cuts, days.from);
    if (cut == cuts.end() || *cut >= days.to) continue;
    const std::string as_of = spell_day(periods.as_of->day);
    return diagnostics.warn(WarningKind::kPartialPeriod, input.time_name(), Value::of_text(as_of), {}, [&] {
      return "as_of=" + as_of + " cuts through the period from " + spell_day(days.from) + " that " + input.time_name() +
             " names, and all of it is counted; to spread it over its days, write " + std::string(kPlanAdvice);
    });
  }
}

}  // namespace

std::unique_ptr<RowStream> report_rows(const ReportDefinition& definition, const ReportRange& range,
                                       InputSummaries summaries, ExecutionContext& context,
                                       std::shared_ptr<ReportLayout> layout) {
  assert(summaries.size() == definition.inputs.size());
  if (!layout) {
    std::vector<InputExtent> extents;
    for (const std::unique_ptr<InputSummary>& summary : summaries) extents.push_back(summary->extent);
    layout = std::make_shared<ReportLayout>(definition, range, extents);
  }
  for (std::size_t i = 0; range.as_of && i < summaries.size(); ++i) {
    const ReportInput& input = definition.inputs[i];
    if (!input.is_plan)
      warn_of_partial_periods(definition, layout->periods, input, summaries[i]->cells, context.diagnostics());
  }
  // One input's labels are set against the others' too.
  const auto each_group = [&](const Sink& sink) {
    for (std::size_t i = 0; i < summaries.size(); ++i) {
      const ReportInput& input = definition.inputs[i];
      std::vector<Value> own(input.dimensions.size());
      std::vector<Value> all(definition.dimensions.size());
      for (std::uint32_t group = 0; group < summaries[i]->groups.size(); ++group) {
        summaries[i]->groups.get(group, own);
        for (std::size_t d = 0; d < own.size(); ++d) all[input.dimensions[d].position] = own[d];
        sink(all);
      }
    }
  };
  std::vector<std::string> names;
  for (const Column& dimension : definition.dimensions) names.push_back(dimension.name);
  warn_of_similar_labels(each_group, std::move(names), definition.collations(), context);
  return std::make_unique<ReportRows>(definition, std::move(summaries), std::move(layout), context);
}

}  // namespace almanac::timeseries
