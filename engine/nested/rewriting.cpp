#include "assay/engine/nested/rewriting.hpp"

#include <algorithm>

#include "assay/engine/tensor/error.hpp"

namespace assay::engine {
namespace {

Flavour joined(Flavour outer, Flavour inner) { return outer == inner ? outer : Flavour::mixed; }

bool has_own_marks(const Layer& layer) {
  const auto suits = [&](const Axis& axis) {
    return axis.is_fixed == (layer.flavour == Flavour::shaped);
  };
  return layer.flavour == Flavour::mixed || std::ranges::all_of(layer.axes, suits);
}

void collect_leaves(const Kind& normal, std::vector<Kind>& leaves) {
  if (normal.is_leaf()) return leaves.push_back(normal);
  collect_leaves(normal.first(), leaves);
  collect_leaves(normal.second(), leaves);
}

/// Whether `actual` has every size that `stated` gives. They erase to one kind.
bool has_stated_sizes(const Kind& stated, const Kind& actual) {
  if (stated.is_scalar()) return true;
  if (stated.is_pair()) {
    return has_stated_sizes(stated.first(), actual.first()) &&
           has_stated_sizes(stated.second(), actual.second());
  }
  const auto agrees = [](const Axis& a, const Axis& b) { return !a.size || a.size == b.size; };
  return std::ranges::equal(stated.layer().axes, actual.layer().axes, agrees) &&
         has_stated_sizes(stated.element(), actual.element());
}

struct KindBuilder {
  static Kind nest(const Kind& kind, const LayerSplit& split) { return engine::nest(kind, split); }
  static Kind pair(const Kind& first, const Kind& second) { return Kind::pair(first, second); }
  Kind zip(const Kind& first, const Kind& second) const {
    if (first.layer() == second.layer()) return engine::zip(first, second);
    call.refuse("the leaves under one layer disagree on its sizes, " + to_string(first.layer()) +
                " and " + to_string(second.layer()));
  }

  const KindCall& call;
};

}  // namespace

Kind unnest(const Kind& kind) {
  if (!kind.is_array() || !kind.element().is_array())
    KindCall{"unnest", {kind}}.refuse("it needs an array of arrays");
  Layer layer = kind.layer();
  const Layer& inner = kind.element().layer();
  layer.flavour = joined(layer.flavour, inner.flavour);
  layer.axes.insert(layer.axes.end(), inner.axes.begin(), inner.axes.end());
  return Kind::array(std::move(layer), kind.element().element());
}

Kind nest(const Kind& kind, const LayerSplit& split) {
  const KindCall call{"nest", {kind}};
  call.require(kind.is_array(), "it needs an array");
  const auto& [flavour, axes] = kind.layer();
  if (split.outer_rank > axes.size())
    call.refuse("the outer rank " + std::to_string(split.outer_rank) + " exceeds the layer's");
  const auto middle = axes.begin() + static_cast<std::ptrdiff_t>(split.outer_rank);
  const Layer outer{split.outer, {axes.begin(), middle}}, inner{split.inner, {middle, axes.end()}};
  call.require(joined(split.outer, split.inner) == flavour,
               "the two flavours do not unnest to the layer's");
  call.require(has_own_marks(outer) && has_own_marks(inner),
               "a shaped layer takes only fixed sizes, and a ranked one only run-time sizes");
  return Kind::array(outer, Kind::array(inner, kind.element()));
}

Kind unzip(const Kind& kind) {
  if (!kind.is_array() || !kind.element().is_pair())
    KindCall{"unzip", {kind}}.refuse("it needs an array of pairs");
  return Kind::pair(Kind::array(kind.layer(), kind.element().first()),
                    Kind::array(kind.layer(), kind.element().second()));
}

Kind zip(const Kind& first, const Kind& second) {
  const KindCall call{"zip", {first, second}};
  call.require(first.is_array() && second.is_array(), "it needs two arrays");
  call.require(first.layer() == second.layer(), "the outer layers differ");
  return Kind::array(first.layer(), Kind::pair(first.element(), second.element()));
}

Kind unwind(const Kind& kind) {
  if (kind.is_leaf()) return kind;
  if (kind.is_pair()) return Kind::pair(unwind(kind.first()), unwind(kind.second()));
  return unwind(kind.element().is_pair() ? unzip(kind) : unnest(kind));
}

Kind wind(const Kind& kind, const Kind& tree) {
  const KindCall call{"wind", {kind, tree}};
  const Kind normal = unwind(kind);
  if (erased(normal) != erased(tree) || !has_stated_sizes(normal, tree))
    call.refuse("the tree must have the normal form " + to_string(normal));
  const std::vector<Kind> leaves = leaves_of(tree);
  auto next = leaves.begin();
  const KindBuilder builder{call};
  return wind_with(builder, kind, [&] { return *next++; });
}

std::vector<Kind> leaves_of(const Kind& kind) {
  std::vector<Kind> leaves;
  collect_leaves(unwind(kind), leaves);
  return leaves;
}

Kind erased(const Kind& kind) {
  if (kind.is_scalar()) return kind;
  if (kind.is_pair()) return Kind::pair(erased(kind.first()), erased(kind.second()));
  Layer layer = kind.layer();
  for (Axis& axis : layer.axes) {
    if (!axis.is_fixed) axis.size.reset();
  }
  return Kind::array(std::move(layer), erased(kind.element()));
}

Kind ad(const Kind& kind) {
  if (kind.is_pair()) return Kind::pair(ad(kind.first()), ad(kind.second()));
  if (kind.is_array()) return Kind::array(kind.layer(), ad(kind.element()));
  return kind.dtype() && is_inexact(*kind.dtype()) ? kind : Kind::unit();
}

Kind reflavoured(const Kind& shaped, const Layer& layer) {
  const KindCall call{"reflavoured", {shaped}};
  call.require(shaped.is_array() && shaped.is_leaf() && shaped.layer().flavour == Flavour::shaped,
               "it needs a shaped leaf");
  if (layer.sizes() != shaped.layer().sizes()) call.refuse(to_string(layer) + " has other sizes");
  return Kind::array(layer, shaped.element());
}

}  // namespace assay::engine
