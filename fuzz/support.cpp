#include "assay/fuzz/support.hpp"

#include <algorithm>

#include "assay/properties/programs.hpp"

namespace assay::fuzz {
namespace {

constexpr int probes = 5;

/// Most probes must run, since a library may lack a dtype and still pass where it has nothing to
/// do.
bool runs(oracles::Backend& backend, const properties::Scope& scope) {
  std::vector<Program> programs;
  for (int seed = 0; seed < probes; ++seed) {
    std::optional<Program> program = properties::draw_program(seed, scope);
    if (!program) return false;
    programs.push_back(std::move(*program));
  }
  const auto finished = [](const oracles::Execution& execution) { return !execution.stop; };
  return 2 * std::ranges::count_if(backend.run_batch(programs), finished) > probes;
}

}  // namespace

Support probe_support(oracles::Backend& backend, const Signature& op) {
  Support support;
  for (const char* mode : all_modes) {
    std::vector<DType> dtypes;
    for (const DType dtype : all_dtypes) {
      if (mode != std::string_view("value") && !is_inexact(dtype)) continue;
      const properties::Scope scope{{&op}, {dtype}, {mode}, 1, 16};
      if (runs(backend, scope.within(backend.declaration()))) dtypes.push_back(dtype);
    }
    if (!dtypes.empty()) support.emplace_back(mode, dtypes);
  }
  return support;
}

}  // namespace assay::fuzz
