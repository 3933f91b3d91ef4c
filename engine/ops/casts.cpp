#include "assay/engine/ops/casts.hpp"

#include "assay/engine/autograd/rules.hpp"
#include "assay/engine/kernels/elements.hpp"

namespace assay::engine {

Tensor to(const Tensor& x, DType dtype) {
  return x.dtype() == dtype ? x : record(copy_as(x, dtype), {x}, identity_rule());
}

Tensor conj(const Tensor& x) {
  if (!is_complex(x.dtype())) return x;
  static const Kernel kernel = on_elements<Complex>([](Complex z) { return std::conj(z); });
  const Tensor y = kernel.map({"conj", {x}}, {&x, 1}, DType::c128, x.dtype());
  return record(y, {x}, linear_rule(conj, conj));
}

}  // namespace assay::engine
