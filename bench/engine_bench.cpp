#include "assay/engine/engine.hpp"
#include "workloads.hpp"

namespace assay::engine {
namespace {

struct Engine {
  using Tensor = engine::Tensor;

  static void use_threads(int count) { set_thread_count(count); }
  static Tensor floats(const std::vector<double>& values, const std::string& dtype) {
    return to(from_host(values), *dtype_named(dtype));
  }
  static Tensor integers(const Shape& values) { return from_host(values); }
  static Tensor attention(const Tensor& query, const Tensor& key, const Tensor& value) {
    return scaled_dot_product_attention(query, key, value);
  }
  static Tensors variables(Tensors values) {
    for (Tensor& value : values) value = traced(value);
    return values;
  }
  static Tensors gradients(const Tensor& loss, const Tensors& x) {
    return pull_back({loss}, x, {ones_like(loss)});
  }
  static void descend(Tensors& x, Tensors gradients, double rate) {
    for (std::size_t i = x.size(); i-- > 0; gradients.pop_back())
      x[i] = traced(sub(x[i].detached(), gradients[i], rate));
  }
};

const bench::Workloads<Engine> workloads;

}  // namespace
}  // namespace assay::engine
