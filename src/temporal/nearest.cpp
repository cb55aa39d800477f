#include "temporal/nearest.h"

#include <algorithm>

namespace almanac {
namespace {

// Plain numbers may lie further apart than a signed difference can hold.
std::uint64_t ticks_between(Instant a, Instant b) {
  const auto count = [](Instant instant) { return static_cast<std::uint64_t>(instant.time_since_epoch().count()); };
  return count(std::max(a, b)) - count(std::min(a, b));
}

}  // namespace

bool is_within(Instant origin, Instant other, CalendarDuration distance) {
  if (distance.months == 0) return ticks_between(origin, other) <= static_cast<std::uint64_t>(distance.fixed.count());
  return other < origin ? shift(origin, distance, -1) <= other : other <= shift(origin, distance);
}

NearestRows::NearestRows(TimedRows& rows, const RowOrder& ties, NearestRule rule, InterruptCheck& interrupts)
    : rule_(rule) {
  index_ = rows.index(interrupts);
  rows.dates = std::vector<KeyDates>();
  std::vector<IntervalIndex::Entry> winners;
  winners.reserve(rows.size());
  for (std::uint32_t key = 0; key < index_.keys(); ++key) {
    for (const IntervalIndex::Entry& entry : index_.of_key(key)) {
      interrupts.poll();
      if (winners.empty() || winners.back().key != key || winners.back().interval != entry.interval) {
        winners.push_back(entry);
      } else if (ties.precedes(winners.back().row, entry.row)) {
        winners.back() = entry;
      }
    }
  }
  index_ = {std::move(winners), interrupts};
}

std::uint32_t NearestRows::find(std::uint32_t key, Instant time) const {
  using enum NearestRule::Direction;
  const std::span<const IntervalIndex::Entry> rows = index_.of_key(key);
  const std::size_t first = index_.ended_by(key, time);
  const bool exact = first < rows.size() && rows[first].interval.from == time;
  if (exact && rule_.inclusive) return rows[first].row;

  const auto candidate = [&](std::size_t place, NearestRule::Direction refused) {
    const bool counts = rule_.direction != refused && place < rows.size() &&
                        (!rule_.tolerance || is_within(time, rows[place].interval.from, *rule_.tolerance));
    return counts ? &rows[place] : nullptr;
  };
  const IntervalIndex::Entry* before = first == 0 ? nullptr : candidate(first - 1, kForward);
  const IntervalIndex::Entry* after = candidate(first + (exact ? 1 : 0), kBackward);
  if (after == nullptr) return before == nullptr ? kNoRow : before->row;
  if (before == nullptr) return after->row;
  return ticks_between(before->interval.from, time) <= ticks_between(time, after->interval.from) ? before->row
                                                                                                 : after->row;
}

}  // namespace almanac
