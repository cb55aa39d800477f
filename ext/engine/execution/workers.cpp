#include "engine/execution/workers.h"

#include <system_error>

#include "engine/execution/memory_budget.h"

namespace almanac {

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
    for (; wanted_ > 0; --wanted_) threads_.emplace_back([this] { serve(); });
  } catch (const std::system_error&) {
    wanted_ = 0;
  }
  queued_.notify_all();
}

void Workers::finish(Task& task) {
  std::unique_lock lock(mutex_);
  while (!task.is_done_) {
    if (queue_.empty()) {
      done_.wait(lock);
    } else {
      do_next(lock);
    }
  }
  if (task.failure_) std::rethrow_exception(std::exchange(task.failure_, nullptr));
}

void Workers::serve() {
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
