#include "assay/mutants/proofs.hpp"

#include <fmt/format.h>

#include <algorithm>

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

}  // namespace

Proof prove(const reference::AllowanceEntry& entry) {
  const Program witness = parse_program(entry.witness);
  const std::unique_ptr<oracles::Backend> variant = backend_named(entry.variant);
  const oracles::Execution execution = variant->run(witness);
  const auto verdict_on = [&](const oracles::Execution& answers, bool has_it) {
    oracles::Declaration declaration = variant->declaration();
    if (!has_it) declaration.conventions.withdrawn.emplace(entry.name);
    return oracles::Judge(witness)(answers, declaration).back().verdict;
  };
  return {{entry.name, entry.operators, entry.allows, entry.derivation, entry.variant,
           std::string(entry.witness), entry.fault},
          verdict_on(execution, true) == Verdict::ok,
          is_finding(verdict_on(execution, false)),
          is_finding(verdict_on(with_fault(execution, entry.fault), true)),
          !is_finding(verdict_on(with_fault(execution, entry.fault / 2), true))};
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
                   {"variant", entry.variant},
                   {"fault", entry.fault},
                   {"holds", proof.holds()}});
  }
  return reports::json_text({{"allowances", all}});
}

}  // namespace assay::mutants
