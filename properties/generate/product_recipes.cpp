#include <algorithm>

#include <map>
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

void bmm(Sketch& step) {
  const Shape left = step.subject(3, 3).shape;
  step.set("mat2", step.companion({left[0], left[2], draw_columns(step, left)}));
}

/// Further operands share some of the labels so far, and may bring a new one.
void einsum(Sketch& step) {
  Argument::List operands{step.subject()};
  std::map<char, std::int64_t> sizes;
  std::string text;
  const auto new_label = [&](std::int64_t size) {
    return sizes.emplace('a' + sizes.size(), size).first->first;
  };
  const std::int64_t unnamed =
      step.random.chance(0.2) ? step.random.between(0, step.subject().rank()) : -1;
  if (unnamed >= 0) text = "...";
  for (const std::int64_t size :
       std::span(step.subject().shape).subspan(std::max<std::int64_t>(unnamed, 0))) {
    const bool repeats =
        !sizes.empty() && sizes.rbegin()->second == size && step.random.chance(0.2);
    text += repeats ? sizes.rbegin()->first : new_label(size);
  }
  for (int more = step.random.pick({0, 1, 1, 1, 1, 2}); more > 0; --more) {
    std::string term;
    for (const auto& [label, size] : sizes) term.append(step.random.chance(0.6) ? 1 : 0, label);
    if (step.random.chance(0.6))
      term += new_label(element_count(step.subject().shape) > 1000
                            ? 1
                            : draw_small_size(step.random, step.draft.swarm));
    step.random.shuffle(term);
    Shape shape;
    for (const char label : term)
      shape.push_back(step.draft.swarm.broadcasting && step.random.chance(0.2) ? 1 : sizes[label]);
    operands.push_back(step.companion(shape));
    text += "," + term;
  }
  std::string result;
  for (const auto& [label, size] : sizes) result.append(step.random.chance(0.5) ? 1 : 0, label);
  step.random.shuffle(result);
  if (step.random.chance(0.8)) text += (unnamed >= 0 ? "->..." : "->") + result;
  step.set("equation", {text});
  step.set("operands", {operands});
}

}  // namespace

std::vector<Recipe> product_recipes() {
  return {{"matmul", matmul}, {"dot", dot},     {"outer", outer},
          {"addmm", addmm},   {"addmv", addmv}, {"baddbmm", baddbmm},
          {"trace", trace},   {"bmm", bmm},     {"einsum", einsum}};
}

}  // namespace assay::properties
