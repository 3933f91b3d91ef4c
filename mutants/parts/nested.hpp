#pragma once

// For each nested law, a library that breaks it: the engine's, with one operation replaced.

#include <algorithm>
#include <map>

#include "assay/properties/laws/nested_library.hpp"

namespace assay::mutants::spoiled_nested {

using properties::NestedLibrary;
using Answer = NestedLibrary::Answer;
using namespace reference::nested;

inline const NestedLibrary& right() { return properties::engine_nested_library(); }

inline Kind everywhere(Kind kind, void (*edit)(Kind&)) {
  edit(kind);
  for (Kind& part : kind.parts) part = everywhere(part, edit);
  return kind;
}

inline Kind unwind_to_shaped_where_it_can(const Kind& kind) {
  return everywhere(right().unwind_kind(kind), [](Kind& each) {
    if (each.layer.flavour == Flavour::mixed &&
        std::ranges::all_of(each.layer.axes, &Axis::is_fixed))
      each.layer.flavour = Flavour::shaped;
  });
}

inline Kind unwind_with_sides_swapped(const Kind& kind) {
  return right().unwind_kind(everywhere(kind, [](Kind& each) {
    if (each.is_array()) std::ranges::reverse(each.parts[0].parts);
  }));
}

inline Kind ad_of_unit_is_f32(const Kind& kind) {
  return right().ad(everywhere(kind, [](Kind& each) {
    if (each == Kind{}) each.dtype = DType::f32;
  }));
}

inline Kind ad_of_leaves_only(const Kind& kind) {
  if (!kind.is_pair()) return is_normal(kind) ? right().ad(kind) : kind;
  return pair_kind(ad_of_leaves_only(kind.parts[0]), ad_of_leaves_only(kind.parts[1]));
}

inline Kind erase_the_outer_layer_only(Kind kind) {
  kind.layer = right().erased(kind).layer;
  return kind;
}

inline Answer wind_unchecked(const Kind& kind, const Value& tree) {
  return right().wind(kind, tree).value_or(tree);
}

/// As if the kind were worked out from the elements.
inline Answer unwind_forgetting_inner_sizes(Value value) {
  if (value.kind.is_array() && value.parts.empty()) {
    value.kind.parts[0] = everywhere(value.kind.parts[0], [](Kind& each) {
      for (Axis& axis : each.layer.axes) axis.size = axis.is_fixed ? axis.size : 0;
    });
  }
  return right().unwind(value);
}

inline Answer unwind_backwards(Value value) {
  if (value.kind.is_array()) std::ranges::reverse(value.parts);
  return right().unwind(value);
}

inline Answer unnest_backwards(Value value) {
  std::ranges::reverse(value.parts);
  return right().unnest(value);
}

inline Answer zip_trusting_units(const Value& first, const Value& second) {
  const Kind units = array_kind(first.kind.layer, {});
  return right().zip(first, second.kind.parts == units.parts ? zeros(units) : second);
}

inline properties::Converted convert_skipping_units(const Value& value) {
  properties::Converted converted = right().through_tape(value);
  converted.leaves_made -= std::ranges::count(scalars_of(value.kind), Kind{});
  return converted;
}

inline Answer to_ad_of_normal_kinds_only(const Kind& kind, const Value& value) {
  return is_normal(kind) ? right().to_ad(kind, value) : value;
}

inline Answer from_ad_ignoring_the_value(const Kind& kind, const Value&) { return zeros(kind); }

inline Answer from_ad_with_ones(const Kind& kind, const Value& derivative) {
  const std::vector<Value> scalars = scalars_of(right().from_ad(kind, derivative).value());
  auto next = scalars.begin();
  return tabulate(kind, [&](const Kind& scalar) {
    const Value& own = *next++;
    return scalar.is_differentiable() ? own : scalar_value(scalar, 1.0);
  });
}

inline double dot_that_an_integer_stops(const Value& a, const Value& b) {
  const std::vector<Kind> scalars = scalars_of(a.kind);
  return std::ranges::count(scalars, Kind{DType::i64}) > 0 ? 0 : right().dot(a, b);
}

template <class Operation, class Wrong>
NestedLibrary with(Operation NestedLibrary::* operation, Wrong wrong) {
  NestedLibrary library = right();
  library.*operation = wrong;
  return library;
}

/// Throws for a law that has none.
inline NestedLibrary library_for(const std::string& law) {
  using Library = NestedLibrary;
  const std::map<std::string, Library> all{
      {"nested/normal-form", with(&Library::unwind_kind, unwind_to_shaped_where_it_can)},
      {"nested/ad-idempotent", with(&Library::ad, ad_of_unit_is_f32)},
      {"nested/ad-commutes", with(&Library::ad, ad_of_leaves_only)},
      {"nested/erasure-commutes", with(&Library::erased, erase_the_outer_layer_only)},
      {"nested/leaf-order", with(&Library::unwind_kind, unwind_with_sides_swapped)},
      {"nested/wind-inverts", with(&Library::wind, wind_unchecked)},
      {"nested/unwound-kind", with(&Library::unwind, unwind_forgetting_inner_sizes)},
      {"nested/steps-invert", with(&Library::zip, zip_trusting_units)},
      {"nested/unnest-associates", with(&Library::unnest, unnest_backwards)},
      {"nested/paths-agree", with(&Library::unwind, unwind_backwards)},
      {"nested/conversion", with(&Library::through_tape, convert_skipping_units)},
      {"nested/to-ad-commutes", with(&Library::to_ad, to_ad_of_normal_kinds_only)},
      {"nested/to-ad-undoes-from-ad", with(&Library::from_ad, from_ad_ignoring_the_value)},
      {"nested/from-ad-zeroes", with(&Library::from_ad, from_ad_with_ones)},
      {"nested/ad-adjoint", with(&Library::dot, dot_that_an_integer_stops)},
  };
  return all.at(law);
}

}  // namespace assay::mutants::spoiled_nested
