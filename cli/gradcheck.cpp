#include <fmt/format.h>

#include <algorithm>

#include "assay/cli/backends.hpp"
#include "assay/cli/case_files.hpp"
#include "assay/cli/gradcheck_inputs.hpp"
#include "assay/cli/progress.hpp"
#include "assay/core/outline.hpp"
#include "assay/gradcheck/process_function.hpp"
#include "assay/gradcheck/program_function.hpp"
#include "assay/oracles/backends/engine_backend.hpp"
#include "assay/reports/gradcheck.hpp"

namespace assay::cli {
namespace {

using gradcheck::Report;

bool is_python(const std::string& target) {
  return target.ends_with(".py") || target.find(".py:") != std::string::npos;
}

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
    if (!function) return nullptr;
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

std::vector<std::string> function_command(const BackendOptions& backends,
                                          const GradcheckOptions& options) {
  if (options.target.empty()) {
    if (own_command(backends.backend).empty())
      throw UsageError("gradcheck needs FILE.case, FILE.py:FUNCTION or --backend exec:COMMAND");
    if (backends.device) throw UsageError("--device needs a Python function");
    return own_command(backends.backend);
  }
  if (options.maker.empty() && options.inputs.empty())
    throw UsageError("a Python function needs --inputs FILE.py:MAKER or --input");
  std::vector<std::string> arguments{"function"};
  const auto add = [&](const char* flag, const std::string& value) {
    if (!value.empty()) arguments.push_back(fmt::format("--{}={}", flag, value));
  };
  add("inputs", options.maker);
  add("vjp", options.vjp);
  add("reference", is_python(options.reference) ? options.reference : "");
  add("library", options.library);
  add("mutates", options.mutates);
  add("device", backends.device.value_or(""));
  arguments.insert(arguments.end(), {"--", options.target});
  return python_command(backends, arguments);
}

/// Its inputs are replaced in every call, so their sizes may be symbols.
Program reference_program(const std::string& file) {
  const std::string text = read_case_text(file);
  try {
    Outline outline = parse_outline(text, std::filesystem::path(file).parent_path());
    Program program{.steps = std::move(outline.steps), .outputs = std::move(outline.outputs)};
    for (const DeclaredInput& input : outline.inputs) program.inputs.push_back({input.name});
    return program;
  } catch (const NotationError& error) {
    throw bad_case(file, text, error);
  }
}

void check_function(const CommonOptions& common, const GradcheckOptions& options,
                    const gradcheck::Options& how, Report& report) {
  // A bad --input should be refused before a library is loaded.
  described_inputs(options.inputs, common.seed, 0);
  const gradcheck::Served served = gradcheck::serve_function(
      function_command(common.backends, options), limits_of(common.backends).time);
  const auto inputs = [&](int trial) {
    gradcheck::Leaves leaves = described_inputs(options.inputs, common.seed, trial);
    leaves.insert(leaves.end(), served.inputs.begin(), served.inputs.end());
    choose_leaves(leaves, options.wrt);
    return leaves;
  };
  const auto engine = oracles::engine_backend();
  gradcheck::Function reference = options.reference.empty() ? nullptr : served.reference;
  if (reference && !is_python(options.reference) && options.reference != "served")
    reference = gradcheck::program_function(*engine, reference_program(options.reference));
  Counter counter(report, options.reference.empty() ? how.budget : INT64_MAX);
  report.function = served.name;
  report.results =
      gradcheck::check(counter.counted(served.function), counter.counted(reference), inputs, how);
  for (const std::string& mode : how.modes) {
    if (gradcheck::outcome_of(report.results) == gradcheck::Outcome::fail) break;
    const auto memory = served.check_memory({mode, inputs(0)});
    if (memory && memory->outcome == gradcheck::Outcome::fail) report.results.push_back(*memory);
    if (memory && memory->outcome == gradcheck::Outcome::pass)
      std::ranges::copy(memory->notes, std::back_inserter(report.results.back().notes));
  }
  report.outcome = gradcheck::outcome_of(report.results);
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
  gradcheck::Options how{.order = options.order,
                         .seed = common.seed,
                         .budget = options.budget,
                         .traces_steps = !options.html.empty()};
  if (!options.modes.empty()) how.modes = options.modes;
  if (options.reference.empty() && std::ranges::count(how.modes, "value") > 0)
    throw UsageError("--modes value needs a --reference");
  Report report;
  how.evaluations_left = [&] { return how.budget - report.evaluations; };
  how.tries_kinks = options.target.empty() || is_python(options.target);
  (options.target.empty() || is_python(options.target) ? check_function : check_case)(
      common, options, how, report);
  fmt::print("{}", common.json ? reports::gradcheck_json(report) : reports::gradcheck_text(report));
  if (!options.html.empty()) save_text(options.html, reports::gradcheck_html(report));
  return std::array{0, 3, 1}[static_cast<std::size_t>(report.outcome)];
}

}  // namespace assay::cli
