// Reductions, scans and order.

#include <algorithm>
#include <limits>
#include <numeric>

#include "assay/properties/generate/recipes.hpp"
#include "assay/properties/generate/shapes.hpp"
#include "assay/properties/generate/values.hpp"

namespace assay::properties {
namespace {

void with_indices(Sketch& step) { step.results = 2; }

void with_indices_along_a_dim(Sketch& step) {
  if (step.argument("dim").is<None>()) return step.set("keepdim", {Number{false}});
  step.results = 2;
}

void prod(Sketch& step) {
  if (step.argument("dim").is<None>()) step.set("keepdim", {Number{false}});
}

void variance(Sketch& step) {
  step.set("correction",
           {step.random.pick<Number>({std::int64_t{1}, std::int64_t{1}, std::int64_t{0},
                                      std::int64_t{0}, std::int64_t{2}, std::int64_t{-1}, 0.5})});
}

void vector_norm(Sketch& step) {
  constexpr double inf = std::numeric_limits<double>::infinity();
  step.set("ord", step.random.chance(0.35)
                      ? Argument::integer(2)
                      : Argument{Number{step.random.pick(
                            {0.0, 1.0, 1.0, inf, -inf, 3.0, 0.5, 1.5, -1.0, -2.0, 7.0})}});
}

void topk(Sketch& step) {
  const Shape shape = step.subject().shape;
  const std::int64_t axis = step.any_axis(), size = shape.empty() ? 1 : shape[axis];
  step.set("dim", step.spelled(axis, std::ssize(shape)));
  step.set("k",
           step.random.between(step.draft.swarm.empty_axes || size == 0 ? 0 : 1,
                               step.random.chance(0.4) ? std::min<std::int64_t>(size, 2) : size));
  step.results = 2;
}

bool ranks_below(const Number& a, const Number& b) {
  if (category(a) == Category::integer)
    return std::get<std::int64_t>(a) < std::get<std::int64_t>(b);
  return !std::isnan(as_double(a)) && (std::isnan(as_double(b)) || as_double(a) < as_double(b));
}

/// The subject is what is searched for. The sequence is sorted, or comes with its sorter.
void searchsorted(Sketch& step) {
  Draft& draft = step.draft;
  const Value values = step.subject();
  Shape shape = values.rank() > 1 && step.random.chance(0.6) ? values.shape : Shape{0};
  const std::int64_t length = shape.back() = shape.size() == 1 && step.random.chance(0.6)
                                                 ? step.random.between(1, 20)
                                                 : draw_small_size(step.random, draft.swarm);
  const DType dtype =
      draft.swarm.mixed_dtypes ? step.random.pick(draft.scope.dtypes) : values.dtype;
  std::vector<Number> sequence =
      draw_values(step.random, draft.swarm, dtype, element_count(shape), Domain::everywhere,
                  draft.literal(values.name).values());
  std::vector<Number> sorter;
  const bool has_sorter = step.random.chance(0.2);
  for (auto row = sequence.begin(); row != sequence.end(); row += length) {
    if (!has_sorter) std::stable_sort(row, row + length, ranks_below);
    Shape order(length);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, ranks_below, [&](std::int64_t i) { return row[i]; });
    sorter.insert(sorter.end(), order.begin(), order.end());
  }
  step.set("sorted_sequence", draft.input(dtype, shape, sequence));
  step.set("values", values);
  if (values.rank() == 0 && step.random.chance(0.5)) step.set("values", {step.number()});
  // A sorter is a permutation, which a stride of 0 would spoil; the reference then turns the step
  // down.
  step.set("sorter", has_sorter ? draft.input(DType::i64, shape, sorter, "i") : Argument{});
  if (step.argument("right").as_flag()) step.set("side", Argument{});
}

}  // namespace

std::vector<Recipe> reduction_recipes() {
  return {{"max", with_indices_along_a_dim},
          {"min", with_indices_along_a_dim},
          {"median", with_indices_along_a_dim},
          {"prod", prod},
          {"var", variance},
          {"std", variance},
          {"vector_norm", vector_norm},
          {"cummax", with_indices},
          {"sort", with_indices},
          {"topk", topk},
          {"searchsorted", searchsorted}};
}

}  // namespace assay::properties
