#pragma once

#include <array>

#include "assay/oracles/backend.hpp"

namespace assay::oracles {

/// A parameter with a default, which is no operand.
inline bool is_option(const Parameter& parameter) {
  return parameter.fallback && parameter.takes != Takes::operand;
}

struct RestrictionFlag {
  /// Its name in the protocol.
  const char* key;
  bool Restriction::* allows;
  /// What it allows, in words.
  const char* subject;
};

inline constexpr std::array restriction_flags{
    RestrictionFlag{"other_options", &Restriction::other_options,
                    "options other than the defaults"},
    RestrictionFlag{"strided", &Restriction::strided, "strided inputs"},
    RestrictionFlag{"broadcasting", &Restriction::broadcasting, "broadcasting"},
    RestrictionFlag{"mixed_dtypes", &Restriction::mixed_dtypes, "mixed dtypes"},
    RestrictionFlag{"numbers", &Restriction::numbers, "numbers as operands"},
    RestrictionFlag{"empty", &Restriction::empty, "empty tensors"},
    RestrictionFlag{"non_finite", &Restriction::non_finite, "non-finite inputs"},
    RestrictionFlag{"refusals", &Restriction::refusals, "refusals"}};

}  // namespace assay::oracles
