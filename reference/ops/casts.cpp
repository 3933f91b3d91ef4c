#include "assay/reference/array/promotion.hpp"
#include "assay/reference/ops/families.hpp"

namespace assay::reference {
namespace {

Array to(const Call& call) { return cast(call.input(), call.step.argument("dtype").as<DType>()); }

}  // namespace

std::vector<Definition> cast_operators() { return {{"to", to}}; }

}  // namespace assay::reference
