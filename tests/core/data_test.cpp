// Dtypes, numbers, literals and programs.

#include <gtest/gtest.h>

#include <cfloat>
#include <cmath>

#include "assay/core/notation.hpp"

namespace assay {
namespace {

TEST(DType, NamesReadBack) {
  for (const DType dtype : all_dtypes) EXPECT_EQ(dtype_named(name(dtype)), dtype);
  EXPECT_FALSE(dtype_named("float32"));
}

TEST(DType, LimitsAreTheStandardOnes) {
  EXPECT_EQ(float_format(DType::f16).largest(), 65504);
  EXPECT_EQ(float_format(DType::c64).largest(), FLT_MAX);
  EXPECT_EQ(float_format(DType::f64).smallest_subnormal(), DBL_TRUE_MIN);
  EXPECT_EQ(float_format(DType::bf16).unit_roundoff(), 0x1p-8);
  EXPECT_EQ(integer_range(DType::i16).lowest, -32768);
  EXPECT_EQ(integer_range(DType::i64).highest, INT64_MAX);
}

TEST(Number, RoundsToNearestEvenAndSaturatesIntegers) {
  EXPECT_EQ(as_double(nearest(DType::f16, 2049.0)), 2048);
  EXPECT_EQ(as_double(nearest(DType::f16, 2051.0)), 2052);
  EXPECT_EQ(as_double(nearest(DType::f16, 65520.0)), INFINITY);
  EXPECT_EQ(as_double(nearest(DType::bf16, 257.0)), 256);
  EXPECT_EQ(as_double(nearest(DType::i8, 300.0)), 127);
}

TEST(Number, IdentityTellsZerosAndCategoriesApart) {
  EXPECT_TRUE(identical(std::nan(""), std::nan("")));
  EXPECT_FALSE(identical(0.0, -0.0));
  EXPECT_FALSE(identical(1.0, std::int64_t{1}));
}

TEST(Number, TextKeepsTheCategory) {
  EXPECT_EQ(number_text(std::int64_t{2}), "2");
  EXPECT_EQ(number_text(2.0), "2.0");
  EXPECT_EQ(number_text(std::complex(2.0, -1.5)), "2-1.5j");
  EXPECT_EQ(element_text(DType::f32, nearest(DType::f32, 0.1)), "0.1");
}

TEST(Literal, PlacesElementsByItsLayoutAndPoisonsTheGaps) {
  const std::vector<Number> values{1.0, 2.0, 3.0, 4.0};
  const Literal literal = Literal::of(DType::f32, {2, 2}, values, {{1, 3}, 1});
  EXPECT_EQ(literal.layout.positions(literal.shape), (Shape{1, 4, 2, 5}));
  ASSERT_EQ(literal.storage.size(), 24U);
  EXPECT_TRUE(std::isnan(as_double(decode(DType::f32, &literal.storage[12]))));
  EXPECT_EQ(literal.values(), values);
  EXPECT_EQ(literal.dense(), Literal::of(DType::f32, {2, 2}, values));
}

TEST(Program, DerivativesCoverTheStepsBetweenXAndY) {
  const Program program = parse_program(R"(
    x: f32[2]
    c: f32[2]
    constant = exp(c)
    unused = sin(x)
    y = mul(x, constant)
    dy = jvp(y, x, c)
    h = vjp(dy, x, c))");
  EXPECT_EQ(differentiated_steps(program, 3), (std::vector<std::size_t>{2}));
  EXPECT_EQ(differentiated_steps(program, 4), (std::vector<std::size_t>{2, 3}));
  EXPECT_EQ(mode_of(program, 2), "value");
  EXPECT_EQ(mode_of(program, 4), "vjp.jvp");
  EXPECT_EQ(operators_of(program, 4), std::vector{find_signature("mul")});
}

}  // namespace
}  // namespace assay
