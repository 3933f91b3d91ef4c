#include <algorithm>

#include "assay/properties/generate/values.hpp"
#include "assay/properties/laws/nested_cases.hpp"

namespace assay::properties {
namespace {

using nested::Flavour;
using nested::Kind;

constexpr int deepest = 5;
/// The most elements in one leaf. What the laws test is structure, not length.
constexpr std::int64_t longest = 18;

/// Each case has its own flavours, or a deep kind would nearly always unwind to mixed leaves.
class KindDrawer {
 public:
  KindDrawer(Random& random, const Scope& scope)
      : random_(random),
        dtypes_(scope.dtypes),
        has_empty_axes_(random.chance(0.3)),
        has_rank_0_(random.chance(0.4)) {
    random.shuffle(flavours_);
    flavours_.resize(random.pick({1, 2, 3, 3}));
  }

  Kind draw(int depth, int layers, std::int64_t room) {
    if (layers <= 0 && random_.chance(static_cast<double>(depth * depth) / (deepest * deepest)))
      return random_.chance(0.12) ? Kind{} : Kind{random_.pick(dtypes_)};
    if (layers <= 0 && random_.chance(0.35)) {
      const Kind first = draw(depth + 1, 0, room);
      return pair_kind(first, draw(depth + 1, 0, room));
    }
    const nested::Layer layer = draw_layer(room);
    return array_kind(layer, draw(depth + 1, layers - 1, room));
  }

  Kind draw_scalar() { return draw(deepest, 0, 1); }

 private:
  /// Divides `room` by its sizes.
  nested::Layer draw_layer(std::int64_t& room) {
    nested::Layer layer{random_.pick(flavours_)};
    layer.axes.resize(has_rank_0_ && random_.chance(0.35) ? 0 : random_.pick({1, 1, 1, 2, 2, 3}));
    for (nested::Axis& axis : layer.axes) {
      const std::int64_t size = std::min<std::int64_t>(random_.pick({1, 2, 2, 3}), room);
      room /= size;
      axis.size = has_empty_axes_ && random_.chance(0.25) ? 0 : size;
      axis.is_fixed =
          layer.flavour == Flavour::mixed ? random_.chance(0.5) : layer.flavour == Flavour::shaped;
    }
    return layer;
  }

  Random& random_;
  const std::vector<DType>& dtypes_;
  std::vector<Flavour> flavours_{Flavour::ranked, Flavour::shaped, Flavour::mixed};
  bool has_empty_axes_;
  bool has_rank_0_;
};

}  // namespace

Kind draw_kind(Random& random, const Scope& scope, int layers) {
  KindDrawer drawer(random, scope);
  if (layers == 0 && random.chance(0.02)) return drawer.draw_scalar();
  return drawer.draw(0, layers, std::clamp<std::int64_t>(scope.max_elements, 1, longest));
}

nested::Value draw_value(Random& random, const Kind& kind) {
  const bool is_plain = random.chance(0.5);
  return tabulate(kind, [&](const Kind& scalar) {
    if (!scalar.dtype) return nested::zeros(scalar);
    const auto is_rare = [&] { return !is_plain && random.chance(0.1); };
    const Swarm swarm{.small_integers = is_plain,
                      .near_limits = is_rare(),
                      .zeros = is_rare(),
                      .non_finite = is_rare(),
                      .subnormals = is_rare()};
    return scalar_value(scalar,
                        draw_values(random, swarm, *scalar.dtype, 1, Domain::everywhere)[0]);
  });
}

}  // namespace assay::properties
