#include "engine/runtime/workers.h"

#include <chrono>
#include <system_error>

#include "engine/runtime/memory_budget.h"
#include "values/error.h"

namespace almanac {
namespace {

constexpr std::chrono::milliseconds kLongestWait{2};
thread_local Workers* served = nullptr;
thread_local std::size_t own_number = 0;

}  // namespace

bool Workers::poll_on_worker() {
  if (served == nullptr) return false;
  const std::scoped_lock lock(served->mutex_);
  if (served->is_ending_) throw Error("the task is no longer wanted");
  return true;
}

std::size_t Workers::thread_number() { return own_number; }

Workers::~Workers() {
  {
    const std::scoped_lock lock(mutex_);
    is_ending_ = true;
  }
  queued_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

void Workers::submit(Task& task) {
  const std::scoped_lock lock(mutex_);
  task.is_done_ = false;
  queue_.push_back(&task);
}

void Workers::wake() {
  try {
    for (; wanted_ > 0; --wanted_) threads_.emplace_back([this, number = threads_.size() + 1] { serve(number); });
  } catch (const std::system_error&) {
    wanted_ = 0;
  }
  queued_.notify_all();
}

void Workers::finish(Task& task, InterruptCheck& interrupts) {
  std::unique_lock lock(mutex_);
  while (!task.is_done_) {
    if (!queue_.empty()) {
      do_next(lock);
    } else if (done_.wait_for(lock, kLongestWait) == std::cv_status::timeout) {
      lock.unlock();
      interrupts.poll(INT32_MAX);
      lock.lock();
    }
  }
  if (task.failure_) std::rethrow_exception(std::exchange(task.failure_, nullptr));
}

void Workers::serve(std::size_t number) {
  served = this;
  own_number = number;
  std::unique_lock lock(mutex_);
  while (true) {
    queued_.wait(lock, [&] { return is_ending_ || !queue_.empty(); });
    if (is_ending_) return;
    do_next(lock);
    done_.notify_one();
  }
}

void Workers::do_next(std::unique_lock<std::mutex>& lock) {
  Task& task = *queue_.front();
  queue_.pop_front();
  lock.unlock();
  try {
    const MemoryBudget::Counting whichever_thread(nullptr);
    task.work_();
  } catch (...) {
    task.failure_ = std::current_exception();
  }
  lock.lock();
  task.is_done_ = true;
}

}  // namespace almanac
