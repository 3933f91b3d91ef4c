#pragma once

// Nested values as real arrays of arrays and pairs.

#include <functional>

#include "assay/core/number.hpp"
#include "assay/reference/nested/kinds.hpp"

namespace assay::reference::nested {

struct Value {
  /// A full kind, since an empty array has no element to tell the inner sizes.
  Kind kind;
  /// Of a scalar. `unit` has none.
  std::vector<std::byte> bits;
  /// The elements of an array in row-major order, or the two sides of a pair.
  std::vector<Value> parts;

  /// Of a scalar that is not `unit`.
  Number number() const { return decode(kind.dtype.value(), bits.data()); }

  bool operator==(const Value&) const = default;
};

/// The scalar of that kind nearest to `number`.
Value scalar_value(const Kind& scalar, const Number& number);
Value pair_value(const Value& first, const Value& second);

/// A value of a full kind. `make` is asked for its scalars in the order of its text.
Value tabulate(const Kind& kind, const std::function<Value(const Kind& scalar)>& make);
Value zeros(const Kind& kind);

/// Every scalar, in the order of the text.
std::vector<Value> scalars_of(const Value& value);

/// "S[2]((f32, unit)) = [(0.5,u),(1.5,u)]"
std::string value_text(const Value& value);

}  // namespace assay::reference::nested
