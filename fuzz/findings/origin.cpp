#include "assay/fuzz/findings/origin.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <chrono>
#include <fstream>
#include <sstream>

#include "assay/engine/program/run.hpp"

namespace assay::fuzz {
namespace {

std::string read_cpu_features() {
  std::ifstream listing("/proc/cpuinfo");
  std::string line;
  while (std::getline(listing, line) && !line.starts_with("flags")) continue;
  std::istringstream flags(line);
  std::vector<std::string> kept;
  for (std::string flag; flags >> flag;) {
    for (const char* family : {"sse4", "avx", "fma", "f16c", "amx"}) {
      if (flag.starts_with(family)) kept.push_back(flag);
    }
  }
  return fmt::format("{}", fmt::join(kept, " "));
}

}  // namespace

Origin Origin::now(std::uint64_t seed, const oracles::Declaration& backend) {
  static const std::string cpu_features = read_cpu_features();
  return {seed,         backend.name,        backend.version, std::string(engine::version()),
          cpu_features, seconds_since_1970()};
}

double seconds_since_1970() {
  return std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
}

}  // namespace assay::fuzz
