#pragma once

#include <memory>
#include <span>

#include "assay/fuzz/ledger.hpp"

namespace assay::fuzz {

/// The back ends of one worker.
struct Bench {
  std::unique_ptr<oracles::Backend> subject;
  /// Shown beside the subject in every finding. It may be null.
  std::unique_ptr<oracles::Backend> oracle;
  /// The oracle runs every case and is judged too.
  bool judges_oracle = false;

  /// The subject, then the oracle if it is judged.
  std::vector<oracles::Backend*> judged() const;
  std::vector<oracles::Backend*> witnesses_for(const oracles::Backend* backend) const;
};

/// One program on one back end.
struct Trial {
  oracles::Execution execution;
  std::vector<oracles::Judgement> judgements;
};

/// The trials of each judged back end, in the order of the programs.
std::vector<std::vector<Trial>> try_programs(const Bench& bench, std::span<const Program> programs);

}  // namespace assay::fuzz
