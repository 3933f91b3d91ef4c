#pragma once

// The planted faults, by the kind of mistake.

#include "assay/mutants/mutant.hpp"

namespace assay::mutants {

Mutants dropped_tails();
Mutants misread_layouts();
Mutants faults_above_a_size();
Mutants low_precision();
Mutants unstable_formulas();
Mutants wrong_constants();
Mutants lost_special_values();
Mutants off_by_one();
Mutants wrong_ties();
Mutants repeated_indices();
Mutants ignored_arguments();
Mutants missing_conjugates();
Mutants wrong_rules();
Mutants cotangent_blind_rules();
Mutants second_order_faults();
Mutants broadcasting_faults();
Mutants tape_faults();
Mutants type_solver_faults();
Mutants nested_faults();

}  // namespace assay::mutants
