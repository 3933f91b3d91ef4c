// Every law holds on right implementations, and is broken by a wrong one.

#include <gmock/gmock.h>

#include "assay/oracles/backends/reference_backend.hpp"
#include "assay/properties/laws/catalogue.hpp"
#include "fuzz/spoiled_subjects.hpp"

namespace assay::fuzz {
namespace {

using properties::Law;

Plan plan_of(std::string_view prefix, std::int64_t cases) {
  Plan plan{.scope = properties::Scope::everything(),
            .seed = 1,
            .cases = cases,
            .laws = properties::laws_under(prefix),
            .only_laws = true};
  plan.scope.max_elements = 300;
  return plan;
}

Record record_of(const Plan& plan, const Spoiled& spoiled = {}) {
  return run_campaign(plan, [&] { return spoiled.backend_set(); }).records.front();
}

std::vector<std::string> law_names() {
  std::vector<std::string> names;
  for (const Law& law : properties::laws()) names.emplace_back(law.name);
  // The engine is immutable. python/tests/test_writes.py holds PyTorch to these.
  std::erase_if(names, [](const std::string& name) { return name.starts_with("writes/"); });
  return names;
}

void expect_no_finding(const Record& record) {
  for (const Finding& finding : record.findings) ADD_FAILURE() << finding.program << finding.reason;
}

class EveryLaw : public testing::TestWithParam<std::string> {};

INSTANTIATE_TEST_SUITE_P(Laws, EveryLaw, testing::ValuesIn(law_names()), [](const auto& info) {
  std::string name = info.param;
  std::ranges::replace_if(name, [](char c) { return c == '/' || c == '-'; }, '_');
  return name;
});

TEST_P(EveryLaw, HoldsOnTheEngine) {
  const Record record = record_of(plan_of(GetParam(), 400));
  expect_no_finding(record);
  EXPECT_GT(record.tally.verdicts[Verdict::ok], 340);
  EXPECT_EQ(record.tally.verdicts[Verdict::unsupported], 0);
}

TEST_P(EveryLaw, IsBrokenShrunkAndReplayedOnASpoiledSubject) {
  const Spoiled spoiled = spoiled_for(GetParam());
  Plan plan = plan_of(GetParam(), 60);
  plan.scope.dtypes = {DType::f32, DType::i64};
  plan.scope.operators.clear();
  for (const char* op : spoiled.operators) plan.scope.operators.push_back(find_signature(op));
  const Record record = record_of(plan, spoiled);
  ASSERT_FALSE(record.findings.empty());
  const Finding finding = std::ranges::min(record.findings, {}, &Finding::elements);
  EXPECT_LE(finding.elements, 4) << finding.program;

  const properties::SharedCase saved = properties::parse_law_case(finding.program);
  const Failure again = Failure::of(saved, saved->check(spoiled.backend_set().judged().front()));
  EXPECT_EQ(Traits::of(again).id(), finding.id);
  EXPECT_EQ(saved->check(Spoiled{}.backend_set().judged().front()).verdict, Verdict::ok);
}

TEST(Laws, HoldOnTheReference) {
  const auto backend_set = [] { return BackendSet{oracles::reference_backend()}; };
  Plan plan = plan_of("", 1100);
  const BackendSet plain = backend_set();
  std::erase_if(plan.laws, [&](const Law* law) { return !law->concerns(plain.judged().front()); });
  const Record record = run_campaign(plan, backend_set).records.front();
  expect_no_finding(record);
  EXPECT_GT(record.tally.verdicts[Verdict::ok], 900);
}

TEST(Laws, AFindingShrinksToItsMinimumAndIsNamedByItsNeeds) {
  const Spoiled spoiled = spoiled_for("refusal/dim");
  Plan plan = plan_of("refusal/dim", 100);
  plan.scope.operators = {find_signature("unsqueeze")};
  const Record record = record_of(plan, spoiled);
  ASSERT_EQ(record.findings.size(), 1);
  EXPECT_EQ(record.findings[0].id, "refusal-dim-unsqueeze-wrong-dim.range");
  EXPECT_EQ(record.findings[0].program,
            "law: refusal/dim\nx: f32[] = 0\ny = unsqueeze(x, dim=1)\nreturn y\n");
  EXPECT_EQ(record.tally.hits.at(record.findings[0].id), 100);
}

TEST(Laws, ALostNanPayloadBreaksARoundTrip) {
  Spoiled spoiled;
  spoiled.carriers.npy = [](const Literal& x) { return Literal::of(x.dtype, x.shape, x.values()); };
  const auto saved = properties::parse_law_case("law: roundtrip/npy\nx: f16[] = nan");
  EXPECT_THAT(saved->check(spoiled.backend_set().judged().front()).reason,
              testing::HasSubstr("payload"));
}

TEST(Laws, ACaseReadsTheSameWithAnyLineEnds) {
  for (const char* text : {"# note\rlaw: types/twin\runify ?a ()\rsolve",
                           "law: types/twin\r\nunify ?a ()\r\nsolve\r\n"})
    EXPECT_EQ(properties::parse_law_case(text)->body(), "unify ?a ()\nsolve\n");
}

TEST(Laws, TakeASixthOfAMixedCampaignAndSpareAForeignBackEnd) {
  Plan plan = plan_of("", 1200);
  plan.only_laws = false;
  plan.scope.max_elements = 8;
  const Tally tally = campaign_on({}, plan).tally;
  Counts of_laws;
  for (const auto& [law, counts] : tally.laws) of_laws += counts;
  EXPECT_NEAR(of_laws.total(), 200, 50);
  EXPECT_FALSE(tally.laws.contains("roundtrip/npy"));
  EXPECT_EQ(campaign_on({}, plan_of("roundtrip/npy", 10)).tally.verdicts[Verdict::unsupported], 10);
}

TEST(Laws, RepeatForAnyNumberOfJobs) {
  const auto trace = [](int jobs) {
    Plan plan = plan_of("index", 300);
    plan.scope.dtypes = {DType::f32};
    plan.jobs = jobs;
    std::string text;
    const Record record = record_of(plan, spoiled_for("index/reading"));
    for (const Finding& finding : record.findings)
      text += finding.id + std::to_string(record.tally.hits.at(finding.id)) + finding.program;
    return text;
  };
  const std::string alone = trace(1);
  EXPECT_NE(alone, "");
  EXPECT_EQ(alone, trace(3));
}

}  // namespace
}  // namespace assay::fuzz
