// Trains a two-layer network to follow a sine. Its parameters are one nested value, and so is
// their gradient.

#include <cstdio>

#include "assay/engine/engine.hpp"

using namespace assay;
using namespace assay::engine;

namespace {

/// (weights, bias), with weights that differ from each other.
Nested layer(std::int64_t inputs, std::int64_t outputs, double scale) {
  const Tensor scattered = sin(7 * to(arange(inputs * outputs), DType::f32) + 1);
  return pair_of(shaped_leaf(scale * reshape(scattered, {inputs, outputs})),
                 shaped_leaf(zeros({outputs})));
}

Tensor affine(const Nested& parameters, const Tensor& x) {
  return matmul(x, parameters.first().tensor()) + parameters.second().tensor();
}

}  // namespace

int main() try {
  const Tensor x = reshape(linspace(-1, 1, 32), {32, 1});
  const Tensor target = sin(3 * x);
  const auto loss = [&](const Nested& network) {
    return mean(square(affine(network.second(), tanh(affine(network.first(), x))) - target));
  };

  Nested network = pair_of(layer(1, 16, 2), layer(16, 1, 0.01));
  std::printf("parameters %s\n", to_string(network.kind()).c_str());
  for (int step = 0; step <= 600; ++step) {
    const auto [value, gradient] = value_and_grad(loss, network);
    if (step % 100 == 0) std::printf("step %3d  loss %.4f\n", step, to_double(value));
    network = network - 0.1 * gradient;
  }
} catch (const Error& error) {
  std::puts(error.what());
  return 1;
}
