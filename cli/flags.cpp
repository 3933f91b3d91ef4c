#include "assay/cli/flags.hpp"

#include <algorithm>
#include <thread>

#include "assay/checking/precisions.hpp"
#include "assay/reference/work.hpp"

namespace assay::cli {
namespace {

CLI::Validator with_units(const std::map<std::string, double>& factors) {
  return CLI::AsNumberWithUnit(factors).description("");
}

}  // namespace

void add_json(CLI::App& command, CommonOptions& common) {
  command.add_flag("--json", common.json, "Print one JSON object on standard output");
}

CLI::Option* add_backend(CLI::App& command, CommonOptions& common, const std::string& flag) {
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
  command.add_option("--device", options.device,
                     "PyTorch's, JAX's or ggml's device, or ONNX Runtime's provider, such as cuda. "
                     "PLUGIN:DEVICE imports a module first");
  command.add_flag("--compile,--jit", options.compile,
                   "Run whole programs through the library's compiler");
  command
      .add_option(
          "--compiler", options.compiler,
          "Compile with this back end of torch.compile, by any registered name (default: inductor)")
      ->each([&options](const std::string&) { options.compile = true; });
  return command
      .add_option(
          flag, options.backend,
          "engine, reference, torch, torch-1.13, pytorch, numpy, jax, mlx, onnxruntime, ggml, "
          "array-api:MODULE, FILE.py or exec:COMMAND")
      ->capture_default_str();
}

void add_seed(CLI::App& command, CommonOptions& common) {
  command.add_option("--seed", common.seed, "Everything random comes from it")
      ->check(CLI::NonNegativeNumber)
      ->capture_default_str();
}

void add_library(CLI::App& command, std::string& library) {
  command.add_option("--library", library,
                     "Whose arrays it takes: numpy, pytorch, jax, mlx, array-api:MODULE or "
                     "FILE.py:NAME (default: the one that the file imports)");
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
  add_library(command, options.library);
  command
      .add_option("--mutates", options.mutates,
                  "With cotangents, the backward pass may overwrite those")
      ->check(CLI::IsMember({"cotangents"}));
  command
      .add_option("--budget", options.budget,
                  "The most evaluations that finite differences may take")
      ->check(CLI::Range(100, 1'000'000'000))
      ->capture_default_str();
  command.add_option("--html", options.html, "Draw the errors in this file");
}

void add_check(CLI::App& command, CheckOptions& options, CommonOptions& common) {
  const auto add_list = [&](const char* flag, std::vector<std::string>& values, const char* help) {
    return command.add_option(flag, values, help)->allow_extra_args(false);
  };
  command.add_option("KERNEL", options.target,
                     "FILE.py:FUNCTION, exec:COMMAND, or a KernelBench solution's file");
  command.add_option(
      "--reference", options.reference,
      "Its plain twin: FILE.py:FUNCTION, FILE.case, or a KernelBench problem's file");
  CLI::Option* maker = command.add_option(
      "--inputs", options.maker, "FILE.py:MAKER, which takes the sizes and returns the arguments");
  add_list("--input", options.inputs,
           "One argument, such as 'x=bf16[n,2*d]', 't=i64[n] in 0..d-1' or w=w.npy; or a .npz, "
           ".safetensors or .pt file")
      ->excludes(maker);
  add_list("--size", options.sizes, "What one size may be: n=1..2048, d=64,100,4096 or k=8..512/8");
  add_list("--modes", options.modes, "vjp (the default), jvp, vjp.vjp, or value alone")
      ->delimiter(',')
      ->check(CLI::IsMember({"vjp", "jvp", "vjp.vjp", "value"}));
  add_list("--wrt", options.wrt, "Only these arguments get derivatives")->delimiter(',');
  add_list("--mutates", options.mutates, "The arguments that it may write, or cotangents")
      ->delimiter(',');
  add_list("--keep", options.keep, "The arguments whose values stay as they were made")
      ->delimiter(',');
  add_list("--domain", options.domains,
           "What an argument's values are: x=finite, positive, negative, distribution, "
           "log-distribution, 0..1 or FILE.py:FUNCTION");
  add_list("--layout", options.layouts,
           "The layouts that it takes: x=rows, cotangents=dense, or one word for all");
  add_list("--bitwise", options.bitwise,
           "Ask for the same bits: on a repeat, or for a row of a batch")
      ->delimiter(',')
      ->check(CLI::IsMember({"repeat", "batch"}));
  add_list("--dtypes", options.dtypes, "Those of its outputs (default: the reference's)")
      ->delimiter(',');
  command.add_option("--precision", options.precision, "What it rounds operands to inside")
      ->check(CLI::IsMember(checking::precisions()));
  command.add_option("--vjp", options.vjp,
                     "FILE.py:BACKWARD of a NumPy kernel, called as backward(cotangent, *inputs)");
  command.add_option("--reference-vjp", options.reference_vjp,
                     "The same for its reference (default: finite differences)");
  add_library(command, options.library);
  command.add_option("--replay", options.replay, "Judge this saved trial, and no other")
      ->check(CLI::ExistingFile);
  command.add_flag("--strict", common.strict, "Fail if the kernel refuses a trial");
  command.add_option("--folder", options.folder)->group("");
  command.add_flag("--first", options.stops_at_first, "Stop at the first finding");
  add_backend(command, common)->group("");
  for (const char* idle : {"--compile", "--compiler", "--max-work", "--replay-backend"})
    command.remove_option(command.get_option(idle));
  command.get_option("--timeout")
      ->description("Seconds that the kernel may take over one trial (default: 300)");
}

void add_judging(CLI::App& command, CommonOptions& common) {
  add_backend(command, common);
  command.add_option("--oracle", common.backends.oracle,
                     "The back end to show beside it, or none (default: torch)");
  add_seed(command, common);
  command.add_flag("--strict", common.strict, "Fail on fragile findings too");
}

void add_reporting(CLI::App& command, CommonOptions& common) {
  command.add_flag("--all", common.shows_all, "Print every finding in full");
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
  command
      .add_option("--max-steps", options.max_steps,
                  "Operator steps in a program (default: 4; 12 if it compiles)")
      ->check(CLI::Range(1, 1000));
  command
      .add_option("--max-elements", options.max_elements,
                  "Elements in a tensor (default: 70000, and now and then a million)")
      ->check(CLI::Range(1, 1 << 24));
}

int usual_jobs() { return std::clamp(static_cast<int>(std::thread::hardware_concurrency()), 1, 8); }

void read_integers_as_decimal(CLI::App& app) {
  const auto without_zeros = [](std::string text) {
    while (text.size() > 1 && text[0] == '0' &&
           std::isdigit(static_cast<unsigned char>(text[1])) != 0)
      text.erase(0, 1);
    return text;
  };
  for (CLI::App* command : app.get_subcommands({})) {
    read_integers_as_decimal(*command);
    for (CLI::Option* option : command->get_options()) {
      const std::string type = option->get_type_name();
      if (type.starts_with("INT") || type.starts_with("UINT")) option->transform(without_zeros);
    }
  }
}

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
  command
      .add_flag("--kernels", options.kernels,
                "Measure `assay check` on kernels in PyTorch, in place of the gate")
      ->excludes("--pairs", "--depth");
  command.add_option("--jobs", options.jobs, "Threads; the scores do not depend on it")
      ->check(CLI::Range(1, 1024));
}

}  // namespace assay::cli
