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
    return filled(dense_form(dtype, shape), write);
  }
  /// The same, in this tensor's shape.
  template <class Write>
  Tensor written_alike(DType dtype, const Write& write) const {
    return filled(dtype == form_->dtype && is_dense() ? form_ : dense_form(dtype, shape()), write);
  }

  DType dtype() const { return form_->dtype; }
  const Shape& shape() const { return form_->shape; }
  const Shape& strides() const { return form_->strides; }
  std::size_t rank() const { return shape().size(); }
  std::int64_t size() const { return form_->size; }
  const std::byte* data() const { return storage_.get(); }
  /// Whether its strides are those of `written`.
  bool is_dense() const { return form_->is_dense; }

  /// `subscript(*this, index)`: x[0], x[mask], x[{1, ellipsis, Slice{0, 2}}], x["1, ..., :2"].
  Tensor operator[](const Index& index) const;

  /// An untraced view of the same storage that starts `offset` elements further on.
  Tensor strided(Shape shape, Shape strides, std::int64_t offset = 0) const;

  /// How this tensor was computed, or null if it is not traced.
  const Node* node() const { return node_.get(); }
  bool is_traced() const { return node_ != nullptr; }
  /// The same elements as a constant.
  Tensor detached() const { return {form_, storage_, nullptr}; }

 private:
  friend struct Node;

  /// Results of one shape share it, so that a small one takes a single allocation.
  struct Form {
    Form(DType of, Shape sizes, Shape steps);

    DType dtype;
    bool is_dense = true;
    std::int64_t size;
    Shape shape;
    Shape strides;
  };
  using SharedForm = std::shared_ptr<const Form>;

  Tensor(SharedForm form, Storage storage, std::shared_ptr<Node> node)
      : form_(std::move(form)), storage_(std::move(storage)), node_(std::move(node)) {}

  static SharedForm dense_form(DType dtype, const Shape& shape);
  static std::shared_ptr<std::byte> allocate(const Form& form);

  template <class Write>
  static Tensor filled(SharedForm form, const Write& write) {
    std::shared_ptr<std::byte> storage = allocate(*form);
    write(storage.get());
    return {std::move(form), std::move(storage), nullptr};
  }

  SharedForm form_;
  Storage storage_;
  std::shared_ptr<Node> node_;
};

}  // namespace assay::engine
