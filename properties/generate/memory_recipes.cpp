#include "assay/properties/generate/recipes.hpp"
#include "assay/properties/generate/shapes.hpp"

namespace assay::properties {
namespace {

void copy_into(Sketch& step) {
  const Shape shape = step.subject().shape;
  step.set(
      "src",
      step.companion(
          step.draft.swarm.broadcasting ? draw_narrower_shape(step.random, shape) : shape, true));
}

void fill_with(Sketch& step) { step.set("value", step.scalar()); }

/// A compiler knows a storage only as far as the tensor covers it, so this one is dense.
void restrided(Sketch& step) {
  const std::int64_t size = step.random.between(8, 20);
  Value x = step.draft.fresh(step.draft.dtype, {size});
  while (!step.draft.literal(x.name).is_dense()) x = step.draft.fresh(x.dtype, x.shape);
  step.adopt(x);
  step.set("size", Shape{step.random.between(1, 3), step.random.between(1, 3)});
  step.set("stride", Shape{step.random.between(0, 4), step.random.between(1, 2)});
  step.set("storage_offset", step.random.between(0, 2));
}

}  // namespace

std::vector<Recipe> memory_recipes() {
  return {{"copy", copy_into}, {"fill", fill_with}, {"as_strided", restrided}};
}

}  // namespace assay::properties
