#pragma once

#include <functional>

#include "assay/reference/nested/operations.hpp"

namespace assay::properties {

namespace nested = reference::nested;

/// What came of converting a value to a target.
struct Converted {
  nested::Value evaluated;
  /// The calls that made a scalar or a shaped leaf from a concrete one.
  std::size_t leaves_made = 0;
};

/// A library's nested values, seen as the reference's plain trees. A refusal gives nothing.
struct NestedLibrary {
  using Kind = nested::Kind;
  using Value = nested::Value;
  using Answer = std::optional<Value>;

  std::function<Kind(const Kind&)> unwind_kind, ad, erased;
  std::function<Answer(const Value&)> unwind, unnest, unzip;
  std::function<Answer(const Value&, const nested::Split&)> nest;
  std::function<Answer(const Value&, const Value&)> zip;
  std::function<Answer(const Kind&, const Value&)> wind, to_ad, from_ad;
  std::function<double(const Value&, const Value&)> dot;
  std::function<Converted(const Value&)> through_tape, through_program;
};

const NestedLibrary& engine_nested_library();

}  // namespace assay::properties
