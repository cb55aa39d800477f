// Lets other threads work ahead of a scan's sink.
//
//   calling thread   take() ──▶ ring of slots ──▶ deliver(), in the order in which they were taken
//   any thread                  fill()
//
// So all that depends on order happens on the calling thread, and no result depends on the number of threads.
#pragma once

#include <cstddef>
#include <deque>
#include <exception>
#include <vector>

#include "engine/runtime/workers.h"
#include "values/error.h"

namespace almanac {

// A `Slot` is default constructed, and used again and again. `Source` has
//
//   bool take(Slot&)               the next part of the input; false at its end
//   std::size_t bytes(const Slot&) how much memory that part holds
//   void fill(Slot&)               as a Workers::Task. Several may run at once, and each should take 20 µs or more
//   void deliver(Slot&)
template <class Source, class Slot>
class BatchRing {
 public:
  BatchRing(Source& source, int threads, InterruptCheck& interrupts, std::size_t slots_per_thread = 8)
      : source_(source),
        interrupts_(interrupts),
        most_ahead_(threads == 1 ? 1 : slots_per_thread * static_cast<std::size_t>(threads)),
        workers_(threads) {}

  // An error comes after all the parts before it, however far ahead it was met.
  void run() {
    for (read_ahead(); !ahead_.empty(); read_ahead()) {
      RingEntry& entry = *ahead_.front();
      workers_.finish(entry.task, interrupts_);
      source_.deliver(entry.slot);
      bytes_ahead_ -= entry.bytes;
      free_.push_back(&entry);
      ahead_.pop_front();
    }
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  static constexpr std::size_t kMostBytesAhead = 16 << 20;

  struct RingEntry {
    explicit RingEntry(Source& source) : task([this, &source] { source.fill(slot); }) {}

    Slot slot;
    std::size_t bytes = 0;
    Workers::Task task;
  };

  // It takes more once half the ring is free, since waking a thread costs as much as decoding a few hundred rows.
  void read_ahead() {
    if (is_at_end_ || 2 * ahead_.size() > most_ahead_) return;
    while (ahead_.size() < most_ahead_ && bytes_ahead_ < kMostBytesAhead) {
      if (free_.empty()) free_.push_back(&entries_.emplace_back(source_));
      RingEntry& entry = *free_.back();
      try {
        is_at_end_ = !source_.take(entry.slot);
      } catch (const Error&) {
        failure_ = std::current_exception();
        is_at_end_ = true;
      }
      if (is_at_end_) return;  // An input that fits in the ring is not worth a thread.
      ahead_.push_back(&entry);
      free_.pop_back();
      entry.bytes = source_.bytes(entry.slot);
      bytes_ahead_ += entry.bytes;
      workers_.submit(entry.task);
    }
    workers_.wake();
  }

  Source& source_;
  InterruptCheck& interrupts_;
  std::size_t most_ahead_;
  std::deque<RingEntry> entries_;
  std::deque<RingEntry*> ahead_;
  std::vector<RingEntry*> free_;
  std::size_t bytes_ahead_ = 0;
  bool is_at_end_ = false;
  std::exception_ptr failure_;
  Workers workers_;  // last, so that its threads end before what they work on
};

}  // namespace almanac
