#pragma once

#include <string>

#include "assay/engine/autograd/functions.hpp"

namespace assay::engine {

/// A user's operator, which is differentiated by its rule and never through its value.
class CustomOperator {
 public:
  /// `rule.forward` may be left out, if `rule.reverse` applies differentiable operators to the
  /// cotangent. It is then worked out as the adjoint of that.
  CustomOperator(const std::string& name, TensorsFunction value, const Rule& rule);

  Tensor operator()(const Tensors& inputs) const;
  template <std::same_as<Tensor>... Inputs>
  Tensor operator()(const Inputs&... inputs) const {
    return (*this)(Tensors{inputs...});
  }

 private:
  TensorsFunction value_;
  Rule rule_;
};

}  // namespace assay::engine
