// Summaries of a window frame, from which the oldest value can be removed.
#pragma once

#include <cstdint>
#include <deque>
#include <vector>

#include "aggregate/sliding.h"
#include "values/key.h"
#include "values/packing.h"
#include "values/value.h"

namespace almanac {

// Memory follows the distinct values that were ever added.
class DistinctFrame {
 public:
  void add(Value value) { count_ += uses_[number(value)]++ == 0 ? 1 : 0; }
  // Precondition: it is in the frame.
  void remove(Value value) { count_ -= --uses_[number(value)] == 0 ? 1 : 0; }
  std::int64_t count() const { return count_; }

 private:
  std::uint32_t number(Value value) {
    key_.clear();
    key_.add(value);
    const std::uint32_t id = numbers_.insert(key_.bytes()).id;
    uses_.resize(numbers_.size());
    return id;
  }

  KeyBuilder key_;
  KeyTable numbers_;
  std::vector<std::int64_t> uses_;
  std::int64_t count_ = 0;
};

// Memory follows the changes of value.
class FirstFrame {
 public:
  void add(Value value) {
    const Value last = runs_.empty() ? Value{} : runs_.back().value.get();
    if (runs_.empty() || last.type() != value.type() || compare(last, value) != 0) runs_.push_back({OwnedValue(value)});
    ++runs_.back().length;
  }
  // Precondition: the frame is not empty.
  void remove() {
    if (--runs_.front().length == 0) runs_.pop_front();
  }
  Value first() const { return runs_.empty() ? Value{} : runs_.front().value.get(); }

 private:
  struct Run {
    OwnedValue value;
    std::int64_t length = 0;
  };
  std::deque<Run> runs_;
};

// `Summary` of the numbers in the frame, with no subtraction. SQLite does not say whether it will ever remove a row, so
// the numbers are kept, at 9 bytes or fewer each, and become summaries only when the first is removed.
template <class Summary>
class NumberFrame {
 public:
  // An integer, a real or NULL.
  void add(Value number) {
    if (!number.is_null()) newer_total_.add(number);
    const std::size_t size = newer_.size();
    newer_.resize(size + packing::size_of(number));
    packing::pack(&newer_[size], number);
  }

  // Precondition: the frame is not empty.
  void remove() {
    if (older_.size() == 0) turn_over();
    older_.pop();
  }

  Summary total() const {
    Summary all = older_.total();
    all.merge(newer_total_);
    return all;
  }

 private:
  void turn_over() {
    for (const char* in = newer_.data(); in != newer_.data() + newer_.size();) {
      Summary one;
      if (const Value number = packing::unpack(in); !number.is_null()) one.add(number);
      older_.push(one);
    }
    newer_.clear();
    newer_total_ = {};
  }

  Sliding<Summary> older_;
  std::vector<char> newer_;
  Summary newer_total_;
};

}  // namespace almanac
