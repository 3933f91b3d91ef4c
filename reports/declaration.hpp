#pragma once

#include "assay/oracles/backend.hpp"

namespace assay::reports {

/// "it flushes subnormals", ...
std::vector<std::string> convention_phrases(const oracles::Declaration& backend);

/// What the declaration keeps out of a campaign: "the dtypes bf16, c32", "broadcasting for add",
/// ...
std::vector<std::string> exclusion_phrases(const oracles::Declaration& backend);

}  // namespace assay::reports
