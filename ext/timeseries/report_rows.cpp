#include "timeseries/report_rows.h"

#include <algorithm>
#include <cassert>
#include <set>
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

// The days before which as_of makes a window stop. At the end of a month, or under `last` of any period that
// the input gives whole, it cuts no earlier one, though that may have a 29 February or a 53rd week.
std::set<Day> cuts_in_windows(const ReportDefinition& definition, const ReportRange& range, ReportLayout& layout,
                              std::size_t input, InterruptCheck& interrupts) {
  const Day next_day = layout.periods.as_of->day + kDay;
  const bool ends_period = civil_date(next_day).day == 1 || (range.as_of_last && layout.extent.last_is_period);
  const std::vector<Day> earlier = ends_period ? std::vector<Day>() : as_of_cuts(layout.periods, definition.types);
  std::set<Day> cuts;
  layout.windows[input].for_each(interrupts, [&](DayWindow window) {
    if (!window.empty() && std::ranges::binary_search(earlier, window.to)) cuts.insert(window.to);
    if (window.contains(next_day)) cuts.insert(next_day);
  });
  return cuts;
}

void reject_partial_periods(const ReportInput& input, const CellNumbers& cells, const std::set<Day>& cuts, Day as_of,
                            Diagnostics& diagnostics) {
  for (std::uint32_t cell = 0; cell < cells.size(); ++cell) {
    const DayWindow days = cells.key(cell).bucket.days();
    const auto cut = cuts.upper_bound(days.from);
    if (cut == cuts.end() || *cut >= days.to) continue;
    const std::string day = spell_day(as_of);
    return diagnostics.reject(WarningKind::kPartialPeriod, input.time_name(), Value::of_text(day), {}, [&] {
      return "as_of=" + day + " cuts through the period from " + spell_day(days.from) + ", which " + input.time_name() +
             " gives whole; give the last day of a period as as_of, or spread the rows over their days with " +
             std::string(kPlanAdvice);
    });
  }
}

}  // namespace

std::unique_ptr<RowStream> report_rows(const ReportDefinition& definition, const ReportRange& range,
                                       InputSummaries summaries, ExecutionContext& context,
                                       std::shared_ptr<ReportLayout> layout) {
  assert(summaries.size() == definition.inputs.size());
  for (std::size_t i = 0; i < summaries.size(); ++i) {
    summaries[i]->time_check.finish(layout->windows[i], context.diagnostics(), context.interrupts());
    if (definition.inputs[i].is_plan || !layout->periods.as_of) continue;
    reject_partial_periods(definition.inputs[i], summaries[i]->cells,
                           cuts_in_windows(definition, range, *layout, i, context.interrupts()),
                           layout->periods.as_of->day, context.diagnostics());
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
  for (const std::unique_ptr<InputSummary>& summary : summaries) summary->aggregation.check_labels();
  return std::make_unique<ReportRows>(definition, std::move(summaries), std::move(layout), context);
}

}  // namespace almanac::timeseries
