#include "assay/fuzz/findings/ledger.hpp"

#include <algorithm>
#include <bit>

#include "assay/core/storages.hpp"
#include "assay/fuzz/findings/evidence.hpp"
#include "assay/fuzz/findings/minimise.hpp"
#include "assay/fuzz/findings/steadiness.hpp"
#include "assay/properties/shrink/passes.hpp"

namespace assay::fuzz {
namespace {

/// So many findings that differ only in an operator are taken for one defect of the compiler.
constexpr std::int64_t family_size = 3;

/// The order of its writes and other steps, and its last operator. Views do not count.
std::string skeleton_of(const Program& program) {
  std::string skeleton;
  for (const Step& step : program.steps) {
    if (step.writes()) {
      skeleton += "write ";
    } else if (&step == &program.steps.back() && !program.writes()) {
      skeleton += step.op->name;
    } else if (!step.op->traits.view) {
      skeleton += "step ";
    }
  }
  return skeleton;
}

/// So much of a compiler's error names its cause, and not yet its temporary files.
std::string wording_of(const Failure& failure) {
  constexpr std::size_t length = 240;
  if (failure.judgement.verdict != Verdict::crash ||
      !failure.judgement.reason.starts_with("it refused"))
    return "";
  std::string words = failure.judgement.reason;
  std::erase_if(words, [](char letter) { return letter >= '0' && letter <= '9'; });
  return words.size() < length ? "" : words.substr(0, length);
}

/// Other parts of a compiled graph say nothing of which defect this is.
Failure without_bystanders(Failure failure) {
  Program& program = failure.program;
  if (!failure.judgement.is_joint || !failure.judgement.mismatch || !failure.has_step() ||
      uses_memory(program) || std::ranges::any_of(program.steps, &Step::is_derivative))
    return failure;
  program.outputs = program.steps[failure.step].results;
  program = properties::pruned(std::move(program));
  failure.step = program.steps.size() - 1;
  return failure;
}

}  // namespace

void Ledger::forget() {
  std::erase_if(known_, [](const Known& known) { return !known.hung; });
}

bool Ledger::Known::explains(const Failure& raw, const Traits& seen) const {
  return hung == raw.judgement.hung && traits.may_explain(seen) &&
         gravity_of(raw.judgement.verdict) <= gravity && raw.error() <= 16 * error;
}

/// A defect in how a compiler orders steps shows with nearly every operator.
Ledger::Known* Ledger::relative_of(const Failure& raw, const Traits& seen) {
  if (!subject_.backend->declaration().conventions.hides_steps) return nullptr;
  // What is fragile in one step is so before whichever step follows.
  const auto shares_a_step = [&](const Known& known) {
    return known.traits.kind == Verdict::fragile && known.traits.is_kind_of(seen) &&
           std::ranges::includes(seen.operators, known.traits.operators);
  };
  if (const auto found = std::ranges::find_if(known_, shares_a_step); found != known_.end())
    return &*found;
  if (const std::string wording = wording_of(raw); !wording.empty()) {
    const auto found = std::ranges::find(known_, wording, &Known::wording);
    if (found != known_.end()) return &*found;
  }
  const std::string skeleton = skeleton_of(raw.program);
  std::vector<Known*> family;
  for (Known& known : known_) {
    if (known.skeleton.empty() || known.skeleton != skeleton) continue;
    Traits with_its_operators = seen;
    with_its_operators.operators = known.traits.operators;
    if (known.explains(raw, with_its_operators)) family.push_back(&known);
  }
  return std::ssize(family) >= family_size ? family.front() : nullptr;
}

void Ledger::enter(const Failure& raw, Record& record, const std::function<bool()>& must_stop,
                   const std::function<void(const std::string&)>& announce) {
  const Failure part = without_bystanders(raw);
  const Traits seen = Traits::of(part);
  const auto explanation =
      std::ranges::find_if(known_, [&](const Known& known) { return known.explains(raw, seen); });
  if (explanation != known_.end() &&
      (explanation->hung || subject_.backend->declaration().calls_per_program > 1 ||
       !std::has_single_bit(++explanation->occurrences))) {
    record.tally.hit(explanation->traits.id(), raw.error());
    return;
  }
  if (Known* relative = explanation == known_.end() ? relative_of(part, seen) : nullptr;
      relative != nullptr && !std::has_single_bit(++relative->occurrences)) {
    record.tally.hit(relative->traits.id(), raw.error());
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
  const Known now{Traits::of(shrunk),
                  shrunk.judgement.hung,
                  gravity_of(shrunk.judgement.verdict),
                  std::max(raw.error(), shrunk.error()),
                  shrunk.judgement.is_joint &&
                          subject_.backend->declaration().conventions.hides_steps &&
                          finding.steps > 1 &&
                          (raw.program.writes() || !raw.program.steps.back().is_derivative())
                      ? skeleton_of(part.program)
                      : "",
                  wording_of(shrunk)};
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
