#pragma once

#include <map>
#include <optional>
#include <string>
#include <tuple>

#include "assay/oracles/judging/judge.hpp"

namespace assay::oracles {

/// A step as a back end met it.
struct StepContext {
  const Program& program;
  std::size_t step;
  const reference::Values& values;
  const Conventions& conventions;
};

/// Asks the reference again, under other assumptions, about elements that fell outside. Each
/// explanation admits only the answers that it would give.
class SecondOpinions {
 public:
  explicit SecondOpinions(const StepContext& context) : context_(context) {}

  /// At an infinite input the limit is right too. It must be the same however it is approached.
  bool is_limit(const Mismatch& at);

  /// Whether rounding every primitive could make a difference to a result of this dtype.
  bool can_round_more(DType dtype) const;
  bool is_explained_by_rounding_more(const Mismatch& at);

  bool is_explained_by_overflow(const Mismatch& at);
  bool is_explained_by_underflow(const Mismatch& at);

  /// What a right implementation could give, with rounding errors drawn from `number`. It is empty
  /// if those errors took the step to where it has no result.
  const reference::Truth& sample(std::uint64_t number, bool rounds_more);

 private:
  const reference::Truth& ask(reference::Question question);
  const reference::TrueElement* ask(const Mismatch& at, const reference::Question& question);
  bool is_derivative() const { return context_.program.steps[context_.step].is_derivative(); }

  StepContext context_;
  std::map<
      std::tuple<bool, reference::Infinities, reference::RangeFault, std::optional<std::uint64_t>>,
      reference::Truth>
      answers_;
};

}  // namespace assay::oracles
