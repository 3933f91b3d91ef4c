// Fits a line to readings with gaps, by gradient descent, and saves the result for NumPy.
// usage: line_fit [FILE.npz]

#include <cmath>
#include <iostream>

#include "assay/engine/engine.hpp"

using namespace assay;
using namespace assay::engine;

namespace {

/// The weights w that minimise the mean of (features · w - y)².
Tensor fit(const Tensor& features, const Tensor& y) {
  Tensor weights = zeros({features.shape()[1]}, y.dtype());
  const auto loss = [&](const Tensor& w) { return mean(square(matmul(features, w) - y)); };
  for (int step = 0; step < 200; ++step) weights -= 0.4 * grad(loss, weights);
  return weights;
}

}  // namespace

int main(int argc, char** argv) try {
  const Tensor x = linspace(-1, 1, 9, DType::f64);
  const Tensor readings = assign(3 * x - 1, "1::4", NAN);

  const Tensor known = !isnan(readings);
  const Tensor features = stack({x, ones_like(x)}, 1);
  const Tensor weights = fit(features[known], readings[known]);
  std::cout << "slope     " << weights[0] << "\nintercept " << weights[1] << '\n';

  const Tensor filled = where(known, readings, matmul(features, weights));
  if (argc > 1) save_npz(argv[1], {{"x", x}, {"y", filled}});
} catch (const Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
