#pragma once

// What `assay typecheck` says of a file.

#include "assay/core/outline.hpp"
#include "assay/engine/solver/diagnostic.hpp"

namespace assay::reports {

struct Typing {
  struct Tensor {
    std::string name;
    Position position;
    bool is_input;
    /// A hole if it is not known.
    engine::types::Type type;
  };

  struct Error {
    /// Empty for a syntax error.
    std::string op;
    engine::types::Diagnostic diagnostic;
    std::vector<Tensor> operands;
    /// The line of the later step that gave the sizes at fault, or 0.
    int noticed_on = 0;
  };

  std::string file;
  std::vector<Tensor> tensors;
  std::vector<Error> errors;

  static Typing of(const Outline& outline, const std::string& file);
  /// 0 every type is known, 1 there is an error, 3 a type turns on a size that is not known.
  int exit_status() const;
};

std::string typing_text(const Typing& typing, std::string_view source);
std::string typing_json(const Typing& typing);

}  // namespace assay::reports
