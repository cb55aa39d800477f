// Threads that do tasks for the calling thread, and end with this object. A task must not touch the connection.
#pragma once

#include <condition_variable>
#include <cstddef>
#include <deque>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "values/interrupt_check.h"

namespace almanac {

class Workers {
 public:
  // It may be submitted again once it is finished.
  class Task {
   public:
    explicit Task(std::function<void()> work) : work_(std::move(work)) {}

   private:
    friend class Workers;
    std::function<void()> work_;
    bool is_done_ = false;
    std::exception_ptr failure_;
  };

  // `threads` counts the calling one.
  explicit Workers(int threads) : wanted_(threads - 1) {}
  Workers(const Workers&) = delete;
  Workers& operator=(const Workers&) = delete;
  // Tasks that have not begun never do. The others must outlive this object.
  ~Workers();

  // Queues it. Until wake(), or if no thread can be started, finish() does it.
  void submit(Task& task);
  void wake();
  // Does queued tasks until this one is done, and throws what it threw.
  void finish(Task& task, InterruptCheck& interrupts);

  // For a task that may take long: is it on a thread other than the calling one? If so, this throws once the task's
  // Workers are being destroyed.
  static bool poll_on_worker();
  // For a task: 0 on the calling thread, else a number below `threads`. A thread begins its tasks in the order of the
  // queue.
  static std::size_t thread_number();

 private:
  void serve(std::size_t number);
  void do_next(std::unique_lock<std::mutex>& lock);

  int wanted_;
  std::vector<std::thread> threads_;
  std::mutex mutex_;
  std::condition_variable queued_;
  std::condition_variable done_;
  std::deque<Task*> queue_;
  bool is_ending_ = false;
};

}  // namespace almanac
