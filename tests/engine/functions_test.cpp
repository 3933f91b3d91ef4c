#include "engine/refusals.hpp"
#include "engine/tensors.hpp"

namespace assay::engine {
namespace {

using X = const Tensor&;

Tensor sum_of_cubes(X x) { return sum(x * x * x); }

TEST(EngineFunctions, GradientsOfOneAndOfSeveralArguments) {
  const auto [value, gradient] = value_and_grad(sum_of_cubes, row({1, 2}));
  expect_values(value, {9});
  expect_values(gradient, {3, 12});
  EXPECT_FALSE(value.is_traced() || gradient.is_traced());
  const Tensors both = grad([](const Tensors& x) { return sum(x[0] * x[1]); },
                            Tensors{row({1, 2}), row({5}), row({7})});
  expect_values(both[0], {5, 5});
  expect_values(both[1], {3});
  expect_values(both[2], {0});
}

TEST(EngineFunctions, ProductsWithTheJacobianAndTheHessian) {
  const auto f = [](X x) { return x * flip(x, {0}) + x; };
  expect_values(vjp(f, row({2, 3}), row({1, -2})).derivative, {-2, -4});
  expect_values(jvp(f, row({2, 3}), row({1, -2})).derivative, {0, -3});
  expect_values(jacobian(f, row({2, 3})), {4, 2, 3, 3});
  expect_values(hvp(sum_of_cubes, row({1, 2}), row({1, -1})), {6, -12});
}

TEST(EngineFunctions, AJacobianHasTheResultsAxesFirst) {
  const Tensor tall = jacobian([](X x) { return outer(row({1, 2, 3}), x); }, row({5, 7}));
  EXPECT_EQ(type(tall), "f64[3,2,2]");
  expect_values(tall, {1, 0, 0, 1, 2, 0, 0, 2, 3, 0, 0, 3});
  EXPECT_EQ(type(jacobian(neg, row({}))), "f64[0,0]");
}

TEST(EngineFunctions, NestedCallsDoNotConfuseTheirArguments) {
  const Tensor one = tensor({}, {1});
  expect_values(grad([](X x) { return x * grad([&](X y) { return x + y; }, x); }, one), {1});
  expect_values(grad([&](X x) { return grad([&](X y) { return x * x * y; }, one); }, one), {2});
  expect_values(grad([&](X g) { return vjp(square, one, g).derivative; }, one), {2});
}

TEST(EngineFunctions, RefuseWhatHasNoGradient) {
  expect_refusal([] { grad(neg, row({1, 2})); }, "one real floating number, not f64[2]");
  expect_refusal([] { grad([](X x) { return to(x, DType::f32); }, row({1}, DType::i64)); },
                 "only floating and complex");
  expect_refusal([] { jacobian(neg, row({1}, DType::c64)); }, "must be real");
}

TEST(EngineFunctions, ACustomOperatorUsesItsOwnRuleInEveryMode) {
  // Its value is rounded, and its rule is that of x³.
  const CustomOperator cube(
      "cube", [](const Tensors& x) { return floor(x[0] * x[0] * x[0]); },
      {[](const Saved& s, std::size_t, X g) { return 3 * square(s.inputs[0]) * g; }});
  const auto f = [&](X x) { return sum(cube(x)); };
  expect_values(f(row({0.5, 2})), {8});
  expect_values(grad(f, row({0.5, 2})), {0.75, 12});
  expect_values(jvp(f, row({0.5, 2}), row({4, 1})).derivative, {15});
  expect_values(hvp(f, row({0.5, 2}), row({1, 1})), {3, 12});
  expect_values(grad([&](X x) { return jvp(f, x, row({1, 2})).derivative; }, row({0.5, 2})),
                {3, 24});
}

TEST(EngineFunctions, ACustomOperatorsMistakesNameIt) {
  const auto first = [](const Tensors& x) { return x[0]; };
  const CustomOperator lost("lost", first, {[](const Saved&, std::size_t, X g) { return sum(g); }});
  expect_refusal([&] { vjp([&](X x) { return lost(x); }, row({1, 2}), row({1, 1})); },
                 "lost: its rule for input 0 gave the shape [] for [2]");
  const CustomOperator raw("raw", first,
                           {[](const Saved&, std::size_t, X g) { return g.detached(); }});
  expect_refusal([&] { jvp([&](X x) { return raw(x); }, row({1}), row({1})); },
                 "raw: it needs a forward rule");
}

}  // namespace
}  // namespace assay::engine
