#pragma once

#include "assay/fuzz/findings/finding.hpp"

namespace assay::fuzz {

/// From what the finding stores. It needs no back end, and works on those of every release.
Profile profile_of(const Finding& finding);

/// The lowest leads a group, so that nothing that is far off lies under something slight.
inline auto precedence_of(const Profile& profile) {
  return std::tuple(profile.tier == Tier::fragile, profile.tier == Tier::internal, !profile.far_off,
                    profile.tier);
}

/// Why it ranks where it does, such as "silently wrong on ordinary inputs".
std::string harm_of(const Finding& finding);

}  // namespace assay::fuzz
