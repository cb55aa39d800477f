#include "timeseries/stored_timeseries.h"

#include <algorithm>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "timeseries/asked_periods.h"
#include "timeseries/report_rows.h"
#include "values/numbering.h"

namespace almanac::timeseries {
namespace {

// Stored buckets serve every as_of. This turns them into those that one read would have made of the same rows.
class BucketsOfRead {
 public:
  BucketsOfRead(const ReportDefinition& definition, const ReportInput& input, const ReportRange& range)
      : rule(definition, input, range) {}

  // Nothing for rows after as_of.
  std::optional<Bucket> of(std::int64_t time_class) {
    const std::uint32_t number = classes_.number(static_cast<std::uint64_t>(time_class));
    if (number == buckets_.size()) buckets_.push_back(convert(time_class));
    return buckets_[number];
  }

  BucketRule rule;

 private:
  std::optional<Bucket> convert(std::int64_t time_class) const {
    const Bucket stored{static_cast<std::uint64_t>(time_class)};
    const bool is_sound = rule.clock() ? stored.is_under_a_day() && stored.start() < kLastDay + 3 * kOneDay
                                       : stored.code <= UINT32_MAX && kAllDays.contains(stored.first_day());
    if (time_class < 0 || !is_sound) throw MalformedBytes();
    return rule.for_range(stored);
  }

  Numbering classes_;
  std::vector<std::optional<Bucket>> buckets_;  // by their numbers
};

class StoredTimeseries : public StoredReport {
 public:
  StoredTimeseries(const Operator& report, const ReportDefinition& definition)
      : StoredReport(report, definition.measures),
        definition_(definition),
        asked_(asked_periods(definition.inputs[0].table)) {}

 private:
  CellColumns key_of(std::size_t input) const override { return definition_.cell_columns(input); }

  TimeReader time_reader(std::size_t input, ExecutionContext& context) const override {
    const ReportInput& own = definition_.inputs[input];
    return
        [rule = asked_ != nullptr ? std::make_shared<BucketRule>(definition_, own, definition_.range_for(context))
                                  : std::make_shared<BucketRule>(definition_, own, definition_.calendar.load(context)),
         &context](Value cell, ArgumentReader& reader, std::size_t row) -> std::optional<CellTime> {
          const RowTime* found = rule->locate(cell, reader.zone(row), context.diagnostics(), reader.key(row));
          if (found == nullptr) return std::nullopt;
          return CellTime{static_cast<std::int64_t>(found->bucket.code), found->time};
        };
  }

  // What the probes of a join share.
  struct CellWindows {
    ReportRange range;
    std::vector<BucketsOfRead> buckets = {};  // by input, as is the reach
    std::shared_ptr<ReportLayout> layout = {};
    std::vector<DayWindow> reach = {};
  };

  KnownTimes times_of(CellSource& cells, std::size_t input, BucketsOfRead& buckets, ExecutionContext& context) const {
    KnownTimes times{definition_.inputs[input].covered};
    for (const std::int64_t time_class : cells.time_classes(input)) {
      if (const std::optional<Bucket> bucket = buckets.of(time_class)) times.extent.cover(*bucket);
    }
    if (!definition_.has_snapshots) return times;
    const Diagnostics::Muted muted(context.diagnostics());
    cells.for_each_kept_time(input, [&](Value time) {
      const RowTime* found = buckets.rule.locate(time, {}, context.diagnostics(), {});
      if (found != nullptr) times.snapshots.add(found->bucket, found->time);
    });
    return times;
  }

  // The cells' times settle the windows beforehand, so only the states within their reach are unpacked. But sum_once
  // has to compare all of them.
  CellWindows windows_of(CellSource& cells, ExecutionContext& context) const {
    CellWindows made{definition_.range_for(context)};
    std::vector<KnownTimes> times;
    for (const ReportInput& input : definition_.inputs)
      times.push_back(
          times_of(cells, times.size(), made.buckets.emplace_back(definition_, input, made.range), context));
    made.layout = std::make_shared<ReportLayout>(
        asked_ != nullptr ? asked_layout(*asked_, definition_, made.range, std::move(times), {}, context.interrupts())
                          : ReportLayout(definition_, made.range, std::move(times)));
    made.reach = reaches_of(*made.layout, context);
    return made;
  }

  std::vector<DayWindow> reaches_of(ReportLayout& layout, ExecutionContext& context) const {
    std::vector<DayWindow> reach(definition_.inputs.size(), kAllDays);
    for (std::size_t input = 0; input < reach.size(); ++input) {
      if (!checks_across_rows(definition_.measures, input))
        reach[input] = reach_of(definition_, layout, input, context.interrupts());
    }
    return reach;
  }

  // For just the periods that the query asks for.
  CellWindows narrowed(const CellWindows& all, std::span<const Filter> filters, ExecutionContext& context) const {
    CellWindows made{all.range};
    for (const ReportInput& input : definition_.inputs) made.buckets.emplace_back(definition_, input, made.range);
    made.layout = std::make_shared<ReportLayout>(definition_, made.range, all.layout->times, filters);
    made.reach = reaches_of(*made.layout, context);
    if (made.layout->periods.size() < all.layout->periods.size()) context.note_filtered();
    return made;
  }

  static void limit_to_reach(CellSource& cells, std::size_t input, BucketsOfRead& buckets, DayWindow reach) {
    std::int64_t least = INT64_MAX;
    std::int64_t greatest = -1;
    for (const std::int64_t time_class : cells.time_classes(input)) {
      const std::optional<Bucket> bucket = buckets.of(time_class);
      if (!bucket || !reach.meets(bucket->days())) continue;
      least = std::min(least, time_class);
      greatest = std::max(greatest, time_class);
    }
    cells.limit_times(input, least, greatest);
  }

  // Would ReportReader pass over the rows out of reach? Groups then come in the order of their first rows within it.
  bool sifts_rows(const ReportInput& input, const ReportRange& range) const {
    return owner().settings().strictness != Strictness::kStrict && !input.is_plan && !input.reads_year_spans() &&
           !input.zone_column && definition_.only_windows_matter() && !needs_input_times(definition_, range);
  }

  InputSummaries summarize(CellSource& cells, CellWindows& windows, const std::vector<bool>& calls,
                           ExecutionContext& context) const {
    InputSummaries summaries;
    for (std::size_t input = 0; input < definition_.inputs.size(); ++input) {
      BucketsOfRead& buckets = windows.buckets[input];
      InputSummary& summary =
          *summaries.emplace_back(std::make_unique<InputSummary>(definition_, input, context, &calls));
      SummaryBuilder builder(definition_, input, buckets.rule, windows.reach[input], summary, context.diagnostics());
      const bool checks_time = definition_.checks_time_column(input);
      if (cells.is_selective() && !checks_time && definition_.only_windows_matter())
        limit_to_reach(cells, input, buckets, windows.reach[input]);
      const bool is_sifted = sifts_rows(definition_.inputs[input], windows.range);
      cells.feed(input, [&](Row key, std::int64_t time_class, std::string_view states) {
        if (checks_time) summary.time_check.add(key.back());
        const std::optional<Bucket> bucket = buckets.of(time_class);
        if (bucket && (!is_sifted || windows.reach[input].meets(bucket->days())))
          builder.add_states(key, *bucket, states);
      });
    }
    return summaries;
  }

  std::unique_ptr<RowStream> compute(CellSource& cells, ExecutionContext& context) const override {
    auto& all = context.once<CellWindows>(&definition_.inputs.front(), [&] { return windows_of(cells, context); });
    const std::vector<Filter> filters = context.filters_on(definition_.period_position());
    std::optional<CellWindows> some;
    if (cells.is_selective() && !filters.empty() && asked_ == nullptr) some.emplace(narrowed(all, filters, context));
    CellWindows& windows = some ? *some : all;
    const auto from_cells = [&](const std::vector<bool>& calls) {
      return SummarizedInputs{summarize(cells, windows, calls, context), windows.layout};
    };
    return report_rows(definition_, all.range, from_cells, context);
  }

  const ReportDefinition& definition_;
  const AskedPeriods* asked_;  // null but for squash on a model
};

}  // namespace

std::unique_ptr<StoredReport> store_timeseries(const Operator& report, const ReportDefinition& definition,
                                               const Options& options) {
  if (!options.boolean(StoredReport::kOption, false)) return nullptr;
  return std::make_unique<StoredTimeseries>(report, definition);
}

}  // namespace almanac::timeseries
