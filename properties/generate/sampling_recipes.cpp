// The recipes of sampling and of Fourier transforms.

#include <algorithm>

#include "assay/properties/generate/layer_parts.hpp"
#include "assay/properties/generate/recipes.hpp"
#include "assay/properties/generate/shapes.hpp"
#include "assay/properties/generate/values.hpp"

namespace assay::properties {
namespace {

void interpolate(Sketch& step) {
  const std::string mode = step.argument("mode").as<std::string>();
  const bool is_nearest = mode.starts_with("nearest");
  const std::int64_t rank = is_nearest            ? step.random.pick({3, 4, 4, 5})
                            : mode == "linear"    ? 3
                            : mode == "trilinear" ? 5
                                                  : 4;
  const Shape x = step.subject(rank, rank).shape;
  const bool smooths = mode.starts_with("bi") && step.varies("antialias", 0.3);
  step.set("antialias", {Number{smooths}});
  step.set("align_corners", !is_nearest && !smooths && step.varies("align_corners", 0.5)
                                ? Argument{Number{step.random.chance(0.7)}}
                                : none());
  const bool may_grow = element_count(x) < 100;
  const bool is_scaled = step.varies("scale_factor", 0.35);
  Shape sizes;
  for (const std::int64_t size : std::span(x).subspan(2))
    sizes.push_back(
        step.random.between(1, may_grow ? 2 * size + 2 : std::max<std::int64_t>(size, 1)));
  const double factor = may_grow ? step.random.pick({2.0, 2.0, 3.0, 1.5, 1.3, 0.5})
                                 : step.random.pick({1.0, 1.1, 0.6, 0.5});
  step.set("size", is_scaled ? none() : Argument::integers(sizes));
  step.set("scale_factor", is_scaled ? Argument{Number{factor}} : none());
  step.set("recompute_scale_factor", is_scaled && step.varies("recompute_scale_factor", 0.2)
                                         ? Argument{Number{true}}
                                         : none());
}

/// Most points lie inside, some on the elements themselves, and some outside.
void grid_sample(Sketch& step) {
  const std::int64_t rank =
      step.argument("mode").as<std::string>() == "bicubic" || step.random.chance(0.75) ? 4 : 5;
  const Value x = step.subject(rank, rank);
  Shape shape{x.shape[0]};
  while (std::ssize(shape) < rank - 1)
    shape.push_back(x.shape[0] * x.shape[1] > 100 ? 1 : step.random.between(1, 3));
  if (step.draft.swarm.scale != Scale::tiny && x.shape[0] * x.shape[1] < 10)
    shape.back() = step.random.pick({8, 9, 17});
  shape.push_back(rank - 2);
  if (step.draft.swarm.near_limits || !is_floating(x.dtype))
    return step.set("grid", step.companion(shape));
  const double reach = step.random.pick({1.0, 1.25, 4.0});
  std::vector<Number> coordinates(element_count(shape));
  for (Number& each : coordinates) {
    const double at = step.random.uniform(-reach, reach);
    each = step.draft.swarm.small_integers || step.draft.swarm.ties ? std::round(4 * at) / 4 : at;
  }
  step.set("grid", step.draft.input(x.dtype, shape, coordinates));
}

/// The reference takes n² products for each line, so a long axis is cut or passed over.
void fourier(Sketch& step) {
  const Shape x = step.subject(1).shape;
  const auto is_affordable = [&](std::int64_t axis, std::int64_t n) {
    return element_count(x) * n * n <= 20000 * x[axis];
  };
  std::int64_t axis = step.any_axis();
  if (!is_affordable(axis, x[axis]) && step.random.chance(0.7))
    axis = step.random.between(0, std::ssize(x) - 1);
  std::int64_t n = step.random.between(1, 2 * x[axis] + 1);
  while (n > 1 && !is_affordable(axis, n)) n /= 2;
  step.set("dim", step.spelled(axis, std::ssize(x)));
  step.set("n", step.varies("n", is_affordable(axis, x[axis]) ? 0.3 : 1) ? Argument::integer(n)
                                                                         : none());
}

}  // namespace

std::vector<Recipe> sampling_recipes() {
  return {{"interpolate", interpolate},
          {"grid_sample", grid_sample},
          {"fft", fourier},
          {"ifft", fourier},
          {"rfft", fourier},
          {"irfft", fourier}};
}

}  // namespace assay::properties
