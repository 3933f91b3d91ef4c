#include "assay/fuzz/ledger.hpp"

#include <algorithm>
#include <bit>

#include "assay/fuzz/minimise.hpp"
#include "assay/properties/shrink/complexity.hpp"

namespace assay::fuzz {
namespace {

bool is_simpler(const Failure& a, const Failure& b) {
  if (!a.is_program()) return a.text().size() < b.text().size();
  return properties::complexity(a.program) < properties::complexity(b.program);
}

}  // namespace

Finding describe(Failure failure, const Subject& subject, std::span<const Subject> witnesses) {
  Finding finding{Traits::of(failure).id(), std::move(failure)};
  finding.answers.push_back(own_answer(subject.backend->declaration().name, finding.failure));
  for (const Subject& witness : witnesses)
    finding.answers.push_back(answer_of(witness, finding.failure));
  return finding;
}

Finding* Ledger::enter(const Failure& raw, const Subject& subject,
                       std::span<const Subject> witnesses, bool hurried,
                       const std::function<bool()>& must_stop) {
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

  Failure shrunk = minimise(subject, raw, must_stop);
  const Traits traits = Traits::of(shrunk);
  const auto same = std::ranges::find(findings_, traits.id(), &Finding::id);
  if (same == findings_.end()) {
    traits_.push_back(traits);
    return &findings_.emplace_back(describe(std::move(shrunk), subject, witnesses));
  }
  const std::int64_t hits = ++same->hits;
  if (!is_simpler(shrunk, same->failure)) return nullptr;
  *same = describe(std::move(shrunk), subject, witnesses);
  same->hits = hits;
  return &*same;
}

}  // namespace assay::fuzz
