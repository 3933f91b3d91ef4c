#pragma once

#include "assay/gradcheck/components.hpp"

namespace assay::gradcheck {

/// A tensor's components as given and as expected. Any width may be infinite.
struct Table {
  Vector given;
  Vector expected;
  Vector width;
};

/// What the errors have in common, in words.
std::vector<std::string> patterns_in(const Table& table, const Literal& like);

}  // namespace assay::gradcheck
