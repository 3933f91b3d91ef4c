#include "assay/engine/ops/products.hpp"

#include "assay/engine/autograd/node.hpp"
#include "assay/engine/kernels/matrix_product.hpp"
#include "assay/engine/ops/casts.hpp"
#include "assay/engine/ops/shape.hpp"
#include "assay/engine/tensor/geometry.hpp"

namespace assay::engine {
namespace {

Tensor adjoint(const Tensor& x) { return conj(transpose(x, -2, -1)); }

Shape batch_of(const Tensor& x) { return {x.shape().begin(), x.shape().end() - 2}; }

/// dY = dA·B + A·dB, so G pulls back to (G·Bᴴ, Aᴴ·G).
Rule product_rule() {
  return {.reverse =
              [](const Saved& s, std::size_t input, const Tensor& g) {
                return input == 0 ? matmul(g, adjoint(s.inputs[1]))
                                  : matmul(adjoint(s.inputs[0]), g);
              },
          .forward =
              [](const Saved& s, std::size_t input, const Tensor& t) {
                return input == 0 ? matmul(t, s.inputs[1]) : matmul(s.inputs[0], t);
              }};
}

}  // namespace

Tensor matmul(const Tensor& a, const Tensor& b) {
  const Call call{"matmul", {a, b}};
  call.require(a.rank() > 0 && b.rank() > 0, "an operand has rank 0");
  call.require(a.dtype() == b.dtype(), "the dtypes differ");
  call.require_defined(a.dtype() != DType::boolean && a.dtype() != DType::c32, a.dtype());

  const Tensor left = widen(a.rank() == 1 ? reshape(a, {1, a.size()}) : a);
  const Tensor right = widen(b.rank() == 1 ? reshape(b, {b.size(), 1}) : b);
  call.require(left.shape().back() == right.shape()[right.rank() - 2], "the inner sizes differ");
  Shape shape = broadcast_shapes(call, batch_of(left), batch_of(right));
  const Tensor product = record(matrix_product(left, right, shape), {left, right}, product_rule());

  if (a.rank() > 1) shape.push_back(a.shape()[a.rank() - 2]);
  if (b.rank() > 1) shape.push_back(b.shape().back());
  return to(reshape(product, shape), a.dtype());
}

}  // namespace assay::engine
