#include "timeseries/input_summary.h"

#include <algorithm>
#include <deque>
#include <string>
#include <utility>

#include "engine/aggregation/partial_aggregation.h"

namespace almanac::timeseries {
namespace {

std::vector<Collation> own_collations(const ReportInput& input) {
  std::vector<Collation> collations;
  collations.reserve(input.dimensions.size());
  for (const InputDimension& own : input.dimensions) collations.push_back(own.collation);
  return collations;
}

class ReachSieve {
 public:
  ReachSieve(BucketRule rule, DayWindow reach) : rule_(std::move(rule)), reach_(reach) {}
  ReachSieve(const ReachSieve& other) : ReachSieve(other.rule_, other.reach_) {}
  ReachSieve& operator=(const ReachSieve&) = delete;
  ~ReachSieve() = default;

  void operator()(const Vector& times, std::vector<std::uint32_t>& rows) { buckets_.sift(times, reach_, rows); }

 private:
  BucketRule rule_;
  DayWindow reach_;
  CellNumbers cells_;
  BatchBuckets buckets_{rule_, cells_};
};

// The states of one thread, for the batches in which every row's time is plain.
class SummaryLane {
 public:
  SummaryLane(InputSummary& whole, Grouper& grouper, BucketRule rule, DayWindow reach, bool ignores_others,
              ExecutionContext& context)
      : whole_(whole),
        partial_(whole.aggregation, grouper, whole.groups.collations(), context),
        rule_(std::move(rule)),
        ignores_others_(ignores_others),
        batch_(rule_, reach, cells_, extent_) {}

  bool add(const Batch& batch, DeferredWork& later) {
    if (!partial_.start(batch, batch_.rows)) return false;
    batch_.find_times(batch.vector(whole_.groups.width()), {}, ignores_others_);
    if (!batch_.find_buckets()) return partial_.decline();
    partial_.find_groups(batch, batch_.rows, batch_.groups, later);
    const StateId known = cells_.size();
    const std::span<const StateId> cells = batch_.find_cells(partial_.group_count());
    std::vector<CellKey> new_cells;
    for (StateId cell = known; cell < cells_.size(); ++cell) new_cells.push_back(cells_.key(cell));
    if (!new_cells.empty()) later.add([this, keys = std::move(new_cells)] { meet_cells(keys); });
    partial_.update(batch_.rows, cells, cells_.size(), whole_cells_, later);
    return true;
  }

  void merge() {
    whole_.times.extent.cover(extent_);
    partial_.merge(whole_cells_, whole_.cells.size());
  }

 private:
  // On the calling thread.
  void meet_cells(std::span<const CellKey> keys) {
    std::vector<std::uint32_t> groups;
    std::vector<std::uint32_t> buckets;
    for (const CellKey& key : keys) {
      groups.push_back(partial_.whole_groups()[key.group]);
      buckets.push_back(whole_.cells.bucket_number(key.bucket));
    }
    whole_cells_.resize(whole_cells_.size() + keys.size());
    whole_.cells.number_all(groups, whole_.groups.size(), buckets, std::span(whole_cells_).last(keys.size()));
  }

  InputSummary& whole_;
  PartialAggregation partial_;
  BucketRule rule_;
  bool ignores_others_;
  CellNumbers cells_;
  InputExtent extent_;
  BatchCells batch_;
  std::vector<StateId> whole_cells_;
};

}  // namespace

InputSummary::InputSummary(const ReportDefinition& definition, std::size_t input, ExecutionContext& context,
                           const std::vector<bool>* calls)
    : groups(own_collations(definition.inputs[input])),
      aggregation(definition.measures, input,
                  calls != nullptr ? *calls : std::vector<bool>(definition.measures.calls().size()),
                  definition.cell_columns(input).leading(), context),
      times{definition.inputs[input].covered},
      time_check(definition, input),
      others(definition.inputs[0].table, definition.others) {
  if (calls == nullptr) return;
  aggregation.reader().request().ordered |= !definition.cell_columns(input).others.empty();
}

StateId InputSummary::cell(CellKey key) {
  const StateId count = cells.size();
  const StateId number = cells.number(key);
  if (number == count) aggregation.grow(count + 1);
  return number;
}

SummaryBuilder::SummaryBuilder(const ReportDefinition& definition, std::size_t input, BucketRule& rule, DayWindow reach,
                               InputSummary& summary, Diagnostics& diagnostics)
    : definition_(definition),
      input_(definition.inputs[input]),
      rule_(rule),
      reach_(reach),
      summary_(summary),
      diagnostics_(diagnostics),
      dimension_names_(input_.table.names(definition.cell_columns(input).dimensions)),
      has_constants_(!definition.cell_columns(input).others.empty()),
      to_numbers_(std::ranges::any_of(input_.dimensions, &InputDimension::to_number)),
      has_slicers_(definition.measures.inputs()[input].has_slicers()),
      grouper_(summary.groups),
      batch_(rule, reach, summary.cells, summary.times.extent),
      row_(definition.cell_columns(input).width()) {}

RowSieve SummaryBuilder::ignore_rows_out_of_reach() {
  ignores_rows_out_of_reach_ = true;
  return {row_.size(), ReachSieve(rule_.admitting_all_days(), reach_)};
}

bool SummaryBuilder::can_have_lanes() const {
  const bool sees_others = filter_ && (!filter_->admits_all() || has_slicers_);
  return summary_.aggregation.can_be_shared() && !sees_others && !has_constants_ && !to_numbers_ &&
         !definition_.has_snapshots && !summary_.time_check.is_open() && !input_.zone_column && !rule_.asks_front_end();
}

void SummaryBuilder::scan(ExecutionContext& context) {
  std::deque<SummaryLane> lanes;
  const auto open_lane = [&]() -> LaneSink {
    SummaryLane& lane = lanes.emplace_back(summary_, grouper_, rule_, reach_, ignores_rows_out_of_reach_, context);
    return [&lane](const Batch& batch, DeferredWork& later) { return lane.add(batch, later); };
  };
  summary_.aggregation.scan(
      {[this](const Batch& batch) { add(batch); }, can_have_lanes() ? open_lane : BatchSink::OpenLane()});
  for (; !lanes.empty(); lanes.pop_front()) lanes.front().merge();
}

// Each step goes through the whole batch, so that its look-ups overlap. But steps that may warn or throw take turns on
// each row, so that they do so in input order, wherever the batches are cut.
void SummaryBuilder::add(const Batch& batch) {
  ArgumentReader& reader = summary_.aggregation.reader();
  std::vector<std::uint32_t>& rows = batch_.rows;
  select_all(batch.size(), rows);
  batch_.find_times(batch.vector(row_.size()), reader.zones(), ignores_rows_out_of_reach_);
  const bool is_filtered = filter_ && !filter_->admits_all();
  if (is_filtered) keep_rows_if(rows, [&](std::uint32_t row) { return filter_->admits(batch, row); });
  const bool are_selected = reader.select(rows);
  const bool may_raise = !are_selected || reader.may_raise() || summary_.time_check.is_open() || !batch_.find_buckets();
  const bool groups_by_row = to_numbers_ || (has_constants_ && may_raise);
  if (may_raise || groups_by_row || reader.needs_rows() || definition_.has_snapshots)
    read_rows(batch, are_selected, groups_by_row);
  if (is_filtered || (filter_ && has_slicers_)) note_times_of_others(batch);
  rows_before_ += static_cast<std::int64_t>(batch.size());

  if (!groups_by_row) grouper_.insert_all(batch, rows, batch_.groups);
  for (std::size_t i = 0; has_constants_ && !groups_by_row && i < rows.size(); ++i) {
    batch.get(rows[i], row_);
    add_constants(batch_.groups[i]);
  }
  const std::span<const StateId> cells = batch_.find_cells(summary_.groups.size());
  summary_.aggregation.grow(summary_.cells.size());
  summary_.aggregation.update(rows, cells);
}

void SummaryBuilder::add_times(const Batch& batch) {
  batch_.rows.clear();
  batch_.find_times(batch.vector(row_.size()), summary_.aggregation.reader().zones(), false);
  note_times_of_others(batch);
}

void SummaryBuilder::read_rows(const Batch& batch, bool are_selected, bool finds_groups) {
  ArgumentReader& reader = summary_.aggregation.reader();
  std::size_t count = 0;
  batch_.resize(batch_.rows.size());
  for (const std::uint32_t row : batch_.rows) {
    if (!are_selected && !reader.passes(row)) continue;
    if (summary_.time_check.is_open()) summary_.time_check.add(batch.vector(row_.size()).value(row));
    const std::optional<RowTime> place = locate(batch, row, batch_.buckets[count]);
    if (!place) continue;
    if (definition_.has_snapshots) summary_.times.snapshots.add(place->bucket, place->time);
    reader.read(row, {place->time.instant, place->time.nanoseconds, rows_before_ + row});
    if (finds_groups) {
      batch.get(row, row_);
      batch_.groups[count] = group_of_row();
      if (has_constants_) add_constants(batch_.groups[count]);
    }
    batch_.rows[count++] = row;
  }
  batch_.resize(count);
}

inline std::optional<RowTime> SummaryBuilder::locate(const Batch& batch, std::uint32_t row, std::uint32_t& bucket) {
  bucket = batch_.times().numbers()[row];
  if (bucket < BatchBuckets::kAfterAsOf) return RowTime{batch_.times().time(row), summary_.cells.bucket(bucket)};
  if (bucket == BatchBuckets::kAfterAsOf) return std::nullopt;
  ArgumentReader& reader = summary_.aggregation.reader();
  const RowTime* place =
      rule_.locate(batch.vector(row_.size()).value(row), reader.zone(row), diagnostics_, reader.key(row));
  if (place == nullptr) return std::nullopt;
  bucket = summary_.cells.bucket_number(place->bucket);
  return *place;
}

void SummaryBuilder::note_times_of_others(const Batch& batch) {
  ArgumentReader& reader = summary_.aggregation.reader();
  select_all(batch.size(), others_);
  const bool are_selected = reader.select_for_extent(others_);
  other_buckets_.resize(others_.size());
  if (are_selected && !definition_.has_snapshots &&
      look_up(batch_.times().numbers(), others_, other_buckets_) < BatchBuckets::kAfterAsOf) {
    batch_.cover(other_buckets_);  // of the rows that count too, which does no harm
    return;
  }
  const Diagnostics::Muted muted(diagnostics_);
  auto counted = batch_.rows.begin();
  for (const std::uint32_t row : others_) {
    while (counted != batch_.rows.end() && *counted < row) ++counted;
    if (counted != batch_.rows.end() && *counted == row) continue;
    std::optional<RowTime> place;
    sqlite::problem_of([&] {
      if (std::uint32_t bucket = 0; are_selected || reader.counts_for_extent(row)) place = locate(batch, row, bucket);
    });
    if (!place) continue;
    summary_.times.extent.cover(place->bucket);
    if (definition_.has_snapshots) summary_.times.snapshots.add(place->bucket, place->time);
  }
}

std::uint32_t SummaryBuilder::group_of_row() {
  for (std::size_t i = 0; to_numbers_ && i < input_.dimensions.size(); ++i)
    row_[i] = input_.dimensions[i].grouped(row_[i]);
  return summary_.groups.insert(row_).id;
}

void SummaryBuilder::add_states(Row key, Bucket bucket, std::string_view states) {
  std::ranges::copy(key.first(row_.size()), row_.begin());
  const std::uint32_t group = group_of_row();
  if (has_constants_) add_constants(group);
  if (reach_.meets(bucket.days())) summary_.aggregation.deserialize(summary_.cell({group, bucket}), states);
}

void SummaryBuilder::add_constants(std::uint32_t group) {
  const Row constants = Row(row_).subspan(dimension_names_.size());
  const std::size_t others = definition_.others.size();
  summary_.fiscal_ends.resize(summary_.groups.size() * definition_.fiscal_end_columns.size());
  // A conflict is the group's, so it is named as the group is spelled.
  summary_.groups.get(group, row_);
  const RowKey key{dimension_names_, Row(row_).first(dimension_names_.size())};
  summary_.others.add(group, constants.first(others), diagnostics_, key);
  add_fiscal_ends(group, constants.subspan(others), key);
}

void SummaryBuilder::add_fiscal_ends(std::uint32_t group, Row cells, RowKey key) {
  for (std::size_t i = 0; i < cells.size(); ++i) {
    const std::string& column = input_.table[definition_.fiscal_end_columns[i]].name;
    const ParsedNumber parsed = parse_number(cells[i], input_.numbers);
    if (parsed.outcome == Outcome::kBlank) continue;
    std::int64_t month = 0;
    if (parsed.outcome != Outcome::kOk || !whole_number(parsed.number.number(), month) || month < 1 || month > 12) {
      diagnostics_.unreadable(cells[i], "a fiscal year's last month", column, key, "fiscal_end_column takes 1 to 12");
      continue;
    }
    std::uint8_t& known = summary_.fiscal_ends[group * cells.size() + i];
    if (known == 0) known = static_cast<std::uint8_t>(month);
    if (known == month) continue;
    diagnostics_.reject(WarningKind::kConflictingValue, column, cells[i], key, [&] {
      return column + " is " + std::to_string(known) + " and later " + describe(cells[i]) +
             " in one group, which can have only one fiscal year; correct the input, or group by it too";
    });
  }
}

}  // namespace almanac::timeseries
