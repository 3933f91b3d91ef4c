#include "assay/oracles/judging/second_opinions.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "assay/oracles/judging/comparison.hpp"
#include "assay/reference/allowances/table.hpp"

namespace assay::oracles {
namespace {

using reference::Allowance;
using reference::Infinities;
using reference::Overflow;
using reference::RangeFault;
using reference::TrueElement;

/// The digits of the program's inexact tensors.
std::set<int> precisions_of(const reference::Values& values) {
  std::set<int> digits;
  for (const auto& [name, tensor] : values) {
    if (is_inexact(tensor.dtype)) digits.insert(float_format(tensor.dtype).digits);
  }
  return digits;
}

bool has_no_value(const TrueElement& element) {
  return element.is_unknown() || std::isnan(std::abs(element.value));
}

/// An operation that has no value gives an infinity or NaN, by the order of its terms. It never
/// gives a number.
bool could_give(const TrueElement& emulated, const Mismatch& at) {
  if (has_no_value(emulated)) return !std::isfinite(std::abs(as_complex(at.actual)));
  return admits(emulated, at.actual, at.dtype);
}

bool overflow_could_give(const TrueElement& emulated, const Mismatch& at) {
  // A score that overflowed downwards leaves no infinity, only a weight of 0.
  if (emulated.overflow == Overflow::none || !is_inexact(at.dtype)) {
    return !has_no_value(emulated) && !admits(emulated, at.truth.nearest(at.dtype), at.dtype) &&
           admits(emulated, at.actual, at.dtype);
  }
  const double actual = as_double(at.actual);
  // An infinity on the way is NaN once a correction or a zero has met it.
  if (emulated.overflow == Overflow::earlier && std::isnan(std::abs(as_complex(at.actual))))
    return true;
  const bool is_saturated = std::abs(actual) == float_format(at.dtype).largest() &&
                            actual * emulated.value.real() == INFINITY;
  return is_saturated || could_give(emulated, at);
}

}  // namespace

bool SecondOpinions::is_limit(const Mismatch& at) {
  if (!is_floating(at.dtype) || is_derivative() || at.truth.moved ||
      !reference::Allowances(context_.conventions).has(Allowance::limit_or_nan))
    return false;
  const TrueElement* rising = ask(at, {.infinities = Infinities::huge_and_rising});
  // Without an infinity among the inputs, this is the truth again.
  if (rising == nullptr || rising->is_unknown() || rising->value == at.truth.value) return false;
  const TrueElement* falling = ask(at, {.infinities = Infinities::huge_and_falling});
  if (falling == nullptr || falling->is_unknown()) return false;
  const Number limit = rising->nearest(at.dtype);
  if (as_double(limit) != as_double(falling->nearest(at.dtype))) return false;
  // The stand-ins' own radii mean nothing, so the limit gets that of a library function.
  TrueElement reached{.value = as_double(limit)};
  if (std::isfinite(as_double(limit))) {
    reached.radius = std::min(rising->radius,
                              8 * float_format(at.dtype).unit_roundoff() * std::abs(reached.value));
  }
  return admits(reached, at.actual, at.dtype);
}

bool SecondOpinions::can_round_more(DType dtype) const {
  return is_derivative() ? precisions_of(context_.values).size() > 1 : is_16_bit_float(dtype);
}

bool SecondOpinions::is_explained_by_rounding_more(const Mismatch& at) {
  if (!can_round_more(at.dtype)) return false;
  const TrueElement* stepwise = ask(at, {.rounds_every_primitive = true});
  if (stepwise == nullptr) return false;
  return stepwise->is_unknown() ? could_give(*stepwise, at)
                                : admits(*stepwise, at.actual, at.dtype);
}

bool SecondOpinions::is_explained_by_overflow(const Mismatch& at) {
  // An index or a flag may come from a hidden value that overflowed.
  if (!(is_inexact(at.dtype) || context_.conventions.hides_steps) || !at.truth.is_near_range_end)
    return false;
  for (const bool stepwise : {false, true}) {
    if (stepwise && !can_round_more(at.dtype)) break;
    for (const RangeFault fault :
         {RangeFault::overflows, RangeFault::overflows_up, RangeFault::overflows_down}) {
      const TrueElement* emulated =
          ask(at, {.rounds_every_primitive = stepwise, .range_fault = fault});
      if (emulated != nullptr && overflow_could_give(*emulated, at)) return true;
    }
  }
  return false;
}

bool SecondOpinions::is_explained_by_underflow(const Mismatch& at) {
  if (!is_inexact(at.dtype) || !at.truth.is_near_range_end || at.truth.moved) return false;
  return std::ranges::any_of(
      std::array{RangeFault::flushes_some, RangeFault::flushes_all}, [&](RangeFault fault) {
        const TrueElement* emulated = ask(at, {.range_fault = fault});
        return emulated != nullptr && emulated->has_underflowed && could_give(*emulated, at);
      });
}

const reference::Truth& SecondOpinions::sample(std::uint64_t number, bool rounds_more) {
  return ask({.rounds_every_primitive = rounds_more, .noise = number});
}

const reference::Truth& SecondOpinions::ask(reference::Question question) {
  const auto [answer, is_new] = answers_.try_emplace(
      {question.rounds_every_primitive, question.infinities, question.range_fault, question.noise});
  if (!is_new) return answer->second;
  question.conventions = context_.conventions;
  try {
    answer->second = reference::evaluate(context_.program, context_.step,
                                         reference::lookup_in(context_.values), question);
  } catch (const reference::Unspecified&) {
    answer->second.clear();
  }
  return answer->second;
}

const TrueElement* SecondOpinions::ask(const Mismatch& at, const reference::Question& question) {
  const reference::Truth& truth = ask(question);
  const bool has_it = at.result < truth.size() && at.element < truth[at.result].elements.size();
  return has_it ? &truth[at.result].elements[at.element] : nullptr;
}

}  // namespace assay::oracles
