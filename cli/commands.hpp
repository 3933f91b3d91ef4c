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
  /// Unset means "torch", except where that is the back end itself.
  std::optional<std::string> oracle;
  double timeout = 20;
};

struct CommonOptions {
  /// argv[0], for replay commands.
  std::string program;
  BackendOptions backends;
  std::uint64_t seed = 0;
  bool strict = false;
  bool json = false;
};

struct FuzzOptions {
  std::optional<double> time;
  std::optional<std::int64_t> cases;
  int jobs = 1;
  std::string out = "assay-out";
  std::vector<std::string> ops, dtypes, modes, laws;
  std::optional<std::int64_t> max_steps, max_elements;
};

int fuzz_command(const CommonOptions& common, const FuzzOptions& options);
int run_command(const CommonOptions& common, const std::vector<std::string>& files);
/// With `probes`, also tries which dtypes and modes the back end has.
int ops_command(const CommonOptions& common, bool probes);
int laws_command(const CommonOptions& common);

}  // namespace assay::cli
