#include "assay/cli/problems.hpp"

#include <fmt/format.h>

#include <filesystem>

#include "assay/cli/backends.hpp"
#include "assay/cli/case_files.hpp"
#include "assay/core/outline.hpp"
#include "assay/gradcheck/callees.hpp"
#include "assay/gradcheck/process_function.hpp"
#include "assay/gradcheck/program_function.hpp"
#include "assay/oracles/backends/engine_backend.hpp"
#include "assay/reports/text.hpp"

namespace assay::cli {
namespace {

std::string anywhere(const std::string& name) {
  if (name.starts_with("exec:")) return backend_flags(name, {}).at(1);
  return name.empty() ? name : reports::from_anywhere("./" / std::filesystem::path(name));
}

/// The kernel may also be given as a back end.
std::string target_of(const CommonOptions& common, const CheckOptions& options) {
  return options.target.empty() && !own_command(common.backends.backend).empty()
             ? common.backends.backend
             : options.target;
}

void add_flag(std::vector<std::string>& flags, const char* flag, const std::string& value) {
  if (!value.empty()) flags.push_back(fmt::format("--{}={}", flag, value));
}

/// With a function's file named from anywhere.
std::string domain_flag(const std::string& text) {
  checking::Term term = checking::Term::of("domain", text);
  if (names_python(term.value)) term.value = anywhere(term.value);
  return term.argument();
}

/// Those that Python needs.
std::vector<std::string> loading_flags(const CommonOptions& common, const CheckOptions& options) {
  std::vector<std::string> flags;
  add_flag(flags, "reference", anywhere(options.reference));
  add_flag(flags, "inputs", anywhere(options.maker));
  add_flag(flags, "vjp", anywhere(options.vjp));
  add_flag(flags, "reference-vjp", anywhere(options.reference_vjp));
  for (const std::string& domain : options.domains) add_flag(flags, "domain", domain_flag(domain));
  add_flag(flags, "library", with_lasting_file(options.library));
  add_flag(flags, "device", with_lasting_file(common.backends.device.value_or("")));
  return flags;
}

/// Its inputs are replaced in every call, so their sizes may be symbols.
gradcheck::Function case_function(const std::string& file) {
  const std::string text = read_case_text(file);
  try {
    Outline outline = parse_outline(text, std::filesystem::path(file).parent_path());
    Program program{.steps = std::move(outline.steps), .outputs = std::move(outline.outputs)};
    for (const DeclaredInput& input : outline.inputs) program.inputs.push_back({input.name});
    const std::shared_ptr<oracles::Backend> engine = oracles::engine_backend();
    return [engine, function = gradcheck::program_function(*engine, program)](
               const gradcheck::Call& call) { return function(call); };
  } catch (const NotationError& error) {
    throw bad_case(file, text, error);
  }
}

checking::Options options_of(const CommonOptions& common, const CheckOptions& given) {
  checking::Options options{.wrt = given.wrt,
                            .mutates = given.mutates,
                            .keep = given.keep,
                            .dtypes = given.dtypes,
                            .precision = given.precision,
                            .strict = common.strict,
                            .seed = common.seed,
                            .bitwise = given.bitwise};
  for (const std::string& each : given.domains) options.declare(checking::Term::of("domain", each));
  for (const std::string& each : given.layouts) options.declare(checking::Term::of("layout", each));
  // KernelBench asks for the forward pass alone.
  const bool has_inputs = !given.inputs.empty() || !given.maker.empty();
  if (given.reference.ends_with(".py") || (given.reference.ends_with(".py:Model") && !has_inputs))
    options.modes = {"value"};
  if (!given.modes.empty()) options.modes = given.modes;
  for (const std::string& size : given.sizes)
    options.sizes.push_back(checking::AllowedSizes::parse(size));
  return options;
}

/// What the program brings and marks as fixed gets no derivative.
gradcheck::Function start_program(checking::Problem& problem, const std::string& target,
                                  checking::Sources& sources) {
  const gradcheck::Served served =
      gradcheck::serve_function(own_command(target), sources.limits.time);
  problem.facts = {.name = served.name,
                   .version = "a program",
                   .identity = target.substr(target.find_last_of("/: ") + 1)};
  problem.kernel = gradcheck::as_callee(served.function, problem);
  for (const gradcheck::Leaf& leaf : served.inputs) {
    sources.brought.emplace_back(leaf.path, problem.memory->copy(leaf.value));
    if (!leaf.wrt) problem.options.fixed.push_back(leaf.path);
  }
  return served.function;
}

}  // namespace

bool names_python(const std::string& target) {
  return !target.starts_with("exec:") &&
         (target.ends_with(".py") || target.find(".py:") != std::string::npos);
}

std::vector<std::string> check_flags(const CommonOptions& common, const CheckOptions& options) {
  std::vector<std::string> flags = loading_flags(common, options);
  for (const std::string& input : options.inputs) {
    const std::size_t start = input.find('=') + 1;
    std::error_code too_long;
    add_flag(flags, "input",
             std::filesystem::exists(input.substr(start), too_long)
                 ? input.substr(0, start) + anywhere(input.substr(start))
                 : input);
  }
  for (const auto& [flag, values] : {std::pair("size", &options.sizes),
                                     {"modes", &options.modes},
                                     {"wrt", &options.wrt},
                                     {"mutates", &options.mutates},
                                     {"keep", &options.keep},
                                     {"layout", &options.layouts},
                                     {"bitwise", &options.bitwise},
                                     {"dtypes", &options.dtypes}}) {
    for (const std::string& value : *values) add_flag(flags, flag, value);
  }
  add_flag(flags, "precision", options.precision);
  add_flag(flags, "seed", std::to_string(common.seed));
  if (common.strict) flags.emplace_back("--strict");
  flags.push_back(anywhere(target_of(common, options)));
  return flags;
}

gradcheck::Function open_problem(checking::Problem& problem, const CommonOptions& common,
                                 const CheckOptions& options, checking::Sources sources) {
  const std::string target = target_of(common, options);
  const bool is_program = target.starts_with("exec:"),
             is_case = options.reference.ends_with(".case");
  if (is_program && !is_case && !options.reference.empty() &&
      options.reference.find(':') == std::string::npos)
    throw UsageError("a program's --reference is FILE.case or FILE.py:FUNCTION");
  problem.options = options_of(common, options);
  sources.inputs = options.inputs;
  sources.limits = limits_of(common.backends);
  gradcheck::Function function = is_program ? start_program(problem, target, sources) : nullptr;
  if (is_case) {
    problem.reference = gradcheck::as_callee(case_function(options.reference), problem);
    problem.facts.identity += std::filesystem::path(options.reference).filename();
  } else if (is_program && options.reference.empty()) {
    problem.reference = problem.kernel;
  }
  if (target.starts_with("fd:")) {
    sources.python = {target};
  } else if (!is_program || !problem.reference || !options.maker.empty()) {
    CheckOptions loaded = options;
    if (is_case) loaded.reference.clear();
    std::vector<std::string> flags = loading_flags(common, loaded);
    flags.insert(flags.begin(), "check");
    for (const std::string& size : options.sizes) add_flag(flags, "size", size);
    if (!sources.inputs.empty() || !sources.brought.empty()) flags.emplace_back("--described");
    flags.insert(flags.end(), {"--", is_program ? "" : anywhere(target)});
    sources.python = python_command(common.backends, flags);
  } else if (common.backends.device) {
    throw UsageError("--device needs a Python function");
  }
  checking::set_up(problem, sources);
  return function ? function : gradcheck::as_function(problem);
}

}  // namespace assay::cli
