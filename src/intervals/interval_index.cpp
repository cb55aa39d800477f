#include "intervals/interval_index.h"

#include <array>
#include <cassert>
#include <tuple>
#include <utility>

namespace almanac {
namespace {

double ticks_of(Instant instant) { return static_cast<double>(instant.time_since_epoch().count()); }

}  // namespace

IntervalIndex::IntervalIndex(std::vector<IntervalEntry> entries, InterruptCheck& interrupts) {
  if (entries.empty()) return;
  nested_.resize(std::ranges::max(entries, {}, &IntervalEntry::key).key + std::size_t{1});
  histories_.resize(nested_.size() + 1);
  for (const IntervalEntry& entry : entries) ++histories_[entry.key + 1].start;
  for (std::uint32_t key = 0; key < keys(); ++key) histories_[key + 1].start += histories_[key].start;

  // A stable counting sort by key, so that a history that came in order stays in order.
  if (std::ranges::is_sorted(entries, {}, &IntervalEntry::key)) {
    entries_ = std::move(entries);
  } else {
    entries_.resize(entries.size());
    std::vector<std::uint32_t> dealt(keys());
    for (const IntervalEntry& entry : entries) entries_[histories_[entry.key].start + dealt[entry.key]++] = entry;
    entries = std::vector<IntervalEntry>();
  }

  const auto earlier = [&interrupts](const IntervalEntry& a, const IntervalEntry& b) {
    interrupts.poll();
    return std::tie(a.interval.from, a.row) < std::tie(b.interval.from, b.row);
  };
  for (std::uint32_t key = 0; key < keys(); ++key) {
    const auto history =
        std::span(entries_).subspan(histories_[key].start, histories_[key + 1].start - histories_[key].start);
    if (!std::ranges::is_sorted(history, earlier)) std::ranges::sort(history, earlier);
    nested_[key] = !std::ranges::is_sorted(history, {}, [](const IntervalEntry& e) { return e.interval.to; }) ||
                   std::ranges::any_of(history, [](const IntervalEntry& e) { return e.interval.empty(); });
    // The last end is left out of the line, since it is so often forever.
    if (history.size() > 2) {
      histories_[key].first_end = ticks_of(history.front().interval.to);
      const double length = ticks_of(history[history.size() - 2].interval.to) - histories_[key].first_end;
      if (length > 0)
        histories_[key].entries_per_tick = static_cast<float>(static_cast<double>(history.size() - 2) / length);
    }
    if (!nested_[key]) continue;
    latest_end_.resize(entries_.size());
    build_tree(histories_[key].start, histories_[key + 1].start);
  }
}

bool IntervalIndex::has_overlaps() const {
  const auto overlap = [](const IntervalEntry& a, const IntervalEntry& b) {
    return a.key == b.key && a.interval.to > b.interval.from;
  };
  return std::ranges::adjacent_find(entries_, overlap) != entries_.end();
}

std::uint32_t IntervalIndex::guess(std::uint32_t key, Instant instant) const {
  const KeyRange& history = histories_[key];
  const double place = (ticks_of(instant) - history.first_end) * history.entries_per_tick + 1;
  return static_cast<std::uint32_t>(std::clamp<double>(place, 0, histories_[key + 1].start - history.start - 1));
}

std::uint32_t IntervalIndex::ended_by(std::uint32_t key, Instant instant) const {
  assert(key >= keys() || !nests(key));
  const std::span<const IntervalEntry> history = of_key(key);
  if (history.empty()) return 0;
  const auto ended = [instant](const IntervalEntry& entry) { return entry.interval.to <= instant; };
  std::size_t low = guess(key, instant);
  std::size_t high = low;
  for (std::size_t step = 1; high < history.size() && ended(history[high]); step *= 2) {
    low = high + 1;
    high = std::min(high + step, history.size());
  }
  for (std::size_t step = 1; low > 0 && !ended(history[low - 1]); step *= 2) {
    high = low - 1;
    low -= std::min(step, low);
  }
  return static_cast<std::uint32_t>(std::ranges::partition_point(history.subspan(low, high - low), ended) -
                                    history.begin());
}

void IntervalIndex::find_holding(std::span<std::uint32_t> keys, std::span<const KeyDates> dates) const {
  for (std::size_t first = 0; first < keys.size(); first += kSideBySide)
    find_side_by_side(keys.subspan(first, std::min(kSideBySide, keys.size() - first)), dates.subspan(first));
}

// All searches take each step together, with no branch that depends on the dates, so their waits for memory overlap.
// Those whose guess is right drop out, and the others halve their ranges.
void IntervalIndex::find_side_by_side(std::span<std::uint32_t> keys, std::span<const KeyDates> dates) const {
  struct Search {
    std::uint32_t probe;
    std::uint32_t place;
    std::uint32_t low;
    std::uint32_t high;
  };
  std::array<Search, kSideBySide> all;
  std::size_t count = 0;
  const std::uint32_t known_keys = this->keys();
  for (const std::uint32_t key : keys) __builtin_prefetch(histories_.data() + std::min(key, known_keys));
  for (std::uint32_t probe = 0; probe < keys.size(); ++probe) {
    const std::uint32_t key = std::exchange(keys[probe], kNoRow);
    if (key >= known_keys || histories_[key].start == histories_[key + 1].start) continue;
    const std::uint32_t start = histories_[key].start;
    all[count] = {probe, start + guess(key, dates[probe].first), start, histories_[key + 1].start};
    __builtin_prefetch(&entries_[all[count++].place]);
  }
  for (bool is_guess = true; count > 0; is_guess = false) {
    std::size_t open = 0;
    for (Search search : std::span(all).first(count)) {
      const IntervalEntry& entry = entries_[search.place];
      const KeyDates wanted = dates[search.probe];
      const auto is_later = static_cast<std::uint32_t>(entry.interval.to <= wanted.last);
      const auto is_earlier = static_cast<std::uint32_t>(entry.interval.from > wanted.first);
      keys[search.probe] = entry.row | (0 - (is_later | is_earlier));
      search.low += is_later * (search.place + 1 - search.low);
      search.high -= is_earlier * (search.high - search.place);
      // A guess that is wrong is mostly off by one.
      search.place = is_guess ? search.place + is_later - is_earlier : search.low + (search.high - search.low) / 2;
      all[open] = search;
      open += (is_later ^ is_earlier) & static_cast<std::uint32_t>(search.low < search.high);
    }
    count = open;
  }
}

void IntervalIndex::look_ahead(std::span<const Probe> probes, std::vector<std::uint32_t>& rows) const {
  constexpr std::size_t kFewRows = 3;
  const auto is_plain = [&](const Probe& probe) { return !of_key(probe.key).empty() && !nested_[probe.key]; };
  for (const Probe& probe : probes) {
    if (!is_plain(probe)) continue;
    const std::span<const IntervalEntry> history = of_key(probe.key);
    const std::size_t place = guess(probe.key, probe.interval.from);
    __builtin_prefetch(&history[place - (place > 0 ? 1 : 0)]);
    __builtin_prefetch(&history[std::min(place + 1, history.size() - 1)]);
  }
  rows.clear();
  for (const Probe& probe : probes) {
    if (!is_plain(probe)) continue;
    const std::size_t enough = rows.size() + kFewRows;
    search(probe.key, probe.interval, [&](const IntervalEntry& entry) {
      rows.push_back(entry.row);
      return rows.size() < enough;
    });
  }
}

Instant IntervalIndex::build_tree(std::uint32_t first, std::uint32_t last) {
  if (first == last) return kBeginning;
  const std::uint32_t middle = first + (last - first) / 2;
  latest_end_[middle] =
      std::max({build_tree(first, middle), entries_[middle].interval.to, build_tree(middle + 1, last)});
  return latest_end_[middle];
}

}  // namespace almanac
