#include <cmath>
#include <numeric>

#include "engine/tensors.hpp"

namespace assay::engine {
namespace {

TEST(EngineOps, BroadcastsAcrossBlocks) {
  Reals counting(1301);
  std::iota(counting.begin(), counting.end(), 0);
  const Tensor grid = reshape(row(counting, DType::i32), {-1, 1}) * row({1, 2, 3}, DType::f32);
  expect_values(sum(grid, {0}), {845650, 2 * 845650, 3 * 845650});
  expect_values(amax(transpose(grid, 0, 1), {-1}), {1300, 2600, 3900});
}

TEST(EngineOps, IntegersWrapAndNeverTrap) {
  for (const DType dtype : {DType::i32, DType::i64}) {
    const Tensor lowest = full({1}, integer_range(dtype).lowest, dtype);
    expect_values(div(lowest, -1, Rounding::floor), reals(lowest));
    expect_values(abs(lowest), reals(lowest));
    expect_values(remainder(lowest, -1), {0});
    expect_values(lowest * 2, {0});
    EXPECT_THROW(fmod(lowest, 0), Error);
  }
}

TEST(EngineOps, QuotientsAndRemainders) {
  for (const DType dtype : {DType::i8, DType::f16, DType::f64}) {
    const Tensor x = row({-7, 7}, dtype);
    expect_values(div(x, 2, Rounding::floor), {-4, 3});
    expect_values(div(x, 2, Rounding::trunc), {-3, 3});
    expect_values(remainder(x, -2), {-1, -1});
    expect_values(fmod(x, 2), {-1, 1});
  }
  expect_values(div(row({1, -2.3}), row({0.1, inf}), Rounding::floor), {9, -1});
}

TEST(EngineOps, LibraryFunctionsHoldAtTheEdges) {
  const Reals x{1e-310, -0.5, -1, 3, 22, -720, 699, 709.7827128, 1e300, 1.7e308, inf, -inf, nan};
  const auto check = [&](Tensor (*op)(const Tensor&), double (*scalar)(double)) {
    Reals expected;
    for (const double value : x) expected.push_back(scalar(value));
    expect_values(op(row(x)), expected);
  };
  check(exp, std::exp);
  check(log1p, std::log1p);
  check(sin, std::sin);
  check(cos, std::cos);
  check(tanh, std::tanh);
}

TEST(EngineOps, SixteenBitValuesAreRoundedOnce) {
  expect_values(sum(expand(row({1}, DType::bf16), {4096})), {4096});
  expect_values(mean(expand(row({60000}, DType::f16), {70000})), {60000});
  expect_values(add(row({-60000}, DType::f16), row({60000}, DType::f16), 2), {60000});
  const Tensor ones = expand(row({1}, DType::bf16), {1024});
  expect_values(matmul(ones, ones), {1024});
}

TEST(EngineOps, SpecialValues) {
  expect_values(clamp(row({nan, -1, 0.5, 5}), 0, 1), {nan, 0, 0.5, 1});
  expect_values(clamp(row({5, 0}), 3, 1), {1, 1});
  expect_values(clamp(row({5}), nan), {nan});
  expect_values(amax(tensor({2, 2}, {1, nan, -inf, -inf}), {1}), {nan, -inf});
  expect_values(softmax(row({1e308, -inf, 1e308}), 0), {0.5, 0, 0.5});
  expect_values(gelu(row({1e308, -1e308}), Approximation::tanh), {1e308, 0});
  expect_values(mean(row({0x1p127, 0x1p127}, DType::f32)), {0x1p127});
}

TEST(EngineOps, EmptyAndRankZero) {
  expect_values(sum(row({})), {0});
  expect_values(mean(row({})), {nan});
  expect_values(softmax(tensor({}, {3}), -1), {1});
  expect_values(matmul(tensor({2, 0}, {}), row({})), {0, 0});
  EXPECT_EQ(type(amax(tensor({0, 2}, {}), {1})), "f64[0]");
  EXPECT_EQ(type(row({}) + row({1})), "f64[0]");
}

TEST(EngineOps, MatmulBroadcastsBatches) {
  for (const DType dtype : {DType::i16, DType::f32, DType::c64}) {
    const Tensor y = matmul(tensor({2, 1, 2}, {1, 2, 3, 4}, dtype),
                            transpose(tensor({2, 2}, {5, 7, 6, 8}, dtype), 0, 1));
    EXPECT_EQ(y.shape(), (Shape{2, 1, 2}));
    expect_values(y, {19, 22, 43, 50});
  }
}

TEST(EngineOps, RefusesWhatPyTorchRefuses) {
  const Tensor flags = row({1, 0}, DType::boolean);
  const Tensor whole = row({1, 2}, DType::i8);
  EXPECT_THROW(-flags, Error);
  EXPECT_THROW(whole - flags, Error);
  EXPECT_THROW(add(whole, whole, 1.5), Error);
  EXPECT_THROW(clamp(whole, {}, 300), Error);
  EXPECT_THROW(clamp(whole, {}), Error);
  EXPECT_THROW(where(whole, 1, 2), Error);
  EXPECT_THROW(mean(whole), Error);
  EXPECT_THROW(gelu(whole), Error);
  EXPECT_THROW(sum(whole, {0, -1}), Error);
  EXPECT_THROW(sum(whole, {1}), Error);
  EXPECT_THROW(amax(row({})), Error);
  EXPECT_THROW(matmul(whole, row({1, 2})), Error);
  EXPECT_THROW(reshape(row({}), {0, -1}), Error);
  EXPECT_THROW(reshape(whole, {-1, -1}), Error);
  EXPECT_THROW(expand(whole, {-1, 2}), Error);
}

}  // namespace

}  // namespace assay::engine
