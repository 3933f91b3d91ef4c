#include "engine/tensors.hpp"

namespace assay::engine {
namespace {

TEST(EngineTensor, LiteralsKeepStridesAndValuesInEveryDtype) {
  const std::vector<Number> values{1.0, 0.0, 3.0, 4.0, 0.0, 6.0};
  for (const DType dtype : all_dtypes) {
    const Literal literal = Literal::of(dtype, {2, 3}, values, {{2, 5}, 3});
    const Tensor x = from_literal(literal);
    EXPECT_EQ(to_literal(x).layout.strides, literal.layout.strides);
    EXPECT_EQ(to_literal(x).dense(), literal.dense());
    EXPECT_EQ(to_literal(reshape(x, {6})).storage, literal.dense().storage);
  }
}

TEST(EngineTensor, RefusesALayoutBeyondItsStorage) {
  EXPECT_THROW(from_literal({DType::u8, {3}, {{2}}, std::vector<std::byte>(4)}), Error);
  EXPECT_THROW(expand(row({1}), {1LL << 40, 1LL << 40}), Error);
}

TEST(EngineTensor, ViewsShareStorage) {
  const Tensor x = tensor({2, 4}, {0, 1, 2, 3, 4, 5, 6, 7});
  const Tensor split = reshape(transpose(x, 0, -1), {2, 1, 2, -1});
  EXPECT_EQ(split.data(), x.data());
  expect_values(split, {0, 4, 1, 5, 2, 6, 3, 7});
  EXPECT_EQ(expand(x, {3, -1, 4}).strides(), (Shape{0, 4, 1}));
  EXPECT_NE(reshape(transpose(x, 0, 1), {8}).data(), x.data());
}

TEST(EngineTensor, Casts) {
  expect_values(to(row({2.7, -2.7}), DType::i64), {2, -2});
  expect_values(to(row({300, -1}, DType::i64), DType::u8), {44, 255});
  expect_values(to(row({0, 0.5, nan}), DType::boolean), {0, 1, 1});
  expect_values(to(row({2049, 2051, 65519, 65520, 0x1p-24}), DType::f16),
                {2048, 2052, 65504, inf, 0x1p-24});
  expect_values(to(row({257, 259, 0x1p-133, nan}), DType::bf16), {256, 260, 0x1p-133, nan});
  expect_values(to(to(row({0x1p-133}), DType::bf16), DType::f32), {0x1p-133});
  expect_values(to(full({}, std::complex(0.0, 2.0), DType::c32), DType::boolean), {1});
}

TEST(EngineTensor, RankZeroAndNumbersAreWeakInPromotion) {
  EXPECT_EQ(type(row({1}, DType::f32) + tensor({}, {1})), "f32[1]");
  EXPECT_EQ(type(row({1}, DType::i32) + tensor({}, {1})), "f64[1]");
  EXPECT_EQ(type(row({1}, DType::i64) * 1.5), "f32[1]");
  EXPECT_EQ(type(tensor({}, {1}, DType::i8) + 1), "i8[]");
  EXPECT_EQ(type(row({1}, DType::f16) + row({1}, DType::bf16)), "f32[1]");
  EXPECT_EQ(type(row({1}, DType::u8) + row({1}, DType::i8)), "i16[1]");
  EXPECT_EQ(type(row({1}) * row({1}, DType::c64)), "c128[1]");
}

TEST(EngineTensor, ErrorsNameTheOperatorAndTheShapes) {
  const auto clash = [] { return row({1, 2}) + row({1, 2, 3}, DType::i32); };
  EXPECT_THAT(clash,
              testing::ThrowsMessage<Error>("add(f64[2], i32[3]): the shapes do not broadcast"));
}

}  // namespace

}  // namespace assay::engine
