#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "assay/core/literal.hpp"

namespace assay::engine {

class Index;
struct Node;

/// An immutable strided array. Copies and views share storage.
class Tensor {
 public:
  using Storage = std::shared_ptr<const std::byte>;

  /// `storage` points at the first element. Strides count elements, and none is negative.
  Tensor(DType dtype, Shape shape, Shape strides, Storage storage);

  /// A dense tensor, whose elements `write` stores in row-major order.
  template <class Write>
  static Tensor written(DType dtype, const Shape& shape, const Write& write) {
    std::shared_ptr<std::byte> storage = allocate(dtype, shape);
    write(storage.get());
    return dense(dtype, shape, std::move(storage));
  }

  DType dtype() const { return view_->dtype; }
  const Shape& shape() const { return view_->shape; }
  const Shape& strides() const { return view_->strides; }
  std::size_t rank() const { return shape().size(); }
  std::int64_t size() const { return view_->size; }
  const std::byte* data() const { return view_->storage.get(); }

  /// `subscript(*this, index)`: x[0], x[mask], x[{1, ellipsis, Slice{0, 2}}], x["1, ..., :2"].
  Tensor operator[](const Index& index) const;

  /// An untraced view of the same storage that starts `offset` elements further on.
  Tensor strided(Shape shape, Shape strides, std::int64_t offset = 0) const;

  /// How this tensor was computed, or null if it is not traced.
  const Node* node() const { return node_.get(); }
  bool is_traced() const { return node_ != nullptr; }
  /// The same elements as a constant.
  Tensor detached() const { return {view_, nullptr}; }

 private:
  friend struct Node;

  struct View {
    DType dtype;
    std::int64_t size;
    Shape shape;
    Shape strides;
    Storage storage;
  };

  Tensor(std::shared_ptr<const View> view, std::shared_ptr<Node> node)
      : view_(std::move(view)), node_(std::move(node)) {}

  static std::shared_ptr<std::byte> allocate(DType dtype, const Shape& shape);
  static Tensor dense(DType dtype, const Shape& shape, Storage storage);

  std::shared_ptr<const View> view_;
  std::shared_ptr<Node> node_;
};

}  // namespace assay::engine
