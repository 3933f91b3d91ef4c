#pragma once

// assay's laws and random programs, for a test suite of your own. Link assay::laws.

#include <string>
#include <vector>

#include "assay/oracles/backend.hpp"

namespace assay::laws {

struct Options {
  std::int64_t cases = 200;
  std::uint64_t seed = 0;
  /// Whether a fragile finding fails.
  bool strict = false;
};

struct Result {
  /// Something was decided, and nothing failed.
  bool passed = false;
  /// The shrunk findings and the counts, as `assay fuzz` prints them.
  std::string report;

  explicit operator bool() const { return passed; }
};

/// The laws that start with `prefix` and that a back end can express.
std::vector<std::string> names(std::string_view prefix = "");

// These run in the calling process, on what the back end declares.

/// Throws std::invalid_argument if no law starts with `prefix`.
Result check(std::string_view prefix, oracles::Backend& backend, const Options& options = {});
/// Judges random programs of one operator. Throws std::invalid_argument if there is no such one.
Result check_operator(std::string_view name, oracles::Backend& backend,
                      const Options& options = {});

/// assay's own engine, to compare with or to hand the operators that you lack.
oracles::Backend& engine();

}  // namespace assay::laws
