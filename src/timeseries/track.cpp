#include "timeseries/track.h"

#include <algorithm>
#include <array>
#include <functional>
#include <utility>
#include <vector>

#include "aggregate/accumulators.h"
#include "aggregate/sliding.h"

namespace almanac::timeseries {
namespace {

// An array that grows without moving, so never needs twice its size.
template <class T>
class Paged {
 public:
  void grow(std::size_t size) {
    while (pages_.size() * kPageSize < size) pages_.push_back(std::make_unique<std::array<T, kPageSize>>());
  }
  T& operator[](std::uint32_t index) { return (*pages_[index / kPageSize])[index % kPageSize]; }

 private:
  static constexpr std::size_t kPageSize = 256;
  std::vector<std::unique_ptr<std::array<T, kPageSize>>> pages_;
};

// Both ends, since it may lie across two cache lines.
template <class T>
void prefetch(const T& item) {
  const char* bytes = reinterpret_cast<const char*>(&item);
  __builtin_prefetch(bytes);
  __builtin_prefetch(bytes + sizeof item - 1);
}

// The cell to start fetching while `row` is added.
std::uint32_t cell_ahead(const Batch& batch, std::size_t row) {
  constexpr std::size_t kRowsAhead = 24;
  return batch.cells[std::min(row + kRowsAhead, batch.cells.size() - 1)];
}

// Moves `window` over the runs. It has push(cell), pop(cell) for its oldest, clear(cells) and value().
template <class Queue>
void slide(Queue& window, std::span<const std::uint32_t> cells, std::span<const Run> runs, std::span<Value> out,
           InterruptCheck& interrupts) {
  Run held;
  Value value;
  for (std::size_t i = 0; i < runs.size(); ++i) {
    const Run run = runs[i];
    if (!run.empty() && run != held) {
      if (run.from >= held.to || run.from < held.from || run.to < held.to) {
        window.clear(cells.subspan(held.from, held.to - held.from));
        held = {run.from, run.from};
      }
      for (; held.from < run.from; ++held.from) window.pop(cells[held.from]);
      for (; held.to < run.to; ++held.to) window.push(cells[held.to], interrupts);
      value = window.value();
    }
    out[i] = run.empty() ? Value{} : value;
  }
  window.clear(cells.subspan(held.from, held.to - held.from));
}

bool extends(Run run, Run before) { return run.from == before.from && run.to >= before.to; }

std::size_t merges_without_queue(std::span<const Run> runs) {
  std::size_t merges = 0;
  Run before;
  for (const Run run : runs) {
    if (!run.empty()) merges += run.to - (extends(run, before) ? std::max(before.to, run.from) : run.from);
    before = run;
  }
  return merges;
}

// The sum of the numbers at the time that comes first in `Order`.
template <class Order>
class Balance {
 public:
  void add(Value number, Instant time) {
    if (admits(time)) sum_.add(number);
  }
  void merge(const Balance& other) {
    if (other.sum_.count() > 0 && admits(other.time_)) sum_.merge(other.sum_);
  }
  Value total() const { return sum_.total(); }

 private:
  bool admits(Instant time) {
    if (sum_.count() == 0 || Order{}(time, time_)) {
      sum_ = {};
      time_ = time;
    }
    return time == time_;
  }

  Instant time_;
  Sum sum_;
};

template <class Summary, Value (Summary::*kResult)() const>
class SummaryTrack final : public Track {
 public:
  void grow(std::uint32_t cells) override { summaries_.grow(cells); }

  void add(const Batch& batch) override {
    for (std::size_t i = 0; i < batch.cells.size(); ++i) {
      prefetch(summaries_[cell_ahead(batch, i)]);
      if (batch.values[i].is_null()) continue;
      Summary& summary = summaries_[batch.cells[i]];
      if constexpr (requires { summary.add(Value{}); }) {
        summary.add(batch.values[i]);
      } else {
        summary.add(batch.values[i], batch.times[i]);
      }
    }
  }

  void merge(std::uint32_t into, std::uint32_t from) override { summaries_[into].merge(summaries_[from]); }

  void evaluate(std::span<const std::uint32_t> cells, std::span<const Run> runs, std::span<Value> out,
                InterruptCheck& interrupts) override {
    if (cells.data() != std::exchange(fetched_, cells.data())) {
      for (const std::uint32_t cell : cells) prefetch(summaries_[cell]);
    }
    if (merges_without_queue(runs) > kShortRun * runs.size() + cells.size())
      return slide(*this, cells, runs, out, interrupts);
    // Runs that are short, or that grow from one start, cost less merged directly than queued.
    Summary total;
    Run held;
    for (std::size_t i = 0; i < runs.size(); ++i) {
      if (!extends(runs[i], held)) {
        total = {};
        held = {runs[i].from, runs[i].from};
      }
      for (; held.to < runs[i].to; ++held.to) total.merge(summaries_[cells[held.to]]);
      out[i] = (total.*kResult)();
    }
  }

  void push(std::uint32_t cell, InterruptCheck& interrupts) {
    interrupts.poll();
    window_.push(summaries_[cell]);
  }
  void pop(std::uint32_t /*cell*/) { window_.pop(); }
  void clear(std::span<const std::uint32_t> /*cells*/) { window_.clear(); }
  Value value() const { return (window_.total().*kResult)(); }

 private:
  static constexpr std::uint32_t kShortRun = 4;

  Paged<Summary> summaries_;
  Sliding<Summary> window_;
  const std::uint32_t* fetched_ = nullptr;  // the cells last evaluated, which are likely still in the cache
};

// A cell lists the numbers of its values. Repeats are weeded out whenever a list is full, so it stays within four times
// the size of its distinct values, at O(1) per row. A window counts how often it lists each value.
class DistinctTrack final : public Track {
 public:
  void grow(std::uint32_t cells) override { lists_.grow(cells); }

  void add(const Batch& batch) override {
    for (std::size_t i = 0; i < batch.cells.size(); ++i) {
      const std::vector<std::uint32_t>& ahead = lists_[cell_ahead(batch, i)];
      __builtin_prefetch(ahead.data() + ahead.size());
      if (batch.values[i].is_null()) continue;
      const auto number = static_cast<std::uint32_t>(batch.values[i].integer());
      if (number >= counts_.size()) counts_.resize(number + std::size_t{1});
      append(lists_[batch.cells[i]], number);
    }
  }

  void merge(std::uint32_t into, std::uint32_t from) override {
    for (const std::uint32_t number : lists_[from]) append(lists_[into], number);
  }

  void evaluate(std::span<const std::uint32_t> cells, std::span<const Run> runs, std::span<Value> out,
                InterruptCheck& interrupts) override {
    slide(*this, cells, runs, out, interrupts);
  }

  void push(std::uint32_t cell, InterruptCheck& interrupts) {
    std::int64_t entered = 0;
    for (const std::uint32_t number : lists_[cell]) entered += counts_[number]++ == 0 ? 1 : 0;
    distinct_ += entered;
    for (std::size_t work = 0; work <= lists_[cell].size(); work += kValuesPerTick) interrupts.poll();
  }
  void pop(std::uint32_t cell) {
    std::int64_t left = 0;
    for (const std::uint32_t number : lists_[cell]) left += --counts_[number] == 0 ? 1 : 0;
    distinct_ -= left;
  }
  void clear(std::span<const std::uint32_t> cells) {
    for (const std::uint32_t cell : cells) pop(cell);
  }
  Value value() const { return Value::of_integer(distinct_); }

 private:
  static constexpr std::size_t kValuesPerTick = 64;
  static constexpr std::size_t kShortestList = 6;  // what the smallest block of memory holds

  void append(std::vector<std::uint32_t>& list, std::uint32_t number) {
    if (list.size() == list.capacity()) make_room(list);
    list.push_back(number);
  }

  void make_room(std::vector<std::uint32_t>& list) {
    std::erase_if(list, [&](std::uint32_t number) { return counts_[number]++ > 0; });
    for (const std::uint32_t number : list) counts_[number] = 0;
    if (2 * list.size() >= list.capacity()) list.reserve(std::max(kShortestList, 2 * list.capacity()));
  }

  Paged<std::vector<std::uint32_t>> lists_;
  std::vector<std::uint32_t> counts_;  // by value; all zero between calls
  std::int64_t distinct_ = 0;
};

}  // namespace

std::unique_ptr<Track> make_track(Track::Kind kind) {
  using Opening = Balance<std::less<>>;
  using Closing = Balance<std::greater<>>;
  switch (kind) {
    case Track::Kind::kSum:
      return std::make_unique<SummaryTrack<Sum, &Sum::total>>();
    case Track::Kind::kAverage:
      return std::make_unique<SummaryTrack<Sum, &Sum::mean>>();
    case Track::Kind::kMin:
      return std::make_unique<SummaryTrack<Extremes, &Extremes::min>>();
    case Track::Kind::kMax:
      return std::make_unique<SummaryTrack<Extremes, &Extremes::max>>();
    case Track::Kind::kOpening:
      return std::make_unique<SummaryTrack<Opening, &Opening::total>>();
    case Track::Kind::kClosing:
      return std::make_unique<SummaryTrack<Closing, &Closing::total>>();
    case Track::Kind::kDistinct:
      break;
  }
  return std::make_unique<DistinctTrack>();
}

}  // namespace almanac::timeseries
