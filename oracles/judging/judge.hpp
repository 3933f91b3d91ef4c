#pragma once

#include <optional>
#include <string>
#include <vector>

#include "assay/core/verdict.hpp"
#include "assay/oracles/backend.hpp"
#include "assay/oracles/judging/kept_truth.hpp"

namespace assay::oracles {

/// The element that decided a step's verdict.
struct Mismatch {
  std::size_t result;
  /// In row-major order.
  std::size_t element;
  DType dtype;
  Shape shape;
  reference::TrueElement truth;
  Number actual;
  /// How many elements of the step are outside their allowance.
  std::size_t count;
  /// If the element is no result of the step, but was found at the program's end: the tensor that
  /// holds it. For an input, `element` counts through its whole storage.
  std::string left_in;
};

struct Misalias {
  std::string result, other;
  bool should_share;
};

/// What makes a failure `fragile`.
enum class Excuse { none, overflow, underflow, rounding };

struct Judgement {
  Verdict verdict = Verdict::ok;
  /// Why, for every verdict but `ok`.
  std::string reason;
  std::optional<Mismatch> mismatch;
  /// What the step works on: its first tensor, masks aside, or the x of a derivative.
  std::optional<DType> dtype;
  /// A law may sort its cases into classes, whose shares the report shows.
  std::string label;
  bool hung = false;
  /// Of the elements inside their allowance: the largest share of it used, and the most ulps off.
  double closeness = 0;
  std::optional<double> ulps;
  Excuse excuse = Excuse::none;
  /// It took many more evaluations of the step, to test all elements together.
  bool took_samples = false;
  /// Any step of the program may be to blame.
  bool is_joint = false;
  /// A result, and the tensor whose storage it should share but does not, or the other way round.
  std::optional<Misalias> misalias;
  /// The step was too large to judge whole, and only some of its tiles were.
  bool is_sampled = false;
  /// How many of its elements were not decided.
  std::int64_t open_elements = 0;
};

/// The program's inputs and the results that an execution gave.
reference::Values values_of(const Program& program, const Execution& execution);

/// Judges executions of one program. Executions that agree on a step's operands share its truth.
class Judge {
 public:
  /// Both must outlive the judge.
  explicit Judge(const Program& program, Foresight* foresight = nullptr);

  /// One judgement for each step that was reached, each on the operands that the back end had.
  /// A step that was fused away is `ok` if the steps that read it are.
  std::vector<Judgement> operator()(const Execution& execution, const Declaration& backend);

 private:
  const reference::Truth& truth_of(std::size_t step, const reference::Values& values,
                                   const Conventions& conventions);
  Judgement judge_step(std::size_t step, const Execution& execution,
                       const reference::Values& values, const Declaration& backend);

  const Program& program_;
  Foresight* foresight_;
  bool updates_statistics_;
  std::vector<std::optional<KeptTruth>> remembered_;
};

/// Runs and judges one program.
std::vector<Judgement> judge(Backend& backend, const Program& program);

}  // namespace assay::oracles
