#include <gtest/gtest.h>

#include "reference/truths.hpp"

namespace assay::reference {
namespace {

constexpr double u = 0x1p-24;

double radius(const std::string& text, const Question& question = {}) {
  return static_cast<double>(first_of(text, question).radius);
}

TEST(Bounds, AnOperationAddsOneRoundoffAndAFunctionEight) {
  EXPECT_NEAR(radius("x: f32[] = 1\ny = div(x, 3)") / (u / 3), 1, 1e-6);
  EXPECT_NEAR(radius("x: f32[] = 1\ny = exp(x)") / (u * M_E), 8, 1e-6);
}

TEST(Bounds, ASumInAnyOrderScalesWithItsTerms) {
  EXPECT_NEAR(radius("x: f32[4] = [0.1, -0.1, 0.3, -0.3]\ny = sum(x)") / (u * 0.8), 3, 1e-6);
}

TEST(Bounds, ConstantPartialsHoldAtAnyValue) {
  const std::string inputs = "x: f32[2] = [inf, nan]\nt: f32[2] = [2, 3]\n";
  const TrueElement moved = first_of(inputs + "y = flip(x, [0])\nd = jvp(y, x, t)");
  EXPECT_EQ(moved.value.real(), 3);
  EXPECT_EQ(moved.radius, 0);
  EXPECT_TRUE(first_of(inputs + "y = mul(x, x)\nd = jvp(y, x, t)").is_unknown());
}

TEST(Bounds, RepresentablePartialSumsAreExact) {
  EXPECT_EQ(radius("x: f32[100000] = 3\ny = sum(x)"), 0);
  EXPECT_EQ(radius("x: bf16[512] = 1\ny = matmul(x, x)"), 0);
  EXPECT_GT(radius("x: f32[3] = [16777216, 1, -16777216]\ny = sum(x)"), 0);
}

TEST(Bounds, SixteenBitValuesAreRoundedOnce) {
  const std::string gelu = "x: bf16[] = -3\ny = gelu(x)";
  EXPECT_NEAR(radius(gelu) / (0x1p-8 * 0.0040497), 1, 0.1);
  EXPECT_GT(radius(gelu, {.rounds_every_primitive = true}), 50 * radius(gelu));
}

TEST(Bounds, UnderflowAddsAQuantum) {
  EXPECT_GE(radius("x: f32[] = 1e-30\ny = mul(x, x)"), 0x1p-149);
  EXPECT_LT(radius("x: f32[] = 1e-30\ny = mul(x, x)"), 0x1p-148);
}

TEST(Bounds, DeclaredConventionsWiden) {
  EXPECT_GE(radius("x: f32[] = 1e-20\ny = mul(x, x)", {{.flushes_subnormals = true}}), 0x1p-126);
  EXPECT_GT(radius("x: bf16[512] = 1\ny = sum(x)", {{.accumulates_in_16_bits = true}}), 256);
  EXPECT_NEAR(radius("x: f32[] = 0\ny = exp(x)", {{.function_ulps = {{"exp", 50}}}}) / u, 25, 1e-6);
}

TEST(Bounds, ASubnormalThatMayBeFlushedSettlesNoQuantifier) {
  const Question flushing{{.flushes_subnormals = true}};
  for (const std::string op : {"any", "all"}) {
    const std::string alone = "x: f16[] = 3.05e-05\ny = " + op + "(x)";
    EXPECT_EQ(first_of(alone).value.real(), 1);
    EXPECT_EQ(radius(alone), 0);
    EXPECT_EQ(radius(alone, flushing), INFINITY);
  }
  EXPECT_EQ(radius("x: f16[2] = [3.05e-05, 1]\ny = any(x)", flushing), 0);
  EXPECT_EQ(radius("x: f16[2] = [3.05e-05, 0]\ny = all(x)", flushing), 0);
}

TEST(Bounds, AKinkGivesTheIntervalBetweenItsSlopes) {
  const TrueElement slope = first_of("x: f32[] = 0\ng: f32[] = 1\ny = abs(x)\nd = vjp(y, x, g)");
  EXPECT_EQ(slope.value.real(), 0);
  EXPECT_EQ(slope.slack, 1);
  EXPECT_LT(slope.radius, 4 * u);
}

TEST(Bounds, EqualBoundsLeaveClampNoKink) {
  EXPECT_EQ(
      first_of("x: f32[] = 2\ng: f32[] = 1\ny = clamp(x, 2, 2)\nd = vjp(y, x, g)").allowance(), 0);
}

TEST(Bounds, ADerivativeThroughANonFiniteValueIsNotJudged) {
  const Truth truth = truth_of(
      "x: f32[2] = [-1, 1]\nm: bool[2] = [false, true]\ng: f32[2] = 1\n"
      "l = log1p(x)\ny = where(m, l, x)\nd = vjp(y, x, g)");
  EXPECT_TRUE(truth[0].elements[0].is_unknown());
  EXPECT_EQ(truth[0].elements[1].value.real(), 0.5);
}

}  // namespace
}  // namespace assay::reference
