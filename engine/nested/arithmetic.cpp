#include "assay/engine/nested/arithmetic.hpp"

#include "assay/engine/ops/binary.hpp"
#include "assay/engine/ops/casts.hpp"
#include "assay/engine/ops/creation.hpp"
#include "assay/engine/ops/reductions.hpp"

namespace assay::engine {
namespace {

/// c32 has no arithmetic of its own.
Tensor computable(const Tensor& x) { return x.dtype() == DType::c32 ? to(x, DType::c64) : x; }

KindCall call_on_one_kind(std::string_view name, const Nested& a, const Nested& b) {
  KindCall call{name, {a.kind(), b.kind()}};
  call.require(a.kind() == b.kind(), "the kinds differ");
  return call;
}

Nested leaf_by_leaf(std::string_view name, const Nested& a, const Nested& b,
                    Tensor (*operation)(const Operand&, const Operand&)) {
  const KindCall call = call_on_one_kind(name, a, b);
  std::vector<Tensor> results = a.tensors();
  for (std::size_t i = 0; i < results.size(); ++i) {
    const DType dtype = results[i].dtype();
    call.require(dtype != DType::boolean, "not defined for bool");
    results[i] = to(operation(computable(results[i]), computable(b.tensors()[i])), dtype);
  }
  return {a.kind(), std::move(results)};
}

/// The differentiable numbers, as tensors of f64.
std::vector<Tensor> real_parts(const Nested& value) {
  std::vector<Tensor> parts;
  for (const Tensor& tensor : value.tensors()) {
    if (!is_inexact(tensor.dtype())) continue;
    const Tensor wide = widest(tensor);
    parts.push_back(real(wide));
    if (is_complex(wide.dtype())) parts.push_back(imag(wide));
  }
  return parts;
}

}  // namespace

Nested operator+(const Nested& a, const Nested& b) { return leaf_by_leaf("add", a, b, operator+); }
Nested operator-(const Nested& a, const Nested& b) { return leaf_by_leaf("sub", a, b, operator-); }
Nested operator*(const Nested& a, const Nested& b) { return leaf_by_leaf("mul", a, b, operator*); }

Nested operator*(double factor, const Nested& value) {
  std::vector<Tensor> results = value.tensors();
  for (Tensor& tensor : results) {
    if (is_inexact(tensor.dtype())) tensor = to(factor * widest(tensor), tensor.dtype());
  }
  return {value.kind(), std::move(results)};
}

Tensor nested_sum(const Nested& value) {
  Tensor total = zeros({}, DType::f64);
  for (const Tensor& part : real_parts(value)) total += sum(part);
  return total;
}

Tensor nested_dot(const Nested& a, const Nested& b) {
  call_on_one_kind("nested_dot", a, b);
  const std::vector<Tensor> left = real_parts(a), right = real_parts(b);
  Tensor total = zeros({}, DType::f64);
  for (std::size_t i = 0; i < left.size(); ++i) total += sum(left[i] * right[i]);
  return total;
}

}  // namespace assay::engine
