#include "assay/mutants/kernels/score.hpp"

#include <algorithm>

#include "assay/checking/trials.hpp"

namespace assay::mutants {
namespace {

constexpr const char* right_kind = "right but different";

void add_kernels(Mutants& all, const char* kind, std::initializer_list<std::string> names) {
  for (const std::string& name : names) {
    const std::size_t slash = name.find('/');
    all.push_back({.place = name.substr(0, slash), .change = name.substr(slash + 1), .kind = kind});
  }
}

checking::Problem problem_of(const Mutant& mutant, KernelSubjects& subjects) {
  std::string name = mutant.place.substr(0, mutant.place.find('-')) + "_" + mutant.change;
  std::ranges::replace(name, '-', '_');
  return subjects.open(name, mutant.place.ends_with("-bf16") ? 16 : 32);
}

}  // namespace

Mutants kernel_faults() {
  Mutants all;
  add_kernels(all, "size", {"sum/drops-tail", "softmax/pads-with-zeros"});
  add_kernels(all, "layout", {"silu/ignores-strides", "silu/dense-cotangent"});
  add_kernels(
      all, "formula",
      {"rms_norm/epsilon-outside", "layer_norm/unbiased", "gelu/by-tanh", "softmax/unshifted"});
  add_kernels(all, "precision",
              {"sum-bf16/narrow-accumulator", "layer_norm/one-pass", "linear/undeclared-tf32",
               "silu-bf16/truncates"});
  add_kernels(all, "derivative", {"rms_norm/backward-lacks-weight", "layer_norm/detached-mean"});
  add_kernels(all, "history", {"linear/stale-cache", "silu/shared-buffer", "silu/noisy"});
  add_kernels(all, "exception", {"sum/raises-on-odd-rows", "silu/backward-raises"});
  add_kernels(
      all, "results",
      {"step/does-nothing", "silu/overwrites-input", "moments/swaps-keys", "moments/wrong-count"});
  add_kernels(all, "excuse",
              {"amax/full-gradient-at-ties", "exp/overflows-to-zero", "exp/flushes-small"});
  return all;
}

Mutants kernel_variants() {
  Mutants all;
  add_kernels(all, right_kind,
              {"softmax/stock", "softmax-bf16/stock", "layer_norm/stock", "rms_norm-bf16/stock",
               "gelu/stock", "linear-bf16/stock", "sum/in-blocks", "silu/own-backward",
               "exp/own-backward", "amax/first", "step/stock", "moments/stock"});
  return all;
}

std::vector<Score> score(const Mutants& mutants, KernelSubjects& subjects) {
  const std::atomic<bool> interrupted = false;
  std::vector<Score> scores;
  for (const Mutant& mutant : mutants) {
    checking::Problem problem = problem_of(mutant, subjects);
    checking::Trials trials(problem, {.stops_at_first = true}, {}, interrupted);
    Score& score = scores.emplace_back(Score{.mutant = &mutant, .cases = trials.search(0)});
    const std::string shortfall = trials.coverage().shortfall();
    if (const auto& findings = trials.outcome().records.front().findings; !findings.empty())
      score.finding = findings.front();
    else if (mutant.kind == right_kind && !shortfall.empty())
      score.finding = fuzz::Finding{.verdict = Verdict::undecided, .program = shortfall};
  }
  return scores;
}

}  // namespace assay::mutants
