#pragma once

// The cases of the nested laws: one kind, written `k: KIND`, or one value, `v: KIND = ELEMENTS`.

#include <set>

#include "assay/properties/generate/random.hpp"
#include "assay/properties/generate/scope.hpp"
#include "assay/properties/laws/nested_library.hpp"

namespace assay::properties {

/// A full kind that starts with at least `layers` layers. The scope must have a dtype.
nested::Kind draw_kind(Random& random, const Scope& scope, int layers);
nested::Value draw_value(Random& random, const nested::Kind& kind);

/// Each is simpler by one step, and the boldest come first.
std::vector<nested::Value> simpler_values(const nested::Value& value);
std::vector<nested::Kind> simpler_kinds(const nested::Kind& kind);

/// These throw NotationError.
nested::Kind parse_kind_case(std::string_view body);
nested::Value parse_value_case(std::string_view body, int layers);

/// How many layers lie above the first pair or scalar.
int outer_layers(const nested::Kind& kind);

/// The words of a finding's id.
std::set<std::string> features_of(const nested::Kind& kind);
std::set<std::string> features_of(const nested::Value& value);

}  // namespace assay::properties
