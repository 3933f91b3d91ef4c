#include "assay/properties/generate/stress.hpp"

#include <algorithm>

#include "assay/properties/generate/derivatives.hpp"
#include "assay/properties/generate/recipes.hpp"

namespace assay::properties {
namespace {

using enum DType;

/// A dtype or a mode that is listed twice is drawn twice as often.
struct Stress {
  /// Empty means all.
  std::vector<Family> families;
  std::vector<DType> dtypes;
  Swarm swarm;
  std::vector<std::string> modes{"value"};
  bool needs_scores = false;
};

Stress narrow_accumulator(Random& random) {
  return {
      {Family::reductions, Family::scans, Family::products, Family::normalisation, Family::losses},
      {bf16, bf16, f16},
      {.scale = Scale::lengthy, .layouts = random.chance(0.7), .small_integers = true}};
}

Stress overflow_on_the_way(Random& random) {
  return {{Family::reductions, Family::scans, Family::products},
          {f16, f16, bf16, f32, f64},
          {.layouts = random.chance(0.3), .near_limits = true, .ties = random.chance(0.3)}};
}

Stress cancellation(Random& random) {
  return {{Family::reductions, Family::scans, Family::normalisation, Family::losses},
          {f32, f32, f64},
          {.layouts = random.chance(0.7), .permutations = random.chance(0.7), .large_offset = true},
          {"value", "value", "value", "vjp"}};
}

Stress vector_body_at_extremes(Random& random) {
  return {random.chance(0.5) ? std::vector{Family::binary, Family::ternary}
                             : std::vector{Family::unary, Family::casts, Family::activations},
          {f32, f32, f32, f64, f64, bf16, f16, c64},
          {.scale = Scale::vector,
           .spread_exponents = random.chance(0.5),
           .near_limits = true,
           .non_finite = random.chance(0.3)}};
}

Stress integer_extremes(Random& random) {
  return {random.chance(0.4)
              ? std::vector<Family>{}
              : std::vector{Family::binary, Family::bits, Family::ternary, Family::reductions},
          {i64, i64, i32, i32, i16, i8, u8},
          {.extreme_arguments = random.chance(0.4), .near_limits = true}};
}

Stress strided_cotangent(Random& random) {
  return {
      {},
      {f32, f32, f32, f64, bf16},
      {.layouts = true, .permutations = random.chance(0.5), .dense_operands = random.chance(0.4)},
      {"vjp", "vjp", "vjp", "jvp"}};
}

Stress derivative_at_ties(Random& random) {
  return {{},
          {f32, f64},
          {.small_integers = random.chance(0.6), .zeros = true, .ties = random.chance(0.6)},
          {"vjp", "jvp", "vjp.vjp", "vjp.vjp", "vjp.jvp"}};
}

Stress special_values(Random& random) {
  return {{},
          {f32, f32, f64, bf16, f16},
          {.scale = random.chance(0.3) ? Scale::vector : Scale::tiny,
           .zeros = random.chance(0.3),
           .non_finite = random.chance(0.7),
           .subnormals = random.chance(0.5)}};
}

Stress empty_axes(Random& random) {
  return {{},
          {f32, f32, f64, i64},
          {.empty_axes = true, .broadcasting = random.chance(0.7)},
          {"value", "value", "vjp"}};
}

Stress broadcast_derivative(Random& random) {
  return {
      {Family::binary, Family::ternary, Family::products, Family::losses, Family::linear_algebra},
      {f32, f64},
      {.common_size = random.pick({0, 2, 2, 3}),
       .permutations = random.chance(0.5),
       .broadcasting = true},
      {"vjp", "vjp", "vjp", "jvp"}};
}

Stress masked_scores(Random& random) {
  return {{Family::activations, Family::layers, Family::losses, Family::reductions, Family::scans},
          {f32, f32, f64, bf16, f16},
          {.scale = random.chance(0.3) ? Scale::vector : Scale::tiny,
           .layouts = random.chance(0.3),
           .masks = true},
          {"value", "vjp", "vjp", "jvp"},
          true};
}

/// The cheaper a kind's cases, the more of them.
constexpr std::array kinds{
    narrow_accumulator, overflow_on_the_way, vector_body_at_extremes, vector_body_at_extremes,
    integer_extremes,   strided_cotangent,   strided_cotangent,       strided_cotangent,
    strided_cotangent,  derivative_at_ties,  derivative_at_ties,      cancellation,
    special_values,     empty_axes,          broadcast_derivative,    masked_scores};

template <class Item>
void keep_among(std::vector<Item>& items, const std::vector<Item>& allowed) {
  std::erase_if(items, [&](const Item& item) { return std::ranges::count(allowed, item) == 0; });
}

std::optional<Program> draw_under(Stress stress, Random& random, const Scope& scope) {
  keep_among(stress.dtypes, scope.dtypes);
  keep_among(stress.modes, scope.modes);
  std::vector<const Signature*> operators = scope.operators;
  std::erase_if(operators, [&](const Signature* op) {
    if (stress.needs_scores && !op->traits.takes_masked_scores) return true;
    return !stress.families.empty() && std::ranges::count(stress.families, op->family) == 0;
  });
  if (stress.dtypes.empty() || stress.modes.empty() || operators.empty()) return std::nullopt;
  // An operator that has no derivative, or lacks the dtype, gives its turn to another.
  for (int tries = 0; tries < 4; ++tries) {
    Draft draft(random, scope, stress.swarm, random.pick(stress.dtypes));
    if (try_step(draft, *random.pick(operators)) &&
        append_derivatives(draft, random.pick(stress.modes)))
      return draft.program();
  }
  return std::nullopt;
}

}  // namespace

std::optional<Program> draw_stress_program(std::uint64_t seed, const Scope& scope) {
  Random random(seed);
  return draw_under(random.pick(kinds)(random), random, scope);
}

std::optional<Program> draw_large_program(std::uint64_t seed, Scope scope, std::int64_t elements,
                                          const std::string& mode) {
  Random random(seed);
  scope.max_elements = std::min(scope.max_elements, random.between(elements, 2 * elements));
  return draw_under({{}, {f32}, {.scale = Scale::threaded}, {mode}}, random, scope);
}

std::optional<Program> draw_model_program(std::uint64_t seed, Scope scope, std::int64_t elements) {
  using enum Family;
  Random random(seed);
  scope.max_elements = std::min(scope.max_model_elements, elements);
  return draw_under(
      {{unary, binary, reductions, scans, products, activations, normalisation, losses},
       {f32, f32, bf16, f16},
       {.scale = Scale::model,
        .layouts = random.chance(0.3),
        .small_integers = random.chance(0.5)}},
      random, scope);
}

std::optional<Program> draw_obvious_program(std::uint64_t seed, Scope scope, Obvious kind) {
  Random random(seed);
  if (scope.operators.empty() || scope.dtypes.empty()) return std::nullopt;
  scope.operators = {random.pick(scope.operators)};
  scope.has_gaps = false;
  if (kind < Obvious::zeros && !restriction_in(scope, *scope.operators.front()).non_finite)
    return std::nullopt;
  std::vector<DType> dtypes{f32, f64, bf16, f16, c64, i64, i32, boolean};
  keep_among(dtypes, scope.dtypes);
  std::erase_if(dtypes, [&](DType dtype) {
    return !is_inexact(dtype) && kind != Obvious::zeros && kind != Obvious::ties;
  });
  // A vector's body and its tail are other code.
  const auto holds_enough = [](const Program& program, std::int64_t least) {
    return !program.inputs.empty() && program.inputs.front().literal.size() >= least;
  };
  for (const DType dtype : dtypes) {
    for (const std::int64_t least : {17, 17, 17, 17, 2, 2, 1}) {
      Swarm swarm{.scale = least > 2 ? Scale::vector : Scale::tiny,
                  .ties = kind == Obvious::ties && least > 1,
                  .obvious = kind};
      for (const char* mode : {kind >= Obvious::zeros ? "vjp" : "value", "value", "vjp", "jvp"}) {
        auto program = draw_under({{}, {dtype}, swarm, {mode}}, random, scope);
        if (program && holds_enough(*program, least)) return program;
        if (program) break;
        swarm.is_obvious_once = std::string_view(mode) == "value";
      }
    }
  }
  return std::nullopt;
}

std::optional<Program> draw_survey_program(std::uint64_t seed, Scope scope, Survey kind,
                                           std::uint64_t turn) {
  Random random(seed);
  std::vector<DType> dtypes{bf16, f32, f16, f64};
  keep_among(dtypes, scope.dtypes);
  if (dtypes.empty() || scope.operators.empty()) return std::nullopt;
  const Signature* op = random.pick(scope.operators);
  scope.operators = {op};
  scope.has_gaps = kind == Survey::empty;
  const Swarm swarm{.scale = kind <= Survey::positive_rows ? Scale::row : Scale::tiny,
                    .layouts = kind == Survey::few,
                    .permutations = kind == Survey::few && random.chance(0.5),
                    .dense_operands = true,
                    .masks = op->traits.takes_masked_scores && kind != Survey::positive_rows,
                    .tiny_terms = kind != Survey::positive_rows,
                    .one_sign = kind == Survey::positive_rows,
                    .empty_batch = kind == Survey::empty};
  // Each mode takes in those after it, so two programs judge all five.
  const bool is_forward = turn / dtypes.size() % 2 == 1;
  for (const char* mode :
       {is_forward ? "vjp.jvp" : "vjp.vjp", is_forward ? "jvp" : "vjp", "vjp", "value"}) {
    if (auto program =
            draw_under({{}, {dtypes[turn % dtypes.size()]}, swarm, {mode}}, random, scope))
      return program;
  }
  return std::nullopt;
}

}  // namespace assay::properties
