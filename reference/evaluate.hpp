#pragma once

#include <functional>
#include <string>
#include <unordered_map>

#include <optional>
#include "assay/core/conventions.hpp"
#include "assay/core/program.hpp"
#include "assay/reference/truth.hpp"

namespace assay::reference {

/// The tensors of a program by name, as some implementation had them.
using Values = std::unordered_map<std::string, Literal>;

Values inputs_of(const Program& program);

/// Finds a tensor by name, or gives null.
using Lookup = std::function<const Literal*(const std::string&)>;

/// `values` must outlive the result.
Lookup lookup_in(const Values& values);

struct Question {
  Conventions conventions;
  /// 16-bit values are rounded after every primitive, and not only at the end.
  bool rounds_every_primitive = false;
  Infinities infinities = Infinities::as_they_are;
  RangeFault range_fault = RangeFault::none;
  /// With a seed, every rounding error is drawn and added. The values are then one sample of what a
  /// right implementation could give.
  std::optional<std::uint64_t> noise;
  /// Every value is worked in 128 bits. Otherwise those of 32 bits or fewer are worked in doubles.
  bool is_precise = false;
};

/// The truth of one step, taking `values` as exact. A derivative step works its way from its x
/// again. `values` may hold the step's own results, which then settle free choices such as ties.
/// A result that it lacks is worked out from its step, and carries that step's error.
/// Throws Invalid or Unspecified.
Truth evaluate(const Program& program, std::size_t step, const Lookup& values,
               const Question& question = {});

/// Evaluates a step and adds the nearest values of its results to `values`.
void advance(const Program& program, std::size_t step, Values& values,
             const Conventions& conventions = {});

}  // namespace assay::reference
