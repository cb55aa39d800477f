#include "engine/stored/cell_runs.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <optional>
#include <string>
#include <utility>

#include "engine/stored/cell_warnings.h"

namespace almanac {
namespace {

// The key's values follow. kFolded is the first dimension as its collation sees it, or NULL where that is BINARY.
enum CellColumn : std::uint8_t { kRun, kFirstRow, kStates, kWarnings, kFolded, kTimeClass, kTag, kKeyValues };

// A run has at most about this many groups, so that its directory is quick to read; and none are tiny.
constexpr std::size_t kGroupsPerRun = 1024;
constexpr std::size_t kLeastGroupCells = 512;
constexpr std::size_t kLeastGroupBytes = 64 << 10;
constexpr std::size_t kMostSlabs = 12;
constexpr std::int64_t kCostOfRewriting = 1500;  // a cell

std::string_view bytes_in(Value value) { return value.has_bytes() ? value.bytes() : std::string_view(); }

std::int64_t integer_in(Value value) {
  if (!value.is_integer()) throw MalformedBytes();
  return value.integer();
}

// Some consecutive columns of a row group.
class DecodedColumns {
 public:
  DecodedColumns(const ChunkTable& chunks, const RowGroup& group, std::size_t first, std::size_t end)
      : first_(first), rows_(group.rows), values_((end - first) * rows_) {
    std::vector<std::size_t> columns(end - first);
    std::iota(columns.begin(), columns.end(), first);
    chunks_ = chunks.open(group, columns);
    for (std::size_t i = 0; i < chunks_.size(); ++i)
      chunks_[i]->read_values(0, std::span(values_).subspan(i * rows_, rows_), space_);
  }

  Value at(std::size_t column, std::size_t row) const { return values_[(column - first_) * rows_ + row]; }

 private:
  std::size_t first_;
  std::size_t rows_;
  OpenChunks chunks_;
  DecodingSpace space_;
  std::vector<Value> values_;
};

}  // namespace

CellRuns::CellRuns(const CellColumns& key, Collation leading)
    : dimensions_(key.dimensions.size()),
      leading_(leading),
      directory_{.columns = {"run", "first row", "states", "warnings", "folded", "time", "tag"}, .key_width = 1} {
  directory_.columns.resize(kKeyValues + key.stored_width(), "key");
}

CellRuns::CellRuns(const CellColumns& key, Collation leading, const ChunkTable& chunks, std::size_t record)
    : CellRuns(key, leading) {
  chunks_ = &chunks;
  const Directory expected = std::exchange(directory_, chunks.directory(record));
  if (directory_.columns != expected.columns || directory_.key_width != expected.key_width) throw MalformedBytes();
}

bool CellRuns::may_admit(const RowGroup& group, const CellFilter& filter) const {
  return filter.may_admit(std::span(group.chunks).subspan(kKeyValues), group.chunks[kFolded].zone, leading_);
}

bool CellRuns::may_have_times(const RowGroup& group, std::int64_t least, std::int64_t greatest) {
  return group.chunks[kTimeClass].zone.may_hold_between(Value::of_integer(least), Value::of_integer(greatest));
}

bool CellRuns::has_warnings(const RowGroup& group) { return !group.chunks[kWarnings].zone.least.is_null(); }

void CellRuns::read(const RowGroup& group, const CellTest& wanted, const CellVisit& visit) const {
  const DecodedColumns keys(*chunks_, group, kTimeClass, group.chunks.size());
  std::optional<DecodedColumns> contents;
  std::vector<Value> key(group.chunks.size() - kKeyValues);
  for (std::size_t row = 0; row < group.rows; ++row) {
    for (std::size_t i = 0; i < key.size(); ++i) key[i] = keys.at(kKeyValues + i, row);
    PartialCell cell{key, integer_in(keys.at(kTimeClass, row)), static_cast<CellTag>(integer_in(keys.at(kTag, row)))};
    if (!wanted(cell)) continue;
    if (!contents) contents.emplace(*chunks_, group, kFirstRow, kFolded);
    cell.first_row = integer_in(contents->at(kFirstRow, row));
    cell.states = bytes_in(contents->at(kStates, row));
    cell.warnings = bytes_in(contents->at(kWarnings, row));
    visit(cell);
  }
}

Findings CellRuns::warnings() const {
  Findings all;
  for (const RowGroup& group : directory_.groups) {
    if (!has_warnings(group)) continue;
    const DecodedColumns column(*chunks_, group, kWarnings, kWarnings + 1);
    for (std::size_t row = 0; row < group.rows; ++row) deserialize_findings(bytes_in(column.at(kWarnings, row)), all);
  }
  return all;
}

bool CellRuns::may_hold_any(const RowGroup& group, const OutdatedCells& outdated) const {
  if (outdated.empty()) return false;
  Vector stored;
  chunks_->open(group, std::array<std::size_t, 1>{kTag})[0]->read_integers(group.rows, stored);
  return std::ranges::any_of(stored.numbers(),
                             [&](std::int64_t tag) { return outdated.has_tag(static_cast<CellTag>(tag)); });
}

// Each run that stays is over four times the size of all that follow it, so few cells have a second.
std::size_t CellRuns::first_to_merge(const std::vector<RowGroup>& groups, std::size_t fresh_bytes) const {
  std::size_t first = groups.size();
  for (std::size_t merged = fresh_bytes; first > 0;) {
    std::size_t start = first;
    std::size_t bytes = 0;
    while (start > 0 && compare(groups[start - 1].last_key[kRun], groups[first - 1].last_key[kRun]) == 0)
      bytes += groups[--start].bytes();
    if (bytes > std::max(4 * merged, kLeastGroupBytes)) break;
    merged += bytes;
    first = start;
  }
  return first;
}

void CellRuns::write(const PartialCell& cell, Value run, GroupWriter& writer) {
  std::string folded;
  row_ = {run,
          Value::of_integer(cell.first_row),
          Value::of_blob(cell.states),
          cell.warnings.empty() ? Value{} : Value::of_blob(cell.warnings),
          leading_ == Collation::kBinary ? Value{} : fold_for_zone(cell.key[0], leading_, folded),
          Value::of_integer(cell.time_class),
          Value::of_integer(cell.tag)};
  row_.insert(row_.end(), cell.key.begin(), cell.key.end());
  writer.add(row_);
}

// As an R-tree is packed by sort-tile-recursive.
std::vector<std::vector<StateId>> CellRuns::slabs_of(PartialScan& fresh, std::size_t groups) const {
  std::vector<StateId> cells = fresh.cells();
  std::vector<std::int64_t> times(fresh.size());
  std::vector<Value> keys(fresh.size() * dimensions_);
  const auto key_of = [&](StateId cell) { return std::span(keys).subspan(cell * dimensions_, dimensions_); };
  for (const StateId cell : cells) times[cell] = fresh.describe(cell, key_of(cell));
  std::ranges::stable_sort(cells, {}, [&](StateId cell) { return times[cell]; });

  const std::size_t wanted = std::clamp<std::size_t>(static_cast<std::size_t>(std::sqrt(groups)), 1, kMostSlabs);
  std::vector<std::vector<StateId>> slabs;
  for (const StateId cell : cells) {
    if (slabs.empty() || (slabs.back().size() * wanted >= cells.size() && times[slabs.back().back()] != times[cell]))
      slabs.emplace_back();
    slabs.back().push_back(cell);
  }
  std::vector<KeyDirection> order(dimensions_);
  if (!order.empty()) order[0].collation = leading_;
  for (std::vector<StateId>& slab : slabs)
    std::ranges::stable_sort(slab, [&](StateId a, StateId b) { return compare_keys(key_of(a), key_of(b), order) < 0; });
  return slabs;
}

void CellRuns::fold(const OutdatedCells& outdated, PartialScan& fresh, WorkLimit& limit, ChunkWrites& writes,
                    ExecutionContext& context) {
  const std::vector<RowGroup> old = std::exchange(directory_.groups, {});
  const std::size_t first_merged = old.empty() ? 0 : first_to_merge(old, fresh.estimate_bytes());
  GroupWriter in_place(directory_, {}, writes, context);
  for (std::size_t i = 0; i < old.size(); ++i) {
    const RowGroup& group = old[i];
    context.interrupts().poll(group.rows);
    if (i < first_merged && !may_hold_any(group, outdated)) {
      directory_.groups.push_back(group);
      continue;
    }
    limit.spend(static_cast<std::int64_t>(group.rows), kCostOfRewriting);
    read(
        group, [](const PartialCell& /*cell*/) { return true; },
        [&](const PartialCell& cell) {
          if (outdated.contains(cell)) return fresh.stripes().count_cell(cell.first_row, -1);
          return i < first_merged ? write(cell, group.last_key[kRun], in_place) : fresh.absorb(cell);
        });
    in_place.flush();
    writes.erase(group);
  }

  const std::size_t bytes = fresh.estimate_bytes();
  const GroupSize size{std::max(kLeastGroupCells, fresh.size() / kGroupsPerRun),
                       std::max(kLeastGroupBytes, 2 * bytes / kGroupsPerRun)};
  const std::vector<RowGroup>& kept = directory_.groups;
  const Value run = Value::of_integer(kept.empty() ? 0 : integer_in(kept.back().last_key[kRun]) % INT32_MAX + 1);
  GroupWriter writer(directory_, size, writes, context);
  for (const std::vector<StateId>& slab : slabs_of(fresh, std::max(fresh.size() / size.rows, bytes / size.bytes))) {
    for (const StateId cell : slab) write(fresh.cell(cell), run, writer);
    context.interrupts().poll(slab.size());
    writer.flush();
  }
}

}  // namespace almanac
