// Walks through time over the intervals of one key, and tells which rows come and go. O(log n) per row.
//
//   rows      |---A---|
//                 |-----B-----|    |-C-|
//   changes   +A  +B  -A      -B   +C  -C
#pragma once

#include <algorithm>
#include <cassert>
#include <functional>
#include <span>
#include <utility>
#include <vector>

#include "intervals/interval_index.h"

namespace almanac {

class IntervalSweep {
 public:
  // `entries` are in the order of `from`, and none is empty. Precondition: done().
  void start(std::span<const IntervalEntry> entries) {
    assert(done());
    waiting_ = entries;
  }

  bool done() const { return waiting_.empty() && ends_.empty(); }
  std::size_t valid() const { return ends_.size(); }
  Instant next_change() const { return std::min(next_start(), next_end()); }

  // Makes all changes up to and at `instant`, by calls of enter(row) and leave(row). kForever ends the sweep.
  template <class Enter, class Leave>
  void advance(Instant instant, InterruptCheck& interrupts, const Enter& enter, const Leave& leave) {
    while (!done() && next_change() <= instant) {
      interrupts.poll();
      if (next_start() < next_end()) {
        ends_.emplace_back(waiting_.front().interval.to, waiting_.front().row);
        std::ranges::push_heap(ends_, std::greater{});
        enter(waiting_.front().row);
        waiting_ = waiting_.subspan(1);
      } else {
        std::ranges::pop_heap(ends_, std::greater{});
        leave(ends_.back().second);
        ends_.pop_back();
      }
    }
  }

 private:
  Instant next_start() const { return waiting_.empty() ? kForever : waiting_.front().interval.from; }
  Instant next_end() const { return ends_.empty() ? kForever : ends_.front().first; }

  std::span<const IntervalEntry> waiting_;
  std::vector<std::pair<Instant, std::uint32_t>> ends_;  // a heap of the valid rows, the soonest end first
};

}  // namespace almanac
