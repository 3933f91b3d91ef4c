#pragma once

#include <optional>

#include "assay/core/program.hpp"
#include "assay/properties/generate/scope.hpp"

namespace assay::properties {

/// The cases of a campaign on a compiler. Short programs go through the operators in turn, and each
/// is called a few times in a row. A case depends only on the seed, the scope and its number.
class Schedule {
 public:
  Schedule(std::uint64_t seed, const Scope& scope);

  std::optional<Program> draw(std::int64_t number);

  /// Programs of one kind have their own count, which says whose turn it is.
  enum class Kind { hazard, moving_hazard, pair, single, pattern, chain, graph };

 private:
  struct Slot {
    Kind kind;
    std::int64_t first_case, earlier_of_its_kind;
  };

  std::optional<Program> draw_program(Kind kind, std::int64_t turn, std::uint64_t seed) const;

  std::uint64_t seed_;
  Scope scope_;
  /// In the order of their turns. A null is a step that changes nothing.
  std::vector<const Signature*> operators_, weighted_, movers_;
  /// They repeat every `period_` cases.
  std::vector<Slot> slots_;
  std::int64_t period_ = 0;
  /// The latest program, and the number of its first case.
  std::optional<Program> program_;
  std::int64_t first_case_ = -1;
};

}  // namespace assay::properties
