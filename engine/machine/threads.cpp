// The threads behind `in_parallel`. OpenMP's would not survive the forks that supervise a campaign.

#include "assay/engine/machine/threads.hpp"

#include <pthread.h>

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "assay/engine/machine/parallel.hpp"
#include "assay/engine/tensor/error.hpp"

namespace assay::engine {
namespace {

/// Waking a thread takes about this long, so one stays awake for the next operation.
constexpr std::chrono::microseconds wakefulness{100};
/// A thread that comes late then still finds work, and holds up little.
constexpr std::int64_t ranges_per_thread = 4;

using Task = std::function<void(std::int64_t)>;

/// Helps one caller at a time with numbered tasks, which must not throw.
class Helpers {
 public:
  std::mutex in_use;

  void run(std::int64_t count, const Task& task, int helpers) {
    if (std::ssize(threads_) != helpers) hire(helpers);
    task_ = &task;
    unfinished_ = count;
    announce(count);
    help();
    while (unfinished_ > 0) std::this_thread::yield();
  }

 private:
  static constexpr std::int64_t dismissed = -1;

  void hire(int helpers) {
    announce(dismissed);
    threads_.clear();
    unclaimed_ = 0;
    while (std::ssize(threads_) < helpers) threads_.emplace_back([this] { serve(); });
  }

  void announce(std::int64_t unclaimed) {
    const std::lock_guard lock(sleep_);
    unclaimed_ = unclaimed;
    news_.notify_all();
  }

  void serve() {
    for (; unclaimed_ != dismissed; help()) {
      const auto bedtime = std::chrono::steady_clock::now() + wakefulness;
      while (unclaimed_ == 0 && std::chrono::steady_clock::now() < bedtime)
        std::this_thread::yield();
      if (unclaimed_ != 0) continue;
      std::unique_lock lock(sleep_);
      news_.wait(lock, [this] { return unclaimed_ != 0; });
    }
  }

  void help() {
    for (std::int64_t left = unclaimed_; left > 0; left = unclaimed_) {
      if (!unclaimed_.compare_exchange_weak(left, left - 1)) continue;
      (*task_)(left - 1);
      --unfinished_;
    }
  }

  const Task* task_ = nullptr;
  std::atomic<std::int64_t> unclaimed_ = 0, unfinished_ = 0;
  std::mutex sleep_;
  std::condition_variable news_;
  std::vector<std::jthread> threads_;
};

/// They are never freed: a forked process lacks their threads, and starts afresh.
Helpers& helpers() {
  static Helpers* current = [] {
    ::pthread_atfork(nullptr, nullptr, [] { current = new Helpers; });
    return new Helpers;
  }();
  return *current;
}

std::atomic<int>& chosen_count() {
  static std::atomic<int> count =
      std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
  return count;
}

}  // namespace

int thread_count() { return chosen_count(); }

int set_thread_count(int count) {
  if (count < 1) throw Error("the thread count must be at least 1");
  return chosen_count().exchange(count);
}

void share_ranges(std::int64_t count, std::int64_t most, const RangeWork& work) {
  const int threads = thread_count();
  const std::unique_lock lock(helpers().in_use, std::try_to_lock);
  if (threads == 1 || !lock) return work(0, count);
  const std::int64_t length = pieces_of(count, std::min(most, ranges_per_thread * threads));
  std::vector<std::exception_ptr> errors(pieces_of(count, length));
  const auto task = [&](std::int64_t range) {
    try {
      work(range * length, std::min(count, (range + 1) * length));
    } catch (...) {
      errors[range] = std::current_exception();
    }
  };
  helpers().run(std::ssize(errors), std::cref(task), threads - 1);
  for (const std::exception_ptr& error : errors) {
    if (error) std::rethrow_exception(error);
  }
}

}  // namespace assay::engine
