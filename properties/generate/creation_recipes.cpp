#include <algorithm>

#include "assay/properties/generate/recipes.hpp"
#include "assay/properties/generate/shapes.hpp"
#include "assay/properties/generate/values.hpp"

namespace assay::properties {
namespace {

/// The dtype is left to be inferred only where the scope has whatever that may give.
DType set_dtype(Sketch& step) {
  const bool inferred =
      step.draft.scope.dtypes.size() == all_dtypes.size() && step.random.chance(0.2);
  step.set("dtype", inferred ? Argument{} : Argument{step.draft.dtype});
  return step.draft.dtype;
}

Number draw_number(Sketch& step, DType dtype) {
  const DType written = is_floating(dtype) && step.random.chance(0.5)
                            ? step.random.pick({DType::f64, DType::i8})
                            : dtype;
  return draw_values(step.random, step.draft.swarm, written, 1, Domain::everywhere).front();
}

void full(Sketch& step) {
  step.set("size", step.draft.shape());
  step.set("fill_value", {draw_number(step, set_dtype(step))});
}

void arange(Sketch& step) {
  const DType dtype = set_dtype(step);
  const std::int64_t count = step.draft.shape(1, 1).front();
  Number start = std::int64_t{0}, stride = std::int64_t{1};
  const bool counts_from_zero = step.random.chance(0.2);
  if (!counts_from_zero) {
    start = draw_number(step, dtype);
    stride = draw_number(step, dtype);
  }
  // The end falls on an element, or between two.
  const double length = static_cast<double>(count) -
                        (count > 0 && step.random.chance(0.5) ? step.random.fraction() : 0);
  const double end = as_double(start) + length * as_double(stride);
  // Rounding the end can add any number of elements where the step is below the start's last place.
  if (!((end - as_double(start)) / as_double(stride) <= 2.0 * static_cast<double>(count)))
    stride = std::int64_t{0};
  const bool whole =
      !is_inexact(dtype) || (category(start) == Category::integer && step.random.chance(0.5));
  const Argument last{whole && std::abs(as_double(stride)) >= 1 ? nearest(DType::i64, end)
                                                                : Number{end}};
  step.set("start", counts_from_zero ? last : Argument{start});
  step.set("end", counts_from_zero ? Argument{} : last);
  step.set("step", {stride});
}

void linspace(Sketch& step) {
  const DType dtype = set_dtype(step);
  step.set("start", {draw_number(step, dtype)});
  step.set("end", {draw_number(step, dtype)});
  step.set("steps", step.draft.shape(1, 1).front());
}

void eye(Sketch& step) {
  set_dtype(step);
  const Shape shape = step.draft.shape(2, 2);
  step.set("n", shape[0]);
  step.set("m", shape[0] == shape[1] ? Argument{} : Argument::integer(shape[1]));
}

}  // namespace

std::vector<Recipe> creation_recipes() {
  return {{"full", full}, {"arange", arange}, {"linspace", linspace}, {"eye", eye}};
}

}  // namespace assay::properties
