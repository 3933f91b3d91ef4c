#include "assay/engine/ops/creation.hpp"

#include "assay/engine/tensor/promotion.hpp"
#include "assay/engine/tensor/reader.hpp"

namespace assay::engine {

Tensor full(const Shape& shape, const Number& value, DType dtype) {
  const Operand fill = value;
  require_fits({"full", {fill}}, fill, dtype);
  return copy_as(broadcast_view(fill.tensor(), shape), dtype);
}

}  // namespace assay::engine
