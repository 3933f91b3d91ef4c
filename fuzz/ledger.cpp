#include "assay/fuzz/ledger.hpp"

#include <algorithm>
#include <bit>

#include "assay/fuzz/minimise.hpp"
#include "assay/properties/shrink/complexity.hpp"

namespace assay::fuzz {

Finding describe(Failure failure, const oracles::Backend& backend,
                 std::span<oracles::Backend* const> witnesses) {
  Finding finding{Traits::of(failure).id(), std::move(failure)};
  finding.answers.push_back(own_answer(backend.declaration().name, finding.failure));
  for (oracles::Backend* witness : witnesses)
    finding.answers.push_back(answer_of(*witness, finding.failure));
  return finding;
}

Finding* Ledger::enter(const Failure& raw, oracles::Backend& backend,
                       std::span<oracles::Backend* const> witnesses, bool hurried) {
  const Traits seen = Traits::of(raw);
  const auto known =
      std::ranges::find_if(traits_, [&](const Traits& traits) { return traits.may_explain(seen); });
  if (known != traits_.end()) {
    Finding& explanation = findings_[known - traits_.begin()];
    if (!std::has_single_bit(++occurrences_[explanation.id]) || hurried) {
      ++explanation.hits;
      return nullptr;
    }
  }

  Failure shrunk = minimise(backend, raw);
  const Traits traits = Traits::of(shrunk);
  const auto same = std::ranges::find(findings_, traits.id(), &Finding::id);
  if (same == findings_.end()) {
    traits_.push_back(traits);
    return &findings_.emplace_back(describe(std::move(shrunk), backend, witnesses));
  }
  const std::int64_t hits = ++same->hits;
  if (!(properties::complexity(shrunk.program) < properties::complexity(same->failure.program)))
    return nullptr;
  *same = describe(std::move(shrunk), backend, witnesses);
  same->hits = hits;
  return &*same;
}

}  // namespace assay::fuzz
