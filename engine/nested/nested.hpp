#pragma once

// Nested values, and the operations that change only their structure.

#include <type_traits>
#include <utility>

#include "assay/engine/nested/rewriting.hpp"
#include "assay/engine/tensor/tensor.hpp"

namespace assay::engine {

struct TensorType {
  DType dtype;
  Shape shape;
};

/// The tensors that hold a value of a full kind: one for each scalar but `unit`, from left to
/// right, with the axes of every layer above that scalar.
std::vector<TensorType> tensor_types(const Kind& kind);

/// These refuse what cannot hold a value of `kind`.
void require_room(const Kind& kind, std::size_t tensor_count);
void require_types(const Kind& kind, const std::vector<Tensor>& tensors);

/// A full kind, with what stands for each of its `tensor_types`. However the kind nests, the
/// numbers lie flat, so no operation of this file touches one.
template <class Leaf>
class NestedOf {
 public:
  NestedOf(Kind kind, std::vector<Leaf> tensors)
      : kind_(std::move(kind)), tensors_(std::move(tensors)) {
    require_room(kind_, tensors_.size());
    if constexpr (std::is_same_v<Leaf, Tensor>) require_types(kind_, tensors_);
  }

  const Kind& kind() const { return kind_; }
  const std::vector<Leaf>& tensors() const { return tensors_; }

  /// Refuses a kind that has not exactly one.
  Leaf tensor() const {
    if (tensors_.size() != 1) KindCall{"tensor", {kind_}}.refuse("it needs exactly one tensor");
    return tensors_.front();
  }

  /// The two sides of a pair.
  NestedOf first() const { return part(kind_.first(), 0); }
  NestedOf second() const { return part(kind_.second(), kind_.first().tensor_count()); }

 private:
  NestedOf part(const Kind& kind, std::size_t start) const {
    const Leaf* from = tensors_.data() + start;
    return {kind, std::vector<Leaf>(from, from + kind.tensor_count())};
  }

  Kind kind_;
  std::vector<Leaf> tensors_;
};

using Nested = NestedOf<Tensor>;

template <class Leaf>
NestedOf<Leaf> pair_of(const NestedOf<Leaf>& first, const NestedOf<Leaf>& second) {
  std::vector<Leaf> tensors = first.tensors();
  tensors.insert(tensors.end(), second.tensors().begin(), second.tensors().end());
  return {Kind::pair(first.kind(), second.kind()), std::move(tensors)};
}

template <class Leaf>
std::pair<NestedOf<Leaf>, NestedOf<Leaf>> unpair(const NestedOf<Leaf>& value) {
  if (!value.kind().is_pair()) KindCall{"unpair", {value.kind()}}.refuse("it is not a pair");
  return {value.first(), value.second()};
}

template <class Leaf>
NestedOf<Leaf> unnest(const NestedOf<Leaf>& value) {
  return {unnest(value.kind()), value.tensors()};
}

template <class Leaf>
NestedOf<Leaf> nest(const NestedOf<Leaf>& value, const LayerSplit& split) {
  return {nest(value.kind(), split), value.tensors()};
}

template <class Leaf>
NestedOf<Leaf> unzip(const NestedOf<Leaf>& value) {
  return {unzip(value.kind()), value.tensors()};
}

template <class Leaf>
NestedOf<Leaf> zip(const NestedOf<Leaf>& first, const NestedOf<Leaf>& second) {
  return {zip(first.kind(), second.kind()), pair_of(first, second).tensors()};
}

template <class Leaf>
NestedOf<Leaf> unwind(const NestedOf<Leaf>& value) {
  return {unwind(value.kind()), value.tensors()};
}

/// `kind` may leave out its run-time sizes.
template <class Leaf>
NestedOf<Leaf> wind(const Kind& kind, const NestedOf<Leaf>& tree) {
  return {wind(kind, tree.kind()), tree.tensors()};
}

}  // namespace assay::engine
