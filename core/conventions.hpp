#pragma once

#include <map>
#include <string>

namespace assay {

/// The honest departures from IEEE arithmetic and from PyTorch's rules that a back end may declare.
struct Conventions {
  bool flushes_subnormals = false;
  bool accumulates_in_16_bits = false;
  /// How many ulps a library function such as "exp" may be off, where that is more than usual.
  std::map<std::string, double, std::less<>> function_ulps;
  /// Result dtypes follow NumPy 2's rules.
  bool numpy_promotion = false;

  bool operator==(const Conventions&) const = default;
};

}  // namespace assay
