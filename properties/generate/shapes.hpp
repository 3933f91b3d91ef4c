#pragma once

#include "assay/core/literal.hpp"
#include "assay/properties/generate/swarm.hpp"

namespace assay::properties {

/// The size of an axis that is not the long one: 1 to 4, or 0 if the swarm has empty axes.
std::int64_t draw_small_size(Random& random, const Swarm& swarm);

/// A shape at the swarm's scale, with a rank in [min_rank, max_rank] and at most `most` elements.
Shape draw_shape(Random& random, const Swarm& swarm, std::int64_t min_rank, std::int64_t max_rank,
                 std::int64_t most);

/// A shape that broadcasts to `shape`.
Shape draw_narrower_shape(Random& random, const Shape& shape);
/// A shape that `shape` broadcasts to.
Shape draw_wider_shape(Random& random, const Swarm& swarm, const Shape& shape);

/// Transposed, channels-last, stepped, padded, offset or with a stride of 0, or several of these.
Layout draw_layout(Random& random, const Shape& shape);
/// Without gaps, and transposed or channels-last.
Layout draw_permuted_layout(Random& random, const Shape& shape);

}  // namespace assay::properties
