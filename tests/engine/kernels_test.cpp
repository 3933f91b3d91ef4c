// The tuned paths, at sizes that reach them. Small integers make every sum exact.

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <random>

#include "assay/engine/machine/vectors.hpp"
#include "engine/tensors.hpp"

namespace assay::engine {
namespace {

Reals small_integers(std::int64_t count) {
  std::mt19937 random(count);
  Reals values(count);
  for (double& value : values) value = static_cast<double>(random() % 9) - 4;
  return values;
}

class Kernels : public testing::TestWithParam<std::tuple<int, DType>> {
 protected:
  void SetUp() override { limit_vector_bytes(std::get<int>(GetParam())); }
  void TearDown() override { limit_vector_bytes(64); }

  static Tensor made(const Shape& shape, const Reals& values) {
    return tensor(shape, values, std::get<DType>(GetParam()));
  }
};

TEST_P(Kernels, MultiplyPastOnePanelInEveryDirection) {
  const std::int64_t m = 13, k = 530, n = 70;
  const Reals a = small_integers(m * k), b = small_integers(n * k);
  Reals expected(m * n);
  for (std::int64_t i = 0; i < m * n; ++i) {
    for (std::int64_t j = 0; j < k; ++j) expected[i] += a[i / n * k + j] * b[i % n * k + j];
  }
  const Tensor turned = transpose(made({n, k}, b), 0, 1);
  EXPECT_EQ(reals(matmul(made({m, k}, a), turned)), expected);
  EXPECT_EQ(reals(matmul(made({m, k}, a), made({k, n}, reals(turned)))), expected);
}

TEST_P(Kernels, AddAndFoldATransposedMatrix) {
  const std::int64_t rows = 203, columns = 331;
  const Reals a = small_integers(rows * columns);
  Reals sums(a.size()), down(columns), along(rows);
  for (std::int64_t i = 0; i < rows * columns; ++i) {
    const double turned = a[i % columns * rows + i / columns];
    sums[i] = a[i] + turned;
    down[i % columns] += turned;
    along[i / columns] += turned;
  }
  const Tensor turned = transpose(made({columns, rows}, a), 0, 1);
  EXPECT_EQ(reals(made({rows, columns}, a) + turned), sums);
  EXPECT_EQ(reals(turned + turned - turned), reals(turned));
  EXPECT_EQ(reals(sum(turned, {0})), down);
  EXPECT_EQ(reals(sum(turned, {1})), along);
}

TEST_P(Kernels, SortALongRowStably) {
  const Reals values = small_integers(3000);
  Reals order = reals(arange(3000));
  std::ranges::stable_sort(order, {}, [&](double i) { return values[std::lround(i)]; });
  EXPECT_EQ(reals(sort(made({3000}, values)).indices), order);
}

TEST_P(Kernels, OddFunctionsKeepTheSignOfZero) {
  const Tensor x = made({1}, {-0.0});
  for (const Tensor& y : {sin(x), tan(x), asin(x), atan(x), sinh(x), tanh(x), asinh(x), atanh(x),
                          expm1(x), log1p(x), erf(x)}) {
    EXPECT_TRUE(std::signbit(to_double(y)));
  }
}

INSTANTIATE_TEST_SUITE_P(EachWidth, Kernels,
                         testing::Combine(testing::Values(16, 32, 64),
                                          testing::Values(DType::f32, DType::f64)));

TEST(Saving, AValueThatNoRuleReadsIsFreed) {
  auto storage = std::make_shared<const double>(-2);
  const std::weak_ptr<const double> watched = storage;
  std::optional<Tensor> x = traced(
      Tensor(DType::f64, {}, {}, {storage, reinterpret_cast<const std::byte*>(storage.get())}));
  storage.reset();
  const Tensor y = exp(*x);
  x.reset();
  EXPECT_TRUE(watched.expired());
  EXPECT_TRUE(y.is_traced());
}

}  // namespace
}  // namespace assay::engine
