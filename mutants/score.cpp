#include "assay/mutants/score.hpp"

#include <atomic>
#include <future>

#include "assay/fuzz/search.hpp"
#include "assay/mutants/usual_test.hpp"
#include "assay/properties/laws/catalogue.hpp"

namespace assay::mutants {
namespace {

fuzz::Plan blocks_that_reach(const Mutant& mutant, fuzz::Plan plan) {
  plan.only_laws = !mutant.is_operator();
  plan.laws = properties::laws_under(mutant.place + "/");
  if (mutant.is_operator()) plan.scope.operators = {find_signature(mutant.place)};
  return plan;
}

Score score_of(const Mutant& mutant, const fuzz::Plan& plan) {
  Score score{&mutant};
  const fuzz::Bench bench = mutant.bench();
  fuzz::Search search(blocks_that_reach(mutant, plan), bench, 1);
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
  if (mutant.is_operator()) score.fails_usual_test = usual_test_fails(mutant, plan.seed);
  return score;
}

}  // namespace

std::vector<Score> score(const Mutants& mutants, const fuzz::Plan& plan) {
  std::vector<Score> scores(mutants.size());
  std::atomic<std::size_t> next = 0;
  std::vector<std::future<void>> jobs(plan.jobs);
  for (std::future<void>& job : jobs) {
    job = std::async(std::launch::async, [&] {
      for (std::size_t i = next++; i < mutants.size(); i = next++)
        scores[i] = score_of(mutants[i], plan);
    });
  }
  for (std::future<void>& job : jobs) job.get();
  return scores;
}

}  // namespace assay::mutants
