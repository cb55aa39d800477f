// Shares out the parts of an input, such as row groups, among threads.
//
//   calling thread   take() ──▶ ring of slots ──▶ what was deferred, in the order in which they were taken
//   any thread                  read() ──▶ the thread's lane of the sink
//
// A part that the calling thread begins in its turn goes straight to the sink, as all do with one thread.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <exception>
#include <functional>
#include <utility>
#include <vector>

#include "engine/core/batch_sink.h"
#include "engine/runtime/memory_budget.h"
#include "engine/runtime/workers.h"
#include "values/error.h"

namespace almanac {

// Where one part's batches go.
class Lane {
 public:
  // In the part's turn, on the calling thread.
  explicit Lane(const BatchSink& sink) : sink_(sink) {}
  Lane(const BatchSink& sink, std::size_t number, const LaneSink& ahead, DeferredWork& later)
      : sink_(sink), number_(number), ahead_(&ahead), later_(&later) {}

  // Of the thread: 0 for the calling one, and below the ring's `threads`.
  std::size_t number() const { return number_; }
  std::size_t rows_given() const { return rows_; }

  void give(const Batch& batch) {
    if (!try_give(batch)) later_->add(batch, sink_);
  }
  // Spares the copy. If it returns false, the caller must keep the batch, and defer its call of the sink.
  bool try_give(const Batch& batch) {
    rows_ += batch.size();
    if (ahead_ != nullptr) return (*ahead_)(batch, *later_);
    sink_(batch);
    return true;
  }
  // The calling thread does it, after what came before and while the slot is still this part's.
  void defer(std::function<void()> work) { later_ != nullptr ? later_->add(std::move(work)) : work(); }

 private:
  const BatchSink& sink_;
  std::size_t number_ = 0;
  const LaneSink* ahead_ = nullptr;
  DeferredWork* later_ = nullptr;
  std::size_t rows_ = 0;
};

// A `Slot` is default constructed, and used again and again. `Source` has
//
//   bool take(Slot&)               the next part of the input; false at its end
//   std::size_t bytes(const Slot&) how much memory that part holds
//   void read(Slot&, Lane&)        on any thread, so without SQLite. Several may run at once, and each should take
//                                  20 µs or more
template <class Source, class Slot>
class BatchRing {
 public:
  BatchRing(Source& source, const BatchSink& sink, int threads, InterruptCheck& interrupts,
            std::size_t slots_per_thread = 8)
      : source_(source),
        sink_(sink),
        interrupts_(interrupts),
        threads_(affordable(threads)),
        worth_a_thread_(2 * slots_per_thread),
        most_ahead_(threads_ == 1 ? 1 : slots_per_thread * static_cast<std::size_t>(threads_)),
        workers_(threads_) {}

  // An error comes after all the rows before it, however far ahead it was met.
  void run() {
    for (read_ahead(); !ahead_.empty(); read_ahead()) deliver();
    if (failure_) std::rethrow_exception(failure_);
  }

  // In place of run() and take(), for a source that is handed its input: it fills next_slot() and calls push(), again
  // and again, and at last flush().
  Slot& next_slot() {
    if (free_.empty()) free_.push_back(&entries_.emplace_back(*this));
    return free_.back()->slot;
  }
  void push() {
    submit();
    if (threads_ == 1 || ++pushed_ < worth_a_thread_) return flush();
    if (has_room()) return;
    wake();
    while (2 * ahead_.size() > most_ahead_ || !has_room()) deliver();
  }
  void flush() {
    while (!ahead_.empty()) deliver();
  }

 private:
  static constexpr std::size_t kMostBytesAhead = 16 << 20;

  struct RingEntry {
    explicit RingEntry(BatchRing& ring) : task([this, &ring] { ring.read(*this); }) {}

    Slot slot;
    std::size_t bytes = 0;
    std::size_t rows = 0;
    DeferredWork later;
    std::exception_ptr failure;
    Workers::Task task;
  };

  // So that threads do not use up a low memory_limit.
  int affordable(int threads) const {
    constexpr std::int64_t kRoomForAThread = 64 << 20;
    if (budget_ == nullptr) return threads;
    return static_cast<int>(std::clamp<std::int64_t>(1 + budget_->room() / kRoomForAThread, 1, threads));
  }

  void read(RingEntry& entry) {
    const MemoryBudget::Counting counting(budget_, MemoryBudget::Counting::ForTask());
    const std::size_t thread = Workers::thread_number();
    const bool is_in_turn = thread == 0 && &entry == ahead_.front();
    Lane lane = is_in_turn ? Lane(sink_) : Lane(sink_, thread, lanes_[thread], entry.later);
    try {
      source_.read(entry.slot, lane);
    } catch (...) {
      entry.failure = std::current_exception();
    }
    entry.rows = lane.rows_given();
  }

  bool take() {
    Slot& slot = next_slot();
    try {
      if (!source_.take(slot)) return false;
    } catch (const Error&) {
      failure_ = std::current_exception();
      return false;
    }
    submit();
    return true;
  }

  void submit() {
    RingEntry& entry = *free_.back();
    ahead_.push_back(&entry);
    free_.pop_back();
    entry.bytes = source_.bytes(entry.slot);
    bytes_ahead_ += entry.bytes;
    workers_.submit(entry.task);
  }

  bool has_room() const { return ahead_.size() < most_ahead_ && bytes_ahead_ < kMostBytesAhead; }

  // It takes more once half the ring is free, since waking a thread costs as much as decoding a few hundred rows.
  void read_ahead() {
    if (is_at_end_ || 2 * ahead_.size() > most_ahead_) return;
    while (!is_at_end_ && has_room()) is_at_end_ = !take();
    if (threads_ > 1 && (!lanes_.empty() || !is_at_end_ || ahead_.size() >= worth_a_thread_)) wake();
  }

  void wake() {
    while (std::ssize(lanes_) < threads_) lanes_.push_back(sink_.open_lane());
    workers_.wake();
  }

  void deliver() {
    RingEntry& entry = *ahead_.front();
    workers_.finish(entry.task, interrupts_);
    interrupts_.poll(entry.rows);
    entry.later.run();
    if (entry.failure) std::rethrow_exception(entry.failure);
    bytes_ahead_ -= entry.bytes;
    free_.push_back(&entry);
    ahead_.pop_front();
  }

  Source& source_;
  const BatchSink& sink_;
  InterruptCheck& interrupts_;
  MemoryBudget* budget_ = MemoryBudget::counted();
  int threads_;
  std::size_t worth_a_thread_;  // in parts
  std::size_t most_ahead_;
  std::vector<LaneSink> lanes_;  // by thread, once there are several
  std::deque<RingEntry> entries_;
  std::deque<RingEntry*> ahead_;
  std::vector<RingEntry*> free_;
  std::size_t bytes_ahead_ = 0;
  std::size_t pushed_ = 0;
  bool is_at_end_ = false;
  std::exception_ptr failure_;
  Workers workers_;  // last, so that its threads end before what they work on
};

}  // namespace almanac
