// A back end in the worker's own process may crash, hang or eat memory, as the engine might.

#include <gmock/gmock.h>

#include <csignal>
#include <thread>

#include "assay/core/notation.hpp"
#include "assay/fuzz/search/explorer.hpp"
#include "assay/properties/laws/catalogue.hpp"
#include "fuzz/spoiled_subjects.hpp"

namespace assay::fuzz {
namespace {

using namespace std::chrono_literals;

Plan plan_of(std::initializer_list<const char*> ops, std::int64_t cases) {
  Plan plan{.scope = {.dtypes = {DType::f32}, .modes = {"value"}, .max_elements = 16},
            .cases = cases};
  for (const char* op : ops) plan.scope.operators.push_back(find_signature(op));
  return plan;
}

Outcome outcome_with(const std::function<void()>& disaster, const Plan& plan) {
  const Fault fault{.after = [&](const Step& step, const auto&, Literal& result) {
    if (step.op->name == "tanh" && result.size() > 1) disaster();
  }};
  return run_campaign(plan, [&] { return BackendSet{std::make_unique<SpoiledBackend>(fault)}; });
}

void expect_one_crash(const Outcome& outcome, const std::string& cause, std::int64_t cases) {
  const Record& record = outcome.records.front();
  EXPECT_EQ(record.tally.cases, cases);
  EXPECT_EQ(outcome.lost_blocks, 0);
  ASSERT_FALSE(record.findings.empty());
  for (const Finding& finding : record.findings) {
    EXPECT_EQ(finding.verdict, Verdict::crash);
    EXPECT_EQ(finding.op, "tanh");
    EXPECT_THAT(finding.reason, testing::HasSubstr(cause));
  }
}

TEST(Supervision, ACrashIsShrunkAndTheRunGoesOn) {
  Plan plan = plan_of({"neg", "exp", "tanh"}, 300);
  plan.jobs = 2;
  const Outcome outcome = outcome_with([] { std::raise(SIGSEGV); }, plan);
  expect_one_crash(outcome, "SIGSEGV", 300);
  EXPECT_EQ(outcome.records.front().findings.front().program,
            "x: f32[2] = 0\ny = tanh(x)\nreturn y\n");
}

TEST(Supervision, AHangIsAFinding) {
  Plan plan = plan_of({"neg", "exp", "tanh"}, 20);
  plan.limits.time = 1s;
  expect_one_crash(outcome_with([] { std::this_thread::sleep_for(1h); }, plan), "no answer", 20);
}

TEST(Supervision, EatingMemoryIsAFinding) {
  Plan plan = plan_of({"neg", "exp", "tanh"}, 12);
  plan.limits.memory = 64 << 20;
  const auto eat = [] {
    const std::vector<char> hoard(128 << 20, 1);
    std::this_thread::sleep_for(std::chrono::hours(hoard.back()));
  };
  expect_one_crash(outcome_with(eat, plan), "64 MiB", 12);
}

TEST(Supervision, ACrashInsideALawIsAFinding) {
  Plan plan = plan_of({}, 20);
  plan.laws = properties::laws_under("roundtrip/npy");
  plan.only_laws = true;
  Spoiled spoiled;
  spoiled.carriers.npy = [](const Literal& x) {
    if (x.size() > 1) std::abort();
    return x;
  };
  const Record record = run_campaign(plan, [&] { return spoiled.backend_set(); }).records.front();
  EXPECT_EQ(record.tally.cases, 20);
  ASSERT_EQ(record.findings.size(), 1);
  EXPECT_THAT(record.findings[0].reason, testing::HasSubstr("SIGABRT"));
  EXPECT_EQ(record.findings[0].elements, 2);
}

std::string first_cases(const Plan& plan, std::int64_t number) {
  const Block block = Block::of(plan, number);
  Explorer explorer(block);
  std::string text;
  for (int place = 0; place < 8; ++place)
    text += program_text(std::get<Program>(explorer.draw(place)));
  return text;
}

TEST(GateCases, DoNotDependOnTheOtherOperators) {
  Plan few = plan_of({"exp", "tanh"}, 0);
  Plan more = plan_of({"abs", "exp", "sum", "tanh"}, 0);
  few.depth = more.depth = 8;
  EXPECT_EQ(first_cases(few, 1), first_cases(more, 3));
  EXPECT_NE(first_cases(few, 0), first_cases(more, 0));
}

/// How many of a block's cases satisfy `holds`, once it has learnt from `taught`.
int count_after(const Plan& plan, const std::vector<std::string>& taught,
                const oracles::Judgement& judgement,
                const std::function<bool(const Program&)>& holds) {
  const Block block = Block::of(plan, 0);
  Explorer explorer(block);
  for (const std::string& text : taught) explorer.learn(parse_program(text), {judgement});
  int count = 0;
  for (int place = 0; place < 1000; ++place)
    count += holds(std::get<Program>(explorer.draw(place))) ? 1 : 0;
  return count;
}

TEST(Explorer, MutatesWhatCameCloseToItsBound) {
  const Plan plan = plan_of({"exp"}, 1000);
  const auto is_relative = [](const Program& program) { return program.inputs[0].name == "near"; };
  EXPECT_GT(count_after(plan, {"near: f32[2] = 3\ny = exp(near)"}, {.closeness = 0.6}, is_relative),
            40);
  EXPECT_EQ(count_after(plan, {"near: f32[2] = 3\ny = exp(near)"}, {.closeness = 0.1}, is_relative),
            0);
}

TEST(Explorer, TurnsToWhatIsNotJudgedYet) {
  const Plan plan = plan_of({"exp", "neg"}, 1000);
  const std::vector<std::string> judged{"x: f32[2] = 3\ny = exp(x)",
                                        "x: f32[2] strides(2) = 3\ny = exp(x)"};
  const auto is_neg = [](const Program& program) { return program.steps[0].op->name == "neg"; };
  EXPECT_GT(count_after(plan, judged, {}, is_neg),
            count_after(plan, judged, {Verdict::undecided}, is_neg) + 40);
}

}  // namespace
}  // namespace assay::fuzz
