#include <CLI/CLI.hpp>
#include <filesystem>
#include <iostream>
#include <thread>

#include <csignal>
#include <cstdlib>
#include <cstring>
#include "assay/cli/commands.hpp"
#include "assay/cli/settings.hpp"
#include "assay/engine/machine/threads.hpp"
#include "assay/reference/work.hpp"

namespace assay::cli {
namespace {

constexpr int bad_usage = 2;

CLI::Validator with_units(const std::map<std::string, double>& factors) {
  return CLI::AsNumberWithUnit(factors).description("");
}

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
          "Seconds that a back end may take over one case (default: 20; 300 if it compiles)")
      ->check(CLI::Range(0.001, 1e6));
  command
      .add_option("--memory", options.memory, "What it may use: MiB, or such as 8G (default: 4G)")
      ->transform(
          with_units({{"m", 1}, {"mb", 1}, {"mib", 1}, {"g", 1024}, {"gb", 1024}, {"gib", 1024}}))
      ->check(CLI::Range(1.0, 1e9));
  command
      .add_option("--python", options.python,
                  "The interpreter for Python back ends and functions, or $ASSAY_PYTHON")
      ->capture_default_str();
  command
      .add_option_function<std::int64_t>("--max-work", reference::set_work_limit,
                                         "Scalar operations that the reference may take over one "
                                         "step, at about 250 bytes each (default: 20000000)")
      ->check(CLI::PositiveNumber);
  command.add_option("--replay-backend", options.replay_backend)->group("");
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

void add_reporting(CLI::App& command, CommonOptions& common) {
  command.add_option("--junit", common.junit, "Write JUnit XML to this file");
  command.add_option("--markdown", common.markdown, "Write a job summary to this file");
  command.add_option("--html", common.html, "Write the HTML page to this file");
  command.add_option("--min-cases", common.min_cases, "Exit with 3 if fewer cases were judged")
      ->check(CLI::NonNegativeNumber);
  command.add_option("--baseline", common.baseline, "A file of accepted findings");
}

void add_updating(CLI::App& command, CommonOptions& common) {
  command.add_flag("--update-baseline", common.update_baseline,
                   "Accept what is found, and write the baseline");
  command.add_option("--reason", common.reason, "The reason for the entries that this adds");
}

void add_campaign(CLI::App& command, FuzzOptions& options) {
  command
      .add_option("--time", options.time,
                  "Stop after this long: seconds, or such as 8h (default: 60, without --cases)")
      ->transform(with_units({{"s", 1}, {"m", 60}, {"min", 60}, {"h", 3600}, {"d", 86400}}))
      ->check(CLI::Range(0.0, 1e9));
  command.add_option("--cases", options.cases, "Stop after this many cases, over all shards")
      ->check(CLI::Range(std::int64_t{0}, std::int64_t{1} << 60));
  command.add_option("--out", options.out,
                     "Keep a campaign in this folder, and resume it (default: only the findings' "
                     "files, in assay-out)");
  command.add_option("--shard", options.shard,
                     "I/N: the I-th of N disjoint shares (default: from a Slurm job array)");
}

void add_gate(CLI::App& command, FuzzOptions& options, GateOptions& gate) {
  command.add_option("--corpus", gate.corpus, "Case files, or folders of them, to replay first")
      ->check(CLI::ExistingPath);
  command
      .add_option("--depth", gate.depth,
                  "Cases for each operator (default: by the back end's speed)")
      ->check(CLI::Range(0, 1'000'000'000));
  command.add_option("--out", options.out, "Folder for the findings' files (default: assay-out)");
}

void add_search(CLI::App& command, FuzzOptions& options) {
  command.add_option("--jobs", options.jobs, "Workers; the findings do not depend on it")
      ->check(CLI::Range(1, 1024));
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

int usual_jobs() { return std::clamp(static_cast<int>(std::thread::hardware_concurrency()), 1, 8); }

void add_measures(CLI::App& command, MutantsOptions& options) {
  CLI::Option* sweep = command.add_flag(
      "--sweep", options.sweep,
      "Find the smallest relative error that is caught in each operator, mode and dtype");
  command.add_option("--every", options.every, "Sweep one operator in this many")
      ->needs(sweep)
      ->check(CLI::PositiveNumber);
  command.add_option("--against", options.against, "Fail if an entry is worse than in this table")
      ->needs(sweep)
      ->check(CLI::ExistingFile);
  command
      .add_flag("--allowances", options.allowances,
                "List the judge's allowances, and show that each is needed and tight")
      ->excludes(sweep);
}

void add_mutants(CLI::App& command, MutantsOptions& options) {
  command.add_option("--only", options.only, "Only these kinds, or the names that start so")
      ->delimiter(',');
  command.add_option("--depth", options.depth, "Cases for each operator (default: the gate's)")
      ->check(CLI::Range(0, 1'000'000'000));
  command.add_flag("--pairs", options.pairs, "Accept one fault in a baseline, and add a second");
  command.add_option("--jobs", options.jobs, "Threads; the scores do not depend on it")
      ->check(CLI::Range(1, 1024));
}

/// A flag on the command line wins over the command's own table, and that over the top of the file.
void apply_settings(const CLI::App& app, CLI::App& command, const std::string& file) {
  for (const Setting& setting : read_settings(file)) {
    const std::string flag = "--" + setting.key;
    const auto takes_it = [&](const CLI::App* each) {
      return (setting.command.empty() || each->get_name() == setting.command) &&
             each->get_option_no_throw("--config") != nullptr &&
             each->get_option_no_throw(flag) != nullptr;
    };
    if (app.get_subcommands(takes_it).empty())
      throw UsageError(
          setting.place + ": " +
          (setting.command.empty() ? "no command has" : "`assay " + setting.command + "` has no") +
          " option " + flag);
    if (!takes_it(&command) || command.count(flag) > 0) continue;
    try {
      command.get_option(flag)->add_result(setting.values)->run_callback();
    } catch (const CLI::ParseError& error) {
      throw UsageError(setting.place + ": " + error.what());
    }
  }
}

int dispatch(int argc, char** argv) {
  CLI::App app(
      "Tells whether a tensor library is right, and shows the smallest program that proves it "
      "wrong.",
      "assay");
  app.set_version_flag("--version", "assay " ASSAY_VERSION);
  app.require_subcommand(1);
  CommonOptions common{.program = argv[0]};
  if (const char* python = std::getenv("ASSAY_PYTHON"); python != nullptr && *python != 0)
    common.backends.python = python;

  CLI::App& fuzz = *app.add_subcommand("fuzz", "Search for failures, and shrink them");
  FuzzOptions fuzzing;
  add_judging(fuzz, common);
  add_campaign(fuzz, fuzzing);
  add_search(fuzz, fuzzing);

  CLI::App& gate = *app.add_subcommand("gate", "The fixed, repeatable check for CI");
  GateOptions gating;
  add_judging(gate, common);
  add_gate(gate, fuzzing, gating);
  add_search(gate, fuzzing);

  CLI::App& report =
      *app.add_subcommand("report", "Render a campaign, or what changed between two");
  std::vector<std::string> folders;
  report.add_option("DIR", folders, "A campaign, or an earlier and a later one")
      ->required()
      ->expected(1, 2);

  CLI::App& merge = *app.add_subcommand("merge", "Combine campaigns or shards");
  merge.add_option("DIR", folders, "Campaigns")->required();
  merge.add_option("--out", fuzzing.out, "The campaign that takes them in")->required();

  std::optional<std::string> settings;
  for (CLI::App* command : {&fuzz, &gate, &report, &merge}) {
    add_reporting(*command, common);
    command->add_option("--config", settings,
                        "A file of options, or none (default: assay.toml, if it is there)");
    if (command != &report) add_updating(*command, common);
    if (command == &fuzz || command == &gate) continue;
    add_json(*command, common);
    command->add_flag("--strict", common.strict, "Fail on fragile findings too");
  }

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

  CLI::App& exporting =
      *app.add_subcommand("export", "Print a failing case as a script that needs no assay");
  bool as_cpp = false;
  exporting.add_option("FILE", file, "A case file")->required()->check(CLI::ExistingFile);
  exporting.add_flag("--cpp", as_cpp, "libtorch C++ in place of Python");
  add_backend(exporting, common);
  add_seed(exporting, common);

  CLI::App& ops =
      *app.add_subcommand("ops", "List the operators; with --backend, the dtypes and modes it has");
  const CLI::Option* probed = add_backend(ops, common);

  CLI::App& mutants = *app.add_subcommand("mutants", "Measure the gate on planted faults");
  MutantsOptions planting{.jobs = usual_jobs()};
  add_mutants(mutants, planting);
  add_measures(mutants, planting);
  add_seed(mutants, common);
  add_json(mutants, common);

  CLI::App& laws = *app.add_subcommand("laws", "List the laws");
  add_json(laws, common);

  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : bad_usage;
  }
  if (!settings && std::filesystem::exists("assay.toml")) settings = "assay.toml";
  if ((fuzz || gate || report || merge) && settings && settings != "none")
    apply_settings(app, *app.get_subcommands().front(), *settings);
  if (gate) {
    if (gate.count("--jobs") == 0) fuzzing.jobs = usual_jobs();
    return gate_command(common, fuzzing, gating);
  }
  if (report) return report_command(common, folders);
  if (merge) return merge_command(common, folders, *fuzzing.out);
  if (exporting) return export_command(common, file, as_cpp);
  if (fuzz) return fuzz_command(common, fuzzing);
  if (run) return run_command(common, files);
  if (gradcheck) return gradcheck_command(common, checking);
  if (backend) return backend_check_command(common);
  if (typecheck) return typecheck_command(common, file);
  if (mutants) return mutants_command(common, planting);
  if (laws) return laws_command(common);
  return ops_command(common, probed->count() > 0);
}

}  // namespace
}  // namespace assay::cli

int main(int argc, char** argv) {
  try {
    // As many as libtorch gets: enough to test its threads, whatever the machine and the jobs.
    assay::engine::set_thread_count(2);
    // A write to a closed pipe, or past a limit on file size, should fail as on a full disk. Unlike
    // an ignored signal, a handler does not pass to the back ends.
    for (const int signal : {SIGPIPE, SIGXFSZ}) std::signal(signal, [](int) {});
    const int status = assay::cli::dispatch(argc, argv);
    if (!std::cout.flush() || std::fflush(stdout) != 0 || std::ferror(stdout) != 0)
      throw std::system_error(errno, std::generic_category(), "cannot write to standard output");
    return status;
  } catch (const std::exception& error) {
    std::cerr << "assay: " << error.what() << '\n';
    return assay::cli::bad_usage;
  }
}
