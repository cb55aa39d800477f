#include "timeseries/report_rows.h"

#include <algorithm>
#include <cassert>
#include <optional>
#include <set>
#include <string>
#include <utility>

#include "calendar/period_names.h"
#include "engine/aggregation/similar_labels.h"
#include "timeseries/group_rows.h"

namespace almanac::timeseries {
namespace {

std::vector<AggregatedInput> aggregated(const ReportDefinition& definition, const InputSummaries& summaries) {
  std::vector<AggregatedInput> inputs;
  for (const std::unique_ptr<InputSummary>& summary : summaries) {
    std::vector<std::size_t> positions;
    for (const InputDimension& own : definition.inputs[inputs.size()].dimensions) positions.push_back(own.position);
    inputs.push_back({GroupedInput{&summary->groups, std::move(positions)}, &summary->aggregation});
  }
  return inputs;
}

class ReportRows : public RowStream {
 public:
  ReportRows(const ReportDefinition& definition, MeasureDemand demand, SummarizedInputs inputs,
             ExecutionContext& context)
      : definition_(definition),
        demand_(std::move(demand)),
        summaries_(std::move(inputs.summaries)),
        layout_(std::move(inputs.layout)),
        timeline_(definition, *layout_, summaries_, context.interrupts()),
        lines_(
            definition.measures, aggregated(definition, summaries_), definition.collations(), definition.levels,
            timeline_, definition.shown_types(), [this](const Lines::RankSink& sink) { rank(sink); }, context),
        rows_(definition, demand_, lines_, timeline_, context.interrupts()) {}

  bool next(std::span<Value> row) override {
    while (!is_open_ || !rows_.next()) {
      if (!open_next()) return false;
      std::ranges::transform(lines_.dimensions(), row.begin(),
                             [&](Value value) { return lines_.level() == 0 ? value : labels_.keep(value); });
      if (!definition_.others.empty())
        summaries_[0]->others.get(lines_.first_detail().value_or(kNoState),
                                  row.subspan(definition_.dimensions.size(), definition_.others.size()));
      if (definition_.has_grouping)
        row[definition_.grouping_position()] = Value::of_integer(static_cast<std::int64_t>(lines_.level()));
    }
    const std::span<Value> period = row.subspan(definition_.period_position());
    period[0] = Value::of_text(layout_->names[rows_.period()]);
    if (definition_.has_period_bounds) {
      period[1] = Value::of_text(layout_->bounds[std::size_t{2} * rows_.period()]);
      period[2] = Value::of_text(layout_->bounds[std::size_t{2} * rows_.period() + 1]);
    }
    rows_.write(row.subspan(definition_.values_position()));
    return true;
  }

  bool rewind() override {
    lines_.rewind();
    is_open_ = false;
    return true;
  }

  // By measure: is it not computed, though some row depends on it?
  const std::vector<bool>& missed() {
    if (are_all_rows_kept()) return rows_.missed();
    while (open_next()) {
      for (bool more = true; more;) more = rows_.next();
    }
    rewind();
    return rows_.missed();
  }

 private:
  bool open_next() {
    is_open_ = lines_.next();
    if (is_open_) open();
    return is_open_;
  }

  void open() {
    if (!definition_.fiscal_end_columns.empty()) timeline_.set_fiscal_ends(fiscal_ends());
    rows_.open();
  }

  void rank(const Lines::RankSink& sink) {
    for (open(); rows_.next();) sink(rows_.period(), rows_.value_of(definition_.measures.ranking()));
  }

  // The first input gives them, and a group that has none there keeps the calendar year.
  std::string fiscal_ends() {
    const std::vector<std::uint8_t>& known = summaries_[0]->fiscal_ends;
    const std::size_t columns = definition_.fiscal_end_columns.size();
    std::string months;
    lines_.for_each_detail([&](std::optional<std::uint32_t> group) {
      for (std::size_t i = 0; i < columns; ++i) {
        const std::size_t at = group ? *group * columns + i : known.size();
        const auto month = static_cast<char>(at < known.size() && known[at] != 0 ? known[at] : 12);
        if (i == months.size()) months += month;
        if (months[i] != month) months[i] = 0;
      }
    });
    months.resize(columns, 12);
    return months;
  }

  // The quick answer, which holds for most reports: the measures that are left out have only the windows of the
  // columns, and each input has a measure with a value in all its cells, and so in every window that holds one.
  bool are_all_rows_kept() {
    const std::vector<Measure>& measures = definition_.measures.measures();
    const std::vector<std::size_t> left_out = demand_.left_out();
    if (left_out.empty()) return true;
    if (std::ranges::any_of(left_out, [&](std::size_t each) { return measures[each].time_contexts.size() > 1; }))
      return false;
    std::vector<bool> is_covered(summaries_.size());
    for (std::size_t i = 0; i < measures.size(); ++i) {
      if (!demand_.computed()[i] || !measures[i].term || !measures[i].is_plain()) continue;
      const std::size_t call = *measures[i].calls.begin();
      const std::size_t input = definition_.measures.calls()[call].input;
      if (!is_covered[input]) is_covered[input] = has_value_in_all_cells(call, summaries_[input]->aggregation);
    }
    return std::ranges::count(is_covered, false) == 0;
  }

  bool has_value_in_all_cells(std::size_t call, Aggregation& aggregation) const {
    if (definition_.measures.calls()[call].function->result == AggregateFunction::Result::kInteger) return true;
    if (definition_.snapshot_edges[call]) return false;
    StateId cell = 0;
    sqlite::problem_of([&] {
      while (cell < aggregation.size() && !aggregation.states(call)->finalize(cell).is_null()) ++cell;
    });
    return cell == aggregation.size();
  }

  const ReportDefinition& definition_;
  MeasureDemand demand_;
  InputSummaries summaries_;
  std::shared_ptr<ReportLayout> layout_;
  ReportTimeline timeline_;
  Lines lines_;
  GroupRows rows_;
  Arena labels_;  // of the subtotals, so that all dimensions last as long as this object
  bool is_open_ = false;
};

// The days before which as_of makes a window stop. At the end of a month, or under `last` of any period that
// the input gives whole, it cuts no earlier one, though that may have a 29 February or a 53rd week.
std::set<Day> cuts_in_windows(const ReportDefinition& definition, const ReportRange& range, ReportLayout& layout,
                              std::size_t input, InterruptCheck& interrupts) {
  const Day next_day = layout.periods.as_of->day + kOneDay;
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
  std::optional<Day> first;
  for (std::uint32_t cell = 0; cell < cells.size(); ++cell) {
    const DayWindow days = cells.key(cell).bucket.days();
    const auto cut = cuts.upper_bound(days.from);
    if (cut != cuts.end() && *cut < days.to) first = std::min(first.value_or(days.from), days.from);
  }
  if (!first) return;
  const std::string day = spell_day(as_of);
  diagnostics.reject(WarningKind::kPartialPeriod, input.time_name(), Value::of_text(day), {}, [&] {
    return "as_of=" + day + " cuts through the period from " + spell_day(*first) + ", which " + input.time_name() +
           " gives whole; give the last day of a period as as_of, or spread the rows over their days with " +
           std::string(kPlanAdvice);
  });
}

void check(const ReportDefinition& definition, const ReportRange& range, const SummarizedInputs& inputs,
           ExecutionContext& context) {
  const InputSummaries& summaries = inputs.summaries;
  const std::shared_ptr<ReportLayout>& layout = inputs.layout;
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
}

}  // namespace

std::unique_ptr<RowStream> report_rows(const ReportDefinition& definition, const ReportRange& range,
                                       const Summarize& summarize, ExecutionContext& context) {
  const Findings earlier = context.diagnostics().findings();
  for (MeasureDemand demand(definition, context);; context.diagnostics().findings() = earlier) {
    definition.measures.withhold_filters(demand.computed(), context);
    SummarizedInputs inputs = summarize(definition.measures.calls_for(demand.computed()));
    check(definition, range, inputs, context);
    auto rows = std::make_unique<ReportRows>(definition, demand, std::move(inputs), context);
    const Diagnostics::Muted muted(context.diagnostics());
    const std::vector<bool>& missed = rows->missed();
    if (std::ranges::count(missed, true) == 0) return rows;
    demand.add(missed);
  }
}

}  // namespace almanac::timeseries
