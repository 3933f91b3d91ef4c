#include <fmt/format.h>

#include <algorithm>

#include "assay/cli/backends.hpp"
#include "assay/cli/case_files.hpp"
#include "assay/cli/printing.hpp"
#include "assay/cli/problems.hpp"
#include "assay/cli/progress.hpp"
#include "assay/gradcheck/against_itself.hpp"
#include "assay/gradcheck/program_function.hpp"
#include "assay/reports/gradcheck.hpp"

namespace assay::cli {
namespace {

using gradcheck::Report;

/// Counts evaluations for the report, and shows the count as it grows.
class Counter {
 public:
  Counter(Report& report, std::int64_t budget) : report_(report), budget_(budget) {}

  void count() {
    if (report_.evaluations >= budget_) throw gradcheck::OutOfBudget();
    ++report_.evaluations;
    progress_.show([&] { return fmt::format("{} evaluations", report_.evaluations); });
  }

  gradcheck::Function counted(gradcheck::Function function) {
    return [this, function = std::move(function)](const gradcheck::Call& call) {
      count();
      return function(call);
    };
  }

 private:
  Report& report_;
  std::int64_t budget_;
  Progress progress_;
};

class CountedBackend final : public oracles::Backend {
 public:
  CountedBackend(std::unique_ptr<Backend> inner, Counter& counter)
      : inner_(std::move(inner)), counter_(counter) {}

  const oracles::Declaration& declaration() const override { return inner_->declaration(); }
  std::vector<oracles::Execution> run_batch(std::span<const Program> programs) override {
    counter_.count();
    return inner_->run_batch(programs);
  }

 private:
  std::unique_ptr<Backend> inner_;
  Counter& counter_;
};

CheckOptions as_check(const GradcheckOptions& options) {
  CheckOptions check{.target = options.target,
                     .reference = options.reference,
                     .maker = options.maker,
                     .vjp = options.vjp,
                     .library = options.library,
                     .inputs = options.inputs,
                     .modes = options.modes,
                     .wrt = options.wrt};
  if (!options.mutates.empty()) check.mutates = {options.mutates};
  if (check.modes.empty()) check.modes = {"vjp"};
  if (options.order == 2) check.modes.emplace_back("vjp.vjp");
  return check;
}

void check_function(const CommonOptions& common, const GradcheckOptions& options,
                    gradcheck::Options how, Report& report) {
  if (options.target.empty() && own_command(common.backends.backend).empty())
    throw UsageError("gradcheck needs FILE.case, FILE.py:FUNCTION or --backend exec:COMMAND");
  checking::Problem problem;
  const gradcheck::Function function =
      open_problem(problem, common, as_check(options), {.is_one_point = true});
  // A function with no derivative is told so when one is asked for.
  problem.facts.has_derivatives = true;
  problem.facts.borrows_backward = false;
  problem.apply_options(problem.plain);
  gradcheck::Leaves leaves;
  for (const checking::Argument& each : problem.plain) {
    Literal value = each.values.literal();
    if (!each.strides.empty())
      value = Literal::of(value.dtype, value.shape, value.values(), {each.strides});
    leaves.push_back({each.name, std::move(value), each.has_derivative});
  }
  if (problem.python)
    how.against_float64 = std::bind_front(gradcheck::against_float64, std::ref(problem));
  Counter counter(report, how.budget);
  report.function = problem.facts.name;
  report.results = gradcheck::check(counter.counted(function), leaves, how);
  for (const std::string& mode : how.modes) {
    if (!problem.python || gradcheck::outcome_of(report.results) != gradcheck::Outcome::pass) break;
    const gradcheck::Result memory = gradcheck::in_other_layouts(problem, mode);
    if (memory.outcome == gradcheck::Outcome::fail) report.results.push_back(memory);
    std::ranges::copy(memory.notes, std::back_inserter(report.results.back().notes));
  }
  report.outcome = gradcheck::outcome_of(report.results);
}

/// Marks the inexact leaves that --wrt names.
void choose_leaves(gradcheck::Leaves& leaves, const std::vector<std::string>& wrt) {
  std::vector<std::string> paths;
  for (gradcheck::Leaf& leaf : leaves) {
    if (leaf.wrt) paths.push_back(leaf.path);
    leaf.wrt &= wrt.empty() || std::ranges::count(wrt, leaf.path) > 0;
  }
  for (const std::string& name : wrt) {
    if (std::ranges::count(paths, name) == 0)
      throw UsageError(fmt::format("--wrt: no floating-point input is named {}; there are {}", name,
                                   fmt::join(paths, ", ")));
  }
}

/// The reference's bounds are proved, so its pass stands where finite differences cannot tell.
void check_case(const CommonOptions& common, const GradcheckOptions& options,
                const gradcheck::Options& how, Report& report) {
  if (!options.maker.empty() || !options.inputs.empty() || !options.vjp.empty() ||
      !options.reference.empty())
    throw UsageError("a case file takes no --inputs, --input, --vjp or --reference");
  Counter counter(report, INT64_MAX);
  CountedBackend backend(open_backend(common.backends.backend, common.backends), counter);
  const Case loaded = load_case(options.target, common.seed, backend.declaration().conventions);
  if (!std::holds_alternative<Program>(loaded))
    throw UsageError(options.target + " is a law's case; use assay run");
  report.function = options.target;
  report.results = gradcheck::check_program(
      backend, std::get<Program>(loaded),
      [&](gradcheck::Leaves& leaves) { choose_leaves(leaves, options.wrt); }, how);
  const std::span<const gradcheck::Result> results = report.results;
  report.outcome = gradcheck::outcome_of(results);
  if (report.outcome == gradcheck::Outcome::inconclusive)
    report.outcome = std::min(results.front().outcome, gradcheck::outcome_of(results.subspan(1)));
}

}  // namespace

int gradcheck_command(const CommonOptions& common, const GradcheckOptions& options) {
  const bool is_case = !options.target.empty() && !names_python(options.target) &&
                       !options.target.starts_with("exec:");
  if (!options.reference.empty() && !is_case) {
    CommonOptions reporting = common;
    reporting.html = options.html;
    CheckOptions check = as_check(options);
    check.stops_at_first = true;
    check.largest_size = 300;
    return check_command(reporting, {}, check);
  }
  gradcheck::Options how{.order = options.order,
                         .seed = common.seed,
                         .budget = options.budget,
                         .traces_steps = !options.html.empty()};
  if (!options.modes.empty()) how.modes = options.modes;
  if (std::ranges::count(how.modes, "value") > 0)
    throw UsageError("--modes value needs a --reference");
  Report report;
  how.evaluations_left = [&] { return how.budget - report.evaluations; };
  how.tries_kinks = !is_case;
  is_case ? check_case(common, options, how, report) : check_function(common, options, how, report);
  print_out(common.json ? reports::json_text(reports::gradcheck_json(report))
                        : reports::gradcheck_text(report));
  if (!options.html.empty()) save_text(options.html, reports::gradcheck_html(report));
  return std::array{0, 3, 1}[static_cast<std::size_t>(report.outcome)];
}

}  // namespace assay::cli
