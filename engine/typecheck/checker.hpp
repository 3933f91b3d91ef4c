#pragma once

// The types of a program's tensors. docs/types.md is the manual.

#include <unordered_map>

#include "assay/core/outline.hpp"
#include "assay/engine/solver/solver.hpp"

namespace assay::engine::types {

struct Fault {
  /// The step whose rule or kept check failed.
  const Step* step;
  /// The last step that had been added by then. It may have given a size to an earlier one.
  const Step* noticed_at;
  Diagnostic diagnostic;
};

/// A step that fails leaves its results unknown, so the steps that read them add no faults.
class ProgramChecker {
 public:
  /// `source` names the file in spans.
  explicit ProgramChecker(std::string source = "") : source_(std::move(source)) {}

  void add_input(const DeclaredInput& input);
  /// Steps may come in any order, and must outlive the checker.
  void add_step(const Step& step);
  /// Adds the inputs, and solves after each step, so that a fault shows at the first that has it.
  void add_outline(const Outline& outline);
  Status solve();

  /// Says what a tensor's type turned out to be. False if that contradicts what is known.
  bool learn(const std::string& name, const Type& type);
  /// A tensor type, or a hole.
  Type type_of(const std::string& name);
  const std::vector<Fault>& faults() const { return faults_; }

 private:
  const Type& hole_of(const std::string& name);
  Span span_at(Position position, std::size_t length) const;

  std::string source_;
  Solver solver_;
  std::unordered_map<std::string, Type> holes_;
  /// By the number of their relation.
  std::unordered_map<std::size_t, const Step*> steps_;
  const Step* latest_ = nullptr;
  std::vector<Fault> faults_;
};

}  // namespace assay::engine::types
