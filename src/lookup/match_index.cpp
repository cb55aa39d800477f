#include "lookup/match_index.h"

#include <algorithm>

#include "intervals/sweep.h"

namespace almanac {
namespace {

// Going through this many matches is quicker than keeping their summary.
constexpr std::size_t kFewMatches = 16;

}  // namespace

MatchIndex::MatchIndex(std::vector<std::uint32_t> keys, std::vector<MatchAxis> axes, InterruptCheck& interrupts)
    : axes_(std::move(axes)), interrupts_(interrupts) {
  std::vector<IntervalIndex::Entry> entries = entries_by_key(keys, [&](std::uint32_t row) {
    const Interval interval = axes_.empty() ? Interval{} : axes_[0].rows[row];
    if (!interval.empty()) return interval;
    // A wide probe can match a row whose ends are the wrong way round, and then spans both.
    first_tested_ = 0;
    return Interval{interval.to - Duration{1}, interval.from + Duration{1}};
  });
  keys = std::vector<std::uint32_t>();
  if (!axes_.empty() && first_tested_ == 1) axes_[0].rows = std::vector<Interval>();
  index_ = {std::move(entries), interrupts};
}

MatchSummary MatchIndex::summarise(std::uint32_t key, std::span<const Interval> probes,
                                   MatchSummaries& summaries) const {
  const auto within = [&](Interval probe) {
    if (first_tested_ >= axes_.size()) return in_range(key, probe, summaries);
    MatchSummary all;
    index_.search(key, probe, [&](const IntervalIndex::Entry& entry) {
      interrupts_.poll();
      std::size_t axis = first_tested_;
      while (axis < axes_.size() && axes_[axis].matches(entry.row, probes[axis])) ++axis;
      if (axis == axes_.size()) all.merge(summaries.of_row(entry.row));
      return true;
    });
    return all;
  };
  if (axes_.empty()) return within({});
  if (!axes_[0].negated) return within(probes[0]);
  MatchSummary others = within({kBeginning, probes[0].from});
  others.merge(within({probes[0].to, kForever}));
  return others;
}

MatchSummary MatchIndex::in_range(std::uint32_t key, Interval probe, MatchSummaries& summaries) const {
  if (key >= index_.keys()) return {};
  const bool is_point = probe.from != kForever && probe.from + Duration{1} == probe.to;
  const std::size_t most = index_.nests(key) && !is_point ? SIZE_MAX : kFewMatches;
  MatchSummary all;
  std::size_t found = 0;
  index_.search(key, probe, [&](const IntervalIndex::Entry& entry) {
    interrupts_.poll();
    all.merge(summaries.of_row(entry.row));
    return ++found <= most;
  });
  if (found <= most) return all;
  return index_.nests(key) ? at_point(key, probe.from, summaries) : of_neighbours(key, probe, summaries);
}

MatchSummary MatchIndex::of_neighbours(std::uint32_t key, Interval probe, MatchSummaries& summaries) const {
  const std::span<const IntervalIndex::Entry> entries = index_.of_key(key);
  const auto leaf = [&](std::size_t i) {
    interrupts_.poll();
    return summaries.of_row(entries[i].row);
  };
  const std::size_t first = index_.ended_by(key, probe.from);
  const auto last = static_cast<std::size_t>(
      std::ranges::partition_point(entries, [&](const auto& e) { return e.interval.from < probe.to; }) -
      entries.begin());
  if (last - first == entries.size()) {
    const auto [total, is_new] = summaries.totals_.try_emplace(key);
    for (std::size_t i = 0; is_new && i < entries.size(); ++i) total->second.merge(leaf(i));
    return total->second;
  }
  return summaries.trees_.try_emplace(key, entries.size(), leaf).first->second.range(first, last);
}

MatchSummary MatchIndex::at_point(std::uint32_t key, Instant point, MatchSummaries& summaries) const {
  MatchSummaries::Stretches& stretches = summaries.stretches_[key];
  if (stretches.starts.empty()) {
    std::vector<IntervalIndex::Entry> entries(index_.of_key(key).begin(), index_.of_key(key).end());
    std::vector<std::uint32_t> slots(entries.size());
    for (std::uint32_t i = 0; i < entries.size(); ++i) entries[i].row = i;
    SummarySet<MatchSummary> valid;
    IntervalSweep sweep;
    for (sweep.start(entries); !sweep.done();) {
      stretches.starts.push_back(sweep.next_change());
      sweep.advance(
          sweep.next_change(), interrupts_,
          [&](std::uint32_t i) { slots[i] = valid.add(summaries.of_row(index_.of_key(key)[i].row)); },
          [&](std::uint32_t i) { valid.remove(slots[i]); });
      stretches.summaries.push_back(valid.total());
    }
  }
  return stretches.summaries[std::ranges::upper_bound(stretches.starts, point) - stretches.starts.begin() - 1];
}

}  // namespace almanac
