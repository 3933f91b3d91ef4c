#pragma once

#include <functional>

#include "assay/oracles/judging/judge.hpp"

namespace assay::properties {

/// A valid program that a check builds on top of its case, and then runs.
class Derivation {
 public:
  /// Judges the tensors of a run in which every step finished.
  using Conclusion = std::function<oracles::Judgement(const reference::Values&)>;

  explicit Derivation(Program start) : program_(std::move(start)) {}

  const Program& program() const { return program_; }
  /// The first result of the latest step.
  Argument last() const { return {Name{program_.steps.back().results.front()}}; }

  Argument input(Literal literal);
  /// The parameters after `arguments` keep their defaults.
  Argument step(std::string_view op, std::vector<Argument> arguments);
  /// These give one result for each x, and for each y.
  Argument::List vjp(const Argument::List& y, const Argument::List& x, const Argument::List& g);
  Argument::List jvp(const Argument::List& y, const Argument::List& x, const Argument::List& t);

  /// A step that stops, or an input that changes, decides the verdict before `conclude` can.
  oracles::Judgement run(oracles::Backend& backend, const Conclusion& conclude) const;
  /// Runs it, and requires the latest step to give exactly `expected`.
  oracles::Judgement expect(oracles::Backend& backend, const Literal& expected) const;

 private:
  std::string unused_name() const;
  Argument::List append(Step step, std::size_t results);

  Program program_;
};

/// A step with one result, whose parameters after `arguments` keep their defaults.
Step step_of(std::string result, std::string_view op, std::vector<Argument> arguments);

/// Requires the same dtype, shape and `identical` elements. `what` names `actual` in the reason.
oracles::Judgement same_elements(std::string_view what, const Literal& actual,
                                 const Literal& expected);

/// The gravest judgement of a program's steps, with the step and the element in its reason.
oracles::Judgement overall_judgement(oracles::Backend& backend, const Program& program);

}  // namespace assay::properties
