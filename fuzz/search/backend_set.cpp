#include "assay/fuzz/search/backend_set.hpp"

#include <ctime>

namespace assay::fuzz {

/// It is right to a millisecond, since to ask is a system call, and a small case takes less.
Seconds cpu_time() {
  static std::chrono::steady_clock::time_point asked;
  static Seconds answer;
  if (const auto now = std::chrono::steady_clock::now();
      now - asked > std::chrono::milliseconds(1)) {
    asked = now;
    answer = Seconds(static_cast<double>(std::clock()) / CLOCKS_PER_SEC);
  }
  return answer;
}

void BackendSet::protect(const oracles::Guard& by, bool tries_batches) {
  if (subject->needs_guard()) guard = by;
  for (auto* backend : {&subject, &oracle}) {
    if (*backend && (*backend)->needs_guard())
      *backend = oracles::guarded(std::move(*backend), by, tries_batches);
  }
}

std::vector<Subject> BackendSet::judged() const {
  std::vector<Subject> subjects{equip(*subject)};
  subjects.front().guard = guard;
  if (judges_oracle && oracle) subjects.push_back({oracle.get()});
  return subjects;
}

std::vector<Subject> BackendSet::witnesses_for(std::size_t side) const {
  if (side > 0) return {judged().front()};
  if (oracle) return {Subject{oracle.get()}};
  return {};
}

std::vector<std::vector<Trial>> try_programs(const BackendSet& backend_set,
                                             std::span<const Program> programs,
                                             oracles::Foresight* foresight) {
  const std::vector<Subject> subjects = backend_set.judged();
  std::vector<std::vector<Trial>> trials(subjects.size());
  for (std::size_t side = 0; side < subjects.size(); ++side) {
    const Seconds start = cpu_time();
    std::vector<oracles::Execution> executions = subjects[side].backend->run_batch(programs);
    const Seconds running = cpu_time() - start;
    for (oracles::Execution& execution : executions)
      trials[side].push_back({.execution = std::move(execution), .cost = running});
  }
  for (std::size_t i = 0; i < programs.size(); ++i) {
    oracles::Judge judge(programs[i], foresight);
    for (std::size_t side = 0; side < subjects.size(); ++side) {
      Trial& trial = trials[side][i];
      const Seconds start = cpu_time();
      trial.judgements = judge(trial.execution, subjects[side].backend->declaration());
      trial.cost += cpu_time() - start;
    }
  }
  return trials;
}

}  // namespace assay::fuzz
