// One measure: its summary in every cell, and its value over runs of cells.
#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "values/interrupt_check.h"
#include "values/time.h"
#include "values/value.h"

namespace almanac::timeseries {

// Positions in a list of cells, from `from` up to but not including `to`.
struct Run {
  std::uint32_t from = 0;
  std::uint32_t to = 0;

  bool empty() const { return from >= to; }
  bool operator==(const Run&) const = default;
};

// Some input rows, column by column. Work on many at once lets the processor overlap their cache misses.
struct Batch {
  std::span<const std::uint32_t> cells;
  std::span<const Value> values;   // numbers or NULL; for a distinct count, the value's number
  std::span<const Instant> times;  // may be empty unless the track minds them
};

class Track {
 public:
  enum class Kind : std::uint8_t { kSum, kAverage, kMin, kMax, kOpening, kClosing, kDistinct };

  static bool minds_times(Kind kind) { return kind == Kind::kOpening || kind == Kind::kClosing; }

  virtual ~Track() = default;

  // Makes room for the cells below `cells`.
  virtual void grow(std::uint32_t cells) = 0;
  virtual void add(const Batch& batch) = 0;
  virtual void merge(std::uint32_t into, std::uint32_t from) = 0;
  // One value per run. Where runs only move forward, each cell is visited a fixed number of times, however long the
  // runs.
  virtual void evaluate(std::span<const std::uint32_t> cells, std::span<const Run> runs, std::span<Value> out,
                        InterruptCheck& interrupts) = 0;
};

std::unique_ptr<Track> make_track(Track::Kind kind);

}  // namespace almanac::timeseries
