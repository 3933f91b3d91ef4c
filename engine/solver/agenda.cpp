#include "assay/engine/solver/agenda.hpp"

#include <algorithm>

namespace assay::engine::types {

void Agenda::add(Task task) {
  open_relations_ += task.is_check ? 0 : 1;
  tasks_.push_back(std::move(task));
  enqueue(tasks_.size() - 1);
}

void Agenda::enqueue(std::size_t task) {
  if (tasks_[task].is_queued || tasks_[task].is_over) return;
  tasks_[task].is_queued = true;
  queue_.push_back(task);
}

std::optional<std::size_t> Agenda::take() {
  if (queue_.empty()) return std::nullopt;
  const std::size_t task = queue_.front();
  queue_.pop_front();
  tasks_[task].is_queued = false;
  return task;
}

void Agenda::watch(std::size_t task, std::span<const TermId> variables) {
  for (const TermId variable : variables) {
    std::vector<std::size_t>& watchers = watchers_[variable];
    if (watchers.empty() || watchers.back() != task) watchers.push_back(task);
  }
}

void Agenda::retire(std::size_t task) {
  tasks_[task].is_over = true;
  tasks_[task].rule = nullptr;
  open_relations_ -= tasks_[task].is_check ? 0 : 1;
}

std::vector<std::size_t> Agenda::take_watchers(TermId variable) {
  auto entry = watchers_.extract(variable);
  return entry ? std::move(entry.mapped()) : std::vector<std::size_t>{};
}

/// Only a task that holds both variables can tell that they were merged, and it is on both lists.
/// So the shorter list is woken, and n merges cost n log n wake-ups in any order.
void Agenda::wake(std::span<const Graph::Merge> merges) {
  std::vector<std::size_t> woken;
  for (const auto& [from, into, stays_open] : merges) {
    std::vector<std::size_t> shorter = take_watchers(from);
    std::vector<std::size_t> longer = take_watchers(into);
    if (shorter.size() > longer.size()) std::swap(shorter, longer);
    woken.insert(woken.end(), shorter.begin(), shorter.end());
    if (!stays_open) {
      woken.insert(woken.end(), longer.begin(), longer.end());
    } else if (!longer.empty()) {
      watchers_[into] = std::move(longer);
    }
  }
  std::ranges::sort(woken);
  for (const std::size_t task : woken) enqueue(task);
}

void Agenda::wake_all() {
  for (std::size_t task = 0; task < tasks_.size(); ++task) enqueue(task);
}

}  // namespace assay::engine::types
