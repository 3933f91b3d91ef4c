#pragma once

#include "assay/oracles/judging/judge.hpp"

namespace assay::properties {

/// One way to run a case, and how that was judged.
struct Variant {
  std::string_view how;
  oracles::Judgement judgement;
};

/// Layouts decide the order of evaluation, so a right kernel may be fragile in only one of them.
bool fails(const oracles::Judgement& judgement);

/// A finding if one is right and the other fails.
oracles::Judgement same_verdict(const Variant& a, const Variant& b);

}  // namespace assay::properties
