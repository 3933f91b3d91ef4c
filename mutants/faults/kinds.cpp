#include "assay/mutants/faults/kinds.hpp"

namespace assay::mutants {

Mutants faults() {
  const std::pair<const char*, Mutants (*)()> kinds[]{
      {"dropped tail", dropped_tails},
      {"misread layout", misread_layouts},
      {"above a size", faults_above_a_size},
      {"low precision", low_precision},
      {"unstable formula", unstable_formulas},
      {"wrong constant", wrong_constants},
      {"special value", lost_special_values},
      {"off by one", off_by_one},
      {"wrong tie", wrong_ties},
      {"repeated index", repeated_indices},
      {"ignored argument", ignored_arguments},
      {"missing conjugate", missing_conjugates},
      {"wrong rule", wrong_rules},
      {"cotangent-blind rule", cotangent_blind_rules},
      {"second order", second_order_faults},
      {"broadcasting", broadcasting_faults},
      {"tape", tape_faults},
      {"type solver", type_solver_faults},
      {"nested", nested_faults},
  };
  Mutants all;
  for (const auto& [kind, list] : kinds) {
    for (Mutant& fault : list()) all.emplace_back(std::move(fault)).kind = kind;
  }
  return all;
}

}  // namespace assay::mutants
