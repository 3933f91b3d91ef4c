#include "assay/properties/generate/recipes.hpp"

namespace assay::properties {
namespace {

void round(Sketch& step) {
  step.set("decimals", step.random.chance(0.6) ? 0 : step.random.between(-2, 5));
}

void logit(Sketch& step) {
  step.set("eps", step.random.chance(0.6)
                      ? Argument{}
                      : Argument{Number{step.random.pick({0.0, 1e-6, 1e-3, 0.125, 0.3})}});
}

void pow(Sketch& step) {
  if (step.random.chance(0.1)) {
    step.set("exponent", step.subject());
    step.set("input", {step.number()});
  } else if (step.random.chance(0.3)) {
    step.set("exponent", {step.number()});
  }
}

/// Counts outside the dtype's width are not judged, so most lie inside.
void shift(Sketch& step) {
  if (step.random.chance(0.1)) return;
  const DType dtype = step.subject().dtype;
  const std::int64_t width = 8 * byte_size(dtype);
  if (step.random.chance(0.25)) return step.set("other", step.random.between(0, width - 1));
  const Shape shape = step.broadcasting_shape();
  std::vector<Number> counts(element_count(shape));
  for (Number& count : counts) count = step.random.between(0, width - 1);
  step.set("other", step.draft.input(dtype, shape, counts));
}

void complex(Sketch& step) { step.set("imag", step.companion(step.broadcasting_shape())); }

void lerp(Sketch& step) {
  step.set("end", step.companion(step.broadcasting_shape()));
  step.set("weight", step.random.chance(0.4) ? Argument{step.number()}
                                             : step.companion(step.broadcasting_shape()));
}

void masked_fill(Sketch& step) { step.set("value", step.scalar()); }

}  // namespace

std::vector<Recipe> elementwise_recipes() {
  return {{"round", round},
          {"logit", logit},
          {"pow", pow},
          {"bitwise_left_shift", shift},
          {"bitwise_right_shift", shift},
          {"complex", complex},
          {"lerp", lerp},
          {"masked_fill", masked_fill}};
}

}  // namespace assay::properties
