#include "assay/checking/needed_sizes.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace assay::checking {

std::string SizeEvidence::text() const {
  return fmt::format("{} fails at {}, and passes at {}", name, fmt::join(failed, ", "),
                     fmt::join(passed, ", "));
}

/// A fault may miss by chance in one trial. So the least size matters only if most others pass.
std::vector<SizeEvidence> size_evidence(const Problem& problem, Judge& judge, const Trial& trial,
                                        double most_work) {
  std::vector<SizeEvidence> all;
  const Sizes usual = problem.usual_sizes();
  for (const AllowedSizes& allowed : problem.options.sizes) {
    const std::int64_t* found = trial.sizes.find(allowed.name());
    if (found == nullptr) continue;
    const std::int64_t size = *found, place = allowed.place_of(static_cast<double>(size));
    SizeEvidence& evidence = all.emplace_back(SizeEvidence{allowed.name(), {size}});
    const auto at = [&](std::int64_t wanted) {
      return allowed[std::clamp<std::int64_t>(wanted, 0, allowed.count() - 1)];
    };
    const std::int64_t third =
        place == 0 ? std::min(*usual.find(allowed.name()), at(15)) : at(2 * place);
    for (const std::int64_t other :
         std::set{at(0), at(place - 1), at(place + 1), at(place + 2), third}) {
      if (other == size || most_work <= 0) continue;
      const Judgement judgement = judge(trial.resized(allowed.name(), other), Depth::quick);
      most_work -=
          judgement.compilations > 0 || (judgement.failure && judgement.failure->is_fatal())
              ? HUGE_VAL
              : 8 * judgement.work;
      if (judgement.failure) evidence.failed.insert(other);
      if (judgement.verdict == Verdict::ok) evidence.passed.insert(other);
    }
    evidence.matters = place > 0 ? !evidence.failed.contains(at(0))
                                 : evidence.passed.size() >=
                                       evidence.failed.size() + (allowed.count() > 2 ? 1 : 0);
  }
  return all;
}

}  // namespace assay::checking
