#include "assay/properties/generate/recipes.hpp"
#include "assay/properties/generate/shapes.hpp"

namespace assay::properties {
namespace {

void reshape(Sketch& step) {
  std::int64_t left = element_count(step.subject().shape);
  Shape shape(step.random.between(left == 1 ? 0 : 1, 4), 1);
  for (std::int64_t prime = 2; left > 1; ++prime) {
    for (; left % prime == 0; left /= prime) shape[step.random.below(shape.size())] *= prime;
  }
  if (left == 0) shape[step.random.below(shape.size())] = 0;
  if (!shape.empty() && step.random.chance(0.3)) shape[step.random.below(shape.size())] = -1;
  step.set("shape", shape);
}

void expand(Sketch& step) {
  const Shape& from = step.subject().shape;
  Shape size = draw_wider_shape(step.random, step.draft.swarm, from);
  for (std::size_t back = 1; back <= from.size(); ++back) {
    if (step.random.chance(0.2)) size[size.size() - back] = -1;
  }
  step.set("size", size);
}

}  // namespace

std::vector<Recipe> shape_recipes() { return {{"reshape", reshape}, {"expand", expand}}; }

}  // namespace assay::properties
