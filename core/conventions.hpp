#pragma once

#include <map>
#include <string>

namespace assay {

/// The honest departures from IEEE arithmetic that a back end may declare.
struct Conventions {
  bool flushes_subnormals = false;
  bool accumulates_in_16_bits = false;
  /// How many ulps a library function such as "exp" may be off, where that is more than usual.
  std::map<std::string, double, std::less<>> function_ulps;

  bool operator==(const Conventions&) const = default;
};

}  // namespace assay
