#include "assay/cli/conda.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <sstream>

#include "assay/cli/commands.hpp"
#include "assay/reports/text.hpp"

namespace assay::cli {
namespace {

bool is_plain_word(const std::string& word) {
  return !word.empty() && std::isalnum(static_cast<unsigned char>(word.front())) != 0 &&
         word.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789._-") == std::string::npos;
}

std::filesystem::path cache_folder() {
  const char *cache = std::getenv("XDG_CACHE_HOME"), *home = std::getenv("HOME");
  return (cache != nullptr && *cache != 0
              ? std::filesystem::path(cache)
              : std::filesystem::path(home != nullptr ? home : ".") / ".cache") /
         "assay";
}

std::string interpreter_with(const std::string& package, const std::string& version) {
  const std::filesystem::path prefix = cache_folder() / fmt::format("{}-{}", package, version),
                              done = prefix / "made-by-assay";
  const std::string command = fmt::format(
      "client=$(command -v micromamba || command -v mamba || command -v conda) || {{ echo 'There "
      "is no micromamba, mamba or conda.' >&2; exit 1; }}; "
      "\"$client\" create --yes --quiet --prefix {} --override-channels --channel conda-forge "
      "'python>=3.10' numpy {}={} >&2 && touch {}",
      reports::shell_word(prefix), package, version, reports::shell_word(done));
  if (!exists(done)) {
    fmt::print(stderr, "Installing {} {} into {}\n", package, version, prefix.string());
    // NOLINTNEXTLINE(bugprone-command-processor): each word in it is quoted, or was checked.
    if (std::system(command.c_str()) != 0)
      throw UsageError(fmt::format("--conda: {} {} could not be installed", package, version));
  }
  return prefix / "bin/python";
}

}  // namespace

std::vector<std::string> conda_interpreters(const std::string& request) {
  std::istringstream text(request);
  std::string package;
  std::getline(text, package, '=');
  std::vector<std::string> versions;
  for (std::string version; std::getline(text >> std::ws, version, ',');)
    versions.push_back(version);
  if (!is_plain_word(package) || versions.empty() || !std::ranges::all_of(versions, is_plain_word))
    throw UsageError("--conda: write PACKAGE=V1,V2, such as pytorch-cpu=2.4,2.7");
  for (std::string& version : versions) version = interpreter_with(package, version);
  return versions;
}

}  // namespace assay::cli
