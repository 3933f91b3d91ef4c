#include "assay/reference/nested/kinds.hpp"

#include <algorithm>

namespace assay::reference::nested {
namespace {

Kind normal_form_under(std::vector<Layer> above, const Kind& kind) {
  if (kind.is_scalar()) return above.empty() ? kind : array_kind(joined(above), kind);
  if (kind.is_array()) {
    above.push_back(kind.layer);
    return normal_form_under(above, kind.parts[0]);
  }
  return pair_kind(normal_form_under(above, kind.parts[0]),
                   normal_form_under(above, kind.parts[1]));
}

std::string layer_text(const Layer& layer) {
  std::string sizes;
  for (const Axis& axis : layer.axes) {
    if (!sizes.empty()) sizes += ",";
    if (axis.size && !axis.is_fixed) sizes += "~";
    sizes += axis.size ? std::to_string(*axis.size) : "_";
  }
  if (layer.flavour == Flavour::shaped) return "S[" + sizes + "]";
  if (layer.flavour == Flavour::mixed) return "X[" + sizes + "]";
  const bool has_sizes = sizes.find('~') != std::string::npos;
  return has_sizes ? "R[" + sizes + "]" : "R" + std::to_string(layer.axes.size());
}

}  // namespace

std::int64_t Layer::count() const {
  std::int64_t product = 1;
  for (const Axis& axis : axes) product *= axis.size.value();
  return product;
}

Layer joined(const std::vector<Layer>& layers) {
  Layer join{Flavour::mixed};
  for (const Flavour pure : {Flavour::ranked, Flavour::shaped}) {
    if (std::ranges::count(layers, pure, &Layer::flavour) == std::ssize(layers))
      join.flavour = pure;
  }
  for (const Layer& layer : layers) {
    for (const Axis& axis : layer.axes) join.axes.push_back(axis);
  }
  return join;
}

Kind normal_form(const Kind& kind) { return normal_form_under({}, kind); }

bool is_normal(const Kind& kind) {
  if (kind.is_array()) return kind.parts[0].is_scalar();
  return std::ranges::all_of(kind.parts, is_normal);
}

Kind erased(Kind kind) {
  for (Axis& axis : kind.layer.axes) {
    if (!axis.is_fixed) axis.size = std::nullopt;
  }
  for (Kind& part : kind.parts) part = erased(part);
  return kind;
}

Kind ad(Kind kind) {
  if (!kind.is_differentiable()) kind.dtype = std::nullopt;
  for (Kind& part : kind.parts) part = ad(part);
  return kind;
}

std::vector<Kind> scalars_of(const Kind& kind) {
  if (kind.is_scalar()) return {kind};
  std::vector<Kind> scalars;
  for (const Kind& part : kind.parts) {
    for (const Kind& scalar : scalars_of(part)) scalars.push_back(scalar);
  }
  return scalars;
}

std::string kind_text(const Kind& kind) {
  if (kind.is_scalar()) return std::string(kind.dtype ? name(*kind.dtype) : "unit");
  if (kind.is_array()) return layer_text(kind.layer) + "(" + kind_text(kind.parts[0]) + ")";
  return "(" + kind_text(kind.parts[0]) + ", " + kind_text(kind.parts[1]) + ")";
}

}  // namespace assay::reference::nested
