#pragma once

#include "assay/core/program.hpp"
#include "assay/engine/nested/target.hpp"

namespace assay::engine {

/// Builds a program, and makes each tensor one of its inputs.
class ProgramTarget : public HandleTarget<Name> {
 public:
  /// Appends a step with one result. Arguments that are left out take their defaults.
  Name step(std::string_view op, std::vector<Argument> arguments);

  /// The program so far, which returns the tensors of `result`.
  Program program(const NestedOf<Name>& result) const;
  /// Runs it on the engine.
  Nested evaluate(const NestedOf<Name>& result) const;

 private:
  Name adopt(const Tensor& tensor) override;
  void require_defined(const std::vector<std::string>& names) const;

  Program program_;
};

}  // namespace assay::engine
