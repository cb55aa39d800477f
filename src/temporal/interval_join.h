// Joins inputs from left to right, one combination of rows at a time, in the order of the first input.
// No intermediate result is kept: each step holds just the pieces of the row that it is working on.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "temporal/join_step.h"

namespace almanac {

// A row number per input, or kNoRow.
using Combination = std::span<const std::uint32_t>;

// How an input joins those before it.
struct JoinRule {
  JoinKind kind;
  bool many = false;  // a key date may match several of its versions
};

class IntervalJoin {
 public:
  // The side of a join that knows about values.
  class Keys {
   public:
    virtual ~Keys() = default;
    // The key of `input` that the rows before it ask for.
    virtual std::uint32_t sought(std::size_t input, Combination rows) = 0;
    // In joining `input` to the rows before it, a key date has matched two rows of the input `versions`. Not called
    // again after rewind().
    virtual void counted_twice(std::size_t input, std::size_t versions, Combination rows, Instant date) = 0;
  };

  // `inputs` and `keys` must outlive this object. The first kind is ignored.
  IntervalJoin(std::span<TimedRows> inputs, std::vector<JoinRule> rules, Keys& keys, InterruptCheck& interrupts);

  bool next() { return advance(inputs_.size() - 1); }
  Combination rows() const { return rows_; }
  const Span& span() const { return times_.back().span; }

  void rewind();
  // False if Keys::counted_twice() is sure not to be called.
  bool may_count_twice() const;

 private:
  SharedTime first_time(std::uint32_t row) const { return {inputs_[0].span(row), inputs_[0].key_dates(row)}; }
  bool advance(std::size_t input);
  bool advance_first();
  std::uint32_t second_key();
  void check_overlaps(std::size_t input);
  std::optional<std::size_t> note_match(std::size_t input, std::uint32_t row);

  std::span<const TimedRows> inputs_;
  std::vector<JoinRule> rules_;
  Keys& keys_;
  InterruptCheck& interrupts_;
  std::vector<JoinStep> steps_;  // from the second input on

  std::vector<std::uint32_t> rows_;
  std::vector<SharedTime> times_;  // per input: of the rows up to it
  std::uint32_t next_first_ = 0;
  std::array<IntervalIndex::Probe, IntervalIndex::kBatch> ahead_{};

  // Per input with key dates that follows one with versions: for each of its rows, the rows that it last matched.
  std::vector<std::vector<std::uint32_t>> matched_;
  std::uint64_t overlaps_ = 0;
  std::uint64_t reported_ = 0;
};

}  // namespace almanac
