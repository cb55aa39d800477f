#include "lookup/match_index.h"

#include <algorithm>
#include <optional>
#include <utility>

namespace almanac {
namespace {

// Going through this many matches is quicker than keeping their aggregate.
constexpr std::size_t kFewMatches = 16;

}  // namespace

MatchIndex::MatchIndex(std::vector<std::uint32_t> keys, std::vector<MatchAxis> axes, InterruptCheck& interrupts)
    : axes_(std::move(axes)), interrupts_(interrupts) {
  std::vector<IntervalEntry> entries = entries_by_key(keys, [&](std::uint32_t row) {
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

Value MatchIndex::aggregate(std::uint32_t key, std::span<const Interval> probes, MatchAggregate& matches) {
  const Interval probe = axes_.empty() ? Interval{} : probes[0];
  const bool is_point = probe.from != kForever && probe.from + Duration{1} == probe.to;
  if (!axes_.empty() && axes_[0].negated) {
    add_within(key, {kBeginning, probe.from}, probes, matches);
    add_within(key, {probe.to, kForever}, probes, matches);
    return matches.finish();
  }
  if (is_point && first_tested_ >= axes_.size() && key < index_.keys() && index_.nests(key)) {
    if (list_rows(key, probe, probes, kFewMatches)) {
      matches.add_rows(listed_);
      return matches.finish();
    }
    if (const std::optional<Value> value = matches.at_point(index_.of_key(key), probe.from)) return *value;
  }
  add_within(key, probe, probes, matches);
  return matches.finish();
}

bool MatchIndex::list_rows(std::uint32_t key, Interval probe, std::span<const Interval> probes, std::size_t most) {
  listed_.clear();
  index_.search(key, probe, [&](const IntervalEntry& entry) {
    interrupts_.poll();
    std::size_t axis = first_tested_;
    while (axis < axes_.size() && axes_[axis].matches(entry.row, probes[axis])) ++axis;
    if (axis >= axes_.size()) listed_.push_back(entry.row);
    return listed_.size() <= most;
  });
  return listed_.size() <= most;
}

void MatchIndex::add_within(std::uint32_t key, Interval probe, std::span<const Interval> probes,
                            MatchAggregate& matches) {
  if (key >= index_.keys()) return;
  const bool are_neighbours = first_tested_ >= axes_.size() && !index_.nests(key);
  if (list_rows(key, probe, probes, are_neighbours ? kFewMatches : SIZE_MAX)) return matches.add_rows(listed_);
  const MatchAggregate::Entries entries = index_.of_key(key);
  const auto end = std::ranges::partition_point(entries, [&](const auto& e) { return e.interval.from < probe.to; });
  matches.add_run(entries, {index_.ended_by(key, probe.from), static_cast<std::uint32_t>(end - entries.begin())});
}

}  // namespace almanac
