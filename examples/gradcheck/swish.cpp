// x·sigmoid(x) and its gradient, for gradcheck. With BUG=1, the gradient lacks a term.
//
//   assay gradcheck --backend exec:build/bin/swish --input 'x=f32[3,4]'

#include <cmath>

#include "assay_backend.hpp"

namespace {

using assay::starter::Call;
using assay::starter::elements;

float sigmoid(float x) { return 1 / (1 + std::exp(-x)); }

void forward(Call& call) {
  const auto x = elements<float>(call.input(0));
  const auto y = elements<float>(call.result_like(call.input(0)));
  for (std::size_t i = 0; i < x.size(); ++i) y[i] = x[i] * sigmoid(x[i]);
}

void backward(Call& call) {
  const bool has_bug = std::getenv("BUG") != nullptr;  // The marked bug.
  const auto x = elements<float>(call.input(0));
  const auto g = elements<float>(call.input(1));
  const auto dx = elements<float>(call.result_like(call.input(0)));
  for (std::size_t i = 0; i < x.size(); ++i)
    dx[i] = g[i] * sigmoid(x[i]) * (1 + (has_bug ? 0 : x[i] * sigmoid(-x[i])));
}

}  // namespace

int main() { return assay::starter::serve_function("swish", forward, backward, "f32"); }
