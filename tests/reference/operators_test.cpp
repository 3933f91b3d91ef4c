#include <gtest/gtest.h>

#include "assay/reference/ops/families.hpp"
#include "reference/truths.hpp"

namespace assay::reference {
namespace {

TEST(Operators, EverySignatureHasAFormula) {
  for (const Signature& op : operators()) EXPECT_NE(find_formula(op.name), nullptr) << op.name;
}

TEST(Operators, IntegersWrapAndDivideAsInPythonAndC) {
  EXPECT_EQ(shown("x: i8[] = 127\ny = add(x, 1)"), "i8[] -128");
  EXPECT_EQ(shown("x: u8[1] = 1\ny = add(x, 300)"), "u8[1] 45");
  EXPECT_EQ(shown("x: i64[] = -7\ny = div(x, 2, rounding_mode='floor')"), "i64[] -4");
  EXPECT_EQ(shown("x: i64[] = -7\ny = div(x, 2, rounding_mode='trunc')"), "i64[] -3");
  EXPECT_EQ(shown("x: i64[] = -7\ny = remainder(x, 2)"), "i64[] 1");
  EXPECT_EQ(shown("x: i64[] = -7\ny = fmod(x, 2)"), "i64[] -1");
  EXPECT_EQ(shown("x: bool[] = true\ny = add(x, x)"), "bool[] true");
}

TEST(Operators, PromotionIsPyTorchs) {
  EXPECT_EQ(shown("a: f32[1] = 1\nb: f64[] = 1\ny = add(a, b)"), "f32[1] 2");
  EXPECT_EQ(shown("a: i64[1] = 1\nb: f16[1] = 1\ny = add(a, b)"), "f16[1] 2");
  EXPECT_EQ(shown("a: f16[1] = 1\nb: bf16[1] = 1\ny = add(a, b)"), "f32[1] 2");
  EXPECT_EQ(shown("a: i8[1] = 1\nb: u8[1] = 1\ny = add(a, b)"), "i16[1] 2");
  EXPECT_EQ(shown("a: i64[1] = 1\ny = mul(a, 1.5)"), "f32[1] 1.5");
  EXPECT_EQ(shown("a: u8[1] = 1\ny = sum(a)"), "i64[] 1");
}

TEST(Operators, CastsRoundToNearestEven) {
  EXPECT_EQ(shown("x: f32[4] = [2049, 2051, 65519, 65520]\ny = to(x, f16)"),
            "f16[4] 2048 2052 65504 inf");
  EXPECT_EQ(shown("x: f32[3] = [0, 0.5, nan]\ny = to(x, bool)"), "bool[3] false true true");
  EXPECT_EQ(shown("x: f32[2] = [2.7, -2.7]\ny = to(x, i64)"), "i64[2] 2 -2");
}

TEST(Operators, EmptyAndRankZeroFollowPyTorch) {
  EXPECT_EQ(shown("x: f32[0] = []\ny = mean(x)"), "f32[] nan");
  EXPECT_EQ(shown("x: f32[] = 3\ny = softmax(x, -1)"), "f32[] 1");
  EXPECT_EQ(shown("a: f32[1,0] = [[]]\nb: f32[0] = []\ny = matmul(a, b)"), "f32[1] 0");
}

TEST(Operators, DerivativesUndoBroadcastingAndNest) {
  EXPECT_EQ(shown("a: f64[2,2] = [[1, 2], [3, 4]]\nb: f64[2] = [10, 20]\ng: f64[2,2] = 1\n"
                  "y = mul(a, b)\nda, db = vjp(y, [a, b], g)"),
            "f64[2,2] 10 20 10 20; f64[2] 4 6");
  const std::string cube = "x: f64[] = 2\ng: f64[] = 1\ns = mul(x, x)\ny = mul(s, x)\n";
  EXPECT_EQ(shown(cube + "d = vjp(y, x, g)\nh = vjp(d, x, g)"), "f64[] 12");
  EXPECT_EQ(shown(cube + "d = jvp(y, x, g)\nh = vjp(d, x, g)"), "f64[] 12");
}

TEST(Operators, WhatHasNoAgreedResultIsUnspecified) {
  EXPECT_THROW(truth_of("x: f32[] = nan\ny = to(x, i32)"), Unspecified);
  EXPECT_THROW(truth_of("x: i32[] = 1\ny = fmod(x, 0)"), Unspecified);
  EXPECT_THROW(truth_of("x: i8[] = 0\ny = clamp(x, max=300)"), Unspecified);
}

TEST(Operators, SubnormalsThatMayBeFlushedHaveNoOrderBesideZero) {
  const Question flushing{{.flushes_subnormals = true}};
  const std::string near = "x: f32[2] = [0, 1e-40]\n", apart = "x: f32[2] = [-1, 1e-40]\n";
  EXPECT_EQ(shown(near + "y = argmax(x)"), "i64[] 1");
  EXPECT_EQ(first_of(apart + "y = argmax(x)", flushing).value.real(), 1);
  for (const char* step : {"y = argmax(x)", "y, i = sort(x)", "y = searchsorted(x, x)"})
    EXPECT_THROW(truth_of(near + step, flushing), Unspecified) << step;
}

TEST(Operators, EachRuleRefuses) {
  const std::string inputs =
      "a: f32[2,3] = 1\nb: f32[2] = 1\ne: f32[0] = []\nn: i32[2] = 1\ns: f32[] = 1\nm: bool[2] = "
      "true\n";
  const std::vector<std::pair<std::string, std::string>> steps{
      {"y = add(a, b)", "broadcast"},
      {"y = add(n, n, alpha=0.5)", "coefficient"},
      {"y = sum(a, 2)", "dim.range"},
      {"y = sum(a, [1, -1])", "dim.repeated"},
      {"y = mean(n)", "dtype"},
      {"y = amax(e)", "reduction.empty"},
      {"y = where(b, b, b)", "mask.dtype"},
      {"y = clamp(a)", "clamp.bounds"},
      {"y = reshape(a, [4, -1])", "reshape.count"},
      {"y = reshape(a, [-2, -3])", "reshape.size"},
      {"y = expand(a, [3])", "expand.rank"},
      {"y = expand(b, [-1, 2])", "expand.size"},
      {"y = expand(s, [100000, 100000])", "limit.elements"},
      {"y = matmul(s, b)", "matmul.rank"},
      {"y = matmul(b, n)", "dtype.mismatch"},
      {"y = matmul(a, b)", "matmul.inner"},
      {"y = pow(2, 3)", "pow.operands"},
      {"y = pow(n, -1)", "pow.exponent"},
      {"y = masked_fill(b, m, b)", "fill.rank"},
      {"y = vector_norm(a, dtype=f16)", "vector_norm.dtype"},
      {"y = vector_norm(a, 1j)", "vector_norm.ord"},
      {"y, i = topk(a, 4)", "topk.k"},
      {"y = searchsorted(a, b)", "searchsorted.shape"},
      {"y = searchsorted(b, b, sorter=n)", "searchsorted.sorter"},
      {"y = searchsorted(b, b, right=true, side='left')", "searchsorted.side"},
      {"y = permute(a, [0])", "permute.rank"},
      {"y = flatten(a, 1, 0)", "flatten.order"},
      {"y = narrow(a, 1, 2, 2)", "narrow.length"},
      {"y = unfold(a, 1, 4, 1)", "unfold.window"},
      {"y, z = split(a, [1, 2])", "split.size"},
      {"y = roll(a, [1, 1], 0)", "roll.shifts"},
      {"y = repeat(a, [2])", "repeat.rank"},
      {"y = repeat(a, [2, -1])", "repeat.count"},
      {"y = cat([])", "cat.empty"},
      {"y = cat([a, b])", "cat.shape"},
      {"y = tril(b)", "triangle.rank"},
      {"y = pad(a, [3, 0], 'reflect')", "pad.amount"},
      {"y = pad(b, [1])", "pad.rank"},
      {"y = pad(a, [1, 1], 'circular', 2)", "pad.value"},
      {"y = a[2]", "index.range"},
      {"y = a[0, 0, 0]", "index.count"},
      {"y = a[::-1]", "index.step"},
      {"y = a[:, m]", "index.mask"},
      {"y = a[b]", "index.dtype"},
      {"y = gather(a, 0, n)", "index.shape"},
      {"y = full([-1], 0)", "size.negative"},
      {"y = arange(0, 5, -1)", "arange.step"},
      {"y = dot(a, a)", "product.rank"},
      {"y, z = neg(a)", "results"},
      {"y = neg(n)\nd = vjp(y, n, n)", "derivative.dtype"},
      {"y = neg(a)\nd = vjp(y, a, b)", "derivative.direction"}};
  for (const auto& [step, rule] : steps) EXPECT_EQ(broken_rule(inputs + step), rule) << step;
}

}  // namespace
}  // namespace assay::reference
