#pragma once

#include "assay/core/program.hpp"
#include "assay/properties/generate/random.hpp"
#include "assay/properties/generate/scope.hpp"

namespace assay::properties {

/// The calls of one program, for a back end on which a new program is dear and new values are not.
class Calls {
 public:
  Calls(Program first, std::uint64_t seed, const Scope& scope, std::int64_t count);

  /// The first call is the program itself. The others have new values. In the second half of them,
  /// the inputs of a compiled program may have other sizes, or share a storage.
  Program draw(std::int64_t number) const;

 private:
  std::optional<Program> resized(Random& random) const;
  std::optional<Program> aliased(Random& random) const;

  Program first_;
  std::optional<Program> changed_;
  std::uint64_t seed_;
  std::int64_t count_;
  bool takes_non_finite_;
};

}  // namespace assay::properties
