#include <gmock/gmock.h>

#include "assay/mutants/proofs.hpp"
#include "assay/mutants/report.hpp"
#include "assay/mutants/sweep/sweep.hpp"

namespace assay::mutants {
namespace {

const fuzz::Plan gate{
    .scope = properties::Scope::everything(), .jobs = 2, .depth = fuzz::engine_gate_depth};

Mutants every(std::size_t stride, const Mutants& all) {
  Mutants sample;
  for (std::size_t i = 0; i < all.size(); i += stride) sample.push_back(all[i]);
  return sample;
}

TEST(Mutants, NamesAreDistinctAndPlacesExist) {
  std::set<std::string> names;
  for (const Mutants& list : {faults(), variants()}) {
    for (const Mutant& mutant : list) {
      EXPECT_TRUE(names.insert(mutant.name()).second) << mutant.name();
      EXPECT_EQ(find_signature(mutant.place) != nullptr, mutant.is_operator()) << mutant.name();
    }
  }
}

TEST(Mutants, TheGateCatchesASampleOfTheFaults) {
  const Mutants sample = every(3, faults());
  for (const Score& each : score(sample, gate)) EXPECT_TRUE(each.finding) << each.mutant->name();
}

TEST(Mutants, EveryAllowanceIsNeededAndTight) {
  for (const Proof& proof : prove_allowances()) EXPECT_TRUE(proof.holds()) << proofs_text({proof});
}

TEST(Mutants, TheSweepNoticesAnEntryThatGotWorse) {
  fuzz::Plan plan{.scope = properties::Scope::everything()};
  plan.scope.operators = {find_signature("exp")};
  const SweepTable now = sweep(plan);
  ASSERT_EQ(now.size(), 21);
  SweepTable before = parse_table(table_text(now));
  EXPECT_EQ(before, now);
  EXPECT_THAT(worse_entries(before, now), testing::IsEmpty());
  --before.at({"exp", "f32", "value"}).front().value().front();
  EXPECT_THAT(worse_entries(before, now),
              testing::ElementsAre(testing::StartsWith("exp value f32, everywhere at depth 128")));
}

TEST(Mutants, TheUsualTestSeesAWrongSignAndMissesIgnoredStrides) {
  Mutants two = faults();
  std::erase_if(two, [](const Mutant& each) {
    return each.name() != "neg/ignores-strides" && each.name() != "cos/sign";
  });
  const std::vector<Score> scores = score(two, gate);
  ASSERT_EQ(scores.size(), 2);
  EXPECT_EQ(scores[0].fails_usual_test, false);
  EXPECT_EQ(scores[1].fails_usual_test, true);
}

TEST(Mutants, AFaultThatChangesNothingIsReportedAsMissed) {
  const Mutants harmless{{"neg", "harmless", [](const Call& call) { return call.results(); }}};
  const Report report{score(harmless, gate)};
  EXPECT_FALSE(report.passes());
  EXPECT_THAT(report.text(), testing::HasSubstr("Caught 0 of 1"));
  EXPECT_THAT(report.json(), testing::HasSubstr(R"("planted":1,"caught":0)"));
}

}  // namespace
}  // namespace assay::mutants
