#pragma once

#include <optional>

#include "assay/core/program.hpp"
#include "assay/properties/generate/scope.hpp"
#include "assay/properties/generate/swarm.hpp"

namespace assay::properties {

/// One step, with the features together that one kind of defect needs. A swarm that is drawn
/// feature by feature seldom has them all. There is none if the scope does not allow that kind.
std::optional<Program> draw_stress_program(std::uint64_t seed, const Scope& scope);

/// One f32 step with a long axis, and up to twice this many elements.
std::optional<Program> draw_large_program(std::uint64_t seed, Scope scope, std::int64_t elements,
                                          const std::string& mode);

/// The inputs of real models, on which a small relative error is hardest to see.
enum class Survey {
  rows,           // 512 or more ordinary numbers, beside a tiny one and masks
  positive_rows,  // as many of one sign, whose sums do not cancel
  few,            // a few, beside a tiny one and masks
  empty,          // a batch of none
};

/// One step with its derivatives. Eight turns go through every float dtype and every mode.
std::optional<Program> draw_survey_program(std::uint64_t seed, Scope scope, Survey kind,
                                           std::uint64_t turn);

/// One step whose inputs hold that kind of value, if the operator takes it. Zeros and ties come
/// with a derivative.
std::optional<Program> draw_obvious_program(std::uint64_t seed, Scope scope, Obvious kind);

/// One step on about so many elements, in a shape that real models have.
std::optional<Program> draw_model_program(std::uint64_t seed, Scope scope, std::int64_t elements);

}  // namespace assay::properties
