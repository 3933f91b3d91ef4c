#include "assay/engine/ops/layers.hpp"

#include "assay/engine/program/tables.hpp"

namespace assay::engine {

namespace {

template <std::size_t axes>
Tensor padded_convolution(const Tensor& x, const Tensor& weight, const std::optional<Tensor>& bias,
                          const Shape& stride, const Argument& padding, const Shape& dilation,
                          std::int64_t groups) {
  if (padding == Argument{std::string("same")})
    return conv_same(axes, x, weight, bias, stride, dilation, groups);
  return (axes == 1 ? conv1d : conv2d)(x, weight, bias, stride,
                                       padding.is<std::string>() ? Shape{0} : padding.as_integers(),
                                       dilation, groups);
}

}  // namespace

Bindings layers_table() {
  return {
      {"linear", linear},
      {"embedding", embedding},
      {"conv1d", padded_convolution<1>},
      {"conv2d", padded_convolution<2>},
      {"avg_pool2d", avg_pool2d},
      {"max_pool2d", max_pool2d},
      {"max_pool2d_with_indices", max_pool2d_with_indices},
      {"scaled_dot_product_attention", scaled_dot_product_attention},
  };
}

}  // namespace assay::engine
