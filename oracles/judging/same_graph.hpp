#pragma once

#include "assay/core/program.hpp"

namespace assay::oracles {

/// A back end with this capability compiles the programs of a `prepare` request together.
inline constexpr const char* prepares = "prepares";

/// Whether only their values differ, so that nothing is compiled again.
bool is_the_same_graph(const Program& a, const Program& b);

}  // namespace assay::oracles
