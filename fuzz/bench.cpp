#include "assay/fuzz/bench.hpp"

namespace assay::fuzz {

std::vector<oracles::Backend*> Bench::judged() const {
  if (judges_oracle && oracle) return {subject.get(), oracle.get()};
  return {subject.get()};
}

std::vector<oracles::Backend*> Bench::witnesses_for(const oracles::Backend* backend) const {
  if (backend != subject.get()) return {subject.get()};
  if (oracle) return {oracle.get()};
  return {};
}

std::vector<std::vector<Trial>> try_programs(const Bench& bench,
                                             std::span<const Program> programs) {
  const std::vector<oracles::Backend*> backends = bench.judged();
  std::vector<std::vector<Trial>> trials(backends.size());
  for (std::size_t side = 0; side < backends.size(); ++side) {
    for (oracles::Execution& execution : backends[side]->run_batch(programs))
      trials[side].push_back({std::move(execution)});
  }
  for (std::size_t i = 0; i < programs.size(); ++i) {
    oracles::Judge judge(programs[i]);
    for (std::size_t side = 0; side < backends.size(); ++side) {
      trials[side][i].judgements =
          judge(trials[side][i].execution, backends[side]->declaration().conventions);
    }
  }
  return trials;
}

}  // namespace assay::fuzz
