// Shows of each of the judge's allowances that it is needed, and no wider than its table says.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "assay/reference/allowances/table.hpp"

namespace assay::mutants {

/// What the judge made of an entry's witness.
struct Proof {
  /// From the table for programs, or from that for kernels.
  struct Entry {
    std::string_view name, operators, allows, derivation, variant;
    std::string witness;
    double fault;
    std::string_view rewrite = {};
  };
  Entry entry;
  bool variant_passes;
  bool variant_fails_without_it;
  bool fault_is_caught;
  /// The fault is just outside: half of it is not caught.
  bool half_the_fault_passes;
  /// Of an entry whose fault is not just outside: the least error that is caught.
  std::optional<double> caught_from;

  bool holds() const {
    return variant_passes && variant_fails_without_it && fault_is_caught && half_the_fault_passes;
  }
};

Proof prove(const reference::AllowanceEntry& entry);
std::vector<Proof> prove_allowances();

std::string proofs_text(const std::vector<Proof>& proofs);
std::string proofs_json(const std::vector<Proof>& proofs);

}  // namespace assay::mutants
