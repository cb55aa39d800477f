// Finds for each fact its one row of a dimension: by key, by key and validity interval, or by key and latest time.
//
//   add() the dimension, batch by batch ──▶ finish() ──▶ for each batch of facts: find() its rows, gather() their
//   columns
//
// Joins chain: a column that one has gathered may be the key of the next. A dimension that was filtered first costs
// memory only for the rows that are left.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "engine/columns/key_matcher.h"
#include "intervals/timed_rows.h"
#include "vector/loaded_column.h"

namespace almanac {

// Beside kNoRow, what find() gives for a fact that matches two rows or more.
inline constexpr std::uint32_t kSeveralRows = kNoRow - 1;

class ManyToOneJoin {
 public:
  enum class Versions : std::uint8_t {
    kNone,
    kIntervals,  // a row holds throughout its interval
    kLatest,     // a row holds from the start of its interval until a later one of its key starts
  };

  // There is a rule for each column of the key, and there may be none. `width` counts the columns to keep.
  ManyToOneJoin(sqlite::Database db, std::vector<MatchRule> rules, BlankKeys blanks, Versions versions,
                std::size_t width);

  // Rows are numbered from 0 as they come. With versions, each has an interval.
  void add(std::size_t rows, Vectors keys, Vectors columns, std::span<const Interval> intervals = {});
  void finish(InterruptCheck& interrupts);

  std::uint32_t size() const { return size_; }
  // Could a fact match several rows? Without versions, this may be asked before finish().
  bool is_ambiguous() const { return is_ambiguous_; }

  // Writes each fact's row, or kNoRow, or kSeveralRows. With versions, each fact has its dates.
  void find(Vectors keys, std::span<const KeyDates> dates, std::span<std::uint32_t> rows) {
    find(keys, dates, rows, memory_);
  }
  // Unless it runs SQL, threads may do this and gather() at once, each with a memory of its own.
  void find(Vectors keys, std::span<const KeyDates> dates, std::span<std::uint32_t> rows, KeyMemory& memory) const;
  bool runs_sql() const { return matcher_.runs_sql(); }
  // NULL for kNoRow. Precondition: no kSeveralRows.
  void gather(std::size_t column, SelectionVector rows, Vector& out) const { columns_[column].gather(rows, out); }
  Value value(std::size_t column, std::uint32_t row) const { return columns_[column].value(row); }

 private:
  void end_at_next_start();

  KeyMatcher matcher_;
  KeyMemory memory_;
  Versions versions_;
  std::vector<LoadedColumn> columns_;
  std::uint32_t size_ = 0;
  bool is_ambiguous_ = false;

  std::vector<std::uint32_t> keys_;        // by row; without versions, only those of the last batch
  std::vector<std::uint32_t> row_of_key_;  // without versions
  std::vector<Interval> intervals_;        // by row, until they go to the index
  IntervalIndex index_;
};

}  // namespace almanac
