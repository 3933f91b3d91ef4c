#pragma once

#include <map>
#include <set>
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
  /// Entries of the judge's table of allowances to do without, to show that each is needed.
  std::set<std::string, std::less<>> withdrawn;

  bool operator==(const Conventions&) const = default;
};

}  // namespace assay
