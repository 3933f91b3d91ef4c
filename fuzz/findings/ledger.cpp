#include "assay/fuzz/findings/ledger.hpp"

#include <algorithm>
#include <bit>

#include "assay/fuzz/findings/evidence.hpp"
#include "assay/fuzz/findings/minimise.hpp"
#include "assay/fuzz/findings/steadiness.hpp"

namespace assay::fuzz {

void Ledger::forget() {
  std::erase_if(known_, [](const Known& known) { return !known.hung; });
}

bool Ledger::Known::explains(const Failure& raw, const Traits& seen) const {
  return hung == raw.judgement.hung && traits.may_explain(seen) &&
         gravity_of(raw.judgement.verdict) <= gravity && raw.error() <= 16 * error;
}

void Ledger::enter(const Failure& raw, Record& record, const std::function<bool()>& must_stop,
                   const std::function<void(const std::string&)>& announce) {
  const Traits seen = Traits::of(raw);
  const auto explanation =
      std::ranges::find_if(known_, [&](const Known& known) { return known.explains(raw, seen); });
  if (explanation != known_.end() &&
      (explanation->hung || subject_.backend->declaration().calls_per_program > 1 ||
       !std::has_single_bit(++explanation->occurrences))) {
    record.tally.hit(explanation->traits.id(), raw.error());
    return;
  }
  announce(seen.id());
  const Failure shrunk =
      raw.judgement.hung && must_stop() ? raw : minimise(subject_, raw, must_stop);
  Finding finding = describe(shrunk, subject_, witnesses_, seed_);
  if (confirmed_.emplace(finding.id, finding.verdict).second || finding.status == Status::flaky)
    confirm(finding, shrunk, subject_);
  announce("");
  record.tally.hit(finding.id, raw.error());
  const Known now{Traits::of(shrunk), shrunk.judgement.hung, gravity_of(shrunk.judgement.verdict),
                  std::max(raw.error(), shrunk.error())};
  const auto same =
      std::ranges::find(known_, finding.id, [](const Known& known) { return known.traits.id(); });
  if (same == known_.end()) {
    known_.push_back(now);
  } else {
    same->gravity = std::max(same->gravity, now.gravity);
    same->error = std::max(same->error, now.error);
  }
  absorb(record.findings, std::move(finding));
}

}  // namespace assay::fuzz
