#include <algorithm>

#include "assay/properties/generate/recipes.hpp"
#include "assay/properties/generate/shapes.hpp"
#include "assay/properties/generate/values.hpp"

namespace assay::properties {
namespace {

enum class Matrices { any, invertible, definite, symmetric, oblong };

/// A large diagonal keeps a matrix invertible, and a Hermitian one positive definite.
void strengthen_diagonal(std::vector<Number>& values, std::int64_t n, double margin) {
  for (std::size_t row = 0; row * n < values.size(); ++row) {
    double reach = 0;
    for (const Number& each : std::span(values).subspan(row * n, n))
      reach += std::abs(as_complex(each));
    values[row * n + row % n] = reach == 0 ? 1 : margin * reach;
  }
}

Value draw_matrices(Sketch& step, Matrices kind) {
  const Swarm& swarm = step.draft.swarm;
  const std::int64_t wanted =
      swarm.scale == Scale::block ? step.random.pick({5, 6}) : draw_small_size(step.random, swarm);
  const std::int64_t n =
      std::min(wanted, static_cast<std::int64_t>(std::sqrt(step.draft.scope.max_elements)));
  Shape shape(n > 4 ? 0 : step.random.pick({0, 0, 0, 1, 1, 2}));
  for (std::int64_t& size : shape) size = step.random.pick({1, 2, 2, n < 3 ? 3 : 1});
  if (swarm.scale == Scale::row && n > 0 && step.draft.scope.max_elements > 1024)
    shape = {step.random.between(512, 600) / (n * n) + 1};
  shape.insert(shape.end(), {n, n});
  if (kind == Matrices::oblong && step.random.chance(0.6))
    shape.end()[step.random.pick({-1, -2})] = step.random.between(1, 4);
  std::vector<Number> values =
      draw_values(step.random, swarm, step.draft.dtype, element_count(shape), Domain::everywhere);
  if (kind == Matrices::definite || (kind == Matrices::symmetric && step.random.chance(0.8)))
    values = hermitian(std::move(values), n);
  if (kind == Matrices::definite || (kind == Matrices::invertible && step.random.chance(0.3)))
    strengthen_diagonal(values, n, step.random.pick({1.0, 1.0, 4.0}));
  if (kind == Matrices::any && n > 0 && swarm.zeros && !values.empty() && step.random.chance(0.5))
    std::fill_n(values.begin(), n, Number{false});
  return step.adopt(step.draft.input(step.draft.dtype, shape, values));
}

/// An earlier result serves where it is square.
Value matrices(Sketch& step, Matrices kind) {
  const std::vector<Value> earlier = step.draft.candidates();
  if (kind == Matrices::definite || earlier.empty() || earlier.back().rank() < 2)
    return draw_matrices(step, kind);
  const Shape& shape = earlier.back().shape;
  const bool fits =
      shape.back() == shape.end()[-2] && shape.back() <= 4 && element_count(shape) <= 64;
  return fits ? step.adopt(earlier.back()) : draw_matrices(step, kind);
}

template <bool takes_vectors>
void solve(Sketch& step) {
  const Shape a = matrices(step, Matrices::invertible).shape;
  const bool left = step.argument("left").as_flag();
  Shape b = a;
  b.end()[left ? -1 : -2] = step.random.between(1, 3);
  if (step.draft.swarm.broadcasting) b.erase(b.begin(), b.end() - 2);
  if (step.draft.swarm.broadcasting && a.size() == 2) b.insert(b.begin(), 2);
  if (takes_vectors && left && step.random.chance(0.3))
    b = step.random.chance(0.5) ? Shape{a.back()} : Shape(a.begin(), a.end() - 1);
  step.set("B", step.companion(b));
}

template <Matrices kind, std::size_t results>
void factorisation(Sketch& step) {
  matrices(step, kind);
  step.results = results;
}

}  // namespace

std::vector<Recipe> matrix_recipes() {
  return {{"det", [](Sketch& step) { matrices(step, Matrices::any); }},
          {"inv", [](Sketch& step) { matrices(step, Matrices::invertible); }},
          {"cholesky", [](Sketch& step) { matrices(step, Matrices::definite); }},
          {"qr", factorisation<Matrices::oblong, 2>},
          {"eigh", factorisation<Matrices::symmetric, 2>},
          {"svd", factorisation<Matrices::oblong, 3>},
          {"solve", solve<true>},
          {"solve_triangular", solve<false>}};
}

}  // namespace assay::properties
