#include "temporal/nearest.h"

#include <algorithm>
#include <utility>

namespace almanac {
namespace {

// In microseconds, and then nanoseconds.
std::pair<std::uint64_t, int> distance_between(FineTime a, FineTime b) {
  const int nanoseconds = std::max(a, b).nanoseconds - std::min(a, b).nanoseconds;
  const std::uint64_t ticks = ticks_between(a.instant, b.instant);
  return nanoseconds < 0 ? std::pair{ticks - 1, nanoseconds + 1000} : std::pair{ticks, nanoseconds};
}

}  // namespace

NearestRows::NearestRows(TimedRows& rows, std::span<const std::uint16_t> nanoseconds, const RowOrder& ties,
                         NearestRule rule, InterruptCheck& interrupts)
    : rule_(rule) {
  const auto written = [&](const IntervalEntry& entry) {
    return FineTime{entry.interval.from, entry.row < nanoseconds.size() ? nanoseconds[entry.row] : std::uint16_t{0}};
  };
  index_ = rows.index(interrupts);
  rows.dates = std::vector<KeyDates>();
  std::vector<IntervalEntry> winners;
  winners.reserve(rows.size());
  std::vector<IntervalEntry> sorted;
  for (std::uint32_t key = 0; key < index_.keys(); ++key) {
    std::span<const IntervalEntry> entries = index_.of_key(key);
    if (!nanoseconds.empty() && !std::ranges::is_sorted(entries, {}, written)) {
      sorted.assign(entries.begin(), entries.end());
      std::ranges::sort(sorted, [&](const auto& a, const auto& b) {
        interrupts.poll();
        return written(a) < written(b);
      });
      entries = sorted;
    }
    for (const IntervalEntry& entry : entries) {
      interrupts.poll();
      if (winners.empty() || winners.back().key != key || written(winners.back()) != written(entry)) {
        winners.push_back(entry);
      } else if (ties.precedes(winners.back().row, entry.row)) {
        winners.back() = entry;
      }
    }
  }
  for (std::uint32_t place = 0; !nanoseconds.empty() && place < winners.size(); ++place) {
    fine_.push_back({winners[place].row, written(winners[place]).nanoseconds});
    winners[place].row = place;
  }
  index_ = {std::move(winners), interrupts};
}

bool NearestRows::is_tolerated(FineTime time, FineTime other) const {
  if (!rule_.tolerance) return true;
  // What is left of a microsecond counts as a whole one.
  if (other < time && other.nanoseconds < time.nanoseconds) other.instant -= Duration{1};
  if (other > time && other.nanoseconds > time.nanoseconds) other.instant += Duration{1};
  return rule_.tolerance->spans(time.instant, other.instant);
}

std::uint32_t NearestRows::find(std::uint32_t key, FineTime time) const {
  using enum NearestRule::Direction;
  const std::span<const IntervalEntry> rows = index_.of_key(key);
  std::size_t first = index_.ended_by(key, time.instant);
  if (time.nanoseconds != 0) {
    const auto same_microsecond = rows.subspan(first, std::min<std::size_t>(rows.size() - first, 1000));
    first += std::ranges::partition_point(same_microsecond, [&](const auto& row) { return time_of(row) < time; }) -
             same_microsecond.begin();
  }
  const bool exact = first < rows.size() && time_of(rows[first]) == time;
  if (exact && rule_.inclusive) return fine(rows[first]).row;

  const auto candidate = [&](std::size_t place, NearestRule::Direction refused) {
    const bool counts = rule_.direction != refused && place < rows.size() && is_tolerated(time, time_of(rows[place]));
    return counts ? &rows[place] : nullptr;
  };
  const IntervalEntry* before = first == 0 ? nullptr : candidate(first - 1, kForward);
  const IntervalEntry* after = candidate(first + (exact ? 1 : 0), kBackward);
  if (after == nullptr) return before == nullptr ? kNoRow : fine(*before).row;
  if (before == nullptr) return fine(*after).row;
  return fine(distance_between(time_of(*before), time) <= distance_between(time, time_of(*after)) ? *before : *after)
      .row;
}

}  // namespace almanac
