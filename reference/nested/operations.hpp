#pragma once

// The operations on nested values, element by element. Each gives nothing for an invalid request.

#include "assay/reference/nested/values.hpp"

namespace assay::reference::nested {

struct Split {
  std::size_t outer_rank = 0;
  Flavour outer = Flavour::ranked;
  Flavour inner = Flavour::ranked;
};

std::optional<Value> unnest(const Value& value);
std::optional<Value> nest(const Value& value, const Split& split);
std::optional<Value> unzip(const Value& value);
std::optional<Value> zip(const Value& first, const Value& second);

/// Each leaf lists the numbers of one scalar of the kind, in the order of the value's text.
Value unwind(const Value& value);
/// The value of `kind` that unwinds to `tree`. `kind` may lack its run-time sizes.
std::optional<Value> wind(const Kind& kind, const Value& tree);

std::optional<Value> to_ad(const Kind& kind, const Value& value);
std::optional<Value> from_ad(const Kind& kind, const Value& derivative);

/// Σ aᵢ·bᵢ in doubles, over the real and imaginary parts of the differentiable scalars.
std::optional<double> dot(const Value& a, const Value& b);

}  // namespace assay::reference::nested
