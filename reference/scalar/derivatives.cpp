#include "assay/reference/scalar/derivatives.hpp"

#include <algorithm>
#include <tuple>

#include "assay/reference/allowances/hooks.hpp"
#include "assay/reference/scalar/arithmetic.hpp"
#include "assay/reference/scalar/casts.hpp"

namespace assay::reference {
namespace {

/// A derivative, as the terms that add up to it. They stay apart through linear rules, because a
/// library may add them in any order with the terms that they meet later.
using Terms = std::vector<Scalar>;

/// More terms than this are added up before they are handed to several nodes.
constexpr std::size_t most_terms_apart = 4;

void add_term(Terms& terms, Scalar term) {
  const auto is_nothing = [](Scalar x) {
    return x.ball().is_zero() && x.ball().is_exact() && x.node().operands.empty() &&
           !x.node().is_input;
  };
  if (terms.size() == 1 && is_nothing(terms.front())) terms.clear();
  if (terms.empty() || !is_nothing(term)) terms.push_back(term);
}

/// Where a dtype is worked with fewer digits than it stores, a direction may be cast before it is
/// added to anything. That is one rounding, which every other term has had from its primitive.
Scalar as_worked(Scalar direction) {
  const Tape& tape = direction.tape();
  const Precision& worked = tape.worked(direction.dtype());
  if (worked.format.digits >= tape.stored(direction.dtype()).format.digits) return direction;
  return Scalar(&direction.tape().record_unrounded(
      rounded(direction.ball(), worked), direction.dtype(), passes_through, {&direction, 1}));
}

std::vector<Terms> seeded(const Tape& tape, std::span<const Seed> seeds) {
  std::vector<Terms> terms(tape.size());
  for (const auto& [at, value] : seeds) add_term(terms[at.node().number], as_worked(value));
  return terms;
}

void add_up(Terms& terms) {
  if (terms.size() > 1) terms = {allow::distributing(sum(terms), terms, false)};
}

void add_up_for_scaling(Terms& terms) {
  if (terms.size() > 1) terms = {allow::distributing(sum(terms), terms, true)};
}

/// Terms are added up, and so rounded, in their own dtype before they cross to another.
bool is_cast(Scalar y) { return part_dtype(y.dtype()) != part_dtype(y.operand(0).dtype()); }

/// A partial that depends on a non-finite or out-of-domain value is not judged.
bool has_partials(Scalar y) {
  const auto is_unknown = [](Scalar x) {
    const Tape& tape = x.tape();
    return x.ball().is_unknown() ||
           (tape.distrusts_infinities() && is_floating(x.dtype()) &&
            x.centre() - x.ball().allowance() < -tape.stored(x.dtype()).largest);
  };
  return y.node().rule.is_linear ||
         !(is_unknown(y) || std::ranges::any_of(y.node().operands, is_unknown));
}

std::vector<Scalar> totals(std::vector<Terms>& terms, std::span<const Scalar> wanted) {
  std::vector<Scalar> found;
  for (const Scalar x : wanted) {
    Terms& mine = terms[x.node().number];
    add_up(mine);
    found.push_back(mine.empty() ? x.tape().constant(x.dtype(), 0) : mine.front());
  }
  return found;
}

/// The sources, the seeded scalars, and whatever is computed from them.
std::vector<bool> varying(const Tape& tape, std::span<const Seed> seeds,
                          std::span<const Scalar> sources) {
  std::vector<bool> varies(tape.size());
  for (const Scalar source : sources) varies[source.node().number] = true;
  for (const Seed& seed : seeds) varies[seed.at.node().number] = true;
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
  const std::vector<bool> varies = varying(tape, seeds, sources);
  std::vector<Terms> terms = seeded(tape, seeds);
  for (std::size_t n = terms.size(); n-- > 0;) {
    const Scalar y = tape[n];
    const auto& [rule, operands] = std::tie(y.node().rule, y.node().operands);
    if (terms[n].empty() ||
        std::ranges::none_of(operands, [&](Scalar x) { return varies[x.node().number]; }))
      continue;
    if (!rule.is_linear) add_up_for_scaling(terms[n]);
    if (is_cast(y) || (operands.size() > 1 && terms[n].size() > most_terms_apart)) add_up(terms[n]);
    const bool known = has_partials(y);
    for (std::size_t i = 0; i < operands.size(); ++i) {
      const Scalar x = operands[i];
      if (!varies[x.node().number]) continue;
      for (const Scalar g : terms[n]) {
        add_term(terms[x.node().number], known ? convert(conj(rule.carry(y, i, conj(g))), x.dtype())
                                               : unknown(x.dtype(), std::array{y, g}));
      }
    }
  }
  return totals(terms, sources);
}

std::vector<Scalar> push_forward(std::span<const Seed> seeds, std::span<const Scalar> results) {
  if (results.empty()) return {};
  const Tape& tape = results.front().tape();
  std::vector<Terms> terms = seeded(tape, seeds);
  for (std::size_t n = 0; n < terms.size(); ++n) {
    const Scalar y = tape[n];
    if (!is_inexact(y.dtype())) continue;
    const auto& [rule, operands] = std::tie(y.node().rule, y.node().operands);
    const bool known = has_partials(y);
    for (std::size_t i = 0; i < operands.size(); ++i) {
      Terms& arriving = terms[operands[i].node().number];
      if (!rule.is_linear) add_up_for_scaling(arriving);
      if (is_cast(y) || arriving.size() > most_terms_apart) add_up(arriving);
      for (const Scalar t : arriving) {
        add_term(terms[n], known ? convert(rule.carry(y, i, t), y.dtype())
                                 : unknown(y.dtype(), std::array{y, t}));
      }
    }
  }
  return totals(terms, results);
}

}  // namespace assay::reference
