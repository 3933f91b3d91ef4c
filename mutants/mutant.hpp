#pragma once

#include "assay/fuzz/search/backend_set.hpp"
#include "assay/mutants/call.hpp"

namespace assay::mutants {

/// The engine with one thing done otherwise.
struct Mutant {
  /// An operator, or the family of laws that reaches the part: "nested", "autograd" or "types".
  std::string place;
  std::string change;
  /// Exactly one of these three is set.
  Implementation implementation;
  /// Alters what the operator takes an input's layout to be.
  std::function<void(Literal&)> misread;
  std::function<void(properties::Subject&)> replace_part;
  std::string kind;
  /// An earlier fault, on which `implementation` builds in place of the engine.
  Implementation beneath;

  std::string name() const { return place + "/" + change; }
  bool is_operator() const { return !replace_part; }
  fuzz::BackendSet backend_set() const;
};

using Mutants = std::vector<Mutant>;

/// Each must be caught.
Mutants faults();
/// Implementations that are right but different. None may raise a finding.
Mutants variants();

}  // namespace assay::mutants
