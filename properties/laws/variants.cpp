#include "assay/properties/laws/variants.hpp"

#include <fmt/format.h>

namespace assay::properties {

using oracles::Judgement;

bool fails(const Judgement& judgement) {
  return is_finding(judgement.verdict) && judgement.verdict != Verdict::fragile;
}

Judgement same_verdict(const Variant& a, const Variant& b) {
  for (const auto& [bad, good] : {std::tie(a, b), std::tie(b, a)}) {
    if (!fails(bad.judgement) || good.judgement.verdict != Verdict::ok) continue;
    return {bad.judgement.verdict,
            fmt::format("it is right {}, but {} {}", good.how, bad.how, bad.judgement.reason)};
  }
  for (const Variant* each : {&a, &b}) {
    if (each->judgement.verdict == Verdict::unsupported) return each->judgement;
  }
  if (a.judgement.verdict == Verdict::ok && b.judgement.verdict == Verdict::ok) return {};
  return {Verdict::undecided, "it is not right one way and wrong the other"};
}

}  // namespace assay::properties
