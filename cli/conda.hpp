#pragma once

#include <string>
#include <vector>

namespace assay::cli {

/// For "PACKAGE=V1,V2,...": the interpreter of an environment with each version, from conda-forge.
/// Environments are kept in the user's cache, and made where they are missing.
std::vector<std::string> conda_interpreters(const std::string& request);

}  // namespace assay::cli
