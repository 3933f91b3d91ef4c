#include "assay/properties/generate/swarm.hpp"

namespace assay::properties {
namespace {

/// The reference's time grows with the elements, so each scale is rarer than the one before.
Scale draw_scale(Random& random, bool accumulates) {
  if (random.chance(accumulates ? 0.001 : 0.0002)) return Scale::threaded;
  if (random.chance(accumulates ? 0.06 : 0.002)) return Scale::lengthy;
  if (random.chance(accumulates ? 0.05 : 0.01)) return Scale::block;
  return random.chance(0.3) ? Scale::vector : Scale::tiny;
}

}  // namespace

Swarm Swarm::draw(Random& random, const OperatorTraits& first) {
  const Scale scale = draw_scale(random, first.accumulates);
  return {.scale = scale,
          .empty_axes = scale == Scale::tiny && random.chance(0.08),
          .common_size = random.chance(0.1) ? random.between(2, 3) : 0,
          .layouts = random.chance(0.5),
          .broadcasting = random.chance(0.4),
          .mixed_dtypes = random.chance(0.2),
          .extreme_arguments = random.chance(0.15),
          // A long sum of other numbers has an allowance wide enough to hide a dropped element.
          .small_integers = scale >= Scale::lengthy || random.chance(0.25),
          .spread_exponents = random.chance(0.15),
          .large_offset = random.chance(0.08),
          .near_limits = random.chance(0.15),
          .zeros = random.chance(0.2),
          .ties = random.chance(0.25),
          .non_finite = random.chance(0.12),
          .subnormals = random.chance(0.05),
          .masks = random.chance(first.takes_masked_scores ? 0.35 : 0.01),
          .tiny_terms = random.chance(0.06)};
}

}  // namespace assay::properties
