#include <fmt/format.h>

#include <algorithm>

#include "assay/cli/backends.hpp"
#include "assay/cli/case_files.hpp"
#include "assay/cli/commands.hpp"
#include "assay/cli/printing.hpp"
#include "assay/mutants/kernels/proofs.hpp"
#include "assay/mutants/kernels/score.hpp"
#include "assay/mutants/kernels/sweep.hpp"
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
    print_out(mutants::table_json(table, worse));
  } else {
    print_out(fmt::format("{}{}", options.against.empty() ? mutants::table_text(table) : "",
                          mutants::summary_text(table)));
    for (const std::string& entry : worse) print_out("worse: " + entry + "\n");
  }
  return worse.empty() ? 0 : 1;
}

mutants::KernelSubjects kernel_subjects(const CommonOptions& common) {
  const std::string file = shared_folder() / "mutants/subjects.py";
  return {python_command(common.backends, {"check", "--reference=" + file + ":reference",
                                           "--inputs=" + file + ":inputs", "--", file + ":kernel"}),
          limits_of(common.backends), common.seed};
}

int kernel_sweep_command(const CommonOptions& common, const MutantsOptions& options) {
  const bool compares = !options.against.empty();
  const auto before = mutants::parse_kernel_sweep(compares ? read_case_text(options.against) : "");
  std::vector<std::string> operators;
  for (std::size_t place = 0; place < mutants::swept_kernels.size(); place += options.every) {
    const std::string& op = mutants::swept_kernels[place];
    if (options.only.empty() || std::ranges::count(options.only, op) > 0) operators.push_back(op);
  }
  if (operators.empty()) throw UsageError("--only: with --sweep it takes the names of operators");
  mutants::KernelSubjects subjects = kernel_subjects(common);
  const mutants::KernelSweep table = mutants::sweep(subjects, operators);
  const auto worse = compares ? mutants::worse_entries(before, table) : std::vector<std::string>{};
  if (common.json) {
    print_out(mutants::table_json(table, worse));
  } else {
    print_out(mutants::table_text(table));
    for (const std::string& entry : worse) print_out("worse: " + entry + "\n");
  }
  return worse.empty() ? 0 : 1;
}

std::vector<mutants::Proof> kernel_proofs(const CommonOptions& common) {
  mutants::KernelSubjects subjects = kernel_subjects(common);
  std::vector<mutants::Proof> proofs;
  for (const reference::SampleAllowance& entry : reference::sample_allowances())
    proofs.push_back(mutants::prove(subjects, entry));
  return proofs;
}

int allowances_command(const CommonOptions& common, const MutantsOptions& options) {
  const std::vector<mutants::Proof> proofs =
      options.kernels ? kernel_proofs(common) : mutants::prove_allowances();
  print_out(common.json ? mutants::proofs_json(proofs) : mutants::proofs_text(proofs));
  return std::ranges::all_of(proofs, &mutants::Proof::holds) ? 0 : 1;
}

}  // namespace

int mutants_command(const CommonOptions& common, const MutantsOptions& options) {
  if (options.sweep)
    return (options.kernels ? kernel_sweep_command : sweep_command)(common, options);
  if (options.allowances) return allowances_command(common, options);
  mutants::Mutants faults = options.kernels ? mutants::kernel_faults() : mutants::faults();
  mutants::Mutants variants = options.kernels ? mutants::kernel_variants() : mutants::variants();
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
    print_out(common.json ? report.json() : report.text());
    return report.passes() ? 0 : 1;
  }
  mutants::Report report;
  if (options.kernels) {
    mutants::KernelSubjects subjects = kernel_subjects(common);
    report = {score(faults, subjects), score(variants, subjects)};
  } else {
    report = {score(faults, plan), score(variants, plan)};
  }
  print_out(common.json ? report.json() : report.text());
  return report.passes() ? 0 : 1;
}

}  // namespace assay::cli
