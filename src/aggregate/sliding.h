#pragma once

#include <cstddef>
#include <vector>

namespace almanac {

// The summary of a queue of summaries, at amortised O(1) per operation and with no subtraction. `Summary` is default
// constructible as "nothing" and has merge(later), which need not commute.
//
//   front_: each entry summarises itself and the later ones of front_    back_: as pushed
//   oldest [ abc | bc | c ]                                              [ d | e ] newest     back_total_ = de
template <class Summary>
class Sliding {
 public:
  void push(const Summary& newest) {
    back_.push_back(newest);
    back_total_.merge(newest);
  }

  // Removes the oldest. Precondition: size() > 0.
  void pop() {
    if (front_.empty()) turn_over();
    front_.pop_back();
  }

  Summary total() const {
    if (front_.empty()) return back_total_;
    Summary all = front_.back();
    all.merge(back_total_);
    return all;
  }

  std::size_t size() const { return front_.size() + back_.size(); }

  void clear() {
    front_.clear();
    back_.clear();
    back_total_ = {};
  }

 private:
  void turn_over() {
    for (; !back_.empty(); back_.pop_back()) {
      if (!front_.empty()) back_.back().merge(front_.back());
      front_.push_back(back_.back());
    }
    back_total_ = {};
  }

  std::vector<Summary> front_;  // the oldest is last
  std::vector<Summary> back_;
  Summary back_total_{};
};

}  // namespace almanac
