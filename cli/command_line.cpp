#include "assay/cli/command_line.hpp"

#include <CLI/CLI.hpp>
#include <cstdlib>
#include <filesystem>

#include "assay/cli/commands.hpp"
#include "assay/cli/flags.hpp"
#include "assay/cli/settings.hpp"

namespace assay::cli {
namespace {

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

/// The commands, and the options that their flags fill.
class CommandLine {
 public:
  explicit CommandLine(const char* program);
  int run(int argc, char** argv);

 private:
  CLI::App& add(const char* name, const char* help, std::function<int()> action) {
    actions_[name] = std::move(action);
    return *app_.add_subcommand(name, help);
  }
  void define_check();
  void define_campaigns();
  void define_run();
  void define_gradcheck_and_backend();
  void define_typecheck_and_export();
  void define_bisect();
  void define_own_measures();
  void define_suite();

  CLI::App app_{
      "Tells whether a tensor library, a kernel, a model or a gradient is right, and if not, shows "
      "the smallest program that proves it.",
      "assay"};
  std::map<std::string, std::function<int()>> actions_;
  CommonOptions common_;
  CheckOptions kernel_;
  FuzzOptions fuzzing_;
  GateOptions gating_;
  ModelOptions model_;
  GradcheckOptions gradients_;
  MutantsOptions planting_{.jobs = usual_jobs()};
  std::optional<std::string> settings_;
  std::vector<std::string> folders_, files_, pythons_;
  std::string file_, conda_;
  bool as_cpp_ = false, as_issue_ = false;
};

CommandLine::CommandLine(const char* program) : common_{.program = program} {
  app_.set_version_flag("--version", "assay " ASSAY_VERSION);
  app_.require_subcommand(1);
  if (const char* python = std::getenv("ASSAY_PYTHON"); python != nullptr && *python != 0)
    common_.backends.python = python;
  define_check();
  define_campaigns();
  define_run();
  define_gradcheck_and_backend();
  define_typecheck_and_export();
  define_bisect();
  define_own_measures();
  define_suite();
  read_integers_as_decimal(app_);
}

int CommandLine::run(int argc, char** argv) {
  try {
    app_.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app_.exit(error) == 0 ? 0 : bad_usage;
  }
  CLI::App& command = *app_.get_subcommands().front();
  if (!settings_ && std::filesystem::exists("assay.toml")) settings_ = "assay.toml";
  if (command.get_option_no_throw("--config") != nullptr && settings_ && settings_ != "none")
    apply_settings(app_, command, *settings_);
  return actions_.at(command.get_name())();
}

void CommandLine::define_check() {
  CLI::App& check = add("check", "Fuzz one kernel against its plain twin",
                        [this] { return check_command(common_, fuzzing_, kernel_); });
  add_check(check, kernel_, common_);
  add_seed(check, common_);
  add_campaign(check, fuzzing_);
  check.remove_option(check.get_option("--shard"));
  check.get_option("--cases")->description(
      "Stop after this many trials (default: 128, or fewer if they are large)");
  add_reporting(check, common_);
  add_updating(check, common_);
}

void CommandLine::define_campaigns() {
  CLI::App& fuzz = add("fuzz", "Search for failures, and shrink them",
                       [this] { return fuzz_command(common_, fuzzing_); });
  add_judging(fuzz, common_);
  add_campaign(fuzz, fuzzing_);
  add_search(fuzz, fuzzing_);
  fuzz.add_flag("--exhaustive", fuzzing_.is_exhaustive,
                "Try casts and unary operators on every value of 8 and 16 bits")
      ->excludes("--time", "--cases", "--shard", "--laws");

  CLI::App& gate = add("gate", "The fixed, repeatable check for CI", [this] {
    if (app_.get_subcommand("gate")->count("--jobs") == 0) fuzzing_.jobs = usual_jobs();
    return gate_command(common_, fuzzing_, gating_);
  });
  add_judging(gate, common_);
  add_gate(gate, fuzzing_, gating_);
  add_search(gate, fuzzing_);

  CLI::App& report = add("report", "Render a campaign, or what changed between two",
                         [this] { return report_command(common_, folders_); });
  report.add_option("DIR", folders_, "A campaign, or an earlier and a later one")
      ->required()
      ->expected(1, 2);

  CLI::App& merge = add("merge", "Combine campaigns or shards",
                        [this] { return merge_command(common_, folders_, *fuzzing_.out); });
  merge.add_option("DIR", folders_, "Campaigns")->required();
  merge.add_option("--out", fuzzing_.out, "The campaign that takes them in")->required();

  for (CLI::App* command : {&fuzz, &gate, &report, &merge}) {
    add_reporting(*command, common_);
    command->add_option("--config", settings_,
                        "A file of options, or none (default: assay.toml, if it is there)");
    if (command != &report) add_updating(*command, common_);
    if (command == &fuzz || command == &gate) continue;
    add_json(*command, common_);
    command->add_flag("--strict", common_.strict, "Fail on fragile findings too");
  }
}

void CommandLine::define_run() {
  CLI::App& run = add("run", "Judge case files, or an ONNX model node by node and whole",
                      [this] { return run_command(common_, files_, model_); });
  run.add_option("FILE", files_, "Case files, or .onnx files")
      ->required()
      ->check(CLI::ExistingFile);
  run.add_option(
         "--input", model_.inputs,
         "Of a model: NAME=FILE.npy or .pb, FILE.npz, or a folder of input_N.pb (default: drawn)")
      ->allow_extra_args(false);
  run.add_option("--size", model_.sizes,
                 "Of a model: a size that it leaves open, such as batch=8 (default: one that fits)")
      ->allow_extra_args(false);
  run.add_option("--accept", model_.accepted,
                 "Of a model: a node, a type of node or 'graph', which may stay unjudged")
      ->allow_extra_args(false);
  run.add_option("--out", model_.out, "Folder for a model's wrong nodes (default: assay-out)");
  add_judging(run, common_);
}

void CommandLine::define_gradcheck_and_backend() {
  CLI::App& gradcheck = add("gradcheck", "Check derivatives, with no step and no tolerance to set",
                            [this] { return gradcheck_command(common_, gradients_); });
  add_gradcheck(gradcheck, gradients_);
  add_backend(gradcheck, common_);
  add_seed(gradcheck, common_);

  CLI::App& backend =
      add("backend", "Work with an adapter", [this] { return backend_check_command(common_); });
  backend.require_subcommand(1);
  add_backend(*backend.add_subcommand("check", "Test its handshake and its tensor round trips"),
              common_, "BACKEND,--backend")
      ->required();
}

void CommandLine::define_typecheck_and_export() {
  CLI::App& typecheck = add("typecheck", "Infer every step's type, or point at the errors",
                            [this] { return typecheck_command(common_, file_); });
  typecheck.add_option("FILE", file_, "A case file, whose sizes may be symbols")
      ->required()
      ->check(CLI::ExistingFile);
  add_json(typecheck, common_);

  CLI::App& exporting =
      add("export", "Print a failing case as a script that needs no assay", [this] {
        return export_command(common_, file_,
                              as_issue_ ? Export::issue
                              : as_cpp_ ? Export::cpp
                                        : Export::python);
      });
  exporting.add_option("FILE", file_, "A case file")->required()->check(CLI::ExistingFile);
  exporting.add_flag("--issue", as_issue_, "A bug report in Markdown, with the script in it")
      ->excludes(exporting.add_flag("--cpp", as_cpp_, "libtorch C++ in place of Python"));
  add_backend(exporting, common_);
  add_seed(exporting, common_);
}

void CommandLine::define_bisect() {
  CLI::App& bisect = add("bisect", "Find the first and the last version that has each defect",
                         [this] { return bisect_command(common_, files_, pythons_, conda_); });
  bisect.add_option("CASE", files_, "Case files, folders of them, or a campaign")
      ->required()
      ->check(CLI::ExistingPath);
  add_backend(bisect, common_)
      ->description("pytorch (the default), numpy, jax, mlx or FILE.py")
      ->default_str("");
  bisect.remove_option(bisect.get_option("--python"));
  bisect
      .add_option("--python", pythons_,
                  "An interpreter with one version. Give several, the oldest first")
      ->allow_extra_args(false);
  bisect.add_option("--conda", conda_,
                    "Make the environments from conda-forge: pytorch-cpu=2.4,2.7,2.10");
}

void CommandLine::define_own_measures() {
  CLI::App& ops = add(
      "ops", "List the operators; with --backend, the dtypes and modes it has",
      [this] { return ops_command(common_, app_.get_subcommand("ops")->count("--backend") > 0); });
  add_backend(ops, common_);

  CLI::App& mutants = add("mutants", "Measure the gate on planted faults",
                          [this] { return mutants_command(common_, planting_); });
  add_mutants(mutants, planting_);
  add_measures(mutants, planting_);
  mutants
      .add_option("--python", common_.backends.python,
                  "An interpreter with PyTorch, or $ASSAY_PYTHON")
      ->needs("--kernels");
  add_seed(mutants, common_);
  add_json(mutants, common_);

  add_json(add("laws", "List the laws", [this] { return laws_command(common_); }), common_);
}

void CommandLine::define_suite() {
  CLI::App& suite =
      add("suite", "Serve `pytest --assay`", [this] { return suite_command(common_); });
  // Only pytest's plugin runs it, so the help leaves it out.
  suite.group("");
  suite.add_option("--baseline", common_.baseline, "The findings that are accepted");
  suite.add_flag("--update-baseline", common_.update_baseline, "Accept this run's findings");
  suite.add_option("--html", common_.html, "Write a page");
}

}  // namespace

int run_command_line(int argc, char** argv) { return CommandLine(argv[0]).run(argc, argv); }

}  // namespace assay::cli
