#include <gmock/gmock.h>

#include "assay/core/notation.hpp"
#include "assay/oracles/backends/process_backend.hpp"

namespace assay::oracles {
namespace {

using testing::HasSubstr;

std::unique_ptr<Backend> start(const std::string& name) {
  return process_backend({ASSAY_BIN_DIR "/assay-" + name}, {std::chrono::minutes(5)});
}

/// The last result, written as an input is; or why there is none.
std::string outcome(Backend& backend, const std::string& text) {
  const Execution execution = backend.run(parse_program(text));
  EXPECT_THAT(execution.modified_inputs, testing::IsEmpty());
  if (execution.stop) return execution.stop->message;
  const std::string line = program_text({.inputs = {{"", execution.results.back().back()}}});
  return line.substr(2, line.size() - 3);
}

class Libtorch : public testing::TestWithParam<std::string> {
 protected:
  void expect(const std::string& steps, const std::string& result) {
    EXPECT_EQ(outcome(*backend, inputs + steps), result) << steps;
  }
  Stop stop(const std::string& steps) {
    return backend->run(parse_program(inputs + steps)).stop.value();
  }

  std::unique_ptr<Backend> backend = start(GetParam());
  std::string inputs = R"(
    x: f32[2] = [1, 2]
    g: f32[2] strides(2) offset(1) = [3, 5]
    e: f32[2] strides(0) = 4
    h: f16[] = 2
    n: i32[2] = [-7, 7]
    m: bool[2] = [true, false]
    a: f64[2,2] strides(1,3) offset(1) = [[1, 2], [3, 4]]
  )";
};

TEST_P(Libtorch, DeclaresItself) {
  EXPECT_EQ(backend->declaration().name, GetParam());
  EXPECT_THAT(backend->declaration().operators, testing::IsSupersetOf({"add", "to", "softmax"}));
  EXPECT_EQ(backend->declaration().conventions, Conventions{});
}

TEST_P(Libtorch, ChoosesOverloads) {
  expect("y = add(x, g, alpha=2)", "f32[2] = [7, 12]");
  expect("y = div(n, 2)", "f32[2] = [-3.5, 3.5]");
  expect("y = div(n, 2, 'floor')", "i32[2] = [-4, 3]");
  expect("y = mul(h, 1.5)", "f16[] = 3");
  expect("y = mul(x, 2j)", "c64[2] = [0+2j, 0+4j]");
  expect("y = where(m, 0, x)", "f32[2] = [0, 2]");
  expect("y = clamp(g, max=4)", "f32[2] = [3, 4]");
  expect("y = clamp(g, min=x, max=4.0)", "f32[2] = [3, 4]");
  expect("y = sum(a)", "f64[] = 10");
  expect("y = sum(a, keepdim=true, dtype=f32)", "f32[1,1] = 10");
  expect("y = mean(a, dim=0)", "f64[2] = [2, 3]");
  expect("y = amax(a)", "f64[] = 4");
  expect("y = to(x, bool)", "bool[2] = true");
  expect("y = softmax(e, 0)", "f32[2] = 0.5");
  expect("y = reshape(h, [])", "f16[] = 2");
}

TEST_P(Libtorch, KeepsLayouts) {
  expect("y = transpose(a, 0, 1)", "f64[2,2] strides(3,1) offset(1) = [[1, 3], [2, 4]]");
  expect("y = expand(x, [2, -1])", "f32[2,2] strides(0,1) = [[1, 2], [1, 2]]");
  expect("z: f32[0,2] offset(3) = []\ny = exp(z)", "f32[0,2] = []");
}

TEST_P(Libtorch, Differentiates) {
  const std::string cube = "s = mul(x, x)\ny = mul(s, x)\n";
  expect(cube + "d = vjp(y, x, g)", "f32[2] = [9, 60]");
  expect(cube + "d = jvp(y, x, g)", "f32[2] = [9, 60]");
  expect(cube + "d = vjp(y, x, g)\nk = vjp(d, x, e)", "f32[2] = [72, 240]");
  expect(cube + "d = jvp(y, x, g)\nk = vjp(d, x, e)", "f32[2] = [72, 240]");
  expect(cube + "d = vjp(y, x, g)\nk = vjp(d, g, e)", "f32[2] = [12, 48]");
  expect(cube + "d = jvp(y, x, g)\nk = vjp(d, g, e)", "f32[2] = [12, 48]");
  // The cotangent is constant to its own step, but not to an enclosing one.
  expect(cube + "d = vjp(y, x, x)", "f32[2] = [3, 24]");
  expect(cube + "d = vjp(y, x, x)\nk = vjp(d, x, e)", "f32[2] = [36, 144]");
  expect("y = mul(e, e)\nd = jvp(y, e, x)", "f32[2] = [8, 16]");
}

TEST_P(Libtorch, GivesZerosForADisconnectedDerivative) {
  expect("y = neg(x)\nd, k = vjp(y, [x, h], g)", "f16[] = 0");
  expect("y = neg(x)\nd = vjp(y, e, g)", "f32[2] = 0");
  expect("y = neg(x)\nd = jvp(y, e, g)", "f32[2] = 0");
  expect("y = neg(x)\nd = vjp(y, x, g)\nk = vjp(d, x, g)", "f32[2] = 0");
}

TEST_P(Libtorch, TellsRefusalFromLackOfSupport) {
  EXPECT_EQ(stop("y = gelu(n)").kind, Stop::Kind::unsupported);
  EXPECT_EQ(stop("y, z = neg(x)").kind, Stop::Kind::refused);
  EXPECT_EQ(stop("d = vjp(h, h, x)").kind, Stop::Kind::refused);
  const Stop refusal = stop("y = reshape(x, [3])");
  EXPECT_EQ(refusal.kind, Stop::Kind::refused);
  EXPECT_EQ(refusal.message, "shape '[3]' is invalid for input of size 2");
}

TEST_P(Libtorch, RunsParallelKernels) {
  expect("z: f32[200000] = 1\ny = sum(z)", "f32[] = 200000");
}

INSTANTIATE_TEST_SUITE_P(Builds, Libtorch, testing::Values("torch", "torch-1.13"));

TEST(OldLibtorch, KeepsATransposedCotangentAndSoItsDefect) {
  const auto backend = start("torch-1.13");
  const auto gradient = [&](const std::string& layout) {
    return backend
        ->run(parse_program("x: f32[2,2] = [[-1, 0], [1, 2]]\ng: f32[2,2] " + layout +
                            " = [[1, 3], [2, 4]]\ny = gelu(x)\nd = vjp(y, x, g)"))
        .results.at(1)[0]
        .values();
  };
  EXPECT_EQ(as_double(gradient("")[1]), 1.5);
  EXPECT_NE(as_double(gradient("strides(1,2)")[1]), 1.5);
}

#ifdef __x86_64__  // where the division traps
TEST(OldLibtorch, ServesOnAfterASignal) {
  const Program fine = parse_program("a: i64[1] = -9223372036854775808\nb = neg(a)");
  const Program fatal = parse_program(
      "a: i64[1] = -9223372036854775808\nb = neg(a)\nc = remainder(a, -1)\nd = neg(c)");
  const std::vector programs{fatal, fine, fatal, fatal, fine};
  const std::vector<Execution> executions = start("torch-1.13")->run_batch(programs);
  for (std::size_t i = 0; i < programs.size(); ++i) {
    EXPECT_EQ(executions[i].results.size(), 1U);
    ASSERT_EQ(executions[i].stop.has_value(), programs[i] == fatal);
  }
  EXPECT_THAT(executions[3].stop->message, HasSubstr("SIGFPE"));
}
#endif

}  // namespace
}  // namespace assay::oracles
