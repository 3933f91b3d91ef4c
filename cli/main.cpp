#include <CLI/CLI.hpp>
#include <filesystem>
#include <iostream>
#include <thread>

#include <csignal>
#include <cstdlib>
#include <cstring>
#include "assay/cli/commands.hpp"
#include "assay/cli/flags.hpp"
#include "assay/cli/settings.hpp"
#include "assay/engine/machine/threads.hpp"

namespace assay::cli {
namespace {

constexpr int bad_usage = 2;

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

  CLI::App& check = *app.add_subcommand("check", "Fuzz one kernel against its plain twin");
  CheckOptions kernel;
  FuzzOptions fuzzing;
  add_check(check, kernel, common);
  add_seed(check, common);
  add_campaign(check, fuzzing);
  check.remove_option(check.get_option("--shard"));
  check.get_option("--time")->description("Stop after this long: seconds, or such as 8h");
  check.get_option("--cases")->description(
      "Stop after this many trials (default: 128, or fewer if they are large)");
  add_reporting(check, common);
  add_updating(check, common);

  CLI::App& fuzz = *app.add_subcommand("fuzz", "Search for failures, and shrink them");
  add_judging(fuzz, common);
  add_campaign(fuzz, fuzzing);
  add_search(fuzz, fuzzing);
  fuzz.add_flag("--exhaustive", fuzzing.is_exhaustive,
                "Try casts and unary operators on every value of 8 and 16 bits")
      ->excludes("--time", "--cases", "--shard", "--laws");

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

  CLI::App& run =
      *app.add_subcommand("run", "Judge case files, or an ONNX model node by node and whole");
  std::vector<std::string> files;
  run.add_option("FILE", files, "Case files, or .onnx files")->required()->check(CLI::ExistingFile);
  ModelOptions model;
  run.add_option(
         "--input", model.inputs,
         "Of a model: NAME=FILE.npy, NAME=FILE.pb, or a folder of input_N.pb (default: drawn)")
      ->allow_extra_args(false);
  run.add_option("--size", model.sizes,
                 "Of a model: a size that it leaves open, such as batch=8 (default: one that fits)")
      ->allow_extra_args(false);
  run.add_option("--accept", model.accepted,
                 "Of a model: a node, a type of node or 'graph', which may stay unjudged")
      ->allow_extra_args(false);
  run.add_option("--out", model.out, "Folder for a model's wrong nodes (default: assay-out)");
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
  bool as_issue = false;
  exporting.add_flag("--issue", as_issue, "A bug report in Markdown, with the script in it")
      ->excludes(exporting.add_flag("--cpp", as_cpp, "libtorch C++ in place of Python"));
  add_backend(exporting, common);
  add_seed(exporting, common);

  CLI::App& bisect =
      *app.add_subcommand("bisect", "Find the first and the last version that has each defect");
  std::vector<std::string> pythons;
  std::string conda;
  bisect.add_option("CASE", files, "Case files, folders of them, or a campaign")
      ->required()
      ->check(CLI::ExistingPath);
  add_backend(bisect, common)
      ->description("pytorch (the default), numpy, jax, mlx or FILE.py")
      ->default_str("");
  bisect.remove_option(bisect.get_option("--python"));
  bisect
      .add_option("--python", pythons,
                  "An interpreter with one version. Give several, the oldest first")
      ->allow_extra_args(false);
  bisect.add_option("--conda", conda,
                    "Make the environments from conda-forge: pytorch-cpu=2.4,2.7,2.10");

  CLI::App& ops =
      *app.add_subcommand("ops", "List the operators; with --backend, the dtypes and modes it has");
  const CLI::Option* probed = add_backend(ops, common);

  CLI::App& mutants = *app.add_subcommand("mutants", "Measure the gate on planted faults");
  MutantsOptions planting{.jobs = usual_jobs()};
  add_mutants(mutants, planting);
  add_measures(mutants, planting);
  mutants
      .add_option("--python", common.backends.python,
                  "An interpreter with PyTorch, or $ASSAY_PYTHON")
      ->needs("--kernels");
  add_seed(mutants, common);
  add_json(mutants, common);

  CLI::App& laws = *app.add_subcommand("laws", "List the laws");
  add_json(laws, common);

  // Only pytest's plugin runs it, so the help leaves it out.
  CLI::App& suite = *app.add_subcommand("suite", "Serve `pytest --assay`")->group("");
  suite.add_option("--baseline", common.baseline, "The findings that are accepted");
  suite.add_flag("--update-baseline", common.update_baseline, "Accept this run's findings");
  suite.add_option("--html", common.html, "Write a page");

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
  if (check) return check_command(common, fuzzing, kernel);
  if (report) return report_command(common, folders);
  if (merge) return merge_command(common, folders, *fuzzing.out);
  if (exporting)
    return export_command(common, file,
                          as_issue ? Export::issue
                          : as_cpp ? Export::cpp
                                   : Export::python);
  if (bisect) return bisect_command(common, files, pythons, conda);
  if (fuzz) return fuzz_command(common, fuzzing);
  if (run) return run_command(common, files, model);
  if (gradcheck) return gradcheck_command(common, checking);
  if (backend) return backend_check_command(common);
  if (typecheck) return typecheck_command(common, file);
  if (mutants) return mutants_command(common, planting);
  if (suite) return suite_command(common);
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
