#pragma once

#include "assay/engine/solver/notation.hpp"
#include "assay/properties/laws/types/library.hpp"

namespace assay::properties {

/// Between the reference's trees and the engine's types. One name is one variable object, even
/// where it is a parameter in one place and free in another.
class TypeBridge {
 public:
  /// Every node gets a span of its own.
  engine::types::Type type_of(const types::Term& term);
  types::Term term_of(const engine::types::Type& type);
  /// Throws engine::types::TypeError. Parameters keep the names that they were written with.
  types::Terms parse(std::string_view text, const engine::types::Span& start = {"", 1, 1});

 private:
  engine::types::Type unplaced_type_of(const types::Term& term);
  engine::types::Dim dim_of(const types::Term& size);
  types::Term term_of(const engine::types::Dim& dim);
  std::string name_of(const engine::types::Type& leaf);

  engine::types::Names names_;
  std::map<std::string, engine::types::Dim> unnamed_sizes_;
  bool trusts_names_ = false;
  int spans_made_ = 0;
};

}  // namespace assay::properties
