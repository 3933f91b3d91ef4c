#include "assay/engine/ops/arguments.hpp"

#include "assay/engine/ops/binary.hpp"
#include "assay/engine/ops/casts.hpp"
#include "assay/engine/tensor/reader.hpp"

namespace assay::engine {

void require_broadcast(const Call& call) {
  Shape shape;
  for (const Operand& operand : call.operands) {
    shape = broadcast_shapes(call, shape, operand.tensor().shape());
  }
}

void require_arithmetic(const Call& call, DType dtype) {
  call.require_defined(dtype != DType::boolean && dtype != DType::c32, dtype);
}

Tensor checked_cast(const Call& call, const Operand& value, DType dtype) {
  require_fits(call, decode(value.dtype(), value.tensor().data()), dtype);
  return to(value.tensor(), dtype);
}

void require_type(const Call& call, std::string_view parameter, const std::optional<Tensor>& x,
                  DType dtype, const Shape& shape) {
  if (x && (x->dtype() != dtype || x->shape() != shape))
    call.refuse(std::string(parameter) + " is " + type_text(x->dtype(), x->shape()) + ", and not " +
                type_text(dtype, shape));
}

Tensor scaled(const Tensor& x, const Tensor& factor) {
  return first_element<Complex>(factor) == 1.0 ? x : factor * x;
}

}  // namespace assay::engine
