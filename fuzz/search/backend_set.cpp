#include "assay/fuzz/search/backend_set.hpp"

namespace assay::fuzz {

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
    for (oracles::Execution& execution : subjects[side].backend->run_batch(programs))
      trials[side].push_back({std::move(execution)});
  }
  for (std::size_t i = 0; i < programs.size(); ++i) {
    oracles::Judge judge(programs[i], foresight);
    for (std::size_t side = 0; side < subjects.size(); ++side) {
      trials[side][i].judgements =
          judge(trials[side][i].execution, subjects[side].backend->declaration());
    }
  }
  return trials;
}

}  // namespace assay::fuzz
