#include <ATen/ATen.h>
#include <ATen/Parallel.h>
#include <torch/csrc/api/include/torch/version.h>
#include <torch/csrc/autograd/autograd.h>

#include "workloads.hpp"

namespace assay::bench {
namespace {

struct Libtorch {
  using Tensor = at::Tensor;
  using Tensors = std::vector<Tensor>;

  static void use_threads(int count) { at::set_num_threads(count); }
  static Tensor floats(const std::vector<double>& values, const std::string& dtype) {
    return at::tensor(values).to(dtype == "f64"   ? at::kDouble
                                 : dtype == "f32" ? at::kFloat
                                                  : at::kBFloat16);
  }
  static Tensor integers(const Sizes& values) { return at::tensor(values); }
  static Tensor attention(const Tensor& query, const Tensor& key, const Tensor& value) {
#if TORCH_VERSION_MAJOR >= 2
    return at::scaled_dot_product_attention(query, key, value);
#else
    return std::get<0>(at::_scaled_dot_product_attention(query, key, value));
#endif
  }
  static Tensors variables(const Tensors& values) {
    for (const Tensor& value : values) value.requires_grad_();
    return values;
  }
  static Tensors gradients(const Tensor& loss, const Tensors& x) {
    return torch::autograd::grad({loss}, x);
  }
  static void descend(const Tensors& x, const Tensors& gradients, double rate) {
    const at::NoGradGuard unrecorded;
    for (std::size_t i = 0; i < x.size(); ++i) x[i].sub_(gradients[i], rate);
  }
};

const Workloads<Libtorch> workloads;

}  // namespace
}  // namespace assay::bench
