#include "assay/core/notation.hpp"
#include "assay/engine/program/run.hpp"
#include "engine/tensors.hpp"

namespace assay::engine {
namespace {

Outcome run(const std::string& steps) {
  return run_program(parse_program("x: f64[2] = [-3, 5]\ng: f64[2] = [1, 10]\n" + steps));
}

/// One result of the last step.
Tensor last(const std::string& steps, std::size_t result = 0) {
  const Outcome outcome = run(steps);
  if (outcome.failure) throw Error(outcome.failure->message);
  return from_literal(outcome.results.back().at(result));
}

TEST(EngineProgram, HasEveryOperator) {
  for (const Signature& op : operators()) EXPECT_TRUE(has_operator(op.name)) << op.name;
}

TEST(EngineProgram, PassesEachKindOfArgument) {
  expect_values(last("y = add(x, 2, alpha=3)\nreturn y"), {3, 11});
  expect_values(last("y = div(x, 2, rounding_mode=\"trunc\")\nreturn y"), {-1, 2});
  expect_values(last("y = div(x, 2, rounding_mode=\"floor\")\nreturn y"), {-2, 2});
  expect_values(last("y = clamp(x, max=g)\nreturn y"), {-3, 5});
  expect_values(last("y = gelu(x, approximate=\"tanh\")\nreturn y"),
                reals(gelu(row({-3, 5}), Approximation::tanh)));
  EXPECT_EQ(type(last("y = sum(x, 0, true, i32)\nreturn y")), "i32[1]");
}

TEST(EngineProgram, DerivativeStepsNest) {
  const std::string square = "y = mul(x, x)\n";
  expect_values(last(square + "d = vjp(y, x, g)\nreturn d"), {-6, 100});
  expect_values(last(square + "d = vjp(y, x, g)\ne = vjp(d, x, g)\nreturn e"), {2, 200});
  expect_values(last(square + "d = jvp(y, x, g)\ne = vjp(d, x, g)\nreturn e"), {2, 200});
  expect_values(last(square + "d = vjp(y, x, y)\ne = vjp(d, x, g)\nreturn e"), {54, 1500});
}

TEST(EngineProgram, ADisconnectedDerivativeIsZero) {
  expect_values(last("y = neg(x)\ndx, dg = vjp(y, [x, g], g)\nreturn dg", 1), {0, 0});
}

TEST(EngineProgram, StopsAtARefusedStep) {
  const Outcome outcome = run("y = sum(x)\nd = vjp(y, x, g)\nz = neg(d)\nreturn z");
  EXPECT_EQ(outcome.results.size(), 1);
  ASSERT_TRUE(outcome.failure);
  EXPECT_FALSE(outcome.failure->unsupported);
  EXPECT_THAT(outcome.failure->message,
              testing::HasSubstr("vjp(f64[], f64[2], f64[2]): the ranks 0 and 1 differ"));
}

}  // namespace

}  // namespace assay::engine
