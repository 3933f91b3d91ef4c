#include <algorithm>

#include "assay/properties/generate/recipes.hpp"
#include "assay/properties/generate/shapes.hpp"

namespace assay::properties {
namespace {

/// The columns of a right factor, few enough that the reference's products stay affordable.
std::int64_t draw_columns(Sketch& step, const Shape& left) {
  const Scale scale = step.draft.swarm.scale;
  const bool wide = (scale == Scale::vector || scale == Scale::block) && step.random.chance(0.4);
  const std::int64_t columns =
      wide ? step.random.pick({8, 17, 33}) : draw_small_size(step.random, step.draft.swarm);
  const std::int64_t affordable = 20000 / std::max<std::int64_t>(element_count(left), 1);
  return std::min(columns, std::max<std::int64_t>(affordable, 1));
}

void matmul(Sketch& step) {
  const Shape left = step.subject(1).shape;
  Shape right{left.back()};
  if (step.random.chance(0.8)) {
    right.assign(left.begin(), left.end() - std::min<std::ptrdiff_t>(2, std::ssize(left)));
    if (step.draft.swarm.broadcasting && element_count(left) < 300) {
      right =
          draw_narrower_shape(step.random, draw_wider_shape(step.random, step.draft.swarm, right));
    }
    right.insert(right.end(), {left.back(), draw_columns(step, left)});
  }
  step.set("other", step.companion(right));
}

}  // namespace

std::vector<Recipe> product_recipes() { return {{"matmul", matmul}}; }

}  // namespace assay::properties
