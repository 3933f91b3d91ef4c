#pragma once

// The checks that a composite operator makes first, so that an error carries its name.

#include <optional>

#include "assay/engine/tensor/error.hpp"

namespace assay::engine {

/// Refuses operands whose shapes do not broadcast together.
void require_broadcast(const Call& call);

/// Refuses bool and c32.
void require_arithmetic(const Call& call, DType dtype);

/// `value`, of rank 0, in `dtype`. It refuses overflow and the loss of an imaginary part.
Tensor checked_cast(const Call& call, const Operand& value, DType dtype);

/// Refuses a tensor that is there and is not of this dtype and shape.
void require_type(const Call& call, std::string_view parameter, const std::optional<Tensor>& x,
                  DType dtype, const Shape& shape);

/// factor · x, for a constant factor of rank 0. It skips 1, which would spoil a complex infinity.
Tensor scaled(const Tensor& x, const Tensor& factor);

}  // namespace assay::engine
