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
  return std::array{conv1d, conv2d, conv3d}[axes - 1](
      x, weight, bias, stride, padding.is<std::string>() ? Shape{0} : padding.as_integers(),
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
      {"conv3d", padded_convolution<3>},
      {"conv_transpose1d", conv_transpose1d},
      {"conv_transpose2d", conv_transpose2d},
      {"conv_transpose3d", conv_transpose3d},
      {"avg_pool1d", avg_pool1d},
      {"avg_pool3d", avg_pool3d},
      {"max_pool1d", max_pool1d},
      {"max_pool3d", max_pool3d},
      {"adaptive_avg_pool1d", adaptive_avg_pool1d},
      {"adaptive_avg_pool2d", adaptive_avg_pool2d},
      {"adaptive_avg_pool3d", adaptive_avg_pool3d},
      {"adaptive_max_pool2d", adaptive_max_pool2d},
  };
}

}  // namespace assay::engine
