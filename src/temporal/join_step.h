// One input of a temporal join, as it meets the rows so far.
//
//   row so far   |--------------------------|
//   this input       |--A--|    |-----B---------|
//   inner            |--A--|    |-----B-----|
//   anti         |---|     |----|
//   left         the two lines above
//   full         those, and                 |-B-|
//
// Meeting a row costs O(log n) for each piece that it gives.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "intervals/coverage.h"
#include "intervals/timed_rows.h"

namespace almanac {

enum class JoinKind : std::uint8_t { kInner, kLeft, kFull, kAnti };

// When a combination of rows is valid, and the key dates that its rows bring.
struct SharedTime {
  Span span;
  KeyDates dates;

  Interval as_probe() const { return dates.any() ? dates.as_probe() : span.interval(); }
};

class JoinStep {
 public:
  // `rows` must outlive this object.
  JoinStep(TimedRows& rows, JoinKind kind, InterruptCheck& interrupts);

  // Each of these two makes the pieces that next() gives.
  void meet(std::uint32_t key, const SharedTime& so_far);
  // Once all rows so far have been met: what they left of the next row of a full join. False at the end.
  bool take_leftover();

  // `row` is kNoRow for a piece that this input does not cover.
  bool next(std::uint32_t& row, SharedTime& time);

  // The rows that the last meet() matched; under `anti`, not all of them.
  std::span<const std::uint32_t> matches() const { return matches_; }

  bool has_overlaps() const { return index_.has_overlaps(); }
  void look_ahead(std::span<const IntervalIndex::Probe> probes);
  void rewind();

 private:
  // A part of a row of a full join that a row so far has matched.
  struct Taken {
    Span span;
    std::uint32_t row;
  };

  void find_matches(std::uint32_t key);
  void find_by_own_dates(std::uint32_t key);
  void find_uncovered(std::span<const Span> stretches);
  void take(std::uint32_t row);
  void compact_taken();

  const TimedRows& rows_;
  JoinKind kind_;
  InterruptCheck& interrupts_;
  IntervalIndex index_;
  Coverage coverage_;

  SharedTime so_far_;
  std::vector<std::uint32_t> matches_;
  std::vector<Span> uncovered_;
  std::size_t next_match_ = 0;
  std::size_t next_uncovered_ = 0;
  std::vector<Span> stretches_;
  std::vector<std::uint32_t> ahead_;

  std::vector<bool> wholly_taken_;
  std::vector<Taken> taken_;
  std::size_t compact_size_ = 0;
  std::size_t next_taken_ = 0;
  std::uint32_t leftover_ = kNoRow;
};

}  // namespace almanac
