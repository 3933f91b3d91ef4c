#include "assay/properties/generate/layer_parts.hpp"

#include <algorithm>

namespace assay::properties {

/// The most products that the reference is asked for in one step.
constexpr std::int64_t affordable = 6000;

DType weight_dtype(Sketch& step) {
  const DType dtype = step.subject().dtype;
  const bool is_wide = step.op().traits.takes_wide_weights && is_16_bit_float(dtype) &&
                       step.draft.swarm.mixed_dtypes;
  return is_wide ? DType::f32 : dtype;
}

void maybe_weights(Sketch& step, std::initializer_list<const char*> parameters,
                   const Shape& shape) {
  const DType dtype = weight_dtype(step);
  const auto weights = [&] {
    return dtype == step.subject().dtype ? step.companion(shape) : step.draft.fresh(dtype, shape);
  };
  for (const char* parameter : parameters)
    step.set(parameter, step.varies(parameter, 0.55) ? weights() : none());
}

std::int64_t draw_divisor(Random& random, std::int64_t n) {
  std::int64_t divisor = random.between(1, std::clamp<std::int64_t>(n, 1, 8));
  while (n % divisor != 0) --divisor;
  return divisor;
}

std::int64_t draw_outputs(Sketch& step, std::int64_t work_for_each) {
  const std::int64_t wanted =
      step.random.chance(0.1) ? step.random.pick({8, 17}) : step.random.between(1, 3);
  return std::clamp<std::int64_t>(affordable / std::max<std::int64_t>(work_for_each, 1), 1, wanted);
}

}  // namespace assay::properties
