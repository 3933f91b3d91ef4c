// Each model operator on numbers that can be worked out on paper.

#include <gmock/gmock.h>

#include "assay/core/notation.hpp"
#include "assay/oracles/backends/engine_backend.hpp"
#include "assay/oracles/backends/reference_backend.hpp"
#include "assay/oracles/judging/judge.hpp"

namespace assay::oracles {
namespace {

const std::string inputs = R"(
x: f64[3] = [-1, 0, 2]
row: f64[1,2] = [[1, 3]]
pair: f64[2] = [2, 4]
column: f64[2,1] = [[1], [3]]
channel: f64[1,1,2] = [[[1, 3]]]
image: f64[1,1,2,2] = [[[[1, 2], [3, 4]]]]
a: f64[2,2] = [[4, 2], [2, 10]]
zeros: f64[2,1] = 0
one: f64[] = 1
last: i64[1] = 1
)";

TEST(ModelOperators, GiveTheRightValues) {
  const double e = std::numbers::e, ln2 = std::numbers::ln2;
  const auto softplus = [](double x) { return std::log(1 + std::exp(x)); };
  const std::vector<std::pair<std::string, std::vector<double>>> table{
      {"y = silu(x)", {-1 / (1 + e), 0, 2 * e * e / (1 + e * e)}},
      {"y = mish(x)", {-std::tanh(softplus(-1)), 0, 2 * std::tanh(softplus(2))}},
      {"y = softplus(x, threshold=1)", {softplus(-1), ln2, 2}},
      {"y = logsigmoid(x)", {-softplus(1), -ln2, -softplus(-2)}},
      {"y = leaky_relu(x, 0.25)", {-0.25, 0, 2}},
      {"y = elu(x, 2)", {2 / e - 2, 0, 2}},
      {"y = hardtanh(x, -0.5, 1)", {-0.5, 0, 1}},
      {"y = hardsigmoid(x)", {1. / 3, 0.5, 5. / 6}},
      {"y = hardswish(x)", {-1. / 3, 0, 5. / 3}},
      {"y = softshrink(x)", {-0.5, 0, 1.5}},
      {"y = log_softmax(pair, 0)", {-softplus(2), -softplus(-2)}},
      {"y = layer_norm(row, [2], pair, pair, eps=3)", {1, 6}},
      {"y = rms_norm(row, [2], eps=4)", {1. / 3, 1}},
      {"y = group_norm(row, 1, eps=3)", {-0.5, 0.5}},
      {"y = instance_norm(channel, eps=3)", {-0.5, 0.5}},
      {"y = batch_norm(column, training=true, eps=3)", {-0.5, 0.5}},
      {"y = batch_norm(row, pair, pair, eps=5)", {-1 / std::sqrt(7), -1. / 3}},
      {"y = linear(row, a, pair)", {12, 36}},
      {"y = embedding(last, a)", {2, 10}},
      {"y = conv1d(channel, channel, padding=[1])", {3, 10, 3}},
      {"y = conv2d(image, image)", {30}},
      {"y = avg_pool2d(image, [2], padding=[1])", {0.25, 0.5, 0.75, 1}},
      {"y = max_pool2d(image, [2, 1])", {3, 4}},
      {"y = scaled_dot_product_attention(zeros, zeros, a, is_causal=true)", {4, 2, 3, 6}},
      {"y = mse_loss(column, zeros)", {5}},
      {"y = cross_entropy(row, last)", {softplus(-2)}},
      {"y = binary_cross_entropy_with_logits(column, zeros, reduction='sum')",
       {softplus(1) + softplus(3)}},
      {"y = det(a)", {36}},
      {"y = det(a)\nd = vjp(y, a, one)", {10, -2, -2, 4}},
      {"y = inv(a)", {10. / 36, -2. / 36, -2. / 36, 4. / 36}},
      {"y = solve(a, pair)", {1. / 3, 1. / 3}},
      {"y = solve_triangular(a, column, upper=false)", {0.25, 0.25}},
      {"y = cholesky(a)", {2, 0, 1, 3}},
  };
  for (const auto& backend : {reference_backend(), engine_backend()}) {
    for (const auto& [steps, right] : table) {
      SCOPED_TRACE(backend->declaration().name + ": " + steps);
      const Execution execution = backend->run(parse_program(inputs + steps));
      ASSERT_FALSE(execution.stop) << execution.stop->message;
      std::vector<double> values;
      for (const Number& value : execution.results.back().front().values())
        values.push_back(as_double(value));
      EXPECT_THAT(values, testing::Pointwise(testing::DoubleNear(1e-13), right));
    }
  }
}

TEST(ModelOperators, TheEngineHasNoFindingOnCasesThatOnceHadOne) {
  for (const char* text :
       {"x: f64[] = 0\nt: f64[] = 1024\ny = binary_cross_entropy_with_logits(x, t)",
        ("a: f32[2,2] = [[0.375, 1], [0.46321347, 1]]\nb: f32[2,1] = [[0], [1]]\n"
         "y = solve_triangular(a, b, upper=false)"),
        ("x: f32[2,1] = 0\ng: f32[2,1] = 0\ne: f32[] = 1.5\ny = pow(x, e)\nz = triu(y)\n"
         "d = jvp(z, x, g)\nh = vjp(d, x, g)"),
        ("q: f32[1,1] = 0\nk: f32[2,1] = 0\ng: f32[1,1] = inf\n"
         "y = scaled_dot_product_attention(q, k, k, is_causal=true)\nd = vjp(y, k, g)")}) {
    for (const Judgement& each : judge(*engine_backend(), parse_program(text)))
      EXPECT_FALSE(is_finding(each.verdict)) << text;
  }
}

}  // namespace
}  // namespace assay::oracles
