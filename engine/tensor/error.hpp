#pragma once

#include <span>
#include <stdexcept>
#include <string_view>

#include "assay/engine/tensor/operand.hpp"

namespace assay::engine {

/// An invalid request.
struct Error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

[[noreturn]] void refuse_call(std::string_view name, std::span<const Operand> operands,
                              std::string_view cause);
[[noreturn]] void refuse_dtype(std::string_view name, std::span<const Operand> operands,
                               DType dtype);

/// One use of an operator. Its errors read "add(f32[2], f32[3]): the shapes do not broadcast".
template <class List>
struct BasicCall {
  std::string_view name;
  List operands;

  [[noreturn]] void refuse(std::string_view cause) const { refuse_call(name, operands, cause); }
  void require(bool condition, std::string_view cause) const {
    if (!condition) refuse(cause);
  }
  /// Refuses `dtype` unless the operator is `defined` for it.
  void require_defined(bool defined, DType dtype) const {
    if (!defined) refuse_dtype(name, operands, dtype);
  }
  template <std::constructible_from<const List&> Other>
  operator BasicCall<Other>() const {
    return {name, operands};
  }
};

using Call = BasicCall<Operands>;
/// It borrows its operands, and so costs no allocation.
using CallView = BasicCall<std::span<const Operand>>;

}  // namespace assay::engine
