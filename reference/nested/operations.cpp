#include "assay/reference/nested/operations.hpp"

namespace assay::reference::nested {
namespace {

bool is_well_formed(const Layer& layer) {
  for (const Axis& axis : layer.axes) {
    if (layer.flavour == Flavour::ranked && axis.is_fixed) return false;
    if (layer.flavour == Flavour::shaped && !axis.is_fixed) return false;
  }
  return true;
}

/// `value` in a kind that differs only in its scalars. Those that change become zero.
Value recast(const Kind& kind, const Value& value) {
  if (kind.is_scalar()) return kind == value.kind ? value : zeros(kind);
  Value result{kind};
  for (std::size_t i = 0; i < value.parts.size(); ++i)
    result.parts.push_back(recast(kind.parts[kind.is_pair() ? i : 0], value.parts[i]));
  return result;
}

}  // namespace

std::optional<Value> unnest(const Value& value) {
  if (!value.kind.is_array() || !value.kind.parts[0].is_array()) return std::nullopt;
  const Kind& row_kind = value.kind.parts[0];
  Value flat{array_kind(joined({value.kind.layer, row_kind.layer}), row_kind.parts[0])};
  for (const Value& row : value.parts) {
    for (const Value& element : row.parts) flat.parts.push_back(element);
  }
  return flat;
}

std::optional<Value> nest(const Value& value, const Split& split) {
  const std::vector<Axis>& axes = value.kind.layer.axes;
  if (!value.kind.is_array() || split.outer_rank > axes.size()) return std::nullopt;
  Layer outer{split.outer}, inner{split.inner};
  for (std::size_t i = 0; i < axes.size(); ++i)
    (i < split.outer_rank ? outer : inner).axes.push_back(axes[i]);
  if (!is_well_formed(outer) || !is_well_formed(inner)) return std::nullopt;
  if (joined({outer, inner}) != value.kind.layer) return std::nullopt;

  const Kind row_kind = array_kind(inner, value.kind.parts[0]);
  Value rows{array_kind(outer, row_kind)};
  for (std::int64_t i = 0; i < outer.count(); ++i) {
    Value& row = rows.parts.emplace_back(Value{row_kind});
    for (std::int64_t j = 0; j < inner.count(); ++j)
      row.parts.push_back(value.parts[i * inner.count() + j]);
  }
  return rows;
}

std::optional<Value> unzip(const Value& value) {
  if (!value.kind.is_array() || !value.kind.parts[0].is_pair()) return std::nullopt;
  const auto side = [&](std::size_t which) {
    Value array{array_kind(value.kind.layer, value.kind.parts[0].parts[which])};
    for (const Value& element : value.parts) array.parts.push_back(element.parts[which]);
    return array;
  };
  return pair_value(side(0), side(1));
}

std::optional<Value> zip(const Value& first, const Value& second) {
  if (!first.kind.is_array() || !second.kind.is_array()) return std::nullopt;
  if (first.kind.layer != second.kind.layer) return std::nullopt;
  Value pairs{array_kind(first.kind.layer, pair_kind(first.kind.parts[0], second.kind.parts[0]))};
  for (std::size_t i = 0; i < first.parts.size(); ++i)
    pairs.parts.push_back(pair_value(first.parts[i], second.parts[i]));
  return pairs;
}

std::optional<Value> to_ad(const Kind& kind, const Value& value) {
  if (value.kind != kind) return std::nullopt;
  return recast(ad(kind), value);
}

std::optional<Value> from_ad(const Kind& kind, const Value& derivative) {
  if (derivative.kind != ad(kind)) return std::nullopt;
  return recast(kind, derivative);
}

std::optional<double> dot(const Value& a, const Value& b) {
  if (a.kind != b.kind) return std::nullopt;
  const std::vector<Value> left = scalars_of(a), right = scalars_of(b);
  double total = 0;
  for (std::size_t i = 0; i < left.size(); ++i) {
    if (!left[i].kind.is_differentiable()) continue;
    const std::complex<double> x = as_complex(left[i].number()), y = as_complex(right[i].number());
    total += x.real() * y.real() + x.imag() * y.imag();
  }
  return total;
}

}  // namespace assay::reference::nested
