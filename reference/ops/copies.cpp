// What clone, copy_ and fill_ give. Memory puts it in its place.

#include "assay/reference/array/broadcast.hpp"
#include "assay/reference/array/promotion.hpp"
#include "assay/reference/ops/families.hpp"

namespace assay::reference {
namespace {

Array copied(const Call& call) {
  const Array x = call.input(), source = call.array("src");
  if (is_complex(source.dtype) && !is_complex(x.dtype))
    throw NotModelled("a copy that drops imaginary parts");
  if (source.rank() > x.rank()) throw NotModelled("a copy from a tensor of higher rank");
  return broadcast_to(cast(source, x.dtype), x.shape);
}

Array filled(const Call& call) {
  const Array x = call.input();
  const Scalar value = fill_value(call.array("value"), x.dtype);
  return map(x, [&](Scalar) { return value; });
}

}  // namespace

std::vector<Definition> copy_operators() {
  return {
      {"clone", [](const Call& call) { return call.input(); }}, {"copy", copied}, {"fill", filled}};
}

}  // namespace assay::reference
