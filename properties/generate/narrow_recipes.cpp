// The recipes of 8-bit products and of the block formats.

#include <algorithm>
#include "assay/core/blocks.hpp"

#include "assay/properties/generate/layer_parts.hpp"
#include "assay/properties/generate/recipes.hpp"
#include "assay/properties/generate/shapes.hpp"
#include "assay/properties/generate/values.hpp"

namespace assay::properties {
namespace {

void scaled_mm(Sketch& step) {
  const auto factor = [&](const Shape& shape) {
    return step.draft.fresh(step.random.pick({DType::f8e4m3, DType::f8e4m3, DType::f8e5m2}), shape);
  };
  const Shape left = step.draft.shape(2, 2);
  const std::int64_t columns = draw_outputs(step, 3 * element_count(left));
  step.adopt(factor(left));
  step.set("mat2", factor({left[1], columns}));
  const bool by_line = step.random.chance(0.4);
  step.set("scale_a",
           step.draft.fresh(DType::f32, by_line ? Shape{left[0], 1} : Shape{}, Domain::positive));
  step.set("scale_b",
           step.draft.fresh(DType::f32, by_line ? Shape{1, columns} : Shape{}, Domain::positive));
  step.set("out_dtype", {is_16_bit_float(step.draft.dtype) ? step.draft.dtype : DType::f32});
}

Shape draw_blocked_shape(Sketch& step) {
  Shape shape = step.draft.shape(1, 3);
  shape.back() = (shape.back() + block_length - 1) / block_length * block_length;
  for (std::int64_t& size : std::span(shape).first(shape.size() - 1))
    size = std::min<std::int64_t>(size, 9);
  return shape;
}

void quantize(Sketch& step) {
  step.adopt(step.draft.fresh(DType::f32, draw_blocked_shape(step)));
  step.results = 2;
}

void draw_blocks(Sketch& step, Shape shape) {
  const BlockFormat format = block_format_named(step.argument("format").as<std::string>());
  const BlockFacts& facts = facts_of(format);
  const auto uniform = [&](DType dtype, IntegerRange range) {
    std::vector<Number> values(element_count(shape));
    for (Number& each : values) each = step.random.between(range.lowest, range.highest);
    return step.draft.input(dtype, shape, values);
  };
  step.set("codes", uniform(facts.codes, facts.code_range));
  shape.back() /= block_length;
  const bool is_wide = step.draft.swarm.near_limits || step.draft.swarm.spread_exponents;
  step.set("scales",
           format != BlockFormat::mxfp4
               ? step.draft.fresh(facts.scales, shape)
               : uniform(facts.scales, is_wide ? IntegerRange{0, 254} : IntegerRange{122, 130}));
}

void quantized_linear(Sketch& step) {
  const Shape x = step.adopt(step.draft.fresh(DType::f32, draw_blocked_shape(step))).shape;
  draw_blocks(step, {draw_outputs(step, element_count(x)), x.back()});
}

}  // namespace

std::vector<Recipe> narrow_recipes() {
  return {{"scaled_mm", scaled_mm},
          {"quantize", quantize},
          {"dequantize", [](Sketch& step) { draw_blocks(step, draw_blocked_shape(step)); }},
          {"quantized_linear", quantized_linear}};
}

}  // namespace assay::properties
