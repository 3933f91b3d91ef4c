// The recipes of convolutions and pools.

#include <algorithm>

#include "assay/properties/generate/layer_parts.hpp"
#include "assay/properties/generate/recipes.hpp"
#include "assay/properties/generate/shapes.hpp"
#include "assay/properties/generate/values.hpp"

namespace assay::properties {
namespace {

Shape spelled(const Sketch& step, const Shape& values) {
  const bool are_equal = std::ranges::count(values, values.front()) == std::ssize(values);
  return are_equal && !step.draft.swarm.spells_every_axis ? Shape{values.front()} : values;
}

/// A value from `least` to `most[axis]` for each axis.
Shape draw_per_axis(Sketch& step, const char* parameter, std::int64_t least, const Shape& most) {
  Shape values(most.size(), least);
  if (step.varies(parameter, 0.45)) {
    for (std::size_t axis = 0; axis < most.size(); ++axis)
      values[axis] = step.random.between(least, std::max(least, most[axis]));
  }
  step.set(parameter, spelled(step, values));
  return values;
}

template <std::int64_t axes>
void convolution(Sketch& step) {
  const Shape x = step.subject(axes + 1, axes + 2).shape;
  const std::int64_t channels = x.end()[-axes - 1];
  const std::int64_t groups = step.varies("groups", 0.4) ? draw_divisor(step.random, channels) : 1;
  draw_per_axis(step, "stride", 1, Shape(axes, 3));
  const Shape padding = draw_per_axis(step, "padding", 0, Shape(axes, 2));
  const Shape dilation = draw_per_axis(step, "dilation", 1, Shape(axes, 2));
  Shape weight{1, channels / groups};
  for (std::int64_t axis = 0; axis < axes; ++axis) {
    const std::int64_t fits = (x.end()[axis - axes] + 2 * padding[axis] - 1) / dilation[axis] + 1;
    weight.push_back(
        step.random.between(1, std::clamp<std::int64_t>(fits, 1, element_count(x) > 500 ? 2 : 3)));
  }
  weight[0] = groups * draw_outputs(step, 2 * element_count(x) *
                                              element_count({weight.begin() + 2, weight.end()}));
  step.set("groups", groups);
  if (step.varies("padding", 0.12)) {
    step.set("padding", {std::string("same")});
    step.keep_default("stride");
  }
  step.set("weight", step.companion(weight));
  maybe_weights(step, {"bias"}, {weight[0]});
}

template <std::int64_t axes>
void transposed_convolution(Sketch& step) {
  const Shape x = step.subject(axes + 1, axes + 2).shape;
  const std::int64_t channels = x.end()[-axes - 1];
  const std::int64_t groups = step.varies("groups", 0.4) ? draw_divisor(step.random, channels) : 1;
  const std::int64_t most = element_count(x) > 200 ? 2 : 3;
  const Shape stride = draw_per_axis(step, "stride", 1, Shape(axes, most));
  const Shape dilation = draw_per_axis(step, "dilation", 1, Shape(axes, 2));
  Shape weight{channels, 1}, most_padding, most_further;
  for (std::int64_t axis = 0; axis < axes; ++axis) {
    weight.push_back(step.random.between(1, most));
    const std::int64_t whole =
        (x.end()[axis - axes] - 1) * stride[axis] + (weight.back() - 1) * dilation[axis];
    most_padding.push_back(std::min<std::int64_t>(whole / 2, 2));
    most_further.push_back(std::max(stride[axis], dilation[axis]) - 1);
  }
  draw_per_axis(step, "padding", 0, most_padding);
  draw_per_axis(step, "output_padding", 0, most_further);
  weight[1] =
      draw_outputs(step, 2 * element_count(x) * element_count({weight.begin() + 2, weight.end()}));
  step.set("groups", groups);
  step.set("weight", step.companion(weight));
  maybe_weights(step, {"bias"}, {weight[1] * groups});
}

template <std::int64_t axes>
void pool(Sketch& step) {
  const Shape x = step.subject(axes + 1, axes + 2).shape;
  // A window as large as the input is how models pool globally.
  const bool is_global = step.random.chance(0.2);
  const std::int64_t overhang = step.op().name == "avg_pool3d" ? 0 : 1;
  Shape kernel, most_padding;
  for (const std::int64_t size : std::span(x).last(axes)) {
    kernel.push_back(
        is_global ? size : step.random.between(1, std::clamp<std::int64_t>(size + overhang, 1, 3)));
    most_padding.push_back(std::min<std::int64_t>(kernel.back() / 2, 2));
  }
  step.set("kernel_size", spelled(step, kernel));
  if (is_global || step.random.chance(0.3)) {
    step.set("stride", none());
  } else {
    draw_per_axis(step, "stride", 1, Shape(axes, 3));
  }
  draw_per_axis(step, "padding", 0, most_padding);
  if (step.op().position_of("dilation")) draw_per_axis(step, "dilation", 1, Shape(axes, 2));
  if (step.op().position_of("divisor_override")) {
    step.set("divisor_override", step.varies("divisor_override", 0.15)
                                     ? Argument::integer(step.random.between(1, 5))
                                     : none());
  }
  if (step.op().name.ends_with("indices")) step.results = 2;
}

template <std::int64_t axes>
void adaptive_pool(Sketch& step) {
  const Shape x = step.subject(axes + 1, axes + 2).shape;
  const bool is_global = step.random.chance(0.2);
  Shape sizes;
  for (const std::int64_t size : std::span(x).last(axes))
    sizes.push_back(is_global ? 1 : step.random.between(1, size + 2));
  step.set("output_size", spelled(step, sizes));
}

void pixel_shuffle(Sketch& step) {
  const std::int64_t factor = step.random.pick({1, 2, 2, 2, 3});
  Shape shape = step.draft.shape(3, 4);
  std::int64_t& channels = shape.end()[-3];
  channels = (channels + 3) / 4 * factor * factor;
  step.adopt(step.draft.fresh(step.draft.dtype, shape));
  step.set("upscale_factor", factor);
}

}  // namespace

std::vector<Recipe> window_recipes() {
  return {{"conv1d", convolution<1>},
          {"conv2d", convolution<2>},
          {"conv3d", convolution<3>},
          {"conv_transpose1d", transposed_convolution<1>},
          {"conv_transpose2d", transposed_convolution<2>},
          {"conv_transpose3d", transposed_convolution<3>},
          {"avg_pool1d", pool<1>},
          {"avg_pool2d", pool<2>},
          {"avg_pool3d", pool<3>},
          {"max_pool1d", pool<1>},
          {"max_pool2d", pool<2>},
          {"max_pool3d", pool<3>},
          {"adaptive_avg_pool1d", adaptive_pool<1>},
          {"adaptive_avg_pool2d", adaptive_pool<2>},
          {"adaptive_avg_pool3d", adaptive_pool<3>},
          {"max_pool2d_with_indices", pool<2>},
          {"adaptive_max_pool2d", adaptive_pool<2>},
          {"pixel_shuffle", pixel_shuffle}};
}

}  // namespace assay::properties
