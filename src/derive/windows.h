// The windows of a derived series. Each has the number of the boundary that it ends on, or near.
//
//   boundaries        k-1                  k
//   window k           (--------------------]      start, end; its span is the same with half-open edges
//   with start_date  (----------------------]      windows may overlap, grow, or leave gaps
#pragma once

#include <tsl/robin_map.h>

#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "derive/grid.h"
#include "intervals/interval.h"

namespace almanac::derive {

inline constexpr Duration kTick{1};

inline std::string timestamp_of(Instant time) { return std::string(TimeWriter().timestamp(time)); }

// Window numbers, both included.
struct WindowRange {
  std::int64_t first;
  std::int64_t last;

  bool empty() const { return first > last; }
  std::int64_t size() const { return empty() ? 0 : last - first + 1; }
  WindowRange shared_with(WindowRange other) const {
    return {std::max(first, other.first), std::min(last, other.last)};
  }
};

struct WindowRules {
  bool include_start = false;
  bool include_end = true;
  bool label_at_start = false;
  bool wait_for_hour = true;
  Duration date_offset{0};
};

// Where the rows of a derived series lie in their own windows: on one edge, and then `offset` later.
struct RowLabels {
  bool at_start;
  Duration offset;

  bool operator==(const RowLabels&) const = default;
};

// A date expression: `evaluate` where that is set, else a plain shift.
struct DateRule {
  Duration shift{0};
  std::function<Instant(Instant)> evaluate = {};
};

struct TimeWindow {
  Instant start;
  Instant end;
  Instant label;  // the stored time
  Interval span;  // of its readings
  bool exists;    // false where the time zone skipped all of it
};

class WindowSequence {
 public:
  WindowSequence(BoundaryGrid grid, WindowRules rules, DateRule end, std::optional<DateRule> start);

  // For readings that are such rows: each window then takes those whose own windows it holds.
  void fit_to(RowLabels rows);

  // Throws unless the window ends after the one before, and starts no later than it ends.
  TimeWindow at(std::int64_t number);

  // The first window that takes in `time` or lies after it.
  std::int64_t first_reaching(Instant time);
  // The last window that is complete once every source has a reading at `horizon`.
  std::int64_t last_complete(Instant horizon);
  // The earliest such horizon for a window.
  Instant awaited(std::int64_t number);
  // The last window that is stored at or before `time`.
  std::int64_t last_labelled(Instant time);
  // The first window whose span starts at or after `time`.
  std::int64_t first_starting(Instant time);
  // The earliest start of a span among this window and those that follow.
  Instant earliest_from(std::int64_t number);

  // `range` without the skipped windows at its ends, which share their stored time with a neighbour.
  WindowRange trimmed(WindowRange range);
  // The times under which the windows of `range` are stored. Precondition: it is trimmed, and not empty.
  Interval labels_of(WindowRange range) { return {at(range.first).label, at(range.last).label + kTick}; }

  // Is it certain that no window starts before the one before it?
  bool starts_in_order() const { return !start_ || !start_->evaluate; }
  const BoundaryGrid& grid() const { return grid_; }

 private:
  Instant end_at(std::int64_t number);
  std::int64_t first_where(Instant near, const std::function<bool(std::int64_t)>& holds) const;

  BoundaryGrid grid_;
  WindowRules rules_;
  Duration lag_{0};  // of the readings' times behind the boundaries
  DateRule end_;
  std::optional<DateRule> start_;
  // What the expressions gave, since every series asks for the same windows.
  tsl::robin_map<std::int64_t, Instant> ends_;
  tsl::robin_map<std::int64_t, Instant> starts_;
};

}  // namespace almanac::derive
