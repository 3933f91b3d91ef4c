#include <fmt/format.h>

#include <algorithm>

#include "assay/cli/case_files.hpp"
#include "assay/cli/commands.hpp"
#include "assay/mutants/pairs.hpp"
#include "assay/mutants/proofs.hpp"
#include "assay/mutants/report.hpp"
#include "assay/mutants/sweep/sweep.hpp"

namespace assay::cli {

namespace {

int sweep_command(const CommonOptions& common, const MutantsOptions& options) {
  const mutants::SweepTable before = options.against.empty()
                                         ? mutants::SweepTable{}
                                         : mutants::parse_table(read_case_text(options.against));
  fuzz::Plan plan{
      .scope = properties::Scope::everything(), .seed = common.seed, .jobs = options.jobs};
  std::size_t place = 0;
  std::erase_if(plan.scope.operators, [&](const Signature* op) {
    return place++ % options.every != 0 ||
           (!options.only.empty() && std::ranges::count(options.only, op->name) == 0);
  });
  if (plan.scope.operators.empty())
    throw UsageError("--only: with --sweep it takes the names of operators");
  const mutants::SweepTable table = mutants::sweep(plan);
  const std::vector<std::string> worse = mutants::worse_entries(before, table);
  if (common.json) {
    fmt::print("{}", mutants::table_json(table, worse));
  } else {
    fmt::print("{}{}", options.against.empty() ? mutants::table_text(table) : "",
               mutants::summary_text(table));
    for (const std::string& entry : worse) fmt::print("worse: {}\n", entry);
  }
  return worse.empty() ? 0 : 1;
}

int allowances_command(const CommonOptions& common) {
  const std::vector<mutants::Proof> proofs = mutants::prove_allowances();
  fmt::print("{}", common.json ? mutants::proofs_json(proofs) : mutants::proofs_text(proofs));
  return std::ranges::all_of(proofs, &mutants::Proof::holds) ? 0 : 1;
}

}  // namespace

int mutants_command(const CommonOptions& common, const MutantsOptions& options) {
  if (options.sweep) return sweep_command(common, options);
  if (options.allowances) return allowances_command(common);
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
  if (options.pairs) {
    const mutants::PairReport report = mutants::score_pairs(faults, plan);
    if (report.pairs.empty()) throw UsageError("--only: no two of these faults share an operator");
    fmt::print("{}", common.json ? report.json() : report.text());
    return report.passes() ? 0 : 1;
  }
  const mutants::Report report{score(faults, plan), score(variants, plan)};
  fmt::print("{}", common.json ? report.json() : report.text());
  return report.passes() ? 0 : 1;
}

}  // namespace assay::cli
