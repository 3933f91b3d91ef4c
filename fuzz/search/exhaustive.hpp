#pragma once

// Casts and unary operators, on every value of the dtypes of 8 and 16 bits.

#include "assay/fuzz/search/backend_set.hpp"
#include "assay/fuzz/search/outcome.hpp"
#include "assay/properties/generate/scope.hpp"

namespace assay::fuzz {

/// One operator on all values of one dtype.
struct WorstError {
  /// Such as "exp" or "to f16".
  std::string op, dtype;
  Verdict verdict;
  /// How many values have a true result to compare with.
  std::int64_t values = 0;
  double ulps = 0;
  /// The input that gives it.
  std::string at;
};

/// The findings and the counts go to `record`.
std::vector<WorstError> try_every_value(const BackendSet& backend_set,
                                        const properties::Scope& scope, std::uint64_t seed,
                                        Record& record);

}  // namespace assay::fuzz
