#include "assay/fuzz/findings/ledger.hpp"

#include <algorithm>
#include <bit>

#include "assay/fuzz/findings/evidence.hpp"
#include "assay/fuzz/findings/minimise.hpp"

namespace assay::fuzz {

void Ledger::forget() {
  std::erase_if(known_, [](const Known& known) { return !known.hung; });
}

void Ledger::enter(const Failure& raw, Record& record, const std::function<bool()>& must_stop) {
  const Traits seen = Traits::of(raw);
  const auto explanation = std::ranges::find_if(known_, [&](const Known& known) {
    return known.hung == raw.judgement.hung && known.traits.may_explain(seen);
  });
  if (explanation != known_.end() &&
      (explanation->hung || !std::has_single_bit(++explanation->occurrences))) {
    ++record.tally.hits[explanation->traits.id()];
    return;
  }
  const Failure shrunk = minimise(subject_, raw, must_stop);
  Finding finding = describe(shrunk, subject_, witnesses_, seed_);
  ++record.tally.hits[finding.id];
  const auto has_its_id = [&](const Known& known) { return known.traits.id() == finding.id; };
  if (std::ranges::none_of(known_, has_its_id))
    known_.push_back({Traits::of(shrunk), shrunk.judgement.hung});
  absorb(record.findings, std::move(finding));
}

}  // namespace assay::fuzz
