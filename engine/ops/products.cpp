#include "assay/engine/ops/products.hpp"

#include "assay/engine/autograd/node.hpp"
#include "assay/engine/kernels/matrix_product.hpp"
#include "assay/engine/ops/arguments.hpp"
#include "assay/engine/ops/binary.hpp"
#include "assay/engine/ops/casts.hpp"
#include "assay/engine/ops/matrices.hpp"
#include "assay/engine/ops/reductions.hpp"
#include "assay/engine/ops/shape.hpp"
#include "assay/engine/tensor/geometry.hpp"
#include "assay/engine/tensor/reader.hpp"

namespace assay::engine {
namespace {

/// dY = dA·B + A·dB, so G pulls back to (G·Bᴴ, Aᴴ·G).
Rule product_rule() {
  return {.reverse =
              [](const Saved& s, std::size_t input, const Tensor& g) {
                if (input == 0) return matmul(g, adjoint(s.inputs[1]));
                // The gradient of a transposed weight gets the weight's layout.
                if (s.inputs[1].strides().back() <= 1) return matmul(adjoint(s.inputs[0]), g);
                return adjoint(matmul(adjoint(g), s.inputs[0]));
              },
          .forward =
              [](const Saved& s, std::size_t input, const Tensor& t) {
                return input == 0 ? matmul(t, s.inputs[1]) : matmul(s.inputs[0], t);
              },
          .saves = Saves::other_inputs};
}

/// beta · x + alpha · matmul(a, b), rounded once in 16 bits. The caller has checked the ranks.
Tensor add_product(const Call& call, const Number& beta, const Number& alpha) {
  const Tensor& x = call.operands[0].tensor();
  const Tensor& a = call.operands[1].tensor();
  const Tensor& b = call.operands[2].tensor();
  const DType dtype = x.dtype();
  call.require(a.dtype() == dtype && b.dtype() == dtype, "the dtypes differ");
  require_arithmetic(call, dtype);
  call.require(a.shape().back() == b.shape()[a.rank() - 2], "the inner sizes differ");
  const Tensor input_factor = checked_cast(call, beta, working_dtype(dtype));
  const Tensor product_factor = checked_cast(call, alpha, working_dtype(dtype));

  const Tensor y = scaled(matmul(widen(a), widen(b)), product_factor);
  call.require(broadcast_shapes(call, x.shape(), y.shape()) == y.shape(),
               "the input does not broadcast to the product");
  if (first_element<Complex>(input_factor) == 0.0) return to(y, dtype);
  return to(scaled(widen(x), input_factor) + y, dtype);
}

}  // namespace

Tensor matmul(const Tensor& a, const Tensor& b) {
  const Call call{"matmul", {a, b}};
  call.require(a.rank() > 0 && b.rank() > 0, "an operand has rank 0");
  call.require(a.dtype() == b.dtype(), "the dtypes differ");
  require_arithmetic(call, a.dtype());

  Tensor left = widen(a.rank() == 1 ? reshape(a, {1, a.size()}) : a);
  const Tensor right = widen(b.rank() == 1 ? reshape(b, {b.size(), 1}) : b);
  call.require(left.shape().back() == right.shape()[right.rank() - 2], "the inner sizes differ");
  Shape shape = broadcast_shapes(call, batch_of(left), batch_of(right));
  // A batch times one matrix is one tall product, and so is the matrix's gradient.
  const bool is_tall = right.rank() == 2;
  if (is_tall) left = flatten(left, 0, -2);
  const Tensor product =
      record(matrix_product(left, right, is_tall ? Shape{} : shape), {left, right}, product_rule());

  if (a.rank() > 1) shape.push_back(a.shape()[a.rank() - 2]);
  if (b.rank() > 1) shape.push_back(b.shape().back());
  return to(reshape(product, shape), a.dtype());
}

Tensor bmm(const Tensor& a, const Tensor& b) {
  Call{"bmm", {a, b}}.require(a.rank() == 3 && b.rank() == 3 && a.shape()[0] == b.shape()[0],
                              "it multiplies two equally long batches of matrices");
  return matmul(a, b);
}

Tensor dot(const Tensor& a, const Tensor& b) {
  const Call call{"dot", {a, b}};
  call.require(a.rank() == 1 && a.shape() == b.shape(), "it takes two vectors of one length");
  call.require(a.dtype() == b.dtype(), "the dtypes differ");
  require_arithmetic(call, a.dtype());
  return matmul(a, b);
}

Tensor outer(const Tensor& a, const Tensor& b) {
  const Call call{"outer", {a, b}};
  call.require(a.rank() == 1 && b.rank() == 1, "it takes two vectors");
  call.require_defined(result_type(call.operands) != DType::c32, DType::c32);
  return unsqueeze(a, 1) * b;
}

Tensor trace(const Tensor& x) {
  const Call call{"trace", {x}};
  call.require(x.rank() == 2, "it takes a matrix");
  require_arithmetic(call, x.dtype());
  return sum(diagonal(x));
}

Tensor addmm(const Tensor& x, const Tensor& a, const Tensor& b, const Number& beta,
             const Number& alpha) {
  const Call call{"addmm", {x, a, b}};
  call.require(a.rank() == 2 && b.rank() == 2, "it multiplies two matrices");
  return add_product(call, beta, alpha);
}

Tensor addmv(const Tensor& x, const Tensor& a, const Tensor& b, const Number& beta,
             const Number& alpha) {
  const Call call{"addmv", {x, a, b}};
  call.require(a.rank() == 2 && b.rank() == 1, "it multiplies a matrix and a vector");
  return add_product(call, beta, alpha);
}

Tensor baddbmm(const Tensor& x, const Tensor& a, const Tensor& b, const Number& beta,
               const Number& alpha) {
  const Call call{"baddbmm", {x, a, b}};
  call.require(a.rank() == 3 && b.rank() == 3 && a.shape()[0] == b.shape()[0],
               "it multiplies two equally long batches of matrices");
  return add_product(call, beta, alpha);
}

}  // namespace assay::engine
