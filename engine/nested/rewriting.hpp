#pragma once

// What each operation does to a kind. Every size keeps its value, and stays fixed or not.

#include "assay/engine/nested/kind.hpp"

namespace assay::engine {

/// How `nest` makes two layers of one.
struct LayerSplit {
  std::size_t outer_rank = 0;
  Flavour outer = Flavour::ranked;
  Flavour inner = Flavour::ranked;
};

/// Joins the two outer layers. Unless they have one flavour, the result is mixed.
Kind unnest(const Kind& kind);
/// Refuses a split that `unnest` would not undo.
Kind nest(const Kind& kind, const LayerSplit& split);
/// From an array of pairs to a pair of arrays.
Kind unzip(const Kind& kind);
/// The two outer layers must be equal.
Kind zip(const Kind& first, const Kind& second);

/// The normal form: pairs of leaves, with one leaf for each scalar.
Kind unwind(const Kind& kind);
/// `kind` with the run-time sizes of `tree`, which must be its normal form.
Kind wind(const Kind& kind, const Kind& tree);
/// The leaves of the normal form, from left to right.
std::vector<Kind> leaves_of(const Kind& kind);

/// Forgets the run-time sizes.
Kind erased(const Kind& kind);
/// The kind of a derivative: every scalar that is not floating or complex becomes `unit`.
Kind ad(const Kind& kind);

/// A shaped leaf under another layer, which must have the same sizes.
Kind reflavoured(const Kind& shaped, const Layer& layer);

/// Builds a value of `kind` from the leaves of its normal form, which `next_leaf` gives from left
/// to right. It takes the steps of `unwind` backwards, with the builder's `nest`, `zip` and `pair`.
template <class Builder, class NextLeaf>
auto wind_with(Builder& builder, const Kind& kind, const NextLeaf& next_leaf)
    -> decltype(next_leaf()) {
  if (kind.is_leaf()) return next_leaf();
  if (kind.is_array() && kind.element().is_array()) {
    const Layer& outer = kind.layer();
    return builder.nest(wind_with(builder, unnest(kind), next_leaf),
                        {outer.axes.size(), outer.flavour, kind.element().layer().flavour});
  }
  const Kind sides = kind.is_pair() ? kind : unzip(kind);
  const auto first = wind_with(builder, sides.first(), next_leaf);
  const auto second = wind_with(builder, sides.second(), next_leaf);
  return kind.is_pair() ? builder.pair(first, second) : builder.zip(first, second);
}

}  // namespace assay::engine
