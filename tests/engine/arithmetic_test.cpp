#include <cmath>
#include <functional>
#include <numbers>

#include "engine/tensors.hpp"

namespace assay::engine {
namespace {

using Function = std::function<Tensor(const Tensor&)>;

Tensor gradient_of(const Function& f, const Tensor& at, Recording recording = Recording::off) {
  const Tensor x = traced(at);
  const Tensor y = f(x);
  return pull_back({y}, {x}, {ones_like(y)}, recording).front();
}

/// The Hessian of the sum of `f`, times a vector of ones.
Tensor curvature_of(const Function& f, const Tensor& at) {
  return gradient_of([&](const Tensor& x) { return gradient_of(f, x, Recording::on); }, at);
}

void expect_refusal_opening(const std::function<void()>& call, const std::string& start) {
  EXPECT_THAT(call, testing::ThrowsMessage<Error>(testing::StartsWith(start)));
}

TEST(EngineArithmetic, OperatorsReadAsInPython) {
  const Tensor x = row({-3, 2, 5}, DType::i8);
  expect_values((x > 0) & !(x >= 5), {0, 1, 0});
  expect_values((x < 0) | (5 <= x), {1, 0, 1});
  expect_values(~x ^ 1, {3, -4, -5});
  expect_values(x << 5, {-96, 64, -96});
  expect_values(x >> 70, {-1, 0, 0});
  expect_values(x % 4, {1, 2, 1});

  Tensor y = x;
  y *= 2;
  y -= x;
  y += 1;
  expect_values(y, {-2, 3, 6});
  expect_values(x, {-3, 2, 5});
}

TEST(EngineArithmetic, PartsOfAComplexTensorAreViews) {
  const Tensor z = complex(row({1, 2}), row({3, 4}));
  EXPECT_EQ(real(z).data(), z.data());
  EXPECT_EQ(imag(z).data(), z.data() + sizeof(double));
  expect_values(imag(conj(z)), {-3, -4});
}

TEST(EngineArithmetic, DefaultsArePyTorchs) {
  const Tensor x = tensor({2, 2}, {4, 0, 3, 0});
  expect_values(vector_norm(x), {5});
  expect_values(var(x), {4.25});
  expect_values(median(x), {0});
  expect_values(argmin(x), {1});
  expect_values(sort(x).indices, {1, 0, 1, 0});
  expect_values(topk(x, 1).values, {4, 3});
  expect_values(addmm(x, x, x), {20, 0, 15, 0});
  expect_values(round(row({0.5, 1.5, 2.5})), {0, 2, 2});
  expect_values(searchsorted(row({1, 2, 2, 3}), 2), {1});
  EXPECT_EQ(type(any(x)), "bool[]");
  EXPECT_EQ(type(any(x, {})), "bool[2,2]");
}

TEST(EngineArithmetic, NoIntermediateLeavesTheRange) {
  expect_values(vector_norm(row({3e300, 4e300})), {5e300});
  expect_values(vector_norm(row({3e-300, 4e-300})), {5e-300});
  expect_values(ldexp(row({0x1p-1000}), 2000), {0x1p1000});
  expect_values(ldexp(row({3.0}), true), {6.0});
  expect_values(round(row({1e308, 0.125}), 2), {1e308, 0.12});
  expect_values(logcumsumexp(row({-inf, -inf, 1000, 0}), 0), {-inf, -inf, 1000, 1000});
}

TEST(EngineArithmetic, SharesAtATieAddUpToOne) {
  const Tensor x = row({2, 2, 2, 2});
  const Reals even{0.25, 0.25, 0.25, 0.25};
  expect_values(gradient_of([](const Tensor& a) { return max(a); }, x), even);
  expect_values(gradient_of([](const Tensor& a) { return amin(a); }, x), even);
  expect_values(gradient_of([](const Tensor& a) { return median(a); }, x), even);
  expect_values(gradient_of([](const Tensor& a) { return vector_norm(a, inf); }, x), even);
  expect_values(gradient_of([](const Tensor& a) { return min(a, 0).values; }, x), {1, 0, 0, 0});
  for (const auto extreme : {maximum, minimum, fmax, fmin}) {
    expect_values(gradient_of([&](const Tensor& a) { return extreme(a, 2); }, row({2})), {0.5});
    expect_values(gradient_of([&](const Tensor& a) { return extreme(a, a); }, row({2})), {1});
  }
}

TEST(EngineArithmetic, ProductsHaveDerivativesAtZeros) {
  const Function product = [](const Tensor& x) { return prod(x); };
  expect_values(gradient_of(product, row({2, 0, 3})), {0, 6, 0});
  expect_values(curvature_of(product, row({0, 0, 3})), {3, 3, 0});
  const Function running = [](const Tensor& x) { return cumprod(x, 0); };
  expect_values(gradient_of(running, row({2, 0, 3})), {1, 8, 0});
  expect_values(curvature_of(running, row({0, 0, 3})), {4, 4, 0});
}

TEST(EngineArithmetic, SmoothPointsThatLookSingular) {
  const Tensor zero = row({0});
  expect_values(gradient_of(sinc, zero), {0});
  expect_values(curvature_of(sinc, zero), {-std::numbers::pi * std::numbers::pi / 3});
  for (const int n : {0, 1, 2, 3}) {
    const Function power = [n](const Tensor& x) { return pow(x, n); };
    expect_values(gradient_of(power, zero), {n == 1 ? 1.0 : 0.0});
    expect_values(curvature_of(power, zero), {n == 2 ? 2.0 : 0.0});
  }
  expect_values(gradient_of([](const Tensor& x) { return pow(0, x); }, row({2})), {0});
  expect_values(curvature_of([](const Tensor& x) { return vector_norm(x); }, row({0, 4})),
                {0.25, 0});
  expect_values(gradient_of([](const Tensor& x) { return stddev(x); }, row({0.1, 0.1, 0.1})),
                {0, 0, 0});
}

TEST(EngineArithmetic, ErrorsNameTheOperatorThatWasCalled) {
  const Tensor two = row({1, 2}, DType::f16);
  const Tensor three = row({1, 2, 3}, DType::f16);
  const Tensor grid = tensor({2, 2}, {1, 2, 3, 4}, DType::f16);
  expect_refusal_opening([&] { sub(two, three, 2.0); }, "sub(f16[2], f16[3]): ");
  expect_refusal_opening([&] { clamp(two, three); }, "clamp(f16[2], f16[3]): ");
  expect_refusal_opening([&] { lerp(two, three, 0.5); }, "lerp(f16[2], f16[3], number): ");
  expect_refusal_opening([&] { addcmul(two, two, three); }, "addcmul(f16[2], f16[2], f16[3]): ");
  expect_refusal_opening([&] { masked_fill(two, three > 0, 1); },
                         "masked_fill(f16[2], bool[3], number): ");
  expect_refusal_opening([&] { ldexp(two, to(three, DType::i8)); }, "ldexp(f16[2], i8[3]): ");
  expect_refusal_opening([&] { dot(two, three); }, "dot(f16[2], f16[3]): ");
  expect_refusal_opening([&] { addmv(two, grid, three); }, "addmv(f16[2], f16[2,2], f16[3]): ");
  expect_refusal_opening([&] { addmm(three, grid, grid); }, "addmm(f16[3], f16[2,2], f16[2,2]): ");
  expect_refusal_opening([&] { trace(two); }, "trace(f16[2]): ");
  expect_refusal_opening([&] { stddev(two, {1}); }, "std(f16[2]): ");
  expect_refusal_opening([&] { logsumexp(two, {0, 0}); }, "logsumexp(f16[2]): ");
  expect_refusal_opening([&] { cumprod(two, 1, DType::f64); }, "cumprod(f16[2]): ");
  expect_refusal_opening([&] { topk(two, 3); }, "topk(f16[2]): ");
  expect_refusal_opening([&] { argmax(row({})); }, "argmax(f64[0]): ");
  expect_refusal_opening([&] { searchsorted(grid, two); }, "searchsorted(f16[2,2], f16[2]): ");
}

}  // namespace
}  // namespace assay::engine
