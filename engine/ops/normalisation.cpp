#include "assay/engine/ops/normalisation.hpp"

#include <algorithm>

#include "assay/engine/autograd/node.hpp"
#include "assay/engine/kernels/rows.hpp"
#include "assay/engine/ops/arguments.hpp"
#include "assay/engine/ops/binary.hpp"
#include "assay/engine/ops/casts.hpp"
#include "assay/engine/ops/reductions.hpp"
#include "assay/engine/ops/shape.hpp"
#include "assay/engine/ops/unary.hpp"

namespace assay::engine {
namespace {

using Optional = std::optional<Tensor>;

const Tensor& checked(const Call& call, std::size_t least_rank) {
  const Tensor& x = call.operands.front().tensor();
  call.require_defined(is_floating(x.dtype()), x.dtype());
  call.require(x.rank() >= least_rank, "it has too few axes");
  return x;
}

/// Beside a 16-bit input, a layer's own tensors may be f32.
void require_parameter(const Call& call, std::string_view name, const Optional& given,
                       const Shape& shape) {
  const DType dtype = call.operands.front().dtype();
  const bool is_wide = given && given->dtype() == working_dtype(dtype);
  require_type(call, name, given, is_wide ? given->dtype() : dtype, shape);
}

/// In f64, where the squares of narrower floats cannot overflow.
Tensor worked(const Call& call, std::size_t least_rank) {
  return widest(checked(call, least_rank));
}

Tensor over_root_mean_square(const Tensor& x, const Shape& dims, const Number& eps) {
  return x / sqrt(mean(x * x, dims, true) + eps);
}

Tensor standardised(const Tensor& x, const Shape& dims, const Number& eps) {
  return over_root_mean_square(x - mean(x, dims, true), dims, eps);
}

/// With y = (x - mean) / σ along the last axis, the Jacobian (I - 1·1ᵀ/n - y·yᵀ/n) / σ is
/// symmetric.
Rule standardising_rule(double eps) {
  const auto product = [eps](const Saved& s, std::size_t, const Tensor& d) {
    if (!s.inputs[0].is_traced() && !d.is_traced())
      return row_standardised_slope(s.inputs[0], eps, d);
    const auto average = [](const Tensor& each) { return mean(each, {-1}, true); };
    const auto centred = [&](const Tensor& each) { return each - average(each); };
    const Tensor x = centred(widest(s.inputs[0])), t = centred(widest(d));
    const Tensor deviation = sqrt(average(x * x) + eps), y = x / deviation;
    return (t - y * average(t * y)) / deviation;
  };
  return {product, product, Saves::inputs};
}

/// One pass, unless a derivative needs the standardised values.
Tensor normalised_rows(const Tensor& x, double eps, const Optional& weight, const Optional& bias) {
  const auto is_traced = [](const Optional& each) { return each && each->is_traced(); };
  if (!x.is_traced() && !is_traced(weight) && !is_traced(bias))
    return row_standardised(x, eps, weight, bias);
  const Tensor wide = widen(x);
  Tensor y = record(row_standardised(wide, eps), {wide}, standardising_rule(eps));
  if (weight) y *= widen(*weight);
  return to(bias ? y + widen(*bias) : y, x.dtype());
}

/// `y` scaled and shifted by tensors of `shape`, which line up with it as `aligned`.
Tensor affine(const Call& call, Tensor y, const Optional& weight, const Optional& bias,
              const Shape& shape, const Shape& aligned) {
  const Tensor& x = call.operands.front().tensor();
  require_parameter(call, "weight", weight, shape);
  require_parameter(call, "bias", bias, shape);
  if (weight) y *= reshape(widest(*weight), aligned);
  if (bias) y += reshape(widest(*bias), aligned);
  return to(reshape(y, x.shape()), x.dtype());
}

Shape last_axes(const Call& call, const Tensor& x, const Shape& shape) {
  call.require(!shape.empty() && std::equal(shape.rbegin(), shape.rend(), x.shape().rbegin()),
               "its last axes are not " + shape_text(shape));
  Shape dims;
  for (std::int64_t dim = -std::ssize(shape); dim < 0; ++dim) dims.push_back(dim);
  return dims;
}

/// [batch, channels, the rest]
Shape channel_shape(const Tensor& x) {
  return {x.shape()[0], x.shape()[1], element_count({x.shape().begin() + 2, x.shape().end()})};
}

/// Without `dims`, by the running statistics.
Tensor channel_norm(const Call& call, const Shape& dims, const Optional& mean,
                    const Optional& variance, const Optional& weight, const Optional& bias,
                    const Number& eps) {
  const Tensor input = worked(call, 2);
  const Tensor x = reshape(input, channel_shape(input));
  const Shape channels{x.shape()[1]};
  const Shape aligned{channels[0], 1};
  require_parameter(call, "running_mean", mean, channels);
  require_parameter(call, "running_var", variance, channels);
  if (!dims.empty())
    return affine(call, standardised(x, dims, eps), weight, bias, channels, aligned);
  call.require(mean && variance, "it needs running statistics");
  const Tensor y =
      (x - reshape(widest(*mean), aligned)) / sqrt(reshape(widest(*variance), aligned) + eps);
  return affine(call, y, weight, bias, channels, aligned);
}

}  // namespace

Tensor layer_norm(const Tensor& x, const Shape& shape, const Optional& weight, const Optional& bias,
                  const Number& eps) {
  const Call call{"layer_norm", {x}};
  const std::int64_t first = last_axes(call, checked(call, shape.size()), shape).front();
  require_parameter(call, "weight", weight, shape);
  require_parameter(call, "bias", bias, shape);
  const auto row = [](const Optional& each) { return each ? flatten(*each) : each; };
  return reshape(normalised_rows(flatten(x, first), as_double(eps), row(weight), row(bias)),
                 x.shape());
}

Tensor rms_norm(const Tensor& x, const Shape& shape, const Optional& weight,
                const std::optional<Number>& eps) {
  const Call call{"rms_norm", {x}};
  const Tensor wide = worked(call, shape.size());
  const Number added = eps.value_or(2 * float_format(working_dtype(x.dtype())).unit_roundoff());
  return affine(call, over_root_mean_square(wide, last_axes(call, x, shape), added), weight, {},
                shape, shape);
}

Tensor group_norm(const Tensor& x, std::int64_t groups, const Optional& weight,
                  const Optional& bias, const Number& eps) {
  const Call call{"group_norm", {x}};
  const Tensor wide = worked(call, 2);
  const Shape shape = channel_shape(x);
  call.require(groups > 0 && shape[1] % groups == 0, "the groups do not divide the channels");
  const Tensor y =
      standardised(reshape(wide, {shape[0], groups, shape[1] / groups * shape[2]}), {2}, eps);
  return affine(call, reshape(y, shape), weight, bias, {shape[1]}, {shape[1], 1});
}

Tensor instance_norm(const Tensor& x, const Optional& running_mean, const Optional& running_var,
                     const Optional& weight, const Optional& bias, bool use_input_stats,
                     const Number& /*momentum*/, const Number& eps) {
  return channel_norm({"instance_norm", {x}}, use_input_stats ? Shape{2} : Shape{}, running_mean,
                      running_var, weight, bias, eps);
}

Tensor batch_norm(const Tensor& x, const Optional& running_mean, const Optional& running_var,
                  const Optional& weight, const Optional& bias, bool training,
                  const Number& /*momentum*/, const Number& eps) {
  return channel_norm({"batch_norm", {x}}, training ? Shape{0, 2} : Shape{}, running_mean,
                      running_var, weight, bias, eps);
}

Tensor normalize(const Tensor& x, const Number& p, std::int64_t dim, const Number& eps) {
  Call{"normalize", {x}}.require_defined(is_inexact(x.dtype()) && x.dtype() != DType::c32,
                                         x.dtype());
  const Tensor wide = widest(x);
  return to(wide / maximum(vector_norm(wide, p, {dim}, true), eps), x.dtype());
}

}  // namespace assay::engine
