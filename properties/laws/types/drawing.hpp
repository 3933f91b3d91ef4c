#pragma once

// Random types almost never unify. So a pair is one type without unknowns, generalised twice, and
// now and then damaged.

#include "assay/properties/laws/types/history.hpp"

namespace assay::properties {

/// A type of any form, with no hole, size symbol or Any.
types::Term draw_ground_type(Random& random);

/// Replaces random parts by unknowns, and gives a name twice only to equal parts.
class Generaliser {
 public:
  explicit Generaliser(Random& random) : random_(random) {}

  types::Term operator()(const types::Term& ground);
  /// A part that an earlier unknown stands for, or a new type.
  types::Term ground();

 private:
  types::Term generalised(types::Term term, bool must_keep_form);
  types::Term unknown_for(const types::Term& part);

  Random& random_;
  std::vector<std::pair<types::Term, types::Term>> named_;
};

/// With one part, size or parameter changed.
types::Term damaged(Random& random, types::Term term);
/// With other names for its bound variables.
types::Term renamed(const types::Term& term);

/// A type that may hold unknowns.
types::Term draw_type(Random& random);
/// Commands that share unknowns. The last is a plain unify.
History draw_equations(Random& random);
/// Unify steps and relations in any order, with solves between.
History draw_history(Random& random);
/// Each hole is unified with a type that holds the next.
History draw_ring(Random& random);
types::Term draw_constant_tensor(Random& random);

}  // namespace assay::properties
