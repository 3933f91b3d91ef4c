#include "assay/mutants/score.hpp"

#include "assay/fuzz/search/search.hpp"
#include "assay/mutants/threads.hpp"
#include "assay/mutants/usual_test.hpp"
#include "assay/properties/laws/catalogue.hpp"

namespace assay::mutants {
namespace {

/// An operator's own blocks and then those of every law, or the laws of a part's family.
std::vector<fuzz::Plan> blocks_that_reach(const Mutant& mutant, const fuzz::Plan& gate) {
  fuzz::Plan own = gate, laws = gate;
  laws.only_laws = true;
  laws.laws = properties::laws_under(mutant.is_operator() ? "" : mutant.place + "/");
  if (!mutant.is_operator()) return {laws};
  own.scope.operators = {find_signature(mutant.place)};
  own.laws.clear();
  return {own, laws};
}

void search_on(Score& score, const fuzz::Plan& plan) {
  const fuzz::BackendSet backend_set = score.mutant->backend_set();
  fuzz::Search search(plan, backend_set, 1);
  for (std::int64_t block = 0; !score.finding && block < search.plan().block_count(); ++block) {
    search.run_block(block, 0, std::nullopt, [&](const fuzz::Batch& one_case) {
      ++score.cases;
      for (const fuzz::Finding& finding : one_case.outcome.records.front().findings) {
        if (!finding.is_grave(false)) continue;
        score.finding = finding;
        search.stop();
      }
    });
  }
}

Score score_of(const Mutant& mutant, const fuzz::Plan& gate) {
  Score score{&mutant};
  for (const fuzz::Plan& plan : blocks_that_reach(mutant, gate)) search_on(score, plan);
  if (mutant.is_operator()) score.fails_usual_test = usual_test_fails(mutant, gate.seed);
  return score;
}

}  // namespace

std::vector<Score> score(const Mutants& mutants, const fuzz::Plan& plan) {
  std::vector<Score> scores(mutants.size());
  for_each_index(mutants.size(), plan.jobs,
                 [&](std::size_t i) { scores[i] = score_of(mutants[i], plan); });
  return scores;
}

}  // namespace assay::mutants
