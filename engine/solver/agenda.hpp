#pragma once

// Which relations run next, and which variables wake the others.

#include <deque>

#include "assay/engine/solver/graph.hpp"
#include "assay/engine/solver/solver.hpp"

namespace assay::engine::types {

/// A relation or a kept check.
struct Task {
  TermId term;
  Rule rule;
  Span span;
  /// Its own number, or that of the relation that left it.
  std::size_t relation = 0;
  bool is_check = false;
  bool is_queued = false;
  bool is_over = false;
};

class Agenda {
 public:
  std::size_t next_number() const { return tasks_.size(); }
  const Task& operator[](std::size_t task) const { return tasks_[task]; }
  bool has_waiting_relation() const { return open_relations_ > 0; }

  void add(Task task);
  /// The first in the queue.
  std::optional<std::size_t> take();
  void watch(std::size_t task, std::span<const TermId> variables);
  void retire(std::size_t task);

  void wake(std::span<const Graph::Merge> merges);
  void wake_all();

 private:
  void enqueue(std::size_t task);
  std::vector<std::size_t> take_watchers(TermId variable);

  std::deque<Task> tasks_;
  std::deque<std::size_t> queue_;
  std::unordered_map<TermId, std::vector<std::size_t>> watchers_;
  std::size_t open_relations_ = 0;
};

}  // namespace assay::engine::types
