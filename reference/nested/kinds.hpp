#pragma once

// Kinds of nested values as plain trees, and their normal form in closed form.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "assay/core/dtype.hpp"

namespace assay::reference::nested {

enum class Flavour { ranked, shaped, mixed };

struct Axis {
  /// Nothing once a run-time size is erased.
  std::optional<std::int64_t> size;
  bool is_fixed = false;

  bool operator==(const Axis&) const = default;
};

struct Layer {
  Flavour flavour = Flavour::ranked;
  std::vector<Axis> axes;

  /// The product of the sizes, which must be known.
  std::int64_t count() const;

  bool operator==(const Layer&) const = default;
};

struct Kind {
  /// Of a scalar. Nothing stands for `unit`.
  std::optional<DType> dtype;
  /// Of an array.
  Layer layer;
  /// Nothing for a scalar, the element of an array, or the two sides of a pair.
  std::vector<Kind> parts;

  bool is_scalar() const { return parts.empty(); }
  bool is_array() const { return parts.size() == 1; }
  bool is_pair() const { return parts.size() == 2; }
  bool is_differentiable() const { return dtype && is_inexact(*dtype); }

  bool operator==(const Kind&) const = default;
};

inline Kind array_kind(const Layer& layer, const Kind& element) { return {{}, layer, {element}}; }
inline Kind pair_kind(const Kind& first, const Kind& second) { return {{}, {}, {first, second}}; }

/// The axes of all the layers in order. It is ranked or shaped if all of them are, or else mixed.
Layer joined(const std::vector<Layer>& layers);

/// The same tree of pairs, with each scalar under the join of the layers that were above it.
Kind normal_form(const Kind& kind);
bool is_normal(const Kind& kind);

Kind erased(Kind kind);
Kind ad(Kind kind);
/// From left to right.
std::vector<Kind> scalars_of(const Kind& kind);

std::string kind_text(const Kind& kind);

}  // namespace assay::reference::nested
