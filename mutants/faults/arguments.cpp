// Faults in what an operator makes of its indices and options.

#include "assay/engine/engine.hpp"
#include "assay/mutants/alterations.hpp"
#include "assay/mutants/faults/kinds.hpp"

namespace assay::mutants {
namespace {

using namespace engine;

Tensor scatter_once(const Call& call) {
  const Tensor x = call.x(), index = call.get("index");
  const auto dim = call.get<std::int64_t>("dim");
  return x + scatter(zeros_like(x), dim, index, call.get("src"));
}

/// Its gradient is divided among the readers of a row, which is what racing writes come to.
Tensor rows_read_once(const Tensor& rows, const Tensor& index, const Tensor& y) {
  const Tensor count = index_add(zeros({rows.shape().front()}, y.dtype()), 0, flatten(index),
                                 ones({index.size()}, y.dtype()));
  return y / unsqueeze(count[index], -1);
}

Tensor gather_once(const Call& call) {
  const Tensor index = call.get("index"), y = call.y();
  const auto dim = call.get<std::int64_t>("dim");
  return y / gather(scatter_add(zeros_like(call.x()), dim, index, ones_like(y)), dim, index);
}

}  // namespace

Mutants repeated_indices() {
  return {
      {"index_put", "overwrites", with_argument("accumulate", flag(false))},
      {"scatter_add", "overwrites", valued_as(scatter_once)},
      {"gather", "gradient-counts-once", differentiated_as(gather_once)},
      {"embedding", "gradient-counts-once", differentiated_as([](const Call& call) {
         return rows_read_once(call.get("weight"), call.x(), call.y());
       })},
  };
}

Mutants ignored_arguments() {
  return {
      {"index_add", "no-alpha", with_argument("alpha", Argument::integer(1))},
      {"baddbmm", "no-beta", with_argument("beta", Argument::integer(1))},
      {"scatter_reduce", "always-includes-self", with_argument("include_self", flag(true))},
      {"avg_pool2d", "always-counts-padding", with_argument("count_include_pad", flag(true))},
      {"softplus", "no-threshold", with_argument("threshold", Argument::integer(20))},
      {"cross_entropy", "no-smoothing", with_argument("label_smoothing", number(0))},
      {"scaled_dot_product_attention", "no-scale", with_argument("scale", {})},
      {"solve_triangular", "reads-a-unit-diagonal", with_argument("unitriangular", flag(false))},
  };
}

}  // namespace assay::mutants
