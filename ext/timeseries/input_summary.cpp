#include "timeseries/input_summary.h"

#include <algorithm>
#include <string>
#include <utility>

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

  void operator()(const Vector& times, std::vector<std::uint32_t>& rows) {
    buckets_.find(times);
    buckets_.keep_within(reach_, rows);
  }

 private:
  BucketRule rule_;
  DayWindow reach_;
  CellNumbers cells_;
  BatchBuckets buckets_{rule_, cells_};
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
      times_(rule, summary.cells),
      row_(definition.cell_columns(input).width()) {}

RowSieve SummaryBuilder::ignore_rows_out_of_reach() {
  ignores_rows_out_of_reach_ = true;
  return {row_.size(), ReachSieve(rule_.admitting_all_days(), reach_)};
}

// Each step goes through the whole batch, so that its look-ups overlap. But steps that may warn or throw take turns on
// each row, so that they do so in input order, wherever the batches are cut.
void SummaryBuilder::add(const Batch& batch) {
  ArgumentReader& reader = summary_.aggregation.reader();
  times_.find(batch.vector(row_.size()), reader.zones());
  select_all(batch.size(), rows_);
  if (ignores_rows_out_of_reach_) times_.keep_within(reach_, rows_);
  const bool is_filtered = filter_ && !filter_->admits_all();
  if (is_filtered) keep_rows_if(rows_, [&](std::uint32_t row) { return filter_->admits(batch, row); });
  const bool are_selected = reader.select(rows_);
  buckets_.resize(rows_.size());
  groups_.resize(rows_.size());
  const bool takes_all = rows_.size() == batch.size() && times_.are_all_found();
  if (takes_all) std::ranges::copy(times_.numbers(), buckets_.begin());
  const bool lack_buckets = !takes_all && look_up(times_.numbers(), rows_, buckets_) >= BatchBuckets::kAfterAsOf;
  const bool may_raise = !are_selected || lack_buckets || reader.may_raise() || summary_.time_check.is_open();
  const bool groups_by_row = to_numbers_ || (has_constants_ && may_raise);
  if (may_raise || groups_by_row || reader.needs_rows() || definition_.has_snapshots)
    read_rows(batch, are_selected, groups_by_row);
  if (is_filtered || (filter_ && has_slicers_)) note_times_of_others(batch);
  rows_before_ += static_cast<std::int64_t>(batch.size());

  if (!groups_by_row) grouper_.insert_all(batch, rows_, groups_);
  for (std::size_t i = 0; has_constants_ && !groups_by_row && i < rows_.size(); ++i) {
    batch.get(rows_[i], row_);
    add_constants(groups_[i]);
  }
  if (!cover(buckets_)) keep_reached_rows();
  cells_.resize(rows_.size());
  summary_.cells.number_all(groups_, summary_.groups.size(), buckets_, cells_);
  summary_.aggregation.grow(summary_.cells.size());
  summary_.aggregation.update(rows_, cells_);
}

void SummaryBuilder::add_times(const Batch& batch) {
  times_.find(batch.vector(row_.size()), summary_.aggregation.reader().zones());
  rows_.clear();
  note_times_of_others(batch);
}

void SummaryBuilder::read_rows(const Batch& batch, bool are_selected, bool finds_groups) {
  ArgumentReader& reader = summary_.aggregation.reader();
  std::size_t count = 0;
  for (const std::uint32_t row : rows_) {
    if (!are_selected && !reader.passes(row)) continue;
    if (summary_.time_check.is_open()) summary_.time_check.add(batch.vector(row_.size()).value(row));
    const std::optional<RowTime> place = locate(batch, row, buckets_[count]);
    if (!place) continue;
    if (definition_.has_snapshots) summary_.times.snapshots.add(place->bucket, place->time);
    reader.read(row, {place->time.instant, place->time.nanoseconds, rows_before_ + row});
    if (finds_groups) {
      batch.get(row, row_);
      groups_[count] = group_of_row();
      if (has_constants_) add_constants(groups_[count]);
    }
    rows_[count++] = row;
  }
  for (std::vector<std::uint32_t>* column : {&rows_, &buckets_, &groups_}) column->resize(count);
}

inline std::optional<RowTime> SummaryBuilder::locate(const Batch& batch, std::uint32_t row, std::uint32_t& bucket) {
  bucket = times_.numbers()[row];
  if (bucket < BatchBuckets::kAfterAsOf) return RowTime{times_.time(row), summary_.cells.bucket(bucket)};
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
      look_up(times_.numbers(), others_, other_buckets_) < BatchBuckets::kAfterAsOf) {
    cover(other_buckets_);  // of the rows that count too, which does no harm
    return;
  }
  const Diagnostics::Muted muted(diagnostics_);
  auto counted = rows_.begin();
  for (const std::uint32_t row : others_) {
    while (counted != rows_.end() && *counted < row) ++counted;
    if (counted != rows_.end() && *counted == row) continue;
    std::optional<RowTime> place;
    sqlite::problem_of([&] {
      if (std::uint32_t bucket = 0; are_selected || reader.counts_for_extent(row)) place = locate(batch, row, bucket);
    });
    if (!place) continue;
    summary_.times.extent.cover(place->bucket);
    if (definition_.has_snapshots) summary_.times.snapshots.add(place->bucket, place->time);
  }
}

// Widens the extent. Returns whether all are within reach.
bool SummaryBuilder::cover(std::span<const std::uint32_t> buckets) {
  uses_.resize(summary_.cells.bucket_count());
  if (reached_ == uses_.size()) return true;
  std::uint8_t shared = kCovered | kReached;
  for (const std::uint32_t bucket : buckets) {
    if (uses_[bucket] == 0) [[unlikely]] {
      const DayWindow days = summary_.cells.bucket(bucket).days();
      summary_.times.extent.cover(summary_.cells.bucket(bucket));
      uses_[bucket] = reach_.meets(days) ? kCovered | kReached : kCovered;
      reached_ += reach_.meets(days) ? 1 : 0;
    }
    shared &= uses_[bucket];
  }
  return (shared & kReached) != 0;
}

void SummaryBuilder::keep_reached_rows() {
  std::size_t count = 0;
  for (std::size_t i = 0; i < rows_.size(); ++i) {
    rows_[count] = rows_[i];
    groups_[count] = groups_[i];
    buckets_[count] = buckets_[i];
    count += (uses_[buckets_[i]] & kReached) != 0 ? 1 : 0;
  }
  for (std::vector<std::uint32_t>* column : {&rows_, &buckets_, &groups_}) column->resize(count);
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
