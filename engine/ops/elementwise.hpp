#pragma once

#include <string_view>

#include "assay/engine/autograd/rules.hpp"
#include "assay/engine/kernels/elements.hpp"

namespace assay::engine {

/// How an elementwise operator's dtypes follow from its operands' common dtype.
enum class Typing {
  common,     // it is the result's
  numeric,    // the same, but bool is refused
  inexact,    // integers and bool become f32
  magnitude,  // as numeric, but a complex one gives a real result
  predicate,  // the result is bool
};

/// An elementwise operator: it promotes and broadcasts, runs its kernel and records its rule.
class Elementwise {
 public:
  /// `partials` has one for each operand, and none if the result is never inexact.
  Elementwise(std::string_view name, Typing typing, Kernel kernel,
              std::vector<Partial> partials = {}, Saves saves = Saves::everything);

  template <class... Arguments>
  Tensor operator()(const Arguments&... operands) const {
    const std::array<Operand, sizeof...(operands)> held{operands...};
    return apply({name_, held});
  }

 private:
  Tensor apply(CallView call) const;

  std::string_view name_;
  Typing typing_;
  Kernel kernel_;
  SharedRule rule_;
};

}  // namespace assay::engine
