// The type rules of normalisations and layers.

#include "assay/engine/typecheck/rules.hpp"

namespace assay::engine::types {
namespace {

/// Those of the parameters that the step has must be of this shape.
void require_shapes(Inference& in, std::initializer_list<const char*> parameters,
                    const Dims& dims) {
  for (const char* parameter : parameters) {
    if (!in.step.op->position_of(parameter) || !in.has(parameter)) continue;
    const bool is_wide = in.step.op->traits.takes_wide_weights &&
                         is_16_bit_float(in.first().dtype) &&
                         in.operand(parameter).dtype == DType::f32;
    if (!is_wide) require_same_dtype(in.first(), in.operand(parameter));
    in.same_shape(in.operand(parameter), {in.first().dtype, dims});
  }
}

Results over_last_axes(Inference& in) {
  const Shaped x = in.first();
  const Shape shape = in.integers("normalized_shape");
  require_dtype(x.dtype, Dtypes::floating);
  require(!shape.empty(), "normalized_shape is empty");
  require_rank(x, std::ssize(shape));
  const Dims last(x.dims.end() - std::ssize(shape), x.dims.end());
  for (std::size_t axis = 0; axis < shape.size(); ++axis)
    in.equal(last[axis], in.size(shape[axis]));
  require_shapes(in, {"weight", "bias"}, last);
  return x;
}

Results by_channel(Inference& in) {
  const Shaped x = in.first();
  require_dtype(x.dtype, Dtypes::floating);
  require_rank(x, 2);
  require_shapes(in, {"weight", "bias", "running_mean", "running_var"}, {x.dims[1]});
  return x;
}

void check_groups(Inference& in, const Dim& size, std::int64_t groups) {
  require(groups > 0, "the number of groups is not positive");
  in.check(
      {size}, [groups](Sizes n) { return n[0] % groups == 0; },
      "the groups do not divide the channels");
}

Results group_norm(Inference& in) {
  Results y = by_channel(in);
  check_groups(in, y.front().dims[1], in.integer("num_groups"));
  return y;
}

TypeRule with_statistics(const char* own) {
  return [own](Inference& in) {
    require(in.flag(own) || (in.has("running_mean") && in.has("running_var")),
            "it needs running statistics");
    return by_channel(in);
  };
}

Results linear(Inference& in) {
  Shaped x = in.first();
  const Shaped weight = in.operand("weight");
  require_rank(x, 1);
  require_rank(weight, 2, 2);
  require_same_dtype(x, weight);
  require_dtype(x.dtype, Dtypes::numeric);
  in.equal(x, x.rank() - 1, weight, 1);
  require_shapes(in, {"bias"}, {weight.dims[0]});
  x.dims.back() = weight.dims[0];
  return x;
}

Results embedding(Inference& in) {
  Shaped x = in.first();
  const Shaped weight = in.operand("weight");
  require(x.dtype == DType::i64 || x.dtype == DType::i32, "positions are i32 or i64");
  require_rank(weight, 2, 2);
  x.dims.push_back(weight.dims[1]);
  return {weight.dtype, x.dims};
}

std::int64_t on_axis(const Inference& in, const char* parameter, std::int64_t axis,
                     std::int64_t axes, std::int64_t least) {
  if (!in.step.op->position_of(parameter)) return least;
  if (in.step.argument(parameter).is<std::string>()) return least;
  const Shape list = in.integers(parameter);
  require(list.size() == 1 || std::ssize(list) == axes, "a list has the wrong length");
  const std::int64_t value = list[axis % std::ssize(list)];
  require(value >= least, "a kernel size, stride, padding or dilation is too small");
  return value;
}

/// The input, with the number of the window's places for each of its last axes.
Shaped swept(Inference& in, const Dims& kernel, const char* strides, bool overhangs) {
  Shaped x = in.first();
  const auto axes = std::ssize(kernel);
  for (std::int64_t axis = 0; axis < axes; ++axis) {
    const Wide stride = on_axis(in, strides, axis, axes, 1);
    const Wide padding = on_axis(in, "padding", axis, axes, 0);
    const Wide dilation = on_axis(in, "dilation", axis, axes, 1);
    if (in.step.argument("padding") == Argument{std::string("same")}) {
      require(stride == 1, "padding that keeps the size needs a stride of 1");
      continue;
    }
    Dim& size = x.dims.end()[axis - axes];
    const auto places = [=](Sizes n) -> Wide {
      const Wide room =
          n[0] + 2 * padding - dilation * (n[1] - 1) - 1 + (overhangs ? stride - 1 : 0);
      if (room < 0) return -1;
      return room / stride + (overhangs && room / stride * stride >= n[0] + padding ? 0 : 1);
    };
    size = in.derived({size, kernel[axis]}, places, "the window is larger than the input");
  }
  return x;
}

TypeRule convolution(std::int64_t axes) {
  return [axes](Inference& in) -> Results {
    const Shaped weight = in.operand("weight");
    require_rank(in.first(), axes + 1, axes + 2);
    require_rank(weight, axes + 2, axes + 2);
    require_same_dtype(in.first(), weight);
    require_dtype(weight.dtype, Dtypes::numeric);
    const std::int64_t groups = in.integer("groups");
    check_groups(in, weight.dims[0], groups);
    require_shapes(in, {"bias"}, {weight.dims[0]});
    Shaped y = swept(in, {weight.dims.begin() + 2, weight.dims.end()}, "stride", false);
    Dim& channels = y.dims.end()[-axes - 1];
    in.equal(channels, in.scaled(weight.dims[1], groups));
    channels = weight.dims[0];
    return y;
  };
}

TypeRule transposed_convolution(std::int64_t axes) {
  return [axes](Inference& in) -> Results {
    Shaped y = in.first();
    const Shaped weight = in.operand("weight");
    require_rank(y, axes + 1, axes + 2);
    require_rank(weight, axes + 2, axes + 2);
    require_same_dtype(y, weight);
    require_dtype(weight.dtype, Dtypes::numeric);
    const std::int64_t groups = in.integer("groups");
    check_groups(in, weight.dims[0], groups);
    Dim& channels = y.dims.end()[-axes - 1];
    in.equal(channels, weight.dims[0]);
    channels = in.scaled(weight.dims[1], groups);
    require_shapes(in, {"bias"}, {channels});
    for (std::int64_t axis = 0; axis < axes; ++axis) {
      const Wide stride = on_axis(in, "stride", axis, axes, 1),
                 dilation = on_axis(in, "dilation", axis, axes, 1);
      const Wide extra = on_axis(in, "output_padding", axis, axes, 0) -
                         Wide{2} * on_axis(in, "padding", axis, axes, 0);
      Dim& size = y.dims.end()[axis - axes];
      size = in.derived(
          {size, weight.dims[2 + axis]},
          [=](Sizes n) { return (n[0] - 1) * stride + (n[1] - 1) * dilation + 1 + extra; },
          "the padding leaves nothing");
    }
    return y;
  };
}

TypeRule adaptive_pool(std::int64_t axes) {
  return [axes](Inference& in) -> Results {
    Shaped y = in.first();
    require_rank(y, axes + 1, axes + 2);
    require_dtype(y.dtype, Dtypes::floating);
    for (std::int64_t axis = 0; axis < axes; ++axis)
      y.dims.end()[axis - axes] = in.size(on_axis(in, "output_size", axis, axes, 0));
    return y;
  };
}

Results pixel_shuffle(Inference& in) {
  Shaped y = in.first();
  const std::int64_t r = in.integer("upscale_factor");
  require_rank(y, 3);
  require(r > 0 && r <= INT32_MAX, "the factor is out of range");
  y.dims.end()[-3] =
      in.divided(y.dims.end()[-3], r * r, "the channels make no squares of that side");
  for (Dim& size : std::span(y.dims).last(2)) size = in.scaled(size, r);
  return y;
}

Results glu(Inference& in) {
  Shaped y = in.first();
  require_dtype(y.dtype, Dtypes::floating);
  require_rank(y, 1);
  Dim& size = y.dims[axis_in(in.integer("dim"), y.rank())];
  size = in.divided(size, 2, "the axis is odd");
  return y;
}

Results prelu(Inference& in) {
  const Shaped x = in.first(), slopes = in.operand("weight");
  require_dtype(x.dtype, Dtypes::floating);
  require_same_dtype(x, slopes);
  in.broadcast_to(slopes, {x.dtype, {x.rank() > 1 ? x.dims[1] : in.size(1)}});
  return x;
}

TypeRule pool(std::int64_t axes, Dtypes allowed) {
  return [=](Inference& in) -> Results {
    require_rank(in.first(), axes + 1, axes + 2);
    require_dtype(in.first().dtype, allowed);
    Dims kernel;
    for (std::int64_t axis = 0; axis < axes; ++axis) {
      const std::int64_t size = on_axis(in, "kernel_size", axis, axes, 1);
      require(on_axis(in, "padding", axis, axes, 0) <= size / 2,
              "the padding is over half the kernel");
      kernel.push_back(in.size(size));
    }
    return swept(in, kernel, in.integers("stride").empty() ? "kernel_size" : "stride",
                 in.flag("ceil_mode"));
  };
}

Results pool_with_indices(Inference& in) {
  const Shaped values = pool(2, Dtypes::real_numeric)(in).front();
  return std::vector<Shaped>{values, {DType::i64, values.dims}};
}

Results attention(Inference& in) {
  Shaped query = in.first();
  const Shaped key = in.operand("key");
  const Shaped value = in.operand("value");
  require_dtype(query.dtype, Dtypes::floating);
  require_rank(query, 2);
  // With grouped queries the heads of the others need only divide those of the query.
  const std::int64_t own = in.flag("enable_gqa") ? 3 : 2;
  std::vector<Shaped> batches;
  for (const Shaped& x : {query, key, value}) {
    require_same_dtype(query, x);
    require_rank(x, own);
    batches.push_back({x.dtype, {x.dims.begin(), x.dims.end() - own}});
  }
  in.equal(query, query.rank() - 1, key, key.rank() - 1);
  in.equal(key, key.rank() - 2, value, value.rank() - 2);
  Dims dims = in.broadcast(batches);
  dims.insert(dims.end(), query.dims.end() - own, query.dims.end());
  query.dims = dims;
  query.dims.back() = key.dims.end()[-2];
  if (in.has("attn_mask")) in.broadcast_to(in.operand("attn_mask"), query);
  query.dims.back() = value.dims.back();
  return query;
}

}  // namespace

void add_layer_rules(TypeRules& rules) {
  add_rows(rules, {{{"layer_norm", "rms_norm"}, over_last_axes},
                   {{"group_norm"}, group_norm},
                   {{"instance_norm"}, with_statistics("use_input_stats")},
                   {{"batch_norm"}, with_statistics("training")},
                   {{"linear"}, linear},
                   {{"embedding"}, embedding},
                   {{"conv1d"}, convolution(1)},
                   {{"conv2d"}, convolution(2)},
                   {{"conv3d"}, convolution(3)},
                   {{"conv_transpose1d"}, transposed_convolution(1)},
                   {{"conv_transpose2d"}, transposed_convolution(2)},
                   {{"conv_transpose3d"}, transposed_convolution(3)},
                   {{"avg_pool1d"}, pool(1, Dtypes::floating)},
                   {{"avg_pool2d"}, pool(2, Dtypes::floating)},
                   {{"avg_pool3d"}, pool(3, Dtypes::floating)},
                   {{"max_pool1d"}, pool(1, Dtypes::real_numeric)},
                   {{"max_pool2d"}, pool(2, Dtypes::real_numeric)},
                   {{"max_pool3d"}, pool(3, Dtypes::real_numeric)},
                   {{"adaptive_avg_pool1d"}, adaptive_pool(1)},
                   {{"adaptive_avg_pool2d", "adaptive_max_pool2d"}, adaptive_pool(2)},
                   {{"adaptive_avg_pool3d"}, adaptive_pool(3)},
                   {{"pixel_shuffle"}, pixel_shuffle},
                   {{"glu"}, glu},
                   {{"prelu"}, prelu},
                   {{"max_pool2d_with_indices"}, pool_with_indices},
                   {{"scaled_dot_product_attention"}, attention}});
}

}  // namespace assay::engine::types
