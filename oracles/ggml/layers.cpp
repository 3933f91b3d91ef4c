// Products, norms, convolutions and pools.

#include <algorithm>

#include "assay/oracles/ggml/operators.hpp"

namespace assay::oracles::ggml {
namespace {

/// A product is f32 in ggml.
Value in_dtype(const Call& c, ggml_tensor* y, DType dtype, std::int64_t rank) {
  return {dtype == DType::f32 ? y : c.graph.call(SPELLED(ggml_cast), y, type_of(dtype)), dtype,
          rank};
}

/// With the weight and the bias that the step has, laid along ggml's `axis` if they are vectors.
ggml_tensor* affine(const Call& c, ggml_tensor* y, int axis,
                    std::initializer_list<std::string_view> parameters) {
  for (const std::string_view parameter : parameters) {
    if (!c.step.op->position_of(parameter) || !c.has(parameter)) continue;
    const Value given = c[parameter];
    ggml_tensor* wide = given.dtype == DType::f32
                            ? c.graph.dense(given.tensor)
                            : c.graph.call(SPELLED(ggml_cast), given.tensor, GGML_TYPE_F32);
    wide = c.graph.dense(c.graph.exchanged(wide, 0, axis));
    y = parameter == "bias" ? c.graph.call(SPELLED(ggml_add), y, wide)
                            : c.graph.call(SPELLED(ggml_mul), y, wide);
  }
  return y;
}

/// ggml multiplies rows by rows, and repeats its first operand over the batch.
Value matmul(const Call& c) {
  const Value a = c.first(), b = c[c.step.op->parameters[1].name];
  support_only_if(a.rank > 1 && b.rank > 1, "a vector in matmul");
  support_only_if(a.tensor->ne[2] % b.tensor->ne[2] == 0 && a.tensor->ne[3] % b.tensor->ne[3] == 0,
                  "a left factor that broadcasts");
  return in_dtype(c, c.graph.product(c.graph.exchanged(b.tensor, 0, 1), a.tensor), a.dtype,
                  std::max(a.rank, b.rank));
}

Value linear(const Call& c) {
  const Value x = c.first();
  return in_dtype(c, affine(c, c.graph.product(c["weight"].tensor, x.tensor), 0, {"bias"}), x.dtype,
                  x.rank);
}

Value outer(const Call& c) {
  return {c.graph.call(SPELLED(ggml_out_prod), c.graph.dense(c["vec2"].tensor),
                       c.graph.dense(c.first().tensor)),
          DType::f32, 2};
}

Value embedding(const Call& c) {
  const Value positions = c.first(), weight = c["weight"];
  ggml_tensor* flat = c.graph.reshaped(positions, {ggml_nelements(positions.tensor)}).tensor;
  Shape shape = positions.shape();
  shape.push_back(weight.tensor->ne[0]);
  return c.graph.reshaped(
      in_dtype(c, c.graph.call(SPELLED(ggml_get_rows), c.graph.in_rows(weight.tensor), flat),
               weight.dtype, 2),
      shape);
}

Operator row_norm(std::string_view op, const char* name,
                  ggml_tensor* (*function)(ggml_context*, ggml_tensor*, float)) {
  const auto build = [=](const Call& c) {
    support_only_if(c.step.argument("normalized_shape").as_integers().size() == 1,
                    "a norm over several axes");
    ggml_tensor* y = c.graph.call(name, function, c.graph.in_rows(c.first().tensor),
                                  c.has("eps") ? c.real("eps") : 0x1p-23F);
    return c.first().with(affine(c, y, 0, {"weight", "bias"}));
  };
  return {op, build, {DType::f32}, {{"weight", {}}, {"bias", {}}, {"eps", {}}}};
}

Value normalize(const Call& c) {
  const Value x = c.first();
  const int axis = x.axis(c.integer("dim"));
  ggml_tensor* rows = c.graph.in_rows(c.graph.exchanged(x.tensor, 0, axis));
  return x.with(
      c.graph.exchanged(c.graph.call(SPELLED(ggml_l2_norm), rows, c.real("eps")), 0, axis));
}

Value group_norm(const Call& c) {
  const Value x = c.first();
  const Shape shape = x.shape();
  ggml_tensor* planes =
      c.graph.reshaped(x, {shape[0], shape[1], 1, element_count({shape.begin() + 2, shape.end()})})
          .tensor;
  ggml_tensor* y = c.graph.call(SPELLED(ggml_group_norm), planes,
                                static_cast<int>(c.integer("num_groups")), c.real("eps"));
  return c.graph.reshaped(x.with(affine(c, y, 2, {"weight", "bias"})), shape);
}

/// A convolution over one axis is one over two, with a single row.
Value convolution(const Call& c) {
  const Value x = c.first(), weight = c["weight"];
  const bool is_flat = weight.rank == 3;
  const auto as_planes = [&](const Value& each) {
    Shape shape = each.shape();
    if (is_flat) shape.insert(shape.end() - 1, 1);
    return c.graph.reshaped(each, shape).tensor;
  };
  const auto down = [&](const char* parameter, int flat) {
    return is_flat ? flat : c.along(parameter, 1);
  };
  const bool is_depthwise = c.integer("groups") > 1;
  support_only_if(
      !is_depthwise || (c.integer("groups") == weight.shape()[0] && weight.shape()[1] == 1),
      "groups of several channels");
  const auto [name, function] =
      is_depthwise
          ? std::pair<const char*, decltype(&ggml_conv_2d_direct)>(SPELLED(ggml_conv_2d_dw_direct))
          : std::pair<const char*, decltype(&ggml_conv_2d_direct)>(SPELLED(ggml_conv_2d_direct));
  ggml_tensor* kernel = as_planes(weight);
  ggml_tensor* y = c.graph.call(name, function, kernel, as_planes(x), c.along("stride", 0),
                                down("stride", 1), c.along("padding", 0), down("padding", 0),
                                c.along("dilation", 0), down("dilation", 1));
  const Value planes{affine(c, y, 2, {"bias"}), x.dtype, x.rank + (is_flat ? 1 : 0)};
  Shape shape = planes.shape();
  if (is_flat) shape.erase(shape.end() - 2);
  return c.graph.reshaped(planes, shape);
}

Value transposed_convolution(const Call& c) {
  const Value x = c.first();
  support_only_if(x.tensor->ne[2] == 1, "a batch in conv_transpose1d");
  ggml_tensor* kernel = c.graph.dense(c["weight"].tensor);
  ggml_tensor* y = c.graph.call(SPELLED(ggml_conv_transpose_1d), kernel, c.graph.dense(x.tensor),
                                c.along("stride", 0), 0, 1);
  return x.with(affine(c, y, 1, {"bias"}));
}

Operator pool(std::string_view op, ggml_op_pool kind) {
  const auto build = [=](const Call& c) {
    const char* stride = c.has("stride") ? "stride" : "kernel_size";
    ggml_tensor* x = c.graph.dense(c.first().tensor);
    const int width = c.along("kernel_size", 0), padding = c.along("padding", 0);
    if (op.ends_with("1d"))
      return c.first().with(
          c.graph.call(SPELLED(ggml_pool_1d), x, kind, width, c.along(stride, 0), padding));
    return c.first().with(c.graph.call(SPELLED(ggml_pool_2d), x, kind, width,
                                       c.along("kernel_size", 1), c.along(stride, 0),
                                       c.along(stride, 1), static_cast<float>(padding),
                                       static_cast<float>(c.along("padding", 1))));
  };
  return {op, build, {DType::f32}, {{"stride", {}}, {"padding", {}}}};
}

Value interpolate(const Call& c) {
  const Value x = c.first();
  support_only_if(x.rank == 4 && c.has("size"), "other than a size for two axes");
  std::uint32_t mode = c.chose("mode", "bicubic")    ? GGML_SCALE_MODE_BICUBIC
                       : c.chose("mode", "bilinear") ? GGML_SCALE_MODE_BILINEAR
                                                     : GGML_SCALE_MODE_NEAREST;
  const bool smooths = c.step.argument("antialias").as_flag();
  support_only_if(!smooths || mode == GGML_SCALE_MODE_BILINEAR, "antialias with a cubic");
  if (smooths) mode |= GGML_SCALE_FLAG_ANTIALIAS;
  if (c.step.argument("align_corners") == Argument{Number{true}})
    mode |= GGML_SCALE_FLAG_ALIGN_CORNERS;
  return x.with(c.graph.call(SPELLED(ggml_interpolate), x.tensor, c.along("size", 0),
                             c.along("size", 1), x.tensor->ne[2], x.tensor->ne[3], mode));
}

}  // namespace

std::vector<Operator> layer_operators() {
  const std::vector single{DType::f32}, floats{DType::f32, DType::f16, DType::bf16};
  const decltype(Operator::options) sweeps{
      {"bias", {}}, {"stride", {}}, {"padding", {}}, {"dilation", {}}, {"groups", {}}};
  const std::vector<Argument> modes{
      {std::string("nearest")}, {std::string("bilinear")}, {std::string("bicubic")}};
  // ggml_pool_1d leaves its padding out of an average, and ggml_pool_2d counts it.
  Operator flat_average = pool("avg_pool1d", GGML_OP_POOL_AVG);
  flat_average.options["count_include_pad"] = {{Number{false}}};
  return {{"matmul", matmul, floats},
          {"bmm", matmul, floats},
          {"linear", linear, floats, {{"bias", {}}}},
          {"outer", outer},
          {"embedding", embedding, floats},
          row_norm("layer_norm", SPELLED(ggml_norm)),
          row_norm("rms_norm", SPELLED(ggml_rms_norm)),
          {"normalize",
           normalize,
           single,
           {{"dim", {}}, {"eps", {}}, {"p", {Argument::integer(2), {Number{2.0}}}}}},
          {"group_norm", group_norm, single, {{"weight", {}}, {"bias", {}}, {"eps", {}}}},
          {"conv1d", convolution, single, sweeps},
          {"conv2d", convolution, single, sweeps},
          {"conv_transpose1d", transposed_convolution, single, {{"bias", {}}, {"stride", {}}}},
          flat_average,
          pool("avg_pool2d", GGML_OP_POOL_AVG),
          pool("max_pool1d", GGML_OP_POOL_MAX),
          pool("max_pool2d", GGML_OP_POOL_MAX),
          {"interpolate",
           interpolate,
           single,
           {{"size", {}}, {"mode", modes}, {"align_corners", {}}, {"antialias", {}}}}};
}

}  // namespace assay::oracles::ggml
