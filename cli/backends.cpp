#include "assay/cli/backends.hpp"

#include <fmt/format.h>

#include <filesystem>

#include "assay/oracles/backends/engine_backend.hpp"
#include "assay/oracles/backends/process_backend.hpp"
#include "assay/oracles/backends/reference_backend.hpp"
#include "assay/reports/text.hpp"

namespace assay::cli {
namespace {

namespace fs = std::filesystem;

fs::path program_folder() { return fs::read_symlink("/proc/self/exe").parent_path(); }

constexpr std::string_view array_api = "array-api:";

bool runs_in_python(const std::string& name) {
  return name == "pytorch" || name == "numpy" || name == "jax" || name == "mlx" ||
         name == "onnxruntime" || name.starts_with(array_api) ||
         (name.ends_with(".py") && own_command(name).empty());
}

/// --device and --compile are for the back end under test, and not for the oracle.
std::vector<std::string> library_flags(const std::string& name, const BackendOptions& options) {
  std::vector<std::string> flags;
  if (name != options.backend) return flags;
  if (options.device) flags.insert(flags.end(), {"--device", with_lasting_file(*options.device)});
  if (options.compile) flags.emplace_back("--compile");
  if (options.compiler) flags.insert(flags.end(), {"--compiler", *options.compiler});
  const bool takes_them = runs_in_python(name) || (name == "ggml" && !options.compile);
  if (!flags.empty() && !takes_them)
    throw UsageError((options.compile && name == "ggml" ? "--compile" : flags.front()) +
                     " needs a Python back end");
  return flags;
}

std::vector<std::string> command_of(const std::string& name, const BackendOptions& options) {
  if (name == "torch" || name == "torch-1.13") {
    const fs::path adapter = program_folder() / ("assay-" + name);
    if (fs::exists(adapter)) return {adapter, "--direct"};
    throw UsageError("this assay was built without " + name +
                     ", which `./dev build` adds; --backend pytorch tests the PyTorch of --python");
  }
  if (name == "ggml") {
    const fs::path adapter = program_folder() / "assay-ggml";
    if (!fs::exists(adapter))
      throw UsageError(
          "this assay was built without ggml, which `./dev run` adds when it is first asked for");
    return {adapter, name == options.backend ? options.device.value_or("CPU") : "CPU"};
  }
  if (runs_in_python(name)) {
    std::vector<std::string> arguments = library_flags(name, options);
    arguments.insert(arguments.begin(), "backend");
    arguments.insert(arguments.end(), {"--", name});
    return python_command(options, arguments);
  }
  if (!own_command(name).empty()) return own_command(name);
  throw UsageError(
      fmt::format("unknown back end '{}': use engine, reference, torch, torch-1.13, pytorch, "
                  "numpy, jax, mlx, onnxruntime, ggml, array-api:MODULE, FILE.py or exec:COMMAND",
                  name));
}

std::string oracle_name(const BackendOptions& options) {
  const bool has_torch = options.backend != "torch" && fs::exists(program_folder() / "assay-torch");
  const std::string name = options.oracle.value_or(has_torch ? "torch" : "engine");
  return name == options.backend ? "none" : name;
}

}  // namespace

std::string with_lasting_file(const std::string& name) {
  if (!name.ends_with(".py") && name.find(".py:") == std::string::npos) return name;
  const std::size_t start = name.starts_with(array_api) ? array_api.size() : 0;
  return name.substr(0, start) + reports::from_anywhere("./" / fs::path(name.substr(start)));
}

fs::path shared_folder() { return program_folder().parent_path() / "share/assay"; }

/// The package beside the program speaks this program's protocol, whatever else is installed.
std::vector<std::string> python_command(const BackendOptions& options,
                                        const std::vector<std::string>& arguments) {
  std::vector<std::string> command{options.python, shared_folder() / "python/launch.py"};
  command.insert(command.end(), arguments.begin(), arguments.end());
  return command;
}

std::vector<std::string> own_command(const std::string& name) {
  if (name.starts_with("exec:")) return {"/bin/sh", "-c", name.substr(5)};
  return name.starts_with("fd:") ? std::vector{name} : std::vector<std::string>{};
}

oracles::Limits limits_of(const BackendOptions& options) {
  const bool compiles =
      options.compile || options.backend == "jax" || (options.backend == "ggml" && options.device);
  const std::chrono::duration<double> seconds(options.timeout.value_or(compiles ? 300 : 20));
  return {std::chrono::ceil<std::chrono::milliseconds>(seconds),
          static_cast<std::int64_t>(options.memory * (1 << 20))};
}

std::vector<std::string> backend_flags(const std::string& name, const BackendOptions& options) {
  std::vector<std::string> flags = library_flags(name, options);
  // A replay may be run from any folder.
  std::string lasting =
      name == options.backend && !options.replay_backend.empty() ? options.replay_backend : name;
  if (runs_in_python(lasting)) lasting = with_lasting_file(lasting);
  if (lasting.starts_with("exec:"))
    lasting.insert(5, fmt::format("cd {} && ", reports::shell_word(fs::current_path())));
  flags.insert(flags.begin(), {"--backend", lasting});
  if (runs_in_python(lasting))
    flags.insert(flags.end(), {"--python", reports::from_anywhere(options.python)});
  if (options.timeout)
    flags.insert(flags.end(), {"--timeout", fmt::format("{}", *options.timeout)});
  if (options.memory != BackendOptions{}.memory)
    flags.insert(flags.end(), {"--memory", fmt::format("{}", options.memory)});
  return flags;
}

std::unique_ptr<oracles::Backend> open_backend(const std::string& name,
                                               const BackendOptions& options) {
  // It refuses --device and --compile where they mean nothing.
  library_flags(name, options);
  if (name == "engine") return oracles::engine_backend();
  if (name == "reference") return oracles::reference_backend();
  return oracles::process_backend(command_of(name, options), limits_of(options));
}

fuzz::BackendSet open_backend_set(const BackendOptions& options) {
  fuzz::BackendSet backend_set{.subject = open_backend(options.backend, options),
                               .judges_oracle = options.backend == "engine"};
  if (options.backend == "engine") backend_set.equip = properties::engine_subject;
  if (oracle_name(options) != "none")
    backend_set.oracle = open_backend(oracle_name(options), options);
  return backend_set;
}

std::vector<std::vector<std::string>> replay_flags(const BackendOptions& options) {
  return {backend_flags(options.backend, options), backend_flags(oracle_name(options), options)};
}

}  // namespace assay::cli
