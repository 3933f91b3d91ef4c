// Faults in the parts of the engine that only laws reach.

#include "assay/mutants/faults/kinds.hpp"
#include "assay/mutants/parts/nested.hpp"
#include "assay/mutants/parts/tape.hpp"
#include "assay/mutants/parts/types.hpp"

namespace assay::mutants {
namespace {

using properties::Subject;
/// Each change's name, and a law that it breaks, by which parts/ knows it.
using Changes = std::initializer_list<std::pair<const char*, const char*>>;

template <class Part, class Make>
Mutants in_part(const std::string& family, const Part* Subject::* part, const Make& make,
                Changes changes) {
  Mutants all;
  for (const auto& [change, law] : changes) {
    const auto spoiled = make(family + "/" + law);
    const auto kept = std::make_shared<decltype(spoiled)>(spoiled);
    all.push_back({.place = family, .change = change, .replace_part = [=](Subject& subject) {
                     subject.*part = kept.get();
                   }});
  }
  return all;
}

}  // namespace

Mutants tape_faults() {
  return in_part("autograd", &Subject::tape,
                 [](const std::string& law) { return SpoiledTape(law); },
                 {{"gradient-in-another-shape", "gradient-shapes"},
                  {"gradient-counted-twice", "gradients-agree"},
                  {"loss-is-the-newest-variable", "extension"},
                  {"sibling-branches-share-a-tape", "branches"},
                  {"gradients-pile-up", "backward-twice"},
                  {"layer-skipped", "sequence"},
                  {"foreign-variable-accepted", "ownership"},
                  {"chain-freed-by-recursion", "long-chains"}});
}

Mutants type_solver_faults() {
  return in_part("types", &Subject::types, spoiled_types::library_for,
                 {{"repeated-step-fails", "idempotent"},
                  {"fills-left-holes-only", "symmetric"},
                  {"answers-with-the-left", "sound"},
                  {"two-symbols-never-unify", "most-general"},
                  {"no-side-is-protected", "twin"},
                  {"accepts-cycles", "no-cycles"},
                  {"keeps-half-a-failure", "atomic"},
                  {"resolve-is-not-idempotent", "resolve"},
                  {"solutions-are-forgotten", "monotone"},
                  {"relations-sleep", "wake-ups"},
                  {"bind-captures", "bind"},
                  {"bound-names-matter", "alpha"},
                  {"mutator-copies", "mutator"},
                  {"printer-drops-references", "text"},
                  {"late-sizes-are-ignored", "substitution"}});
}

Mutants nested_faults() {
  return in_part("nested", &Subject::nested, spoiled_nested::library_for,
                 {{"unwinds-to-shaped", "normal-form"},
                  {"unit-has-a-derivative", "ad-idempotent"},
                  {"ad-stops-at-arrays", "ad-commutes"},
                  {"erases-the-outer-layer-only", "erasure-commutes"},
                  {"unwinds-with-sides-swapped", "leaf-order"},
                  {"winds-unchecked", "wind-inverts"},
                  {"unwinding-forgets-inner-sizes", "unwound-kind"},
                  {"zip-trusts-units", "steps-invert"},
                  {"unnests-backwards", "unnest-associates"},
                  {"unwinds-backwards", "paths-agree"},
                  {"conversion-skips-units", "conversion"},
                  {"to-ad-of-normal-kinds-only", "to-ad-commutes"},
                  {"from-ad-ignores-the-value", "to-ad-undoes-from-ad"},
                  {"from-ad-fills-with-ones", "from-ad-zeroes"},
                  {"an-integer-stops-the-dot", "ad-adjoint"}});
}

}  // namespace assay::mutants
