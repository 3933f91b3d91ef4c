#pragma once

// Between the reference's nested values and the engine's. Values cross element by element, so no
// operation that a law speaks of takes part.

#include "assay/engine/nested/nested.hpp"
#include "assay/properties/laws/nested_library.hpp"

namespace assay::properties {

engine::Kind to_engine(const nested::Kind& kind);
engine::Nested to_engine(const nested::Value& value);
engine::LayerSplit to_engine(const nested::Split& split);

nested::Kind from_engine(const engine::Kind& kind);
nested::Value from_engine(const engine::Nested& value);

}  // namespace assay::properties
