#include "assay/reference/scalar/derivatives.hpp"

#include <algorithm>

#include "assay/reference/scalar/arithmetic.hpp"
#include "assay/reference/scalar/casts.hpp"

namespace assay::reference {
namespace {

/// The terms of each node's derivative, by node number.
using Terms = std::vector<std::vector<Scalar>>;

Terms seeded(const Tape& tape, std::span<const Seed> seeds) {
  Terms terms(tape.size());
  for (const auto& [at, value] : seeds) terms[at.node().number].push_back(value);
  return terms;
}

/// A partial that depends on a non-finite or out-of-domain value is not judged.
bool has_partials(Scalar y) {
  const auto is_unknown = [](Scalar x) { return x.ball().is_unknown(); };
  return y.node().rule.is_linear ||
         !(is_unknown(y) || std::ranges::any_of(y.node().operands, is_unknown));
}

void add_up(std::vector<Scalar>& terms) {
  if (terms.size() > 1) terms = {accumulate(terms)};
}

std::vector<Scalar> totals(const Terms& terms, std::span<const Scalar> wanted) {
  std::vector<Scalar> found;
  for (const Scalar x : wanted) {
    const std::vector<Scalar>& mine = terms[x.node().number];
    found.push_back(mine.empty() ? x.tape().constant(x.dtype(), 0) : mine.front());
  }
  return found;
}

std::vector<bool> downstream_of(const Tape& tape, std::span<const Scalar> sources) {
  std::vector<bool> varies(tape.size());
  for (const Scalar source : sources) varies[source.node().number] = true;
  for (std::size_t n = 0; n < tape.size(); ++n) {
    if (!is_inexact(tape[n].dtype())) continue;
    for (const Scalar x : tape[n].node().operands) varies[n] = varies[n] || varies[x.node().number];
  }
  return varies;
}

}  // namespace

std::vector<Scalar> pull_back(std::span<const Seed> seeds, std::span<const Scalar> sources) {
  if (sources.empty()) return {};
  const Tape& tape = sources.front().tape();
  const std::vector<bool> varies = downstream_of(tape, sources);
  Terms terms = seeded(tape, seeds);
  for (std::size_t n = terms.size(); n-- > 0;) {
    if (!varies[n] || terms[n].empty()) continue;
    add_up(terms[n]);
    const Scalar y = tape[n];
    const Scalar g = terms[n].front();
    const bool known = has_partials(y);
    for (std::size_t i = 0; i < y.node().operands.size(); ++i) {
      const Scalar x = y.operand(i);
      if (!varies[x.node().number]) continue;
      terms[x.node().number].push_back(
          known ? convert(conj(y.node().rule.carry(y, i, conj(g))), x.dtype())
                : unknown(x.dtype(), std::array{y, g}));
    }
  }
  return totals(terms, sources);
}

std::vector<Scalar> push_forward(std::span<const Seed> seeds, std::span<const Scalar> results) {
  if (results.empty()) return {};
  const Tape& tape = results.front().tape();
  Terms terms = seeded(tape, seeds);
  for (std::size_t n = 0; n < terms.size(); ++n) {
    const Scalar y = tape[n];
    if (!is_inexact(y.dtype())) continue;
    const bool known = has_partials(y);
    for (std::size_t i = 0; i < y.node().operands.size(); ++i) {
      for (const Scalar t : terms[y.operand(i).node().number]) {
        terms[n].push_back(known ? convert(y.node().rule.carry(y, i, t), y.dtype())
                                 : unknown(y.dtype(), std::array{y, t}));
      }
    }
    add_up(terms[n]);
  }
  return totals(terms, results);
}

}  // namespace assay::reference
