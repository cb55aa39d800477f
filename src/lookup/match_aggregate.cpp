#include "lookup/match_aggregate.h"

#include <algorithm>
#include <cassert>
#include <utility>

#include "intervals/sweep.h"
#include "values/error.h"

namespace almanac {

MatchAggregate::MatchAggregate(const AggregateFunction& function, const AggregateSettings& settings,
                               std::vector<Value> values, InterruptCheck& interrupts)
    : values_(std::move(values)), interrupts_(interrupts), states_(function.make(settings)) {
  assert(function.key == AggregateFunction::Key::kNone && !function.ordered);
  states_->grow(next_state_);
}

void MatchAggregate::add_rows(std::span<const std::uint32_t> rows) {
  gathered_.clear();
  for (const std::uint32_t row : rows) gathered_.push_back(value_of(row));
  states_->update(kMatches, {gathered_}, 0, gathered_.size());
}

void MatchAggregate::add_run(Entries entries, StateRun run) {
  KeptAggregates& cache = keys_[entries.front().key];
  if (run.to - run.from == entries.size()) {
    if (cache.total == kNoState) {
      cache.total = new_state();
      for (const IntervalEntry& entry : entries) update(cache.total, entry.row);
    }
    return states_->combine(kMatches, cache.total);
  }
  if (!cache.ranges) {
    for (const IntervalEntry& entry : entries) update(cache.leaves.emplace_back(new_state()), entry.row);
    cache.ranges = states_->ranges(cache.leaves);
  }
  cache.ranges->combine(kMatches, run);
}

Value MatchAggregate::finish() {
  const Value value = states_->finalize(kMatches);
  states_->reset(kMatches);
  return value;
}

std::optional<Value> MatchAggregate::at_point(Entries entries, Instant point) {
  std::vector<SweptValue>& stretches = keys_[entries.front().key].stretches;
  if (stretches.empty()) stretches = sweep(entries);
  const auto after = std::ranges::upper_bound(stretches, point, {}, &SweptValue::start);
  assert(after != stretches.begin());
  return (after - 1)->value;
}

void MatchAggregate::update(StateId state, std::uint32_t row) {
  interrupts_.poll();
  const Value value = value_of(row);
  states_->update(state, {{&value, 1}}, 0, 1);
}

StateId MatchAggregate::new_state() {
  states_->grow(next_state_ + 1);
  return next_state_++;
}

std::vector<MatchAggregate::SweptValue> MatchAggregate::sweep(Entries entries) {
  std::vector<IntervalEntry> numbered(entries.begin(), entries.end());
  for (std::uint32_t i = 0; i < numbered.size(); ++i) numbered[i].row = i;
  std::vector<std::uint32_t> tickets(entries.size());
  const std::unique_ptr<AggregateWindow> valid = states_->window(AggregateWindow::Removal::kAnyOrder);
  const auto one_row = [&](std::uint32_t i) {
    states_->reset(kOneRow);
    update(kOneRow, entries[i].row);
    return kOneRow;
  };
  std::vector<SweptValue> stretches;
  IntervalSweep changes;
  for (changes.start(numbered); !changes.done();) {
    SweptValue& stretch = stretches.emplace_back(SweptValue{changes.next_change(), std::nullopt});
    changes.advance(
        stretch.start, interrupts_, [&](std::uint32_t i) { tickets[i] = valid->add(one_row(i)); },
        [&](std::uint32_t i) { valid->remove(one_row(i), tickets[i]); });
    try {
      stretch.value = valid->value();
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): an overflow matters only if a probe asks for it
    }
  }
  return stretches;
}

}  // namespace almanac
