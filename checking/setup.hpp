// Puts a problem together from its parts.
#pragma once

#include "assay/checking/problem.hpp"
#include "assay/oracles/processes/limits.hpp"

namespace assay::checking {

struct Sources {
  /// The command of the Python process, or empty. It serves whichever of the kernel and the
  /// reference the problem lacks.
  Names python;
  oracles::Limits limits;
  /// What --input says, and the arrays that a kernel brings itself.
  Names inputs;
  std::vector<std::pair<std::string, Array>> brought;
  /// What a symbol with no --size runs to.
  std::int64_t largest_size = 1;
  /// For finite differences: each symbol has one small size, and integers stay 0 or 1.
  bool is_one_point = false;
};

/// The problem has its options, and may have a kernel or a reference, with their names in its
/// facts. Throws std::runtime_error, which names the cause.
void set_up(Problem& problem, const Sources& sources);

}  // namespace assay::checking
