#pragma once

// The commands and their options. Each returns its exit status.

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

namespace assay::cli {

/// Bad usage or input, which exits with status 2.
struct UsageError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct BackendOptions {
  std::string backend = "engine";
  /// Unset means "torch", or the engine where that is the back end itself or is not installed.
  std::optional<std::string> oracle;
  /// Unset means 20 seconds, or more for a back end that compiles.
  std::optional<double> timeout;
  /// In MiB.
  double memory = 4096;
  /// For the Python back ends.
  std::string python = "python3";
  std::optional<std::string> device;
  bool compile = false;
  /// Which of PyTorch's compilers. It implies `compile`.
  std::optional<std::string> compiler;
  /// What replay commands name in place of a back end that ends with this run.
  std::string replay_backend;
};

struct CommonOptions {
  /// argv[0], for replay commands.
  std::string program;
  BackendOptions backends;
  std::uint64_t seed = 0;
  bool strict = false;
  bool json = false;
  bool shows_all = false;
  /// The files of further reports, or empty.
  std::string junit, markdown, html;
  std::string baseline;
  bool update_baseline = false;
  std::int64_t min_cases = 0;
  /// For the entries that an update adds.
  std::string reason = "Not yet explained.";
};

struct FuzzOptions {
  std::optional<double> time;
  std::optional<std::int64_t> cases;
  int jobs = 1;
  std::optional<std::string> out, shard;
  std::vector<std::string> ops, dtypes, modes, laws;
  std::optional<std::int64_t> max_steps, max_elements;
  bool is_exhaustive = false;
};

/// For the .onnx files of `run`.
struct ModelOptions {
  std::vector<std::string> inputs, sizes;
  /// The nodes and the types of node that may stay unjudged.
  std::vector<std::string> accepted;
  std::optional<std::string> out;
};

struct GateOptions {
  std::optional<std::int64_t> depth;
  /// Case files, and folders of them.
  std::vector<std::string> corpus;
};

struct MutantsOptions {
  /// Kinds, and beginnings of names.
  std::vector<std::string> only;
  std::optional<std::int64_t> depth;
  int jobs = 1;
  bool allowances = false;
  bool pairs = false;
  bool kernels = false;
  bool sweep = false;
  /// Of the sweep: one operator in this many, and the table that no entry may be worse than.
  std::size_t every = 1;
  std::string against;
};

struct GradcheckOptions {
  /// FILE.case or FILE.py:FUNCTION. It is empty where the back end is the function.
  std::string target;
  /// Each is FILE.py:FUNCTION, or empty.
  std::string maker, vjp, reference;
  std::vector<std::string> inputs, wrt, modes;
  std::string library, mutates;
  int order = 1;
  std::int64_t budget = 20'000;
  std::string html;
};

struct CheckOptions {
  std::string target, reference, maker, vjp, reference_vjp, library, precision;
  std::vector<std::string> inputs, sizes, modes, wrt, mutates, keep, dtypes, domains, layouts,
      bitwise;
  /// A saved trial, to judge in place of any other.
  std::string replay;
  /// For `assay.check`: the test's folder. Without a campaign, failures are kept beside it.
  std::string folder;
  bool stops_at_first = false;
  /// What a symbol with no --size runs to. Kernels go wrong past 2^15 rows and 2^16 elements.
  std::int64_t largest_size = 70'000;
};

int check_command(CommonOptions common, const FuzzOptions& campaign, const CheckOptions& options);
int fuzz_command(const CommonOptions& common, const FuzzOptions& options);
int gate_command(const CommonOptions& common, const FuzzOptions& options, const GateOptions& gate);
/// Of two folders, the first holds the earlier campaign.
int report_command(CommonOptions common, const std::vector<std::string>& folders);
int merge_command(const CommonOptions& common, const std::vector<std::string>& folders,
                  const std::string& out);
enum class Export { python, cpp, issue };
int export_command(const CommonOptions& common, const std::string& file, Export form);
/// The versions are those of `pythons`, and then those that `conda` names, oldest first.
int bisect_command(CommonOptions common, const std::vector<std::string>& places,
                   std::vector<std::string> pythons, const std::string& conda);
int run_command(const CommonOptions& common, const std::vector<std::string>& files,
                const ModelOptions& model);
/// With `probes`, also tries which dtypes and modes the back end has.
int ops_command(const CommonOptions& common, bool probes);
int typecheck_command(const CommonOptions& common, const std::string& file);
int gradcheck_command(const CommonOptions& common, const GradcheckOptions& options);
int backend_check_command(const CommonOptions& common);
int mutants_command(const CommonOptions& common, const MutantsOptions& options);
int laws_command(const CommonOptions& common);
int suite_command(const CommonOptions& common);

}  // namespace assay::cli
