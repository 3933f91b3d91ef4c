// Three kernels in C++. With BUG=1, expm1 is exp(x) - 1, which loses its digits near 0.

#include <algorithm>
#include <cmath>

#include "assay_backend.hpp"

namespace {

using assay::starter::Call;
using assay::starter::elements;

void exp_minus_one(Call& call) {
  const bool has_bug = std::getenv("BUG") != nullptr;  // The marked bug.
  std::ranges::transform(elements<float>(call.input(0)),
                         elements<float>(call.result_like(call.input(0))).begin(),
                         [&](float x) { return has_bug ? std::exp(x) - 1 : std::expm1(x); });
}

void mul(Call& call) {
  std::ranges::transform(elements<float>(call.input(0)), elements<float>(call.input(1)),
                         elements<float>(call.result_like(call.input(0))).begin(),
                         std::multiplies{});
}

void matmul(Call& call) {
  const std::int64_t rows = call.input(0).shape[0];
  const std::int64_t inner = call.input(0).shape[1];
  const std::int64_t columns = call.input(1).shape[1];
  const auto a = elements<float>(call.input(0));
  const auto b = elements<float>(call.input(1));
  const auto c = elements<float>(call.result(assay::starter::f32, {rows, columns}));
  for (std::int64_t i = 0; i < rows * columns; ++i) {
    for (std::int64_t k = 0; k < inner; ++k)
      c[i] += a[i / columns * inner + k] * b[k * columns + i % columns];
  }
}

}  // namespace

int main() {
  return assay::starter::serve(
      "kernels in C++", {{"expm1", exp_minus_one}, {"mul", mul}, {"matmul", matmul}}, R"("f32")",
      ASSAY_PLAIN R"(, "matmul": {"min_rank": 2, "max_rank": 2})");
}
