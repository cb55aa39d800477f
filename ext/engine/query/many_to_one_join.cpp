#include "engine/query/many_to_one_join.h"

#include <algorithm>
#include <cassert>
#include <utility>

namespace almanac {

static_assert(LoadedColumn::kAbsent == kNoRow && kNoKey == kNoRow);

ManyToOneJoin::ManyToOneJoin(sqlite::Database db, std::vector<MatchRule> rules, BlankKeys blanks, Versions versions,
                             std::size_t width)
    : matcher_(db, std::move(rules), blanks), versions_(versions), columns_(width) {}

void ManyToOneJoin::add(std::size_t rows, Vectors keys, Vectors columns, std::span<const Interval> intervals) {
  assert(columns.size() == columns_.size() && intervals.size() == (versions_ == Versions::kNone ? 0 : rows));
  if (rows >= kSeveralRows - size_) throw Error("more than the limit of 4 billion rows in memory; filter the input");
  for (std::size_t i = 0; i < columns.size(); ++i) columns_[i].append(*columns[i]);
  intervals_.insert(intervals_.end(), intervals.begin(), intervals.end());
  keys_.resize(versions_ == Versions::kNone ? rows : intervals_.size());
  matcher_.insert_all(keys, std::span(keys_).last(rows));
  for (std::uint32_t i = 0; versions_ == Versions::kNone && i < rows; ++i) {
    if (keys_[i] == row_of_key_.size()) {
      append_per_row(row_of_key_, size_ + i);
    } else if (keys_[i] != kNoKey) {
      row_of_key_[keys_[i]] = kSeveralRows;
      is_ambiguous_ = true;
    }
  }
  size_ += static_cast<std::uint32_t>(rows);
}

void ManyToOneJoin::finish(InterruptCheck& interrupts) {
  for (LoadedColumn& column : columns_) column.finish();
  if (versions_ == Versions::kNone) return;
  const auto make_index = [&] {
    return IntervalIndex(entries_by_key(keys_, [&](std::uint32_t row) { return intervals_[row]; }), interrupts);
  };
  for (std::uint32_t row = 0; row < size_; ++row) {
    if (versions_ == Versions::kLatest) intervals_[row].to = kForever;
    if (intervals_[row].empty()) keys_[row] = kNoKey;
  }
  index_ = make_index();
  if (versions_ == Versions::kLatest) {
    end_at_next_start();
    index_ = make_index();
  }
  is_ambiguous_ = index_.has_overlaps();
  keys_ = std::vector<std::uint32_t>();
  intervals_ = std::vector<Interval>();
}

void ManyToOneJoin::end_at_next_start() {
  for (std::uint32_t key = 0; key < index_.keys(); ++key) {
    const std::span<const IntervalEntry> history = index_.of_key(key);
    for (std::size_t i = history.size(); i-- > 1;) {
      const Interval next = intervals_[history[i].row];
      Interval& own = intervals_[history[i - 1].row];
      own.to = own.from == next.from ? next.to : next.from;
    }
  }
}

void ManyToOneJoin::find(Vectors keys, std::span<const KeyDates> dates, std::span<std::uint32_t> rows,
                         KeyMemory& memory) const {
  matcher_.find_all(keys, rows, memory);
  if (versions_ == Versions::kNone) {
    // Where each row has a key of its own, they have the same number.
    if (row_of_key_.size() == size_) return;
    for (std::uint32_t& row : rows) row = row == kNoKey ? kNoRow : row_of_key_[row];
    return;
  }
  assert(dates.size() == rows.size());
  if (!is_ambiguous_) return index_.find_holding(rows, dates);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const std::uint32_t key = std::exchange(rows[i], kNoRow);
    index_.search(key, dates[i].as_probe(), [&](const IntervalEntry& entry) {
      rows[i] = rows[i] == kNoRow ? entry.row : kSeveralRows;
      return rows[i] != kSeveralRows;
    });
  }
}

}  // namespace almanac
