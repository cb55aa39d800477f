#include "timeseries/report_reader.h"
#include "timeseries/asked_periods.h"

#include <algorithm>
#include <set>
#include <utility>

namespace almanac::timeseries {
namespace {

// Otherwise a row outside all windows may still give the report a group, or a group its spelling or constants.
bool only_windows_matter(const ReportDefinition& definition) {
  if (asked_periods(definition.inputs[0].table) != nullptr)
    return definition.blank_rows == BlankRows::kDrop || definition.dimensions.empty();
  return definition.only_windows_matter();
}

// Do the rows that it gives for the windows not tell its first and last day?
bool is_scanned_for_extent(const ReportInput& input) {
  return holds_intervals(input.table) ||
         (input.table.state().supplied != nullptr && input.table.state().supplied->has_slicers);
}

}  // namespace

ReportReader::ReportReader(const ReportDefinition& definition, Strictness strictness, ExecutionContext& context)
    : definition_(definition),
      context_(context),
      reads_all_(strictness == Strictness::kStrict),
      asked_(asked_periods(definition.inputs[0].table)),
      range_(definition.range_for(context)),
      bounds_(definition.inputs.size()) {
  inputs_.reserve(definition.inputs.size());  // an index refers to its rule
  for (const ReportInput& input : definition.inputs) {
    InputAccess& access = inputs_.emplace_back(InputAccess{BucketRule(definition, input, range_)});
    const bool is_idle =
        asked_ != nullptr && !input.table.state().supplied->is_read && !needs_extent_first(definition, range_, *asked_);
    if (may_skip_rows(input) && !is_idle) access.index = TimeIndex::open(input, access.rule, context);
  }
  if (asked_ != nullptr) {
    lay_out_asked(*asked_);
    return;
  }
  const std::vector<KnownTimes> unknown(inputs_.size());
  if (const auto times = needs_input_times(definition, range_) ? times_from_indexes() : unknown) {
    layout_ = std::make_shared<ReportLayout>(definition, range_, *times);
  } else if (std::ranges::any_of(definition.inputs, is_scanned_for_extent)) {
    layout_ = layout_of(all_times());
  } else if (range_.has_known_edges()) {
    // What the input decides can only shorten a window. It must see every row to decide.
    ReportLayout widest(definition, range_, unknown);
    for (std::size_t i = 0; i < inputs_.size(); ++i)
      bounds_[i].reach = reach_of(definition, widest, i, context.interrupts());
  }
}

// Where the periods follow the rows, their windows are known only after the scan, but they lie within the days asked.
void ReportReader::lay_out_asked(const AskedPeriods& asked) {
  if (needs_extent_first(definition_, range_, asked)) {
    layout_ = layout_of(all_times());
  } else if (!asked.split) {
    layout_ = layout_of(std::vector<KnownTimes>(inputs_.size()));
  }
  for (std::size_t i = 0; i < inputs_.size(); ++i) {
    std::set<Day> edges{asked.days.from, asked.days.to};
    if (layout_) {
      edges.clear();
      layout_->windows[i].for_each(context_.interrupts(), [&](DayWindow window) {
        if (!window.empty()) edges.insert({window.from, window.to});
      });
    } else {
      const DayWindow days{definition_.looks_back(i) ? kAllDays.from : asked.days.from, asked.days.to};
      const std::chrono::days margin = range_.clock ? BucketRule::kClockMargin : std::chrono::days{0};
      bounds_[i] = bounds_within(i, kAllDays.shared_with({days.from - margin, days.to + margin}));
    }
    inputs_[i].rule.cut_at(edges);
  }
}

std::shared_ptr<ReportLayout> ReportReader::layout_of(std::vector<KnownTimes> times,
                                                      const InputSummaries& summaries) const {
  return std::make_shared<ReportLayout>(
      asked_ != nullptr ? asked_layout(*asked_, definition_, range_, std::move(times), summaries, context_.interrupts())
                        : ReportLayout(definition_, range_, std::move(times)));
}

std::vector<KnownTimes> ReportReader::all_times() {
  std::vector<KnownTimes> times;
  for (std::size_t i = 0; i < inputs_.size(); ++i) {
    const SuppliedRows* supplied = definition_.inputs[i].table.state().supplied.get();
    const bool is_indexed = asked_ != nullptr && inputs_[i].index && !supplied->drops_rows;
    const std::optional<InputExtent> extent = is_indexed ? inputs_[i].index->extent() : std::nullopt;
    times.push_back(extent ? KnownTimes{*extent} : times_of(i));
  }
  return times;
}

std::optional<std::vector<KnownTimes>> ReportReader::times_from_indexes() {
  if (definition_.has_snapshots) return std::nullopt;
  std::vector<KnownTimes> times(inputs_.size());
  for (std::size_t i = 0; i < inputs_.size(); ++i) {
    if (definition_.inputs[i].is_plan) continue;
    const SuppliedRows* supplied = definition_.inputs[i].table.state().supplied.get();
    if (!inputs_[i].index || (supplied != nullptr && supplied->drops_rows)) return std::nullopt;
    std::optional<InputExtent> extent = inputs_[i].index->extent();
    if (extent && !extent->empty() && definition_.measures.inputs()[i].extent_where)
      extent = narrowed_by_where(i, *extent);
    if (!extent) return std::nullopt;
    times[i].extent = *extent;
    times[i].extent.cover(definition_.inputs[i].covered);
  }
  return times;
}

// `all` is the extent of all rows. Each of its ends that the report goes by is moved in, by ever longer steps, to a row
// that meets `where`. Nothing if there is none near enough for that to be quicker than a scan.
std::optional<InputExtent> ReportReader::narrowed_by_where(std::size_t input, const InputExtent& all) {
  constexpr int kGrowth = 8;
  constexpr int kShareOfDays = 16;
  const auto look_from = [&](bool last) -> std::optional<InputExtent> {
    for (std::chrono::days days = kOneDay; days == kOneDay || days * kShareOfDays < all.last - all.first;
         days *= kGrowth) {
      const DayWindow near =
          last ? DayWindow{all.last + kOneDay - days, all.last + kOneDay} : DayWindow{all.first, all.first + days};
      const std::optional<InputExtent> found = extent_under_where(input, inputs_[input].index->condition(near));
      if (!found || near.contains(last ? found->last : found->first)) return found;
    }
    return std::nullopt;
  };
  const bool needs_first = range_.goes_by(RangeEdge::Kind::kFirst) || definition_.whole_windows_only;
  const bool needs_last = range_.goes_by(RangeEdge::Kind::kLast) || range_.as_of_last;
  const std::optional<InputExtent> first = needs_first ? look_from(false) : all;
  std::optional<InputExtent> extent = first && needs_last ? look_from(true) : all;
  if (!first || !extent) return std::nullopt;
  extent->first = first->first;
  return extent;
}

// Of the rows that meet `condition` too. Nothing without a condition, or if a row cannot be read.
std::optional<InputExtent> ReportReader::extent_under_where(std::size_t position, const std::string& condition) {
  if (condition.empty()) return std::nullopt;
  const CellColumns columns = definition_.cell_columns(position);
  ExecutionContext context = context_.unlisted();
  const Diagnostics::Muted muted(context.diagnostics());
  ArgumentReader reader(definition_.measures, position, std::vector<bool>(definition_.measures.calls().size()),
                        columns.leading(), context);
  reader.request().condition = condition;
  reader.request().for_extent = true;
  InputExtent found;
  bool readable = true;
  const auto add = [&](const Batch& batch) {
    for (std::size_t row = 0; row < batch.size(); ++row) {
      const Value time = batch.column(columns.width())[row];
      if (reader.counts_for_extent(row)) readable &= inputs_[position].rule.cover(time, found);
    }
  };
  return sqlite::problem_of([&] { reader.scan(add); }).empty() && readable ? std::optional(found) : std::nullopt;
}

ReportReader::InputBounds ReportReader::bounds_within(std::size_t input, DayWindow reach) const {
  InputBounds bounds{reach};
  if (!may_skip_rows(definition_.inputs[input]) || !only_windows_matter(definition_) || reach == kAllDays)
    return bounds;
  if (inputs_[input].index) bounds.condition = inputs_[input].index->condition(reach);
  // Else the first probe of a join, which reads all rows for their times, would raise more than the later ones.
  bounds.ignores_others = asked_ != nullptr || !needs_input_times(definition_, range_);
  return bounds;
}

std::vector<ReportReader::InputBounds> ReportReader::bounds_for(ReportLayout& layout) {
  std::vector<InputBounds> all;
  for (std::size_t i = 0; i < inputs_.size(); ++i) {
    all.push_back(bounds_within(i, reach_of(definition_, layout, i, context_.interrupts())));
    if (!holds_intervals(definition_.inputs[i].table)) continue;
    std::set<Instant> starts;
    for (std::size_t type = 0; type < definition_.types.size(); ++type) {
      for (int fiscal_end = definition_.types[type].fiscal_column() ? 1 : 12; fiscal_end <= 12; ++fiscal_end) {
        for (const Interval window : layout.windows[i].of(type, fiscal_end, context_.interrupts())) {
          if (!window.empty()) starts.insert(window.from);
        }
      }
    }
    all[i].last_periods.emplace(starts.begin(), starts.end());
  }
  return all;
}

// Has a group rows in just the periods where it has input? Then it is all one where the others' input begins and ends.
bool ReportReader::rows_follow_cells() const {
  const auto cuts_nothing = [](const RangeEdge& edge, RangeEdge::Kind outermost) {
    return edge.is_known() || (edge.kind == outermost && edge.offset == 0);
  };
  return !reads_all_ && definition_.blank_rows == BlankRows::kDrop && !range_.as_of_last &&
         !definition_.whole_windows_only && !definition_.has_snapshots &&
         cuts_nothing(range_.start, RangeEdge::Kind::kFirst) && cuts_nothing(range_.end, RangeEdge::Kind::kLast) &&
         std::ranges::none_of(definition_.inputs, &ReportInput::is_plan) &&
         std::ranges::all_of(definition_.types,
                             [&](const PeriodType& type) { return is_own_period(type, definition_.grain); });
}

// A scan for the times of all groups makes a view compute its measures' columns for all of them too. If that fails, it
// may be in a row that the query rules out, so the times are read by themselves.
std::unique_ptr<RowStream> ReportReader::read() {
  try {
    return scan_inputs();
  } catch (const sqlite::Failure& failure) {
    if (layout_ || !failure.is_about_sql() || !context_.was_filtered()) throw;
  }
  context_.forget_warnings();
  layout_ = layout_of(all_times());
  return scan_inputs();
}

std::unique_ptr<RowStream> ReportReader::scan_inputs() {
  if (layout_ && !std::exchange(is_bounded_, true)) bounds_ = bounds_for(*layout_);
  std::shared_ptr<ReportLayout> layout = layout_;
  std::vector<InputBounds> bounds = bounds_;
  const std::vector<Filter> filters = context_.filters_on(definition_.period_position());
  if (layout && !filters.empty() && !reads_all_) {
    layout = std::make_shared<ReportLayout>(definition_, range_, layout_->times, filters);
    bounds = bounds_for(*layout);
    if (layout->periods.size() < layout_->periods.size()) context_.note_filtered();
  }
  const bool filtered = layout || asked_ != nullptr || rows_follow_cells();
  const auto summarize_all = [&](const std::vector<bool>& calls) {
    InputSummaries summaries;
    std::vector<KnownTimes> times;
    for (std::size_t i = 0; i < inputs_.size(); ++i)
      times.push_back(std::move(summaries.emplace_back(summarize(i, calls, bounds[i], filtered))->times));
    if (!layout) layout = layout_of(std::move(times), summaries);
    if (!filtered) layout_ = layout;
    return SummarizedInputs{std::move(summaries), layout};
  };
  return report_rows(definition_, range_, summarize_all, context_);
}

KnownTimes ReportReader::times_of(std::size_t input) {
  InputSummary summary(definition_, input, context_, nullptr);
  BucketRule rule = asked_ != nullptr ? inputs_[input].rule.for_extent() : inputs_[input].rule;
  SummaryBuilder builder(definition_, input, rule, {}, summary, context_.diagnostics());
  ArgumentReader& reader = summary.aggregation.reader();
  reader.request().for_extent = true;
  reader.request().filtered = false;
  reader.scan([&](const Batch& batch) { builder.add_times(batch); });
  return std::move(summary.times);
}

std::unique_ptr<InputSummary> ReportReader::summarize(std::size_t input, const std::vector<bool>& calls,
                                                      const InputBounds& bounds, bool filtered) {
  auto summary = std::make_unique<InputSummary>(definition_, input, context_, &calls);
  SummaryBuilder builder(definition_, input, inputs_[input].rule, bounds.reach, *summary, context_.diagnostics());
  ArgumentReader& reader = summary->aggregation.reader();
  reader.request().filtered = filtered;
  if (!filtered)
    builder.see_all_rows(
        context_.row_filter(definition_.inputs[input].table, definition_.cell_columns(input).dimensions));
  reader.request().condition = bounds.condition;
  reader.request().last_periods = bounds.last_periods;
  // A sieve sees only the time, and not the row's zone.
  if (bounds.ignores_others && !definition_.inputs[input].zone_column)
    reader.request().sieve = builder.ignore_rows_out_of_reach();
  builder.scan(context_);
  // A question with no dimensions has its row whatever the facts.
  if (asked_ != nullptr && !asked_->is_for_squash && definition_.dimensions.empty()) summary->groups.insert({});
  return summary;
}

}  // namespace almanac::timeseries
