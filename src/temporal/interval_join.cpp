#include "temporal/interval_join.h"

#include <algorithm>
#include <utility>

namespace almanac {

IntervalJoin::IntervalJoin(std::span<TimedRows> inputs, std::vector<JoinRule> rules, Keys& keys,
                           InterruptCheck& interrupts)
    : inputs_(inputs),
      rules_(std::move(rules)),
      keys_(keys),
      interrupts_(interrupts),
      rows_(inputs.size()),
      times_(inputs.size()),
      matched_(inputs.size()) {
  steps_.reserve(inputs.size());
  bool has_versions = false;
  for (std::size_t input = 0; input < inputs.size(); ++input) {
    if (input > 0) steps_.emplace_back(inputs[input], rules_[input].kind, interrupts);
    rules_[input].many |= rules_[input].kind == JoinKind::kAnti;
    if (rules_[input].many) continue;
    if (has_versions) matched_[input].resize(inputs[input].dates.size() * input, kNoRow);
    has_versions |= !inputs[input].spans.empty();
  }
}

void IntervalJoin::rewind() {
  for (JoinStep& step : steps_) step.rewind();
  for (std::vector<std::uint32_t>& matched : matched_) std::ranges::fill(matched, kNoRow);
  next_first_ = 0;
  overlaps_ = 0;
}

// A row whose key date lies outside its own interval matches nothing, but an outer join must still get to keep it.
bool IntervalJoin::advance_first() {
  while (next_first_ < inputs_[0].size()) {
    rows_[0] = next_first_++;
    times_[0] = first_time(rows_[0]);
    if (!steps_.empty() || times_[0].dates.lie_in(times_[0].span.interval())) return true;
  }
  return false;
}

bool IntervalJoin::advance(std::size_t input) {
  if (input == 0) return advance_first();
  JoinStep& step = steps_[input - 1];
  while (!step.next(rows_[input], times_[input])) {
    interrupts_.poll();
    if (advance(input - 1)) {
      step.meet(input == 1 ? second_key() : keys_.sought(input, rows_), times_[input - 1]);
      check_overlaps(input);
    } else {
      if (!step.take_leftover()) return false;
      std::fill_n(rows_.begin(), input, kNoRow);
    }
  }
  return true;
}

// What the first input will ask of the second is known in advance.
std::uint32_t IntervalJoin::second_key() {
  const std::size_t place = rows_[0] % ahead_.size();
  if (place == 0) {
    const std::size_t count = std::min<std::size_t>(ahead_.size(), inputs_[0].size() - rows_[0]);
    for (std::uint32_t i = 0; i < count; ++i) {
      const std::uint32_t row = rows_[0] + i;
      if (row + ahead_.size() < inputs_[0].size())
        inputs_[0].values.prefetch(row + std::uint32_t{IntervalIndex::kBatch});
      ahead_[i] = {keys_.sought(1, {&row, 1}), first_time(row).as_probe()};
    }
    steps_[0].look_ahead(std::span(ahead_).first(count));
  }
  return ahead_[place].key;
}

bool IntervalJoin::may_count_twice() const {
  for (std::size_t input = 1; input < inputs_.size(); ++input) {
    if (!inputs_[input].dates.empty()) return true;
    if (rules_[input].many) continue;
    if (!inputs_[0].dates.empty() && !inputs_[input].spans.empty() && steps_[input - 1].has_overlaps()) return true;
  }
  return false;
}

// The key date may be on either side of the history.
void IntervalJoin::check_overlaps(std::size_t input) {
  if (rules_[input].many) return;
  const auto report = [&](std::size_t versions, KeyDates dates) {
    if (++overlaps_ <= reported_) return;
    reported_ = overlaps_;
    keys_.counted_twice(input, versions, rows_, dates.first);
  };
  const std::span<const std::uint32_t> matches = steps_[input - 1].matches();
  if (matches.size() > 1 && times_[input - 1].dates.any() && !inputs_[input].spans.empty()) {
    report(input, times_[input - 1].dates);
  }
  if (matched_[input].empty()) return;
  for (const std::uint32_t row : matches) {
    const std::optional<std::size_t> other = note_match(input, row);
    if (other && !inputs_[*other].spans.empty() && !rules_[*other].many) report(*other, inputs_[input].dates[row]);
  }
}

// Gives the first input in whose row this match differs from the last: the one that makes `row` come out again.
std::optional<std::size_t> IntervalJoin::note_match(std::size_t input, std::uint32_t row) {
  const std::span<std::uint32_t> last = std::span(matched_[input]).subspan(row * input, input);
  std::optional<std::size_t> other;
  for (std::size_t i = 0; i < input; ++i) {
    if (!other && last[i] != rows_[i] && last[i] != kNoRow && rows_[i] != kNoRow) other = i;
    last[i] = rows_[i];
  }
  return other;
}

}  // namespace almanac
