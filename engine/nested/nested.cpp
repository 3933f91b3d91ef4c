#include "assay/engine/nested/nested.hpp"

namespace assay::engine {
namespace {

void collect_types(const Kind& kind, Shape above, std::vector<TensorType>& types) {
  if (kind.is_pair()) {
    collect_types(kind.first(), above, types);
    collect_types(kind.second(), std::move(above), types);
  } else if (kind.is_array()) {
    for (const std::int64_t size : kind.layer().sizes()) above.push_back(size);
    collect_types(kind.element(), std::move(above), types);
  } else if (kind.dtype()) {
    types.push_back({*kind.dtype(), std::move(above)});
  }
}

}  // namespace

std::vector<TensorType> tensor_types(const Kind& kind) {
  std::vector<TensorType> types;
  collect_types(kind, {}, types);
  return types;
}

void require_room(const Kind& kind, std::size_t tensor_count) {
  const KindCall call{"Nested", {kind}};
  call.require(kind.is_full(), "the kind of a value gives every run-time size, as in R[~2]");
  if (tensor_count == kind.tensor_count()) return;
  call.refuse("the number of tensors must be " + std::to_string(kind.tensor_count()) + ", not " +
              std::to_string(tensor_count));
}

void require_types(const Kind& kind, const std::vector<Tensor>& tensors) {
  const std::vector<TensorType> types = tensor_types(kind);
  for (std::size_t i = 0; i < types.size(); ++i) {
    const auto& [dtype, shape] = types[i];
    if (tensors[i].dtype() == dtype && tensors[i].shape() == shape) continue;
    KindCall{"Nested", {kind}}.refuse("tensor " + std::to_string(i) + " must be " +
                                      type_text(dtype, shape) + ", not " +
                                      type_text(tensors[i].dtype(), tensors[i].shape()));
  }
}

}  // namespace assay::engine
