#include "assay/engine/solver/traversal.hpp"

#include <algorithm>

namespace assay::engine::types {

void Visitor::enter(const Type& type) const {
  for (const Type& child : type.children()) (*this)(child);
}

Type Mutator::enter(const Type& type) const {
  Types children;
  children.reserve(type.children().size());
  for (const Type& child : type.children()) children.push_back((*this)(child));
  Dims dims = type.dims();
  if (on_dim_) std::ranges::transform(dims, dims.begin(), on_dim_);
  return with_parts(type, std::move(children), std::move(dims));
}

Type with_parts(const Type& type, Types children, Dims dims) {
  if (dims == type.dims() && std::ranges::equal(children, type.children(), &Type::is_same_object))
    return type;
  return Type(type.head(), std::move(children), std::move(dims));
}

}  // namespace assay::engine::types
