#pragma once

#include <stdexcept>
#include <string_view>

#include "assay/engine/tensor/operand.hpp"

namespace assay::engine {

/// An invalid request.
struct Error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// One use of an operator. Its errors read "add(f32[2], f32[3]): the shapes do not broadcast".
struct Call {
  std::string_view name;
  Operands operands;

  [[noreturn]] void refuse(std::string_view cause) const;
  void require(bool condition, std::string_view cause) const {
    if (!condition) refuse(cause);
  }
  /// Refuses `dtype` unless the operator is `defined` for it.
  void require_defined(bool defined, DType dtype) const;
};

}  // namespace assay::engine
