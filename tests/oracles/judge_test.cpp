#include "assay/oracles/judging/judge.hpp"

#include <gtest/gtest.h>

#include "assay/core/notation.hpp"
#include "assay/oracles/backends/reference_backend.hpp"
#include "verdicts.hpp"

namespace assay::oracles {
namespace {

TEST(Judge, GradesByDistance) {
  const std::string exp = "x: f32[] = 1\ny = exp(x)";
  EXPECT_EQ(verdict(exp, "f32[] = 2.7182827"), Verdict::ok);
  EXPECT_EQ(verdict(exp, "f32[] = 2.7183"), Verdict::imprecise);
  EXPECT_EQ(verdict(exp, "f32[] = 2.72"), Verdict::wrong);
  EXPECT_EQ(verdict(exp, "f32[] = nan"), Verdict::wrong);
}

TEST(Judge, TakesTheRoundingOfOtherSoundFormulas) {
  const std::string second_order = "g: f32[] = 1\nd = vjp(y, x, g)\nh = vjp(d, x, g)";
  const std::vector<std::pair<std::string, std::string>> table{
      {"x: f32[30] = 1\ny = mean(x)", "f32[] = 0.9999993"},
      {"x: f32[4] = [3, 0, -2, -1]\ny = layer_norm(x, [4])",
       "f32[4] = [1.6035652, -1.6e-8, -1.0690435, -0.53452176]"},
      {"x: f32[] = 8\ny = softplus(x)\n" + second_order, "f32[] = 0.0003355211"},
      {"x: c64[1,1] = 0\nw: c64[1,1,1] = 0\nb: c64[1] = 1+5.9604645e-08j\ny = conv1d(x, w, b)",
       "c64[1,1] = 1"},
      {"x: f32[1,1] = 0.34116492\ng: f32[] = 1\ny = det(x)\nd = vjp(y, x, g)",
       "f32[1,1] = 0.99999994"},
      {"x: f32[2] = [0, 3]\ng: f32[] = 0.4528708\nv: f32[2] = 1\ny = prod(x)\nd = vjp(y, x, g)\n"
       "h = vjp(d, x, v)",
       "f32[2] = 0.45287076"},
  };
  for (const auto& [text, answer] : table) EXPECT_EQ(verdict(text, answer), Verdict::ok) << text;
}

TEST(Judge, BlamesAModifiedInputOnTheStepThatReadsIt) {
  const Program program = parse_program("x: f32[] = 1\ny = neg(x)\nz = exp(y)");
  Execution execution = reference_backend()->run(program);
  execution.modified_inputs = {"x"};
  const std::vector<Judgement> judgements = Judge(program)(execution, {});
  EXPECT_EQ(judgements[0].verdict, Verdict::wrong);
  EXPECT_EQ(judgements[1].verdict, Verdict::ok);
}

TEST(Judge, WantsTheExactDtypeAndShape) {
  EXPECT_EQ(verdict("x: f32[] = 1\ny = neg(x)", "f64[] = -1"), Verdict::wrong);
  EXPECT_EQ(verdict("x: f32[] = 1\ny = neg(x)", "f32[1] = -1"), Verdict::wrong);
}

TEST(Judge, MindsTheSignOfZeroOnlyInDataMovement) {
  EXPECT_EQ(verdict("x: f32[] = -0.0\ny = relu(x)", "f32[] = 0"), Verdict::ok);
  EXPECT_EQ(verdict("x: f32[] = -0.0\ny = reshape(x, [1])", "f32[1] = 0"), Verdict::wrong);
}

TEST(Judge, TakesTheLimitOrTheFormulaAtInfinity) {
  EXPECT_EQ(verdict("x: f32[] = -inf\ny = gelu(x)", "f32[] = nan"), Verdict::ok);
  EXPECT_EQ(verdict("x: f32[] = -inf\ny = gelu(x)", "f32[] = 0"), Verdict::ok);
  EXPECT_EQ(verdict("x: f32[] = inf\ny = gelu(x)", "f32[] = nan"), Verdict::wrong);
  EXPECT_EQ(verdict("x: f32[2] = [inf, 0]\ny = softmax(x, 0)", "f32[2] = [1, 0]"), Verdict::ok);
  EXPECT_EQ(verdict("x: f32[] = -1\ny = div(x, inf, 'floor')", "f32[] = -1"), Verdict::ok);
  EXPECT_EQ(verdict("x: f32[] = 1\ny = div(x, -1e39, 'floor')", "f32[] = -1"), Verdict::ok);
}

TEST(Judge, InventsNoLimit) {
  EXPECT_EQ(verdict("a: f32[] = inf\nb: f32[] = inf\ny = sub(a, b)", "f32[] = 0"), Verdict::wrong);
  EXPECT_EQ(verdict("a: f32[] = inf\nb: f32[] = inf\ny = sub(a, b)", "f32[] = inf"),
            Verdict::wrong);
  EXPECT_EQ(verdict("a: f32[] = inf\ny = fmod(a, 2)", "f32[] = 0"), Verdict::wrong);
  EXPECT_EQ(verdict("a: f32[] = inf\ny = sin(a)", "f32[] = 0"), Verdict::wrong);
}

TEST(Judge, AdmitsInfinityOnlyWhereTheAllowanceReachesIt) {
  EXPECT_EQ(verdict("x: f32[] = 100\ny = exp(x)", "f32[] = inf"), Verdict::ok);
  EXPECT_EQ(verdict("x: f32[] = 100\ny = exp(x)", "f32[] = -inf"), Verdict::wrong);
  EXPECT_EQ(verdict("x: f32[] = 88\ny = exp(x)", "f32[] = inf"), Verdict::wrong);
}

TEST(Judge, CallsAFailureWithAnExcuseFragile) {
  EXPECT_EQ(verdict("x: f32[2] = 3e38\ny = mean(x)", "f32[] = inf"), Verdict::fragile);
  EXPECT_EQ(verdict("x: f16[2] = 49984\ny = mean(x)", "f16[] = inf"), Verdict::fragile);
  EXPECT_EQ(verdict("x: bf16[512] = 1\ny = sum(x)", "bf16[] = 256"), Verdict::wrong);
}

TEST(Judge, ExplainsAnOverflowInTheUsualGradientOfSoftmax) {
  const auto with = [](const std::string& cotangent) {
    return "x: f32[2] = [-2.4, 0.69]\ng: f32[2] = " + cotangent +
           "\ny = softmax(x, 0)\nd = vjp(y, x, g)";
  };
  EXPECT_EQ(verdict(with("[1.867e38, -1.699e38]"), "f32[2] = [inf, -1.4844366e37]"),
            Verdict::fragile);
  EXPECT_EQ(verdict(with("[1.867e37, -1.699e37]"), "f32[2] = [inf, -1.4844366e36]"),
            Verdict::wrong);
}

TEST(Judge, AdmitsAnySubgradientAndNoMore) {
  const std::string kink = "x: f32[] = 0\ng: f32[] = 1\ny = relu(x)\nd = vjp(y, x, g)";
  for (const char* slope : {"0", "0.5", "1"})
    EXPECT_EQ(verdict(kink, std::string("f32[] = ") + slope), Verdict::ok);
  for (const char* slope : {"-0.01", "1.01"})
    EXPECT_EQ(verdict(kink, std::string("f32[] = ") + slope), Verdict::wrong);
}

TEST(Judge, LeavesWhatItCannotTellUndecided) {
  EXPECT_EQ(verdict("x: f32[3] = [1e9, 0.1, -1e9]\ny = sum(x)", "f32[] = 0"), Verdict::undecided);
  EXPECT_EQ(verdict("x: f32[3] = [1e9, 0.1, -1e9]\ny = sum(x)", "f32[] = 1e5"), Verdict::wrong);
  EXPECT_EQ(verdict("x: f32[] = nan\ny = to(x, i32)", "i32[] = 0"), Verdict::undecided);
}

TEST(Judge, TakesAnyValidOrderOfTies) {
  const auto sorted = [](const std::string& options, const std::string& indices) {
    const Program program = parse_program("x: f32[3] = [2, 1, 1]\ny, i = sort(x" + options + ")");
    const Program given = parse_program("y: f32[3] = [1, 1, 2]\ni: i64[3] = " + indices);
    return Judge(program)({.results = {{given.inputs[0].literal, given.inputs[1].literal}}}, {})
        .back()
        .verdict;
  };
  EXPECT_EQ(sorted("", "[1, 2, 0]"), Verdict::ok);
  EXPECT_EQ(sorted("", "[2, 1, 0]"), Verdict::ok);
  EXPECT_EQ(sorted("", "[1, 1, 0]"), Verdict::wrong);
  EXPECT_EQ(sorted("", "[1, 2, 7]"), Verdict::wrong);
  EXPECT_EQ(sorted(", stable=true", "[2, 1, 0]"), Verdict::wrong);
}

TEST(Judge, LetsAZerosSignPickTheSideOfACut) {
  EXPECT_EQ(verdict("z: c64[] = -4-0.0j\ny = sqrt(z)", "c64[] = -2j"), Verdict::ok);
  EXPECT_EQ(verdict("z: c64[] = -4-0.0j\ny = sqrt(z)", "c64[] = 2j"), Verdict::wrong);
}

// Each of these was once a false alarm.
TEST(Judge, AdmitsOtherOrdersOfADerivativesTerms) {
  EXPECT_EQ(verdict("x: f32[2] = -1\nw: f32[2] = [0.27921098, 1]\nt: f32[2] = 1\ny = matmul(x, "
                    "w)\nd = jvp(y, [x, w], [t, t])",
                    "f32[] = -0.72078896"),
            Verdict::ok);
  EXPECT_EQ(verdict("x: f32[3] = [8, -7, -1]\nt: f32[3] = 1\ny = vector_norm(x)\nd = jvp(y, x, t)",
                    "f32[] = -1.4e-17"),
            Verdict::ok);
  EXPECT_EQ(verdict("x: f32[] = 0\ng: f32[3] = [1, -1, 0.11068621]\ns = squeeze(x)\ny = stack([s, "
                    "s, x])\nd = vjp(y, x, g)",
                    "f32[] = 0.11068618"),
            Verdict::ok);
  EXPECT_EQ(verdict("x: f32[3] = 0\ng: bf16[3] = [0.82421875, 0.82421875, 0.82421875]\ny = "
                    "cumsum(x, 0, bf16)\nd = vjp(y, x, g)",
                    "f32[3] = [2.46875, 1.6484375, 0.82421875]"),
            Verdict::ok);
}

TEST(Judge, ClaimsNoDigitsThatTheReferenceLost) {
  EXPECT_NE(verdict("a: f64[] = 1\nb: f64[] = 1e-50\ny = lerp(a, b, 1)", "f64[] = 1e-50"),
            Verdict::wrong);
}

TEST(Judge, KnowsWhenAStopIsRight) {
  const std::string valid = "x: f32[2] = 1\ny = sum(x, 0)";
  const std::string invalid = "x: f32[2] = 1\ny = sum(x, 1)";
  EXPECT_EQ(verdict(valid, Stop::Kind::refused), Verdict::crash);
  EXPECT_EQ(verdict(valid, Stop::Kind::hung), Verdict::crash);
  EXPECT_EQ(verdict(valid, Stop::Kind::unsupported), Verdict::unsupported);
  EXPECT_EQ(verdict(invalid, Stop::Kind::refused), Verdict::ok);
  EXPECT_EQ(verdict(invalid, Stop::Kind::died), Verdict::crash);
  EXPECT_EQ(verdict(invalid, "f32[] = 2"), Verdict::wrong);
}

TEST(Judge, AStepThatIsNotModelledNeverPassesAndMayNotCrash) {
  const std::string joined = "a: f8e4m3[1] = 1\nb: f32[1] = 2\ny = cat([a, b])";
  EXPECT_EQ(verdict(joined, "f32[2] = 42"), Verdict::undecided);
  EXPECT_EQ(verdict(joined, Stop::Kind::died), Verdict::crash);

  const Program written = parse_program(
      "x: f32[2] strides(0) = 1\ng: f32[1] = 1\na = x[:1]\nb = neg_(a)\ny = vjp(a, x, g)");
  const auto gives = [](const Shape& shape, double value) {
    return std::vector{Literal::of(DType::f32, shape, std::vector<Number>(shape[0], value))};
  };
  Execution execution{.results = {gives({1}, 1), gives({1}, -1)}};
  execution.stop = Stop{Stop::Kind::died, "killed"};
  EXPECT_EQ(Judge(written)(execution, {}).back().verdict, Verdict::crash);
  execution = {.results = {gives({1}, 1), gives({1}, -1), gives({2}, 42)}};
  EXPECT_EQ(Judge(written)(execution, {}).back().verdict, Verdict::undecided);
}

TEST(Judge, BlamesOnlyTheFirstBadStep) {
  const Program program =
      parse_program("x: f32[] = 1\ng: f32[] = 1\na = neg(x)\nb = abs(a)\nd = vjp(b, x, g)");
  const auto gives = [](double value) {
    return std::vector{Literal::of(DType::f32, {}, std::vector<Number>{value})};
  };
  const auto judgements = Judge(program)({.results = {gives(5), gives(5), gives(-1)}}, {});
  EXPECT_EQ(judgements[0].verdict, Verdict::wrong);
  EXPECT_EQ(judgements[1].verdict, Verdict::ok);
  EXPECT_EQ(judgements[2].verdict, Verdict::undecided);
}

TEST(Judge, ReportsAModifiedInput) {
  const Program program = parse_program("x: f32[] = 1\ny = neg(x)");
  Execution execution = reference_backend()->run(program);
  execution.modified_inputs = {"x"};
  EXPECT_EQ(Judge(program)(execution, {}).back().verdict, Verdict::wrong);
}

}  // namespace
}  // namespace assay::oracles
