#include <functional>
#include <map>

#include "engine/tensors.hpp"

namespace assay::engine {
namespace {

using Function = std::function<Tensor(const Tensor&)>;
using X = const Tensor&;

std::map<std::string, Function> smooth_functions() {
  const auto t = [](X x) { return transpose(x, 0, 1); };
  return {
      {"unary", [](X x) { return log1p(abs(x)) * exp(-x) + sin(x) * tanh(x); }},
      {"gates", [](X x) { return erfc(x) * sigmoid(x) * relu(x); }},
      {"alpha", [=](X x) { return sub(x * x, t(x), 2.5); }},
      {"div", [](X x) { return x / sum(x * x, {0}) + div(x, 0.7, Rounding::floor); }},
      {"remainders", [=](X x) { return remainder(x * x, t(x)) * fmod(5 * x * x, t(x)); }},
      {"clamp", [=](X x) { return x * clamp(x, t(x) * 0.5, 1); }},
      {"reductions", [](X x) { return mean(x * x, {1}, true) * amax(x, {0}); }},
      {"views", [=](X x) { return sin(expand(reshape(t(x), {4}), {3, 4})); }},
      {"matmul", [](X x) { return matmul(expand(x, {3, 2, 2}), matmul(sum(x, {0}), x)); }},
      {"gelu", [](X x) { return gelu(x) + 2 * gelu(x, Approximation::tanh); }},
      {"softmax", [](X x) { return softmax(x, 0); }},
      {"complex",
       [=](X x) {
         const Tensor z = x * std::complex(1.0, 2.0) + t(x);
         return abs(matmul(z, sin(z)) / log1p(z));
       }},
  };
}

double inner(const Tensor& a, const Tensor& b) { return reals(sum(a * b)).front(); }

Function gradient_of(const Function& f) {
  return [f](X at) {
    const Tensor x = traced(at);
    const Tensor y = f(x);
    return pull_back({y}, {x}, {cos(y)}, Recording::on).front();
  };
}

/// ⟨g, J·v⟩ in both modes, against a central difference, whose error is near h² + u/h.
void check_against_differences(const Function& f) {
  constexpr double h = 1e-6;
  constexpr double bound = 1e3 * (h * h + 0x1p-53 / h);
  const Tensor x = traced(tensor({2, 2}, {0.33, -0.8, 1.27, 0.61}));
  const Tensor v = tensor({2, 2}, {0.5, -1, 0.25, 0.75});
  const Tensor y = f(x);
  const Tensor g = sin(3 * y.detached() + 1);
  const double expected = inner(g, f(x + h * v) - f(x - h * v)) / (2 * h);
  const double allowed = bound * (1 + std::abs(expected));
  EXPECT_NEAR(inner(pull_back({y}, {x}, {g}).front(), v), expected, allowed);
  EXPECT_NEAR(inner(g, push_forward({y}, {x}, {v}).front()), expected, allowed);
}

TEST(EngineDerivatives, FirstOrderMatchesDifferences) {
  for (const auto& [name, f] : smooth_functions()) {
    SCOPED_TRACE(name);
    check_against_differences(f);
  }
}

TEST(EngineDerivatives, SecondOrderMatchesDifferences) {
  for (const auto& [name, f] : smooth_functions()) {
    SCOPED_TRACE(name);
    check_against_differences(gradient_of(f));
  }
}

Tensor gradient(const Function& f, const Tensor& at) {
  const Tensor x = traced(at);
  const Tensor y = f(x);
  return pull_back({y}, {x}, {ones_like(y)}).front();
}

TEST(EngineDerivatives, KinksAndTies) {
  expect_values(gradient([](X x) { return amax(x); }, row({2, 1, 2})), {0.5, 0, 0.5});
  expect_values(gradient([](X x) { return clamp(x, 1, 1); }, row({0, 1, 2})), {0, 0, 0});
  expect_values(gradient([](X x) { return relu(x) * inf; }, row({-1})), {0});
  expect_values(gradient(relu, row({nan})), {1});
}

TEST(EngineDerivatives, TheWalkUndoesBroadcastingAndPromotion) {
  const Tensor ones = expand(row({1}, DType::bf16), {1024});
  const Tensor dx = gradient([&](X x) { return x * ones; }, tensor({}, {3}));
  EXPECT_EQ(type(dx), "f64[]");
  expect_values(dx, {1024});
  EXPECT_FALSE(dx.is_traced());
}

TEST(EngineDerivatives, ReverseModeConjugates) {
  const Tensor dz =
      gradient([](X z) { return z * std::complex(1.0, 2.0); }, full({}, 1.0, DType::c64));
  EXPECT_EQ(as_complex(to_literal(dz).values().front()), std::complex(1.0, -2.0));
}

}  // namespace

}  // namespace assay::engine
