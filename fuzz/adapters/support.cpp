#include "assay/fuzz/adapters/support.hpp"

#include <algorithm>

#include "assay/properties/generate/programs.hpp"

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
  properties::Scope scope = properties::Scope{{&op}, {}, {}, 1, 16}.within(backend.declaration());
  const oracles::Declaration& declared = backend.declaration();
  Support support;
  std::vector<DType> candidates = declared.dtypes;
  std::ranges::sort(candidates);
  for (const char* mode : all_modes) {
    if (std::ranges::count(declared.modes, mode) == 0) continue;
    scope.modes = {mode};
    std::vector<DType> dtypes;
    for (const DType dtype : candidates) {
      scope.dtypes = {dtype};
      if (runs(backend, scope)) dtypes.push_back(dtype);
    }
    if (!dtypes.empty()) support.emplace_back(mode, dtypes);
    // Only what has a value can have a derivative.
    if (mode != std::string_view("value")) continue;
    candidates = dtypes;
    std::erase_if(candidates, std::not_fn(is_inexact));
  }
  return support;
}

}  // namespace assay::fuzz
