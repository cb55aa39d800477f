// What is kept of one column for all groups. Groups are numbered from 0; resize(0) forgets them all.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "aggregate/accumulators.h"
#include "values/key.h"
#include "values/sort_order.h"

namespace almanac {

enum class Statistic : std::uint8_t { kSum, kAverage, kMin, kMax, kStdDev, kMedian, kFirst, kLast, kDistinct, kRows };

// The statistics of numbers, kSum to kMedian. Only a median needs memory per row.
class NumberSummaries {
 public:
  static bool serves(Statistic statistic) { return statistic <= Statistic::kMedian; }

  // Before the first group.
  void want(Statistic statistic);
  void resize(std::uint32_t groups);

  // Precondition: an integer or a real. The number waits for the next call, while its group is fetched from memory.
  void add(std::uint32_t group, Value number) {
    settle();
    if (wants_sums_) prefetch(sums_[group]);
    if (wants_extremes_) prefetch(extremes_[group]);
    if (wants_spreads_) prefetch(spreads_[group]);
    waiting_group_ = group;
    waiting_ = number;
  }
  Value result(std::uint32_t group, Statistic statistic);

 private:
  template <class T>
  static void prefetch(const T& summary) {
    __builtin_prefetch(&summary);
    __builtin_prefetch(reinterpret_cast<const char*>(&summary + 1) - 1);
  }
  void settle() {
    if (waiting_.is_null()) return;
    if (wants_sums_) sums_[waiting_group_].add(waiting_);
    if (wants_extremes_) extremes_[waiting_group_].add(waiting_);
    if (wants_spreads_) spreads_[waiting_group_].add(waiting_);
    if (wants_samples_) samples_[waiting_group_].push_back(waiting_.number());
    waiting_ = {};
  }

  std::uint32_t waiting_group_ = 0;
  Value waiting_;
  bool wants_sums_ = false;
  bool wants_extremes_ = false;
  bool wants_spreads_ = false;
  bool wants_samples_ = false;
  std::vector<Sum> sums_;
  std::vector<Extremes> extremes_;
  std::vector<VarianceState> spreads_;
  std::vector<std::vector<double>> samples_;
};

// The first or the last value that is not blank. Rows that the terms leave tied count in the order of add().
class EndValues {
 public:
  // `end` is kFirst or kLast. `terms` must outlive this object.
  EndValues(Statistic end, std::span<const SortTerm> terms)
      : last_(end == Statistic::kLast), terms_(terms), scratch_(terms.size()) {}

  void resize(std::uint32_t groups) { kept_.resize(groups * (terms_.size() + 1)); }
  // `place` holds the row's sort value for each term.
  void add(std::uint32_t group, Value value, Row place);
  // Lasts until the next change.
  Value result(std::uint32_t group) const { return kept_[group * (terms_.size() + 1)].get(); }

 private:
  bool last_;
  std::span<const SortTerm> terms_;
  std::vector<OwnedValue> kept_;  // per group: the value, then its place
  std::vector<Value> scratch_;
};

// The number of distinct values that are not blank.
class DistinctCounts {
 public:
  explicit DistinctCounts(Collation collation) : collation_(collation) {}

  void resize(std::uint32_t groups);
  void add(std::uint32_t group, Value value);
  Value result(std::uint32_t group) const { return Value::of_integer(counts_[group]); }

 private:
  Collation collation_;
  KeyBuilder key_;
  KeyTable seen_;  // pairs of a group and a value
  std::vector<std::uint32_t> counts_;
};

}  // namespace almanac
