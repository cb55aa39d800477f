// Where a scan's batches go: through a chain of stages, such as a filter, a join and an aggregation.
//
//   calling thread   ──▶ filter ──▶ join ──▶ aggregate      in input order; may warn, fail and call SQLite
//   any thread       ──▶ lane   ──▶ lane ──▶ lane           quietly, or not at all
//
// A stage may offer a lane, which is a copy of it for one thread. What a lane cannot do, and all that depends on order,
// it leaves to the calling thread, which does it in input order. So no result depends on the number of threads.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <utility>
#include <vector>

#include "values/arena.h"
#include "vector/batch.h"

namespace almanac {

class DeferredWork;

// Takes a batch ahead of its turn, or returns false having done nothing. Its batches come in input order, with gaps. It
// never calls SQLite or warns, and throws only for want of memory. What it has taken counts, so a reader that goes on
// in another way after a fault must not give any of the later rows twice.
using LaneSink = std::function<bool(const Batch&, DeferredWork&)>;

class BatchSink {
 public:
  using OpenLane = std::function<LaneSink()>;

  template <std::invocable<const Batch&> Take>
  requires(!std::same_as<Take, BatchSink>)
      // NOLINTNEXTLINE(google-explicit-constructor)
      BatchSink(Take take, OpenLane open = {})
      : take_(std::move(take)), open_lane_(std::move(open)) {}

  // Takes the next rows, which last until it returns. Both are for the calling thread.
  void operator()(const Batch& batch) const { take_(batch); }
  // It must not outlive the scan. Without lanes, it takes nothing.
  LaneSink open_lane() const;

 private:
  std::function<void(const Batch&)> take_;
  OpenLane open_lane_;
};

// What the calling thread has to do when the turn of one part of the input comes.
class DeferredWork {
 public:
  void add(std::function<void()> work) { work_.push_back(std::move(work)); }
  // Copies the batch. The sink must last until run(). Precondition: the batch has no check().
  void add(const Batch& batch, const BatchSink& sink);
  // Some rows of a vector, and a number for each. They last until run() is over.
  struct Rows {
    Vector values;
    std::vector<std::uint32_t> targets;
  };
  Rows& keep(const Vector& values, SelectionVector rows);
  // In the order in which it was added. The object can then be used again.
  void run();

 private:
  std::vector<std::function<void()>> work_;
  std::vector<std::unique_ptr<Batch>> copies_;
  std::size_t used_copies_ = 0;
  std::deque<Rows> kept_;
  std::size_t used_kept_ = 0;
  Arena bytes_;
};

}  // namespace almanac
