// Corners that the textbook formulas alone get wrong.

#include <gtest/gtest.h>

#include "reference/truths.hpp"

namespace assay::reference {
namespace {

TEST(Corners, TheMagnitudeOfMinusZeroIsZero) {
  EXPECT_EQ(shown("x: f32[2] = [-0.0, 0]\ny = vector_norm(x, ord=-1)"), "f32[] 0");
}

TEST(Corners, NansumDropsNanBeforeItCasts) {
  EXPECT_EQ(shown("x: f32[] = nan\ny = nansum(x, dtype=bool)"), "bool[] false");
  EXPECT_EQ(shown("x: f32[2] = [nan, 2]\ny = nansum(x, dtype=i32)"), "i32[] 2");
}

TEST(Corners, AComplexProductIsNotExactWhereTheReferenceLosesDigits) {
  EXPECT_GT(
      first_of("a: c128[] = 1+1j\nb: c128[] = 1+1.6069380442589903e60j\ny = mul(a, b)").radius, 0);
}

TEST(Corners, DerivativesInTheFormsThatLibrariesUseAreNotExact) {
  for (const char* text :
       {"x: f32[] = 0\ng: f32[] = 0.2\ny = minimum(x, x)\nd = vjp(y, x, g)",
        "a: f32[] = 0\nb: f32[] = 0\nt: f32[] = 0.25\ny = lerp(a, b, -1.0)\nd = jvp(y, a, t)",
        "x: f32[5] = 0.43514892\nt: f32[5] = 1\ny = var(x)\nd = jvp(y, x, t)",
        "a: c64[1] = 0.625+1.0000001j\ng: c64[] = 1+1j\ny = dot(a, a)\nd = vjp(y, a, g)",
        ("x: f32[2] = 3\ni: i64[] = 1\ns: f32[] = 0\ny = scatter_reduce(x, 0, i, s, 'prod')\n"
         "d = vjp(y, x, x)")})
    EXPECT_GT(first_of(text).radius, 1e-9) << text;
}

TEST(Corners, ADerivativeThroughTwoDtypesMayBeAskedAtTheNarrowerPrecision) {
  const char* text = "a: f64[] = 0.3\nb: f32[] = 0.7\ny = mul(a, b)\nd = vjp(y, a, a)";
  EXPECT_LT(first_of(text).radius, 1e-16);
  EXPECT_GT(first_of(text, {.rounds_every_primitive = true}).radius, 1e-8);
}

TEST(Corners, ACotangentMayBeNarrowedBeforeItsTermsCancel) {
  const char* text =
      "x: f32[2] = 0\ng: f64[2] = [0.5478859821577067, -0.5]\ny = cumsum(x, 0, dtype=f64)\n"
      "d = vjp(y, x, g)";
  EXPECT_LT(first_of(text).radius, 0x1p-24 * 0.05);
  EXPECT_GT(first_of(text, {.rounds_every_primitive = true}).radius, 0x1p-24 * 0.54);
}

TEST(Corners, ASequenceIsExactOnlyIfEveryPointOnTheWayIs) {
  const auto last_of = [](const char* text) { return truth_of(text).at(0).elements.back(); };
  EXPECT_EQ(last_of("y = arange(0.5, 1000.0, 0.25, dtype=f32)").radius, 0);
  // The last point is 2^24 + 16, and the one before it is odd.
  EXPECT_GT(last_of("y = arange(16777216.0, 16777233.0, 1.0, dtype=f32)").radius, 0);
}

TEST(Corners, AHiddenValueMeetsTheCotangent) {
  const auto with_value = [](const std::string& hidden) {
    return first_of("q: f32[1,1] = 0\nk: f32[2,1] = 0\nv: f32[2,1] = [[0], [" + hidden + "]]\n" +
                    "g: f32[1,1] = 3\ny = scaled_dot_product_attention(q, k, v, is_causal=true)\n" +
                    "d = vjp(y, q, g)");
  };
  EXPECT_TRUE(with_value("1.3e38").is_unknown());
  EXPECT_FALSE(with_value("1e10").is_unknown());
  EXPECT_EQ(with_value("1e10").value.real(), 0);
}

TEST(Corners, ATermMayBeAddedInsideAComplexProduct) {
  const auto plus = [](const std::string& factor, const std::string& bias) {
    return first_of("x: c64[1] = " + factor + "\nw: c64[1,1] = 1+1j\nb: c64[1] = " + bias +
                    "\ny = linear(x, w, bias=b)");
  };
  // The real part is b + 1 - 1.
  EXPECT_GT(plus("1+1j", "0.42").radius, 0);
  EXPECT_GT(plus("1+1j", "16777216").radius, 0);
  EXPECT_EQ(plus("1+1j", "3").radius, 0);
}

TEST(Corners, AnInfiniteBiasIsJudgedOnlyIfItIsReal) {
  const auto in = [](const std::string& dtype) {
    return first_of("x: " + dtype + "[1] = 1\nw: " + dtype + "[1,1] = 1\nb: " + dtype +
                    "[1] = inf\ny = linear(x, w, bias=b)");
  };
  EXPECT_TRUE(in("c64").is_unknown());
  EXPECT_FALSE(in("f32").is_unknown());
}

TEST(Corners, AnExponentMayBeTrueButNotABoolTensor) {
  EXPECT_EQ(first_of("x: f32[] = 3\ny = ldexp(x, true)").value.real(), 6);
  EXPECT_THROW(truth_of("x: f32[] = 3\nn: bool[] = true\ny = ldexp(x, n)"), Invalid);
}

TEST(Corners, AnExactlySingularMatrixHasItsCofactorsAsPartials) {
  const auto gradient_at = [](const std::string& a) {
    return first_of("a: " + a + "\ng: f64[] = 1\ny = det(a)\nd = vjp(y, a, g)").value.real();
  };
  EXPECT_EQ(gradient_at("f64[1,1] = 0"), 1);
  EXPECT_EQ(gradient_at("f64[3,3] = 0"), 0);
}

TEST(Corners, APartialThatOverflowsIsNotJudged) {
  EXPECT_TRUE(first_of("x: f32[] = 8\ng: f32[] = 0\ne = erfc(x)\ny = rsqrt(e)\nd = vjp(y, x, g)")
                  .is_unknown());
}

TEST(Corners, ACountOfUnknownValuesIsUnknown) {
  EXPECT_TRUE(first_of("x: f32[] = 0\nz: f32[] = 1\nq = floor_divide(x, x)\nn = vector_norm(q, "
                       "0)\ny = hypot(n, z)\na, b = vjp(y, [z, x], z)")
                  .is_unknown());
}

TEST(Corners, AnInfinitePartialBesideAnEmptyTensorHasNoAgreedResult) {
  EXPECT_THROW(
      truth_of("c: f32[] = 0\ne: f32[0,0]\ny = addmm(c, e, e, beta=inf)\nd = vjp(y, c, e)"),
      Unspecified);
  EXPECT_THROW(truth_of("x: f32[0]\ng: f32[] = 1\np = prod(x)\ny = acos(p)\nd = vjp(y, x, g)"),
               Unspecified);
  EXPECT_THROW(
      truth_of("x: f32[] = 0\nt: f32[] = 1\ns = sqrt(x)\ny = repeat(s, [0])\nd = jvp(y, x, t)"),
      Unspecified);
}

}  // namespace
}  // namespace assay::reference
