#pragma once

#include <atomic>
#include <future>
#include <vector>

namespace assay::mutants {

/// Calls `work` with each index below `count`.
template <class Work>
void for_each_index(std::size_t count, int threads, const Work& work) {
  std::atomic<std::size_t> next = 0;
  std::vector<std::future<void>> jobs(threads);
  for (std::future<void>& job : jobs) {
    job = std::async(std::launch::async, [&] {
      for (std::size_t i = next++; i < count; i = next++) work(i);
    });
  }
  for (std::future<void>& job : jobs) job.get();
}

}  // namespace assay::mutants
