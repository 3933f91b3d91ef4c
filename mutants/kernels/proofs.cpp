#include "assay/mutants/kernels/proofs.hpp"

#include <fmt/format.h>

#include <cmath>

#include "assay/checking/judge.hpp"

namespace assay::mutants {
namespace {

/// In the place and the direction in which the variant needs the allowance.
PlantedError error_like(const checking::Failure& needed, double size) {
  if (needed.misfit.test != oracles::Misfit::Test::each) {
    return {needed.key,
            [factor = 1 + std::copysign(size, needed.misfit.seen.bias)](std::span<double> values) {
              for (double& x : values) x *= factor;
            }};
  }
  const double truth = std::stod(needed.truth), given = std::stod(needed.given);
  const double wrong = (std::isfinite(given) ? given : truth) + (given < truth ? -size : size);
  return {needed.key, [index = needed.misfit.index, wrong](std::span<double> values) {
            values[index] = wrong;
          }};
}

}  // namespace

Proof prove(KernelSubjects& subjects, const reference::SampleAllowance& entry) {
  checking::Problem problem = subjects.open(entry.variant);
  problem.options.precision = entry.precision;
  const checking::Trial plain{0, std::string(entry.mode), problem.usual_sizes()};
  checking::Trial trial = plain;
  if (!entry.values.empty()) trial.values["x"] = {std::string(entry.values)};
  const auto judged = [&](checking::Problem changed) {
    const checking::SharedMemory::Scope scope(*changed.memory);
    return checking::Judge(changed, plain)(trial, checking::Depth::full);
  };
  checking::Problem without = problem;
  without.options.withdrawn.emplace(entry.widens.empty() ? entry.name : entry.widens);
  const std::optional<checking::Failure> needed = judged(without).failure;
  const bool is_needed = needed && needed->kind == checking::Failure::Kind::value;
  const auto verdict_on = [&](double error) {
    return is_needed ? judged(with_error(problem, error_like(*needed, error))).verdict
                     : Verdict::undecided;
  };
  Proof proof{
      {entry.name, entry.applies_to, entry.allows, entry.derivation, entry.variant,
       fmt::format("{} on {} values", entry.mode, entry.values.empty() ? "its own" : entry.values),
       entry.fault},
      judged(problem).verdict == Verdict::ok,
      is_needed,
      is_finding(verdict_on(entry.fault)),
      verdict_on(entry.fault / 2) == Verdict::ok};
  if (proof.holds() || !is_needed) return proof;
  double low = entry.fault / 1e6, high = entry.fault * 1e6;
  while (high > 1.02 * low) {
    const double middle = low * std::sqrt(high / low);
    (is_finding(verdict_on(middle)) ? high : low) = middle;
  }
  proof.caught_from = high;
  return proof;
}

}  // namespace assay::mutants
