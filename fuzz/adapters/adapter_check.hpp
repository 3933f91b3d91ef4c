#pragma once

// Tests of an adapter that do not depend on its kernels being right.

#include "assay/core/verdict.hpp"
#include "assay/oracles/backend.hpp"

namespace assay::fuzz {

struct AdapterTest {
  std::string name;
  /// `ok`, `wrong`, or `unsupported` where the back end offers no way to try it.
  Verdict verdict = Verdict::ok;
  std::string detail;
};

std::vector<AdapterTest> check_adapter(oracles::Backend& backend);

}  // namespace assay::fuzz
