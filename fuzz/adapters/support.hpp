#pragma once

#include <map>

#include "assay/oracles/backend.hpp"

namespace assay::fuzz {

/// For each mode, in the order of `all_modes`, the dtypes that a back end has an operator in.
using Support = std::vector<std::pair<std::string, std::vector<DType>>>;

/// Finds out by running a few small programs in each dtype and mode. It does not judge the results.
Support probe_support(oracles::Backend& backend, const Signature& op);

}  // namespace assay::fuzz
