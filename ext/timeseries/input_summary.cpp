#include "timeseries/input_summary.h"

#include <algorithm>
#include <numeric>
#include <string>

namespace almanac::timeseries {
namespace {

std::vector<Collation> own_collations(const ReportInput& input) {
  std::vector<Collation> collations;
  collations.reserve(input.dimensions.size());
  for (const InputDimension& own : input.dimensions) collations.push_back(own.collation);
  return collations;
}

}  // namespace

// Every call is wanted, since any measure may be what keeps a row.
InputSummary::InputSummary(const ReportDefinition& definition, std::size_t input, ExecutionContext& context,
                           bool with_measures)
    : groups(own_collations(definition.inputs[input])),
      aggregation(definition.measures, input, std::vector<bool>(definition.measures.calls().size(), with_measures),
                  definition.cell_columns(input).leading(), context),
      times{definition.inputs[input].covered},
      time_check(definition, input),
      others(definition.inputs[0].table, definition.others) {
  if (!with_measures) return;
  aggregation.reader().request().grouped_by = groups.collations();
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
      row_(definition.cell_columns(input).width()) {}

// Each step goes through the whole batch, so that its look-ups overlap.
void SummaryBuilder::add(const Batch& batch) {
  read_rows(batch);
  if (!others_.empty()) note_times_of_others(batch);
  rows_before_ += static_cast<std::int64_t>(batch.size());
  if (rows_.empty()) return;
  groups_.resize(rows_.size());
  find_groups(batch);
  for (std::size_t i = 0; has_constants_ && i < rows_.size(); ++i) {
    batch.get(rows_[i], row_);
    add_constants(groups_[i]);
  }

  const auto [least, greatest] = std::ranges::minmax(buckets_, {}, &Bucket::code);
  InputExtent& extent = summary_.times.extent;
  extent.cover(least.days());
  extent.cover(greatest.days());
  keys_.resize(rows_.size());
  std::size_t reached = 0;
  for (std::size_t i = 0; i < rows_.size(); ++i) {
    const DayWindow days = buckets_[i].days();
    if (buckets_[i].length() > 1) extent.cover(days);
    keys_[reached] = {groups_[i], buckets_[i]};
    rows_[reached] = rows_[i];
    reached += static_cast<std::size_t>(days.from < reach_.to) & static_cast<std::size_t>(reach_.from < days.to);
  }
  numbers_.resize(reached);
  summary_.cells.number_all(keys_, numbers_);
  cells_.assign(batch.size(), kNoState);
  for (std::size_t i = 0; i < reached; ++i) cells_[rows_[i]] = numbers_[i];
  summary_.aggregation.grow(summary_.cells.size());
  summary_.aggregation.update(cells_);
}

void SummaryBuilder::add_times(const Batch& batch) {
  others_.resize(batch.size());
  std::iota(others_.begin(), others_.end(), std::uint32_t{0});
  note_times_of_others(batch);
}

void SummaryBuilder::read_rows(const Batch& batch) {
  ArgumentReader& reader = summary_.aggregation.reader();
  const std::span<const Value> times = batch.column(row_.size());
  rows_.clear();
  buckets_.clear();
  others_.clear();
  const bool is_filtered = filter_ && !filter_->admits_all();
  const bool is_sliced = filter_ && has_slicers_;
  for (std::uint32_t row = 0; row < batch.size(); ++row) {
    const bool is_ruled_out = is_filtered && !filter_->admits(batch, row);
    if (is_ruled_out || !reader.passes(row)) {
      if (is_ruled_out || is_sliced) others_.push_back(row);
      continue;
    }
    summary_.time_check.add(times[row]);
    const RowTime* place = locate(times[row], row);
    if (place == nullptr) continue;
    if (definition_.has_snapshots) summary_.times.snapshots.add(place->bucket, place->time);
    reader.read(row, {place->time.instant, place->time.nanoseconds, rows_before_ + row});
    rows_.push_back(row);
    buckets_.push_back(place->bucket);
  }
}

inline const RowTime* SummaryBuilder::locate(Value time, std::size_t row) {
  const RowTime* place = rule_.recall(time);
  return place != nullptr ? place : rule_.locate(time, diagnostics_, summary_.aggregation.reader().key(row));
}

void SummaryBuilder::note_times_of_others(const Batch& batch) {
  const Diagnostics::Muted muted(diagnostics_);
  const std::span<const Value> times = batch.column(row_.size());
  for (const std::uint32_t row : others_) {
    const RowTime* place = nullptr;
    sqlite::problem_of([&] {
      if (summary_.aggregation.reader().counts_for_extent(row)) place = locate(times[row], row);
    });
    if (place == nullptr) continue;
    summary_.times.extent.cover(place->bucket.days());
    if (definition_.has_snapshots) summary_.times.snapshots.add(place->bucket, place->time);
  }
}

void SummaryBuilder::find_groups(const Batch& batch) {
  if (!to_numbers_) return summary_.groups.insert_all(batch, groups_, rows_.data());
  for (std::size_t i = 0; i < rows_.size(); ++i) {
    batch.get(rows_[i], row_);
    groups_[i] = group_of_row();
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
