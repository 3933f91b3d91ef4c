// Between the functions of finite differences and the callees of `assay check`.
#pragma once

#include "assay/checking/problem.hpp"
#include "assay/gradcheck/function.hpp"

namespace assay::gradcheck {

/// The problem names its inputs, and must outlive it.
std::shared_ptr<checking::Callee> as_callee(Function function, const checking::Problem& problem);
/// The problem's kernel. The problem must outlive it.
Function as_function(const checking::Problem& problem);

}  // namespace assay::gradcheck
