#include "temporal/join_step.h"

#include <algorithm>
#include <tuple>

namespace almanac {

JoinStep::JoinStep(TimedRows& rows, JoinKind kind, InterruptCheck& interrupts)
    : rows_(rows), kind_(kind), interrupts_(interrupts), index_(rows.index(interrupts)) {
  if (kind != JoinKind::kInner && rows.dates.empty()) coverage_ = Coverage(index_, rows.spans, interrupts);
  rewind();
}

void JoinStep::rewind() {
  matches_.clear();
  uncovered_.clear();
  next_match_ = next_uncovered_ = next_taken_ = compact_size_ = 0;
  wholly_taken_.assign(kind_ == JoinKind::kFull ? rows_.size() : 0, false);
  taken_.clear();
  leftover_ = kNoRow;
}

void JoinStep::look_ahead(std::span<const IntervalIndex::Probe> probes) {
  index_.look_ahead(probes, ahead_);
  rows_.prefetch(ahead_);
}

void JoinStep::meet(std::uint32_t key, const SharedTime& so_far) {
  so_far_ = so_far;
  matches_.clear();
  uncovered_.clear();
  next_uncovered_ = 0;
  if (so_far.dates.lie_in(so_far.span.interval())) {
    rows_.dates.empty() ? find_matches(key) : find_by_own_dates(key);
  } else {
    stretches_.clear();
  }
  next_match_ = kind_ == JoinKind::kAnti ? matches_.size() : 0;
  if (kind_ == JoinKind::kInner) return;
  find_uncovered(rows_.dates.empty() ? coverage_.of_key(key) : stretches_);
  if (kind_ != JoinKind::kFull) return;
  for (const std::uint32_t row : matches_) take(row);
}

void JoinStep::find_matches(std::uint32_t key) {
  index_.search(key, so_far_.as_probe(), [&](const IntervalEntry& entry) {
    interrupts_.poll();
    matches_.push_back(entry.row);
    return kind_ != JoinKind::kAnti;
  });
}

// What a row with a key date covers depends on the row that it meets, so the stretches are made here.
void JoinStep::find_by_own_dates(std::uint32_t key) {
  stretches_.clear();
  index_.search(key, so_far_.span.interval(), [&](const IntervalEntry& entry) {
    interrupts_.poll();
    const Span shared = so_far_.span.shared_with(rows_.span(entry.row));
    if (!rows_.dates[entry.row].lie_in(shared.interval())) return true;
    if (so_far_.dates.lie_in(shared.interval())) matches_.push_back(entry.row);
    if (kind_ == JoinKind::kInner) return true;
    if (stretches_.empty() || !rows_.spans.empty()) stretches_.push_back(shared);
    return kind_ != JoinKind::kAnti || shared.interval() != so_far_.span.interval();
  });
  std::ranges::sort(stretches_, {}, [](const Span& span) { return span.from.at; });
  std::size_t kept = 0;
  for (const Span& span : stretches_) {
    if (kept == 0 || !absorb(stretches_[kept - 1], span)) stretches_[kept++] = span;
  }
  stretches_.resize(kept);
}

void JoinStep::find_uncovered(std::span<const Span> stretches) {
  const KeyDates dates = so_far_.dates;
  if (!dates.any()) return append_uncovered(so_far_.span, stretches, uncovered_);
  if (!matches_.empty()) return;

  // Only the piece between the two stretches around the first date can hold the dates.
  const auto after = std::ranges::partition_point(stretches, [&](const Span& s) { return s.from.at <= dates.first; });
  append_uncovered(so_far_.span,
                   {after - (after != stretches.begin() ? 1 : 0), after + (after != stretches.end() ? 1 : 0)},
                   uncovered_);
  std::erase_if(uncovered_, [&](const Span& piece) { return !dates.lie_in(piece.interval()); });
  if (uncovered_.empty()) uncovered_.push_back(so_far_.span);
}

void JoinStep::take(std::uint32_t row) {
  constexpr std::size_t kSlack = 1024;
  if (wholly_taken_[row]) return;
  const Span whole = rows_.span(row);
  const Span shared = so_far_.span.shared_with(whole);
  // A key date that has found its piece has no use for the others.
  if (!rows_.dates.empty() || shared.interval() == whole.interval()) {
    wholly_taken_[row] = true;
    return;
  }
  taken_.push_back({shared, row});
  if (taken_.size() > 2 * compact_size_ + kSlack) compact_taken();
}

void JoinStep::compact_taken() {
  const auto earlier = [&](const Taken& a, const Taken& b) {
    interrupts_.poll();
    return std::tie(a.row, a.span.from.at) < std::tie(b.row, b.span.from.at);
  };
  const auto fresh = taken_.begin() + static_cast<std::ptrdiff_t>(compact_size_);
  std::sort(fresh, taken_.end(), earlier);
  std::inplace_merge(taken_.begin(), fresh, taken_.end(), earlier);
  compact_size_ = 0;
  for (const Taken& part : taken_) {
    Taken* last = compact_size_ == 0 ? nullptr : &taken_[compact_size_ - 1];
    if (last == nullptr || last->row != part.row || !absorb(last->span, part.span)) taken_[compact_size_++] = part;
  }
  taken_.resize(compact_size_);
}

bool JoinStep::take_leftover() {
  const std::uint32_t row = leftover_ == kNoRow ? 0 : leftover_ + 1;
  if (row >= wholly_taken_.size()) return false;
  if (row == 0) compact_taken();
  leftover_ = row;
  stretches_.clear();
  for (; next_taken_ < taken_.size() && taken_[next_taken_].row == row; ++next_taken_) {
    stretches_.push_back(taken_[next_taken_].span);
  }
  uncovered_.clear();
  next_uncovered_ = 0;
  so_far_.dates = rows_.key_dates(row);
  if (!wholly_taken_[row]) append_uncovered(rows_.span(row), stretches_, uncovered_);
  return true;
}

bool JoinStep::next(std::uint32_t& row, SharedTime& time) {
  const bool has_uncovered = next_uncovered_ < uncovered_.size();
  if (next_match_ < matches_.size()) {
    row = matches_[next_match_];
    time = {so_far_.span.shared_with(rows_.span(row)), so_far_.dates.with(rows_.key_dates(row))};
    if (!has_uncovered || time.span.from.at < uncovered_[next_uncovered_].from.at) {
      ++next_match_;
      return true;
    }
  }
  if (!has_uncovered) return false;
  row = leftover_;
  time = {uncovered_[next_uncovered_++], so_far_.dates};
  return true;
}

}  // namespace almanac
