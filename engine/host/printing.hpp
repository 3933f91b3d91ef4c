#pragma once

#include <iosfwd>
#include <string>

#include "assay/engine/tensor/tensor.hpp"

namespace assay::engine {

/// "Tensor Int64 [2] [ 1, -2]". Nothing is abbreviated, and no newline ends it.
std::string to_string(const Tensor& x);
std::ostream& operator<<(std::ostream& out, const Tensor& x);

}  // namespace assay::engine
