// Values that can be worked out by hand, for the operators that served models need.

#include <gtest/gtest.h>

#include "reference/truths.hpp"

namespace assay::reference {
namespace {

const std::string row = "x: f32[1,1,4] = [[[1, 2, 4, 8]]]\n";

TEST(ServingOperators, WindowsSlideAndSpread) {
  EXPECT_EQ(shown(row + "y = avg_pool1d(x, 2)"), "f32[1,1,2] 1.5 6");
  EXPECT_EQ(shown(row + "y = max_pool1d(x, 3, stride=2, ceil_mode=true)"), "f32[1,1,2] 4 8");
  EXPECT_EQ(shown(row + "y = adaptive_avg_pool1d(x, 3)"), "f32[1,1,3] 1.5 3 6");
  EXPECT_EQ(shown(row + "w: f32[1,1,2] = [[[1, 10]]]\ny = conv_transpose1d(x, w)"),
            "f32[1,1,5] 1 12 24 48 80");
  EXPECT_EQ(shown("x: f32[1,1,2,2,2] = 1\nw: f32[1,1,2,2,1] = 3\ny = conv3d(x, w)"),
            "f32[1,1,1,1,2] 12 12");
  EXPECT_EQ(shown("x: i64[4,1,1] = [[[1]], [[2]], [[3]], [[4]]]\ny = pixel_shuffle(x, 2)"),
            "i64[1,2,2] 1 2 3 4");
}

TEST(ServingOperators, SamplingFollowsTheCorners) {
  const std::string pair = "x: f32[1,1,2] = [[[0, 12]]]\n";
  EXPECT_EQ(shown(pair + "y = interpolate(x, 4)"), "f32[1,1,4] 0 0 12 12");
  EXPECT_EQ(shown(pair + "y = interpolate(x, 4, mode='linear')"), "f32[1,1,4] 0 3 9 12");
  EXPECT_EQ(shown(pair + "y = interpolate(x, 4, mode='linear', align_corners=true)"),
            "f32[1,1,4] 0 4 8 12");
  const std::string grid = "x: f32[1,1,1,2] = [[[[4, 8]]]]\ng: f32[1,1,1,2] = [[[[1, 0]]]]\n";
  EXPECT_EQ(shown(grid + "y = grid_sample(x, g)"), "f32[1,1,1,1] 4");
  EXPECT_EQ(shown(grid + "y = grid_sample(x, g, padding_mode='border')"), "f32[1,1,1,1] 8");
}

TEST(ServingOperators, PlacingAndCountingAreExact) {
  const std::string x = "x: i64[3] = [5, 0, 7]\n";
  EXPECT_EQ(shown(x + "s: i64[2] = [1, 2]\ny = slice_scatter(x, s, step=2)"), "i64[3] 1 0 2");
  EXPECT_EQ(shown(x + "m: bool[3] = [false, true, true]\ny = masked_scatter(x, m, x)"),
            "i64[3] 5 5 0");
  EXPECT_EQ(shown(x + "n: i64[3] = [2, 0, 1]\ny = repeat_interleave(x, n)"), "i64[3] 5 5 7");
  EXPECT_EQ(shown(x + "y = nonzero(x)"), "i64[2,1] 0 2");
  EXPECT_EQ(shown(x + "y = argsort(x, descending=true)"), "i64[3] 2 0 1");
  EXPECT_EQ(shown("x: i64[2] = [2, 0]\ny = one_hot(x)"), "i64[2,3] 0 0 1 1 0 0");
}

TEST(ServingOperators, ProductsAndLosses) {
  const std::string a = "a: f32[2,2] = [[1, 2], [3, 4]]\n";
  EXPECT_EQ(shown(a + "y = einsum('ii', [a])"), "f32[] 5");
  EXPECT_EQ(shown(a + "y = einsum('ij,kj->ki', [a, a])"), "f32[2,2] 5 11 11 25");
  EXPECT_EQ(shown(a + "t: i64[2] = [1, 0]\ny = nll_loss(a, t)"), "f32[] -2.5");
  EXPECT_EQ(shown("x: f32[1,2] = [[3, 4]]\ny = normalize(x)"), "f32[1,2] 0.6 0.8");
  EXPECT_EQ(shown("x: f32[2] = [0.5, 3]\nt: f32[2] = 0\ny = smooth_l1_loss(x, t, 'none')"),
            "f32[2] 0.125 2.5");
}

TEST(ServingOperators, FunctionsHaveTheirTabulatedValues) {
  EXPECT_EQ(shown("x: f32[] = 5\ny = lgamma(x)"), "f32[] 3.1780539");
  EXPECT_EQ(shown("x: f32[] = 1\ny = digamma(x)"), "f32[] -0.5772157");
  EXPECT_EQ(shown("x: f32[] = 0.5\ny = erfinv(x)"), "f32[] 0.47693628");
  EXPECT_EQ(shown("x: f32[] = 1\ny = i0(x)"), "f32[] 1.2660658");
  EXPECT_EQ(shown("x: f32[] = 0\ng: f32[] = 1\ny = i0(x)\nd = vjp(y, x, g)"), "f32[] 0");
}

TEST(ServingOperators, BlockFormatsAreExact) {
  const std::string codes = "c: u8[32] = 15\n";
  const std::string total = "\ny = sum(w)";
  EXPECT_EQ(shown(codes + "s: f16[1] = 0.5\nw = dequantize(c, s, 'q4_0')" + total), "f32[] 112");
  EXPECT_EQ(shown(codes + "s: u8[1] = 128\nw = dequantize(c, s, 'mxfp4')" + total), "f32[] -384");
  EXPECT_EQ(shown("x: f32[32] = 254\nc, s = quantize(x, 'q8_0')\ny = clone(s)"), "f16[1] 2");
  EXPECT_EQ(broken_rule("x: f32[33] = 1\nc, s = quantize(x, 'q8_0')"), "blocks.size");
}

}  // namespace
}  // namespace assay::reference
