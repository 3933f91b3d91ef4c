#include "assay/fuzz/findings/finding.hpp"

#include <algorithm>
#include <cmath>

namespace assay::fuzz {
namespace {

auto preference(const Finding& finding) {
  return std::tuple(!finding.is_open(), -gravity_of(finding.verdict),
                    -std::ceil(std::log2(finding.error) / 8), finding.complexity, finding.program);
}

/// A new sighting does not make a known finding new, or a flaky one steady.
Status status_after(Status earlier, Status later) {
  if (later != Status::fresh || earlier == Status::fresh) return later;
  return earlier == Status::flaky ? Status::flaky : Status::still_failing;
}

}  // namespace

std::int64_t Rate::runs_to_clear() const {
  const double rate = std::max<double>(static_cast<double>(failures), 1) /
                      std::max<double>(static_cast<double>(runs), 1);
  return static_cast<std::int64_t>(std::ceil(std::log(1e-6) / std::log1p(-rate / 2)));
}

std::string_view name(Status status) {
  constexpr std::array names{"new", "still failing", "flaky", "fixed", "unjudged"};
  return names.at(static_cast<std::size_t>(status));
}

std::string_view name(Symptom symptom) {
  constexpr std::array names{"signal", "hang",   "exception", "write", "non-finite", "zero",
                             "gross",  "slight", "shape",     "dtype", "acceptance", "law"};
  return names.at(static_cast<std::size_t>(symptom));
}

std::string_view name(Reach reach) {
  return std::array{"ordinary", "special", "extreme"}.at(static_cast<std::size_t>(reach));
}

Finding* absorb(std::vector<Finding>& findings, Finding seen) {
  const auto known = std::ranges::lower_bound(findings, seen.id, {}, &Finding::id);
  if (known == findings.end() || known->id != seen.id)
    return &*findings.insert(known, std::move(seen));

  Finding earlier = *known;
  Finding later = std::move(seen);
  if (later.checked < earlier.checked) std::swap(earlier, later);
  // A replay has the last word on its own case, and a sighting on a finding thought to be gone.
  const bool supersedes = later.program == earlier.program || !later.is_open();
  Finding joined = supersedes || preference(later) < preference(earlier) ? later : earlier;
  joined.origin = std::min(earlier.origin, later.origin,
                           [](const Origin& a, const Origin& b) { return a.time < b.time; });
  joined.checked = later.checked;
  if (joined.last_bad.empty())
    std::tie(joined.first_bad, joined.last_bad) = std::tie(earlier.first_bad, earlier.last_bad);
  if (!joined.rate && joined.program == earlier.program) joined.rate = earlier.rate;
  joined.status = status_after(earlier.status, later.status);
  const bool is_news = joined.program != known->program || joined.status != known->status;
  *known = std::move(joined);
  return is_news ? &*known : nullptr;
}

}  // namespace assay::fuzz
