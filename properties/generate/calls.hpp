#pragma once

#include "assay/core/program.hpp"
#include "assay/properties/generate/random.hpp"
#include "assay/properties/generate/scope.hpp"

namespace assay::properties {

/// Whether every operator step has a result, and every direction its primal's shape.
bool runs(const Program& program);

/// A later call of a program, counted from 1. No kind of values comes twice before all have come.
Program with_other_values(const Program& first, std::uint64_t seed, std::int64_t call,
                          const Scope& scope);

/// A call with another size, after `first` as its earlier call. It is `first` if that is not valid.
Program after_another_size(const Program& first, Random& random);

/// The calls of one program, for a back end on which a new program is dear and new values are not.
class Calls {
 public:
  Calls(Program first, std::uint64_t seed, const Scope& scope, std::int64_t count);

  /// The first call is the program itself. The others have new values. In the second half of them,
  /// the inputs of a compiled program may have other sizes, or share a storage.
  Program draw(std::int64_t number) const;

 private:
  std::optional<Program> aliased(Random& random) const;

  Program first_;
  std::optional<Program> changed_;
  std::uint64_t seed_;
  std::int64_t count_;
  bool takes_non_finite_;
};

}  // namespace assay::properties
