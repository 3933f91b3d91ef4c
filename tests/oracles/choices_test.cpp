#include <gmock/gmock.h>

#include "verdicts.hpp"

namespace assay::oracles {
namespace {

void expect_only(const std::string& text, const std::string& type,
                 const std::vector<std::string>& right, const std::vector<std::string>& lies) {
  const std::string start = type + " = ";
  for (const std::string& answer : right)
    EXPECT_EQ(name(verdict(text, start + answer)), "ok") << text << "\n" << answer;
  for (const std::string& answer : lies)
    EXPECT_EQ(name(verdict(text, start + answer)), "wrong") << text << "\n" << answer;
}

std::string slope_of(const std::string& call, const std::string& at) {
  return "x: f32[1] = " + at + "\ng: f32[1] = 2\ny = " + call + "\nd = vjp(y, x, g)";
}

TEST(Choices, AJumpAdmitsEitherBranchAndNothingBetween) {
  expect_only("a: f32[1] = 3\nb: f32[1] = nan\ny = copysign(a, b)", "f32[1]", {"3", "-3"},
              {"0", "1e30", "nan"});
  expect_only(slope_of("softplus(x, threshold=1.0)", "1"), "f32[1]", {"2", "1.4621172"},
              {"1.7", "0", "1e30"});
  expect_only(
      "x: f32[1,1,1,2] = [[[[5, 9]]]]\np: f32[1,1,1,2] = 0\n"
      "y = grid_sample(x, p, mode=\"nearest\", padding_mode=\"reflection\")",
      "f32[1,1,1,1]", {"5", "9"}, {"7", "0"});
}

TEST(Choices, WhatMeetsAnInfinityIsNoOtherNumber) {
  expect_only("x: f32[1] = 1000\ny = to(x, f8e4m3)", "f8e4m3[1]", {"448", "nan"}, {"-448", "1"});
  expect_only("a: c64[1] = inf\nb: c64[1] = 2+1j\ny = mul(a, b)", "c64[1]", {"inf", "nan"},
              {"0", "7"});
  expect_only("c: f32[1,1] = 4\na: f32[1,1] = inf\nb: f32[1,1] = 1\ny = addmm(c, a, b, alpha=0.0)",
              "f32[1,1]", {"4", "nan"}, {"0", "1e30"});
}

TEST(Choices, ASingularSlopeHasFewAnswers) {
  expect_only(slope_of("sqrt(x)", "0"), "f32[1]", {"inf", "nan"}, {"0", "1e30"});
  expect_only(slope_of("log(x)", "-4"), "f32[1]", {"-0.5", "nan"}, {"0.5"});
  expect_only(slope_of("relu(x)", "nan"), "f32[1]", {"0", "2", "nan"}, {"-2", "1e30"});
  expect_only(slope_of("gelu(x)", "inf"), "f32[1]", {"2", "nan"}, {"1", "1e30"});
  expect_only(slope_of("tanh(x)", "inf"), "f32[1]", {"0", "nan"}, {"2"});
}

TEST(Choices, TheSlopeOfSincNearZeroIsDecided) {
  expect_only(slope_of("sinc(x)", "1e-10"), "f32[1]", {"-6.5797363e-10"}, {"0", "0.9"});
}

TEST(Choices, WhatStaysOpenIsCounted) {
  const Program program = parse_program(
      "x: f32[3] = [0, 1, 4]\ng: f32[3] = 1\ny = sqrt(x)\nz = sin(y)\nd = vjp(z, x, g)");
  const Judgement judgement = judge(*reference_backend(), program).back();
  EXPECT_EQ(judgement.verdict, Verdict::ok);
  EXPECT_EQ(judgement.open_elements, 1);
}

TEST(RunningStatistics, FollowTheMomentumAndTheUnbiasedVariance) {
  const Program program = parse_program(
      "x: f32[2,1] = [[1], [5]]\nm: f32[1] = 1\nv: f32[1] = 4\n"
      "y = batch_norm(x, m, v, training=true, momentum=0.25)");
  Execution execution = reference_backend()->run(program);
  EXPECT_EQ(Judge(program)(execution, {}).back().open_elements, 2);
  const auto leaving = [&](double mean, double variance) {
    const auto vector = [](double x) {
      return Literal::of(DType::f32, {1}, std::vector<Number>{x});
    };
    execution.aftermath = Aftermath{{{"m", vector(mean)}, {"v", vector(variance)}}};
    return Judge(program)(execution, {}).back().verdict;
  };
  EXPECT_EQ(leaving(1.5, 5), Verdict::ok);
  EXPECT_EQ(leaving(1.5, 4), Verdict::wrong);
  EXPECT_EQ(leaving(2.5, 5), Verdict::wrong);
}

}  // namespace
}  // namespace assay::oracles
