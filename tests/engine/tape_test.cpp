#include <functional>

#include "engine/tensors.hpp"

namespace assay::engine {
namespace {

using X = const Tensor&;

/// Checks the value of f(inputs), recorded on a tape, and the gradient of each input.
void check(const Tensors& inputs, const std::function<Tensor(X, X)>& f, const Reals& value,
           const Reals& first, const std::optional<Reals>& second) {
  const auto [one, a] = Tape().leaf(inputs.front());
  const auto [two, b] = one.leaf(inputs.back());
  const auto [tape, y] = two.apply(f, a, b);
  EXPECT_EQ(y.number(), 2);
  expect_values(y.value(), value);
  const Gradients gradients = tape.backward(y);
  expect_values(gradients.of(a).value(), first);
  EXPECT_EQ(gradients.of(a)->shape(), a.value().shape());
  ASSERT_EQ(gradients.of(b).has_value(), second.has_value());
  if (second) expect_values(*gradients.of(b), *second);
}

TEST(EngineTape, SmallExamples) {
  const Tensors xy{row({2}), row({3})};
  const Tensor one = tensor({}, {1});
  check(xy, std::plus{}, {5}, {1}, Reals{1});
  check(xy, mul, {6}, {3}, Reals{2});
  check(xy, [](X x, X y) { return (x + y) * x; }, {10}, {7}, Reals{2});
  check({row({2, 4})}, [](X x, X) { return mean(x); }, {3}, {0.5, 0.5}, {});
  check({one}, [](X x, X) { return x * x + 5 * x + 3; }, {9}, {7}, {});
  check({one}, [](X x, X y) { return x * x * y; }, {1}, {2}, Reals{1});
  check({row({3})}, [](X x, X) { return sub(x, x); }, {0}, {0}, {});
  check({row({-1, 0, 2})}, [](X x, X) { return relu(x); }, {0, 0, 2}, {0, 0, 1}, {});
  check({row({}), row({1})}, std::plus{}, {}, {}, Reals{0});
}

TEST(EngineTape, MatrixExamples) {
  const Tensor a = tensor({2, 2}, {1, 2, 3, 4});
  check({a, row({10, 20})}, mul, {10, 40, 30, 80}, {10, 20, 10, 20}, Reals{4, 6});
  check(
      {a, tensor({2, 2}, {5, 6, 7, 8})}, [](X x, X y) { return mean(matmul(x, y)); }, {33.5},
      {2.75, 3.75, 2.75, 3.75}, Reals{1, 1, 1.5, 1.5});
  check({tensor({2, 1}, {1, 1}), a}, mul, {1, 2, 3, 4}, {3, 7}, Reals{1, 1, 1, 1});
}

TEST(EngineTape, BroadcastingIsUndoneToTheExactShape) {
  const Tensor square = tensor({2, 2}, {1, 2, 3, 4}), all = tensor({2, 2}, {1, 1, 1, 1});
  const Tensor wide = tensor({1, 2}, {1, 1});
  check(
      {tensor({2, 1}, {1, 1}), all}, [&](X a, X b) { return (a + b) * square; }, {2, 4, 6, 8},
      {3, 7}, Reals{1, 2, 3, 4});
  check({wide, ones({3, 2}, DType::f64)}, std::plus{}, Reals(6, 2), {3, 3}, Reals(6, 1));
  check({row({1}), all}, std::plus{}, Reals(4, 2), {4}, Reals(4, 1));
  check({tensor({}, {1}), row({1, 1})}, std::plus{}, {2, 2}, {2}, Reals{1, 1});
  check({square}, [](X a, X) { return mean(mean(a) + a); }, {5}, Reals(4, 0.5), {});
  check({wide, all}, [](X a, X b) { return mean(a + b) + mean(a); }, {3}, {1, 1}, Reals(4, 0.25));
  check(
      {tensor({1, 2}, {1, 2}), all}, [](X a, X b) { return a * a + b; }, {2, 5, 2, 5}, {4, 8},
      Reals(4, 1));
}

TEST(EngineTape, EmptyAndNonFiniteEdges) {
  check({row({})}, [](X x, X) { return mean(x); }, {nan}, {}, {});
  check({row({nan})}, [](X x, X) { return relu(x); }, {nan}, {1}, {});
  expect_values(vjp(relu, row({-1}), row({inf})).derivative, {0});
  check({tensor({0, 2}, {}), tensor({2, 1}, {1, 2})}, matmul, {}, {}, Reals{0, 0});
}

TEST(EngineTape, OneLayerNetwork) {
  const auto [t1, x] = Tape().leaf(tensor({2, 2}, {1, 2, 3, -1}));
  const auto [t2, w] = t1.leaf(tensor({2, 2}, {1, -1, 0.5, 2}));
  const auto [t3, b] = t2.leaf(row({0.5, -1}));
  const auto affine = [](X in, X weight, X bias) {
    return matmul(in, transpose(weight, 0, 1)) + bias;
  };
  const Recorded hidden = sequence(
      t3.apply(affine, x, w, b), [](const Tape& t, const Variable& v) { return t.apply(relu, v); });
  const auto [t4, target] = hidden.tape.leaf(tensor({2, 2}, {1, 0, 0, 1}));
  const auto [t5, d] = t4.apply(std::minus{}, hidden.variable, target);
  const auto [tape, loss] = t5.apply([](X e) { return mean(e * e); }, d);
  expect_values(loss.value(), {8.625});
  const Gradients gradients = tape.backward(loss);
  expect_values(gradients.of(x).value(), {0.875, 3.5, 2.25, -2.25});
  expect_values(gradients.of(w).value(), {6.75, -2.25, 1.75, 3.5});
  expect_values(gradients.of(b).value(), {2.25, 1.75});
  expect_values(gradients.of(d).value(), {-0.5, 1.75, 2.25, -0.5});
}

TEST(EngineTape, BranchesShareNumbersButNotVariables) {
  const auto [trunk, a] = Tape().leaf(row({3}));
  const auto [left, y] = trunk.apply(mul, a, a);
  const auto [right, z] = trunk.apply(std::plus{}, a, a);
  EXPECT_EQ(y.number(), z.number());
  expect_values(left.backward(y).of(a).value(), {6});
  expect_values(right.backward(z).of(a).value(), {2});
  EXPECT_THROW(right.backward(y), Error);
  EXPECT_THROW(trunk.backward(y), Error);
  EXPECT_THROW(left.backward(y).of(z), Error);
  EXPECT_THROW(trunk.apply(mul, a, Tape().leaf(row({2})).variable), Error);
}

TEST(EngineTape, RecordedGradientsNest) {
  const auto [t1, x] = Tape().leaf(row({2}));
  const auto [t2, cube] = t1.apply([](X v) { return v * v * v; }, x);
  const auto [t3, slope] = t2.gradient(cube, x);
  expect_values(slope.value(), {12});
  expect_values(t3.backward(slope).of(x).value(), {12});
}

TEST(EngineTape, AMillionNodesNeedNoDeepRecursion) {
  const Recorded start = Tape().leaf(row({1}));
  Recorded end = start;
  for (int i = 0; i < 1'000'000; ++i) end = end.tape.apply(std::identity{}, end.variable);
  EXPECT_EQ(end.tape.size(), 1'000'001);
  expect_values(end.tape.backward(end.variable).of(start.variable).value(), {1});
}

}  // namespace

}  // namespace assay::engine
