#include "engine/stored/row_map.h"

#include <algorithm>
#include <array>

namespace almanac {
namespace {

constexpr std::array<std::size_t, 3> kEntryColumns{0, 1, 2};

std::array<Value, 3> values_of(const RowInCell& entry) {
  return {Value::of_integer(entry.row), Value::of_integer(entry.time_class), Value::of_integer(entry.tag)};
}

}  // namespace

void RowMap::write(const RowInCell& entry, GroupWriter& writer) { writer.add(values_of(entry)); }

RowMap::RowMap(const ChunkTable& chunks, std::size_t record) : chunks_(chunks), directory_(chunks.directory(record)) {
  if (directory_.columns != empty_directory().columns || directory_.key_width != kEntryColumns.size())
    throw MalformedBytes();
}

std::vector<RowInCell> RowMap::entries_in(const RowGroup& group) const {
  const OpenChunks opened = chunks_.open(group, kEntryColumns);
  std::array<Vector, 3> columns;
  for (const std::size_t i : kEntryColumns) opened[i]->read_integers(group.rows, columns[i]);
  std::vector<RowInCell> entries(group.rows);
  for (std::size_t i = 0; i < entries.size(); ++i)
    entries[i] = {columns[0].numbers()[i], columns[1].numbers()[i], static_cast<CellTag>(columns[2].numbers()[i])};
  return entries;
}

std::vector<RowInCell> RowMap::entries_of(std::span<const std::int64_t> rows) const {
  std::vector<RowInCell> found;
  for (const RowGroup& group : directory_.groups) {
    const ZoneMap& zone = group.chunks[0].zone;
    auto next =
        std::ranges::partition_point(rows, [&](auto row) { return !zone.may_hold_at_most(Value::of_integer(row)); });
    if (next == rows.end() || !zone.may_hold(Value::of_integer(*next))) continue;
    for (const RowInCell& entry : entries_in(group)) {
      while (next != rows.end() && *next < entry.row) ++next;
      if (next != rows.end() && *next == entry.row) found.push_back(entry);
    }
  }
  return found;
}

std::optional<std::int64_t> RowMap::highest_row_but(std::span<const std::int64_t> rows) const {
  const auto is_other = [&](const RowInCell& entry) { return !std::ranges::binary_search(rows, entry.row); };
  // NOLINTNEXTLINE(modernize-loop-convert): Clang 14 cannot compile the views of GCC's library
  for (auto group = directory_.groups.rbegin(); group != directory_.groups.rend(); ++group) {
    const std::vector<RowInCell> entries = entries_in(*group);
    if (const auto found = std::find_if(entries.rbegin(), entries.rend(), is_other); found != entries.rend())
      return found->row;
  }
  return std::nullopt;
}

std::vector<std::int64_t> RowMap::rows_of(const OutdatedCells& cells) const {
  std::vector<std::int64_t> rows;
  for (const RowGroup& group : directory_.groups) {
    const auto may_be_there = [&](const OutdatedCells::CellPlace& cell) {
      return group.chunks[1].zone.may_hold(Value::of_integer(cell.time_class)) &&
             group.chunks[0].zone.may_hold_between(Value::of_integer(cell.stripe_start),
                                                   Value::of_integer(cell.stripe_end));
    };
    if (std::ranges::none_of(cells.places(), may_be_there)) continue;
    for (const RowInCell& entry : entries_in(group)) {
      if (cells.contains(entry)) rows.push_back(entry.row);
    }
  }
  return rows;
}

void RowMap::change(std::span<const RowInCell> removed, std::span<const RowInCell> added, std::size_t appended,
                    WorkLimit& limit, GroupWriter& writer) const {
  limit.spend(cost_of_rewriting(directory_, std::ssize(removed) + std::ssize(added)), 1);
  Overlay overlay(std::vector<KeyDirection>(kEntryColumns.size()), kEntryColumns.size());
  for (const RowInCell& entry : removed) overlay.remove(values_of(entry));
  for (const RowInCell& entry : added) {
    const auto [row, time_class, tag] = values_of(entry);
    overlay.add(std::array{row, time_class, tag, row, time_class, tag});
  }
  overlay.finish();
  writer.carry_over(chunks_, overlay, appended);
}

}  // namespace almanac
