#include "assay/mutants/proofs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "assay/core/notation.hpp"
#include "assay/mutants/mutant.hpp"
#include "assay/oracles/backends/engine_backend.hpp"
#include "assay/reports/json_text.hpp"

namespace assay::mutants {
namespace {

std::unique_ptr<oracles::Backend> backend_named(std::string_view name) {
  if (name == "engine") return oracles::engine_backend();
  const Mutants all = variants();
  return all.at(std::ranges::find(all, name, &Mutant::name) - all.begin()).backend_set().subject;
}

/// Adds `error` to every element of the last step's first result.
oracles::Execution with_fault(oracles::Execution execution, double error) {
  Literal& result = execution.results.back().front();
  std::vector<Number> values = result.values();
  for (Number& value : values) value = nearest(result.dtype, as_complex(value) + error);
  result = Literal::of(result.dtype, result.shape, values);
  return execution;
}

/// What the variant shows of the witness.
oracles::Execution answers_of(oracles::Backend& variant, const reference::AllowanceEntry& entry,
                              const Conventions& conventions) {
  oracles::Execution execution = variant.run(parse_program(entry.witness));
  if (!entry.rewrite.empty()) {
    const Program rewritten = parse_program(fmt::format("{}\n{}", entry.witness, entry.rewrite));
    execution.results.back() = variant.run(rewritten).results.at(rewritten.steps.size() - 1);
  }
  for (std::size_t step = 0; conventions.hides_steps && step + 1 < execution.results.size(); ++step)
    execution.results[step].clear();
  return execution;
}

/// By bisection of its logarithm, within twelve decades of `guess`.
double least_caught(double guess, const std::function<bool(double)>& is_caught) {
  double passes = guess * 1e-12, caught = guess * 1e12;
  while (caught > 1.01 * passes) {
    const double middle = std::sqrt(passes * caught);
    (is_caught(middle) ? caught : passes) = middle;
  }
  return caught;
}

}  // namespace

Proof prove(const reference::AllowanceEntry& entry) {
  const Program witness = parse_program(entry.witness);
  const std::unique_ptr<oracles::Backend> variant = backend_named(entry.variant);
  oracles::Declaration with = variant->declaration();
  if (entry.declared != nullptr) with.conventions = entry.declared();
  oracles::Declaration without = with;
  without.conventions.withdrawn.emplace(entry.name);
  const oracles::Execution execution = answers_of(*variant, entry, with.conventions);
  const auto verdict_on = [&](const oracles::Execution& answers, const oracles::Declaration& as) {
    return oracles::Judge(witness)(answers, as).back().verdict;
  };
  const auto is_caught = [&](double fault) {
    return is_finding(verdict_on(with_fault(execution, fault), with));
  };
  Proof proof{{entry.name, entry.operators, entry.allows, entry.derivation, entry.variant,
               std::string(entry.witness), entry.fault, entry.rewrite},
              verdict_on(execution, with) == Verdict::ok,
              is_finding(verdict_on(execution, without)),
              is_caught(entry.fault),
              !is_caught(entry.fault / 2)};
  if (!proof.fault_is_caught || !proof.half_the_fault_passes)
    proof.caught_from = least_caught(entry.fault, is_caught);
  return proof;
}

std::vector<Proof> prove_allowances() {
  std::vector<Proof> proofs;
  std::ranges::transform(reference::allowance_table(), std::back_inserter(proofs), prove);
  return proofs;
}

std::string proofs_text(const std::vector<Proof>& proofs) {
  std::string text;
  for (const Proof& proof : proofs) {
    const Proof::Entry& entry = proof.entry;
    std::string witness(entry.witness);
    std::ranges::replace(witness, '\n', ';');
    if (!entry.rewrite.empty()) {
      std::string rewrite(entry.rewrite);
      std::ranges::replace(rewrite, '\n', ';');
      witness += "\n  run as   " + rewrite;
    }
    text += fmt::format(
        "{}, for {}\n  allows   {}\n  because  {}\n  case     {}\n  variant  {}: {} with it, {} "
        "without\n  fault    an error of {:g}: {}, and half of it {}\n\n",
        entry.name, entry.operators, entry.allows, entry.derivation, witness, entry.variant,
        proof.variant_passes ? "passes" : "FAILS",
        proof.variant_fails_without_it ? "fails" : "PASSES", entry.fault,
        proof.fault_is_caught ? "caught" : "MISSED",
        proof.half_the_fault_passes ? "passes" : "IS CAUGHT");
    if (proof.caught_from)
      text.insert(text.size() - 1,
                  fmt::format("  {} is caught from {:.3g} on\n", entry.name, *proof.caught_from));
  }
  return text + fmt::format("{} of {} allowances are needed and tight.\n",
                            std::ranges::count_if(proofs, &Proof::holds), proofs.size());
}

std::string proofs_json(const std::vector<Proof>& proofs) {
  reports::Json all = reports::Json::array();
  for (const Proof& proof : proofs) {
    const Proof::Entry& entry = proof.entry;
    all.push_back({{"name", entry.name},
                   {"operators", entry.operators},
                   {"allows", entry.allows},
                   {"derivation", entry.derivation},
                   {"witness", entry.witness},
                   {"rewrite", entry.rewrite},
                   {"variant", entry.variant},
                   {"fault", entry.fault},
                   {"holds", proof.holds()}});
  }
  return reports::json_text({{"allowances", all}});
}

}  // namespace assay::mutants
