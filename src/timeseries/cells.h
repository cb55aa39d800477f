// The input, summarised. A cell is one group in one bucket, and exists only if a row fell in it: memory follows the
// periods that hold data, never the rows or the length of the report.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "calendar/calendar.h"
#include "timeseries/track.h"
#include "values/numbering.h"

namespace almanac::timeseries {

class Cells {
 public:
  // `source` says which of a row's values the measure takes.
  struct Measure {
    Track::Kind kind;
    std::size_t source;
  };

  struct Place {
    std::uint32_t group;
    Period bucket;
  };

  explicit Cells(std::span<const Measure> measures);

  // Some rows, column by column.
  void add(std::span<const Place> places, std::span<const Instant> times, std::span<const std::vector<Value>> sources);

  // After the last row: each cell of group g also counts in the groups totals[g * each], ... totals[g * each + each -
  // 1].
  void add_to_totals(std::span<const std::uint32_t> totals, std::size_t each, InterruptCheck& interrupts);
  // Ends the adding, and sorts the cells of the groups below `groups`.
  void finish(std::uint32_t groups, InterruptCheck& interrupts);

  // A group's cells, in order of time.
  std::span<const Period> buckets(std::uint32_t group) const { return of_group(std::span(buckets_), group); }
  std::span<const std::uint32_t> numbers(std::uint32_t group) const { return of_group(std::span(numbers_), group); }
  Track& track(std::size_t measure) { return *tracks_[measure]; }

 private:
  static std::uint64_t key_of(Place place);
  Place place_of(std::uint32_t cell) const;
  template <class T>
  std::span<T> of_group(std::span<T> all, std::uint32_t group) const {
    return all.subspan(starts_[group], starts_[group + 1] - starts_[group]);
  }

  std::vector<Measure> measures_;
  std::vector<std::unique_ptr<Track>> tracks_;
  Numbering numbering_;
  std::vector<std::uint32_t> batch_cells_;

  std::vector<std::uint32_t> starts_;
  std::vector<Period> buckets_;
  std::vector<std::uint32_t> numbers_;
};

}  // namespace almanac::timeseries
