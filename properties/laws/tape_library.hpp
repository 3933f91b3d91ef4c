#pragma once

#include <any>
#include <functional>
#include <optional>
#include <stdexcept>

#include "assay/core/program.hpp"

namespace assay::properties {

/// A persistent tape, as its laws see it. Tapes and variables are the library's own values, and
/// an empty std::any is the empty tape.
class TapeLibrary {
 public:
  struct Recorded {
    std::any tape;
    std::any variable;
  };
  struct Refusal : std::runtime_error {
    using std::runtime_error::runtime_error;
  };
  using Variables = std::vector<std::any>;
  /// Absent where the loss does not depend on the variable.
  using Gradients = std::vector<std::optional<Literal>>;
  using Layer = std::function<Recorded(const Recorded&)>;

  virtual ~TapeLibrary() = default;

  virtual Recorded leaf(const std::any& tape, const Literal& value) const = 0;
  /// A step with one result, and a variable for each of its `operands()`.
  virtual Recorded apply(const std::any& tape, const Step& step,
                         const Variables& operands) const = 0;
  /// The identity. Its rule holds `probe`, and calls it.
  virtual Recorded pass_through(const Recorded& x, const std::function<void()>& probe) const = 0;
  virtual Recorded sequence(const std::function<Recorded()>& previous,
                            const Layer& layer) const = 0;

  virtual Literal value(const std::any& variable) const = 0;
  virtual Gradients backward(const std::any& tape, const std::any& loss,
                             const Variables& wanted) const = 0;
};

const TapeLibrary& engine_tape_library();

}  // namespace assay::properties
