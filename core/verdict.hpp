#pragma once

#include <array>
#include <string_view>

namespace assay {

/// What the judge says of one step. docs/judge.md defines each.
enum class Verdict { ok, wrong, imprecise, crash, fragile, undecided, unsupported };

inline constexpr std::array all_verdicts{Verdict::ok,         Verdict::wrong,   Verdict::imprecise,
                                         Verdict::crash,      Verdict::fragile, Verdict::undecided,
                                         Verdict::unsupported};

constexpr std::string_view name(Verdict verdict) {
  constexpr std::array<std::string_view, all_verdicts.size()> names{
      "ok", "wrong", "imprecise", "crash", "fragile", "undecided", "unsupported"};
  return names[static_cast<std::size_t>(verdict)];
}

constexpr bool is_finding(Verdict verdict) {
  return verdict >= Verdict::wrong && verdict <= Verdict::fragile;
}

/// Orders findings: fragile, imprecise, wrong, crash. It is 0 for what is no finding.
constexpr int gravity_of(Verdict verdict) {
  constexpr std::array<int, all_verdicts.size()> gravities{0, 3, 2, 4, 1, 0, 0};
  return gravities[static_cast<std::size_t>(verdict)];
}

}  // namespace assay
