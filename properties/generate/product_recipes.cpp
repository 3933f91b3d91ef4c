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

void dot(Sketch& step) { step.set("tensor", step.companion(step.subject(1, 1).shape)); }

void outer(Sketch& step) {
  step.set("vec2", step.companion({draw_columns(step, step.subject(1, 1).shape)}, true));
}

/// The subject is the left factor, and `input` is what is added to the product.
void add_to_product(Sketch& step, const char* left, const char* right, std::int64_t rank,
                    bool is_vector) {
  const Value factor = step.subject(rank, rank);
  Shape result = factor.shape, other = factor.shape;
  other[rank - 2] = other.back();
  result.back() = other.back() = draw_columns(step, factor.shape);
  if (is_vector) {
    result.pop_back();
    other.pop_back();
  }
  step.set(left, factor);
  step.set(right, step.companion(other));
  step.set("input",
           step.companion(step.draft.swarm.broadcasting ? draw_narrower_shape(step.random, result)
                                                        : result));
}

void addmm(Sketch& step) { add_to_product(step, "mat1", "mat2", 2, false); }
void addmv(Sketch& step) { add_to_product(step, "mat", "vec", 2, true); }
void baddbmm(Sketch& step) { add_to_product(step, "batch1", "batch2", 3, false); }
void trace(Sketch& step) { step.subject(2, 2); }

}  // namespace

std::vector<Recipe> product_recipes() {
  return {{"matmul", matmul}, {"dot", dot},         {"outer", outer}, {"addmm", addmm},
          {"addmv", addmv},   {"baddbmm", baddbmm}, {"trace", trace}};
}

}  // namespace assay::properties
