#pragma once

#include <algorithm>
#include <cstddef>
#include <deque>

#include "aggregate/sliding.h"

namespace almanac::derive {

// Summaries of ranges of items. While both edges move forward a range costs its new items and a constant, however
// much it overlaps the last one. The items are summarised in panes, which slide:
//
//   items   . . . . . . . . . . . . . . . . . . .
//   range         [ head | pane | pane | new pane )
template <class Summary>
class RangeFold {
 public:
  // Of the items from `begin` up to `end`. add(summary, i) adds item i, and must do the same at every call.
  template <class Add>
  Summary over(std::size_t begin, std::size_t end, const Add& add) {
    if (begin >= end) return {};
    const bool slides = begin >= begin_ && begin < end_ && end >= end_;
    begin_ = begin;
    if (!slides) {
      // Most series have windows that share nothing, so panes wait until two do.
      end_ = end;
      if (!starts_.empty()) panes_.clear();
      starts_.clear();
      return fold(begin, end, add);
    }
    for (; !starts_.empty() && starts_.front() < begin; starts_.pop_front()) panes_.pop();
    for (std::size_t start = starts_.empty() ? begin : end_; start < end; start += kPaneSize) {
      starts_.push_back(start);
      panes_.push(fold(start, std::min(start + kPaneSize, end), add));
    }
    end_ = end;
    Summary all = fold(begin, starts_.front(), add);
    all.merge(panes_.total());
    return all;
  }

 private:
  static constexpr std::size_t kPaneSize = 32;

  template <class Add>
  static Summary fold(std::size_t begin, std::size_t end, const Add& add) {
    Summary summary{};
    for (std::size_t i = begin; i < end; ++i) add(summary, i);
    return summary;
  }

  Sliding<Summary> panes_;
  std::deque<std::size_t> starts_;
  std::size_t begin_ = 0;
  std::size_t end_ = 0;
};

}  // namespace almanac::derive
