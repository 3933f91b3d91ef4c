// From the flags of `check` and `gradcheck` to a problem.
#pragma once

#include "assay/checking/setup.hpp"
#include "assay/cli/commands.hpp"
#include "assay/gradcheck/function.hpp"

namespace assay::cli {

bool names_python(const std::string& target);

/// The flags that describe the check, as a replay takes them. The kernel is last.
std::vector<std::string> check_flags(const CommonOptions& common, const CheckOptions& options);

/// Starts the kernel and the reference. With no reference, the kernel is its own. Returns the
/// kernel as a function of tensors.
gradcheck::Function open_problem(checking::Problem& problem, const CommonOptions& common,
                                 const CheckOptions& options, checking::Sources sources);

}  // namespace assay::cli
