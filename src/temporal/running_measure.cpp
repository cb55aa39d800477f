#include "temporal/running_measure.h"

#include <bit>
#include <cmath>
#include <numeric>

#include "aggregate/frames.h"
#include "aggregate/segment_tree.h"

namespace almanac {
namespace {

template <class Summary, Value (Summary::*kResult)() const>
class RunningSummary : public RunningMeasure {
 public:
  explicit RunningSummary(std::span<const Value> cells) : cells_(cells), slots_(cells.size()) {}

  void enter(std::uint32_t row) override {
    Summary one;
    one.add(cells_[row]);
    slots_[row] = valid_.add(one);
  }
  void leave(std::uint32_t row) override { valid_.remove(slots_[row]); }
  Value result() const override { return (valid_.total().*kResult)(); }

 private:
  std::span<const Value> cells_;
  std::vector<std::uint32_t> slots_;
  SummarySet<Summary> valid_;
};

// The first, the last or the middle of the valid rows in a given order, from a Fenwick tree that counts them by rank.
class RunningRank : public RunningMeasure {
 public:
  RunningRank(Statistic statistic, std::span<const Value> cells, std::vector<std::uint32_t> sorted)
      : statistic_(statistic),
        cells_(cells),
        sorted_(std::move(sorted)),
        ranks_(ranks_in(sorted_)),
        counts_(sorted_.size() + 1) {}

  void enter(std::uint32_t row) override { count(row, 1); }
  void leave(std::uint32_t row) override { count(row, -1); }

  Value result() const override {
    if (valid_ == 0) return {};
    if (statistic_ != Statistic::kMedian) return nth(statistic_ == Statistic::kFirst ? 0 : valid_ - 1);
    const double middle = std::midpoint(nth((valid_ - 1) / 2).number(), nth(valid_ / 2).number());
    return std::isnan(middle) ? Value{} : Value::of_real(middle);
  }

 private:
  void count(std::uint32_t row, int change) {
    valid_ += change;
    for (std::size_t node = ranks_[row] + std::size_t{1}; node < counts_.size(); node += node & -node) {
      counts_[node] += change;
    }
  }

  Value nth(std::uint32_t n) const {
    std::size_t rank = 0;
    for (std::size_t step = std::bit_floor(counts_.size()); step > 0; step /= 2) {
      if (rank + step >= counts_.size() || counts_[rank + step] > n) continue;
      rank += step;
      n -= counts_[rank];
    }
    return cells_[sorted_[rank]];
  }

  Statistic statistic_;
  std::span<const Value> cells_;
  std::vector<std::uint32_t> sorted_;
  std::vector<std::uint32_t> ranks_;
  std::vector<std::uint32_t> counts_;
  std::uint32_t valid_ = 0;
};

class RunningDistinct : public RunningMeasure {
 public:
  RunningDistinct(std::span<const Value> cells, Collation collation) : cells_(cells), collation_(collation) {}

  void enter(std::uint32_t row) override { valid_.add(collated(row)); }
  void leave(std::uint32_t row) override { valid_.remove(collated(row)); }
  Value result() const override { return Value::of_integer(valid_.count()); }

 private:
  Value collated(std::uint32_t row) {
    key_.clear();
    key_.add(cells_[row], collation_);
    return Value::of_blob(key_.bytes());
  }

  std::span<const Value> cells_;
  Collation collation_;
  KeyBuilder key_;
  DistinctFrame valid_;
};

std::vector<std::uint32_t> by_value(std::span<const Value> numbers, InterruptCheck& interrupts) {
  RowOrder order({SortTerm{0, Collation::kBinary, false}});
  for (const Value number : numbers) order.add([&](std::size_t) { return number; });
  return order.sorted(interrupts);
}

}  // namespace

std::unique_ptr<RunningMeasure> running_measure(Statistic statistic, std::span<const Value> cells, Collation collation,
                                                const RowOrder& order, InterruptCheck& interrupts) {
  switch (statistic) {
    case Statistic::kSum:
      return std::make_unique<RunningSummary<Sum, &Sum::total>>(cells);
    case Statistic::kAverage:
      return std::make_unique<RunningSummary<Sum, &Sum::mean>>(cells);
    case Statistic::kMin:
      return std::make_unique<RunningSummary<Extremes, &Extremes::min>>(cells);
    case Statistic::kMax:
      return std::make_unique<RunningSummary<Extremes, &Extremes::max>>(cells);
    case Statistic::kStdDev:
      return std::make_unique<RunningSummary<VarianceState, &VarianceState::sample>>(cells);
    case Statistic::kMedian:
      return std::make_unique<RunningRank>(statistic, cells, by_value(cells, interrupts));
    case Statistic::kDistinct:
      return std::make_unique<RunningDistinct>(cells, collation);
    default:
      return std::make_unique<RunningRank>(statistic, cells, order.sorted(interrupts));
  }
}

}  // namespace almanac
