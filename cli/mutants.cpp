#include <fmt/format.h>

#include <algorithm>

#include "assay/cli/commands.hpp"
#include "assay/mutants/report.hpp"

namespace assay::cli {

int mutants_command(const CommonOptions& common, const MutantsOptions& options) {
  mutants::Mutants faults = mutants::faults(), variants = mutants::variants();
  const auto matches = [](const mutants::Mutant& mutant, const std::string& prefix) {
    return mutant.name().starts_with(prefix) || mutant.kind == prefix;
  };
  for (const std::string& prefix : options.only) {
    const auto is_meant = [&](const mutants::Mutant& mutant) { return matches(mutant, prefix); };
    if (std::ranges::none_of(faults, is_meant) && std::ranges::none_of(variants, is_meant))
      throw UsageError("--only: no mutant has the kind, or a name that starts with, " + prefix);
  }
  const auto is_left_out = [&](const mutants::Mutant& mutant) {
    return !options.only.empty() &&
           std::ranges::none_of(options.only, std::bind_front(matches, std::cref(mutant)));
  };
  std::erase_if(faults, is_left_out);
  std::erase_if(variants, is_left_out);

  const fuzz::Plan plan{.scope = properties::Scope::everything(),
                        .seed = common.seed,
                        .jobs = options.jobs,
                        .depth = options.depth.value_or(fuzz::engine_gate_depth)};
  const mutants::Report report{score(faults, plan), score(variants, plan)};
  fmt::print("{}", common.json ? report.json() : report.text());
  return report.passes() ? 0 : 1;
}

}  // namespace assay::cli
