#pragma once

#include <functional>
#include <memory>
#include <span>

#include "assay/fuzz/findings/failure.hpp"
#include "assay/fuzz/search/plan.hpp"

namespace assay::fuzz {

/// The back ends of one worker.
struct BackendSet {
  std::unique_ptr<oracles::Backend> subject;
  /// Shown beside the subject in every finding. It may be null.
  std::unique_ptr<oracles::Backend> oracle;
  /// The oracle runs every case and is judged too.
  bool judges_oracle = false;
  /// Adds to `subject` the parts that laws reach without a program.
  std::function<Subject(oracles::Backend&)> equip = [](oracles::Backend& backend) {
    return Subject{&backend};
  };
  oracles::Guard guard;

  /// Puts the back ends of this process, and the laws on them, under a guard.
  void protect(const oracles::Guard& by, bool tries_batches = false);
  /// The subject, then the oracle if it is judged.
  std::vector<Subject> judged() const;
  /// Those shown beside `judged()[side]`.
  std::vector<Subject> witnesses_for(std::size_t side) const;
};

using OpenBackendSet = std::function<BackendSet()>;

/// One program on one back end.
struct Trial {
  oracles::Execution execution;
  std::vector<oracles::Judgement> judgements;
  /// The CPU time of judging it, and of running its whole batch.
  Seconds cost{};
};

/// What this process has used so far.
Seconds cpu_time();

/// The trials of each judged back end, in the order of the programs.
std::vector<std::vector<Trial>> try_programs(const BackendSet& backend_set,
                                             std::span<const Program> programs,
                                             oracles::Foresight* foresight = nullptr);

}  // namespace assay::fuzz
