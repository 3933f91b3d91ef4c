#pragma once

#include <rapidcheck/Gen.h>
#include <rapidcheck/Shrinkable.h>

#include <functional>
#include <optional>

#include "assay/properties/generate/scope.hpp"
#include "assay/properties/shrink/passes.hpp"

namespace assay::properties {

/// Runs a program and says what is known of its failure.
using Examine = std::function<Failing(const Program&)>;

/// The tree of strictly simpler programs. `examine` is called when a node's children are asked for.
rc::Shrinkable<Program> shrinkable(Program program, Examine examine);

/// The programs of a scope, for use in any RapidCheck property. They shrink by the reference's
/// values, and stay valid. It throws if the scope leaves nothing to draw.
rc::Gen<Program> programs(Scope scope);

/// Whether every name is defined before it is read, and the reference accepts every step.
/// With `allows_gap`, the last may be one that it does not model.
bool is_valid(const Program& program, const Conventions& conventions = {}, bool allows_gap = false);
/// The first half of that, which costs next to nothing.
bool is_well_formed(const Program& program);

/// Follows the first child that still fails, until none does or `fails` has used up the budget.
/// `fails` lowers the budget by what it spent.
template <class Case, class Fails>
Case local_minimum(rc::Shrinkable<Case> tree, std::int64_t budget, Fails fails) {
  rc::Seq<rc::Shrinkable<Case>> children = tree.shrinks();
  while (budget > 0) {
    auto child = children.next();
    if (!child) break;
    if (!fails(child->value(), budget)) continue;
    tree = *child;
    children = tree.shrinks();
  }
  return tree.value();
}

}  // namespace assay::properties
