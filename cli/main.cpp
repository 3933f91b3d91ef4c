#include <CLI/CLI.hpp>
#include <iostream>

#include "assay/cli/commands.hpp"

namespace assay::cli {
namespace {

constexpr int bad_usage = 2;

void add_json(CLI::App& command, CommonOptions& common) {
  command.add_flag("--json", common.json, "Print one JSON object on standard output");
}

CLI::Option* add_backend(CLI::App& command, CommonOptions& common,
                         const std::string& flag = "--backend") {
  BackendOptions& options = common.backends;
  add_json(command, common);
  command
      .add_option(
          "--timeout", options.timeout,
          "Seconds that a back end may take over one case (default: 20; 300 with --compile)")
      ->check(CLI::Range(0.001, 1e6));
  command
      .add_option("--python", options.python, "The interpreter for Python back ends and functions")
      ->capture_default_str();
  command.add_option("--device", options.device, "The device of a PyTorch back end, such as cuda");
  command.add_flag("--compile,--jit", options.compile,
                   "Run whole programs through the library's compiler");
  return command
      .add_option(
          flag, options.backend,
          "engine, reference, torch, torch-1.13, pytorch, numpy, jax, mlx, FILE.py or exec:COMMAND")
      ->capture_default_str();
}

void add_seed(CLI::App& command, CommonOptions& common) {
  command.add_option("--seed", common.seed, "Everything random comes from it")
      ->check(CLI::NonNegativeNumber)
      ->capture_default_str();
}

void add_gradcheck(CLI::App& command, GradcheckOptions& options) {
  command.add_option("TARGET", options.target,
                     "FILE.case or FILE.py:FUNCTION; none with --backend exec:COMMAND");
  CLI::Option* maker =
      command.add_option("--inputs", options.maker, "FILE.py:MAKER, which returns the arguments");
  command
      .add_option("--input", options.inputs,
                  "One argument: NAME=FILE.npy, or a type such as 'x=f32[n,4]'")
      ->allow_extra_args(false)
      ->excludes(maker);
  command.add_option("--vjp", options.vjp,
                     "FILE.py:BACKWARD, called as backward(cotangent, *inputs)");
  command.add_option("--reference", options.reference,
                     "FILE.py:FUNCTION or FILE.case: a plain version to judge against");
  command.add_option("--wrt", options.wrt, "Only the inputs whose paths start so")
      ->delimiter(',')
      ->allow_extra_args(false);
  command
      .add_option("--modes", options.modes, "vjp (the default), jvp, or against a reference, value")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->check(CLI::IsMember({"vjp", "jvp", "value"}));
  command.add_option("--order", options.order, "2 also checks the gradient's own gradient")
      ->check(CLI::Range(1, 2));
  command
      .add_option("--library", options.library,
                  "Whose arrays --input makes (default: the one that the file imports)")
      ->check(CLI::IsMember({"numpy", "pytorch", "jax", "mlx"}));
  command.add_option("--budget", options.budget, "Evaluations to spend on the search")
      ->check(CLI::Range(100, 1'000'000'000))
      ->capture_default_str();
  command.add_option("--html", options.html, "Draw the errors in this file");
}

void add_judging(CLI::App& command, CommonOptions& common) {
  add_backend(command, common);
  command.add_option("--oracle", common.backends.oracle,
                     "The back end to show beside it, or none (default: torch)");
  add_seed(command, common);
  command.add_flag("--strict", common.strict, "Fail on fragile findings too");
}

void add_fuzzing(CLI::App& command, FuzzOptions& options) {
  command
      .add_option("--time", options.time,
                  "Stop after this many seconds (default: 60, without --cases)")
      ->check(CLI::Range(0.0, 1e9));
  command.add_option("--cases", options.cases, "Stop after this many cases")
      ->check(CLI::Range(std::int64_t{0}, std::int64_t{1} << 60));
  command.add_option("--jobs", options.jobs, "Workers; the findings do not depend on it")
      ->check(CLI::Range(1, 1024))
      ->capture_default_str();
  command.add_option("--out", options.out, "Folder for the case files of findings")
      ->capture_default_str();
  command.add_option("--ops", options.ops, "Only these operators")->delimiter(',');
  command.add_option("--dtypes", options.dtypes, "Only these dtypes")->delimiter(',');
  command.add_option("--modes", options.modes, "Only these modes")->delimiter(',');
  command.add_option("--laws", options.laws, "Only the laws whose names start so")->delimiter(',');
  command.add_option("--max-steps", options.max_steps, "Operator steps in a program (default: 4)")
      ->check(CLI::Range(1, 1000));
  command
      .add_option("--max-elements", options.max_elements, "Elements in a tensor (default: 70000)")
      ->check(CLI::Range(1, 1 << 24));
}

int dispatch(int argc, char** argv) {
  CLI::App app(
      "Tells whether a tensor library is right, and shows the smallest program that proves it "
      "wrong.",
      "assay");
  app.set_version_flag("--version", "assay " ASSAY_VERSION);
  app.require_subcommand(1);
  CommonOptions common{.program = argv[0]};

  CLI::App& fuzz = *app.add_subcommand("fuzz", "Search for failures, and shrink them");
  FuzzOptions fuzzing;
  add_judging(fuzz, common);
  add_fuzzing(fuzz, fuzzing);

  CLI::App& run = *app.add_subcommand("run", "Judge case files");
  std::vector<std::string> files;
  run.add_option("FILE", files, "Case files")->required()->check(CLI::ExistingFile);
  add_judging(run, common);

  CLI::App& gradcheck =
      *app.add_subcommand("gradcheck", "Check derivatives, with no step and no tolerance to set");
  GradcheckOptions checking;
  add_gradcheck(gradcheck, checking);
  add_backend(gradcheck, common);
  add_seed(gradcheck, common);

  CLI::App& backend = *app.add_subcommand("backend", "Work with an adapter")->require_subcommand(1);
  add_backend(*backend.add_subcommand("check", "Test its handshake and its tensor round trips"),
              common, "BACKEND,--backend")
      ->required();

  CLI::App& typecheck =
      *app.add_subcommand("typecheck", "Infer every step's type, or point at the errors");
  std::string file;
  typecheck.add_option("FILE", file, "A case file, whose sizes may be symbols")
      ->required()
      ->check(CLI::ExistingFile);
  add_json(typecheck, common);

  CLI::App& ops =
      *app.add_subcommand("ops", "List the operators; with --backend, the dtypes and modes it has");
  const CLI::Option* probed = add_backend(ops, common);

  CLI::App& laws = *app.add_subcommand("laws", "List the laws");
  add_json(laws, common);

  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : bad_usage;
  }
  if (fuzz) return fuzz_command(common, fuzzing);
  if (run) return run_command(common, files);
  if (gradcheck) return gradcheck_command(common, checking);
  if (backend) return backend_check_command(common);
  if (typecheck) return typecheck_command(common, file);
  if (laws) return laws_command(common);
  return ops_command(common, probed->count() > 0);
}

}  // namespace
}  // namespace assay::cli

int main(int argc, char** argv) {
  try {
    return assay::cli::dispatch(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << "assay: " << error.what() << '\n';
    return assay::cli::bad_usage;
  }
}
