// The smallest relative error that a default check's trials catch in a stock operator.
#pragma once

#include "assay/mutants/kernels/subjects.hpp"

namespace assay::mutants {

/// Each is `NAME_stock` in operators.py.
inline const checking::Names swept_kernels{"amax",    "exp",         "gelu",     "layer_norm",
                                           "linear",  "log_softmax", "rms_norm", "silu",
                                           "softmax", "sum"};

/// By operator, result, dtype and planting, with tabs between them. An error is a power of two, and
/// infinite if one of 100% is missed.
using KernelSweep = std::map<std::string, double>;

KernelSweep sweep(KernelSubjects& subjects, const checking::Names& operators);

std::string table_text(const KernelSweep& table);
std::string table_json(const KernelSweep& table, const checking::Names& worse);
/// Throws std::invalid_argument.
KernelSweep parse_kernel_sweep(const std::string& text);
/// What `now` catches less well than `before`, or what `before` has no entry for.
checking::Names worse_entries(const KernelSweep& before, const KernelSweep& now);

}  // namespace assay::mutants
