// Identities between the derivatives that one back end gives. The reference says only how far
// rounding and kinks can move each side, and none of its values is used.

#include <fmt/format.h>

#include <algorithm>

#include "assay/properties/generate/programs.hpp"
#include "assay/properties/laws/catalogue.hpp"
#include "assay/properties/laws/derivation.hpp"
#include "assay/properties/laws/program_law.hpp"
#include "assay/properties/shrink/shrink.hpp"

namespace assay::properties {
namespace {

using oracles::Judgement;
using List = Argument::List;
using Complex = std::complex<long double>;

/// A sum that must be zero, and how far from it an honest back end can be.
class Balance {
 public:
  void add(Complex weight, const Number& actual, const reference::TrueElement& truth) {
    const Complex product = std::conj(weight) * Complex(as_complex(actual));
    is_known_ &=
        !truth.is_unknown() && std::isfinite(std::abs(weight)) && std::isfinite(truth.allowance());
    total_ += product;
    reach_ += std::abs(product);
    allowance_ += std::abs(weight) * truth.allowance();
    ++count_;
  }

  /// Complex numbers count as pairs of reals, so an inner product is its real part.
  Judgement judgement(std::string_view what, bool real_part) const {
    if (!is_known_) return {Verdict::undecided, "a derivative is not finite, or near overflow"};
    // Our own products and sum round as well.
    const long double own = 4 * count_ * std::numeric_limits<long double>::epsilon() * reach_;
    const long double gap = real_part ? std::abs(total_.real()) : std::abs(total_);
    if (gap <= allowance_ + own) return {};
    return {Verdict::wrong, fmt::format("{} differ by {:.3g}, where rounding explains {:.3g}", what,
                                        gap, allowance_ + own)};
  }

 private:
  Complex total_;
  long double reach_ = 0, allowance_ = 0, count_ = 0;
  bool is_known_ = true;
};

/// The derivatives of one run, each with its allowances.
class Run {
 public:
  Run(const Program& program, const reference::Values& values, const Conventions& conventions)
      : values_(values) {
    for (std::size_t i = 0; i < program.steps.size(); ++i) {
      const Step& step = program.steps[i];
      if (!step.is_derivative()) continue;
      reference::Truth truth =
          reference::evaluate(program, i, reference::lookup_in(values), {conventions});
      for (std::size_t result = 0; result < truth.size(); ++result) {
        const Literal& actual = values.at(step.results[result]);
        is_well_shaped_ &= actual.shape == truth[result].shape;
        truths_.emplace(step.results[result], std::move(truth[result].elements));
      }
    }
  }

  bool is_well_shaped() const { return is_well_shaped_; }
  std::vector<Number> values(const Argument& name) const {
    return values_.at(name.as<Name>().text).values();
  }
  const std::vector<reference::TrueElement>& truth(const Argument& name) const {
    return truths_.at(name.as<Name>().text);
  }

  void add_inner_products(Balance& balance, const List& weights, const List& derivatives,
                          long double sign) const {
    for (std::size_t i = 0; i < derivatives.size(); ++i) {
      const std::vector<Number> w = values(weights[i]), d = values(derivatives[i]);
      for (std::size_t at = 0; at < d.size(); ++at)
        balance.add(sign * Complex(as_complex(w[at])), d[at], truth(derivatives[i])[at]);
    }
  }

  /// Requires Σ factorₖ · termsₖ to be zero in every element.
  Judgement cancels(std::string_view what,
                    const std::vector<std::pair<long double, List>>& terms) const {
    Judgement overall;
    for (std::size_t i = 0; i < terms.front().second.size(); ++i) {
      std::vector<Balance> balances(truth(terms.front().second[i]).size());
      for (const auto& [factor, derivatives] : terms) {
        const std::vector<Number> d = values(derivatives[i]);
        for (std::size_t at = 0; at < d.size(); ++at)
          balances[at].add(factor, d[at], truth(derivatives[i])[at]);
      }
      for (const Balance& balance : balances) {
        Judgement judgement = balance.judgement(what, false);
        if (judgement.verdict == Verdict::wrong) return judgement;
        if (judgement.verdict != Verdict::ok) overall = std::move(judgement);
      }
    }
    return overall;
  }

 private:
  const reference::Values& values_;
  std::unordered_map<std::string, std::vector<reference::TrueElement>> truths_;
  bool is_well_shaped_ = true;
};

/// A program that ends in d = vjp(y, x, g), and what a law adds to it.
struct Pulled : Derivation {
  explicit Pulled(const Program& start)
      : Derivation(start),
        y(start.steps.back().argument("y").as<List>()),
        x(start.steps.back().argument("x").as<List>()),
        g(start.steps.back().argument("g").as<List>()) {
    for (const std::string& name : start.steps.back().results) d.push_back({Name{name}});
  }

  /// For each of `like`, a new input whose elements `change` makes from that one's.
  List inputs(const List& like, const std::function<Number(const Number&)>& change) {
    List made;
    for (const Argument& each : like) {
      const Literal old = named_input(program(), each);
      std::vector<Number> values = old.values();
      std::ranges::transform(values, values.begin(), change);
      made.push_back(input(Literal::of(old.dtype, old.shape, values)));
    }
    return made;
  }

  /// Small signed directions, which are the same in every run.
  List directions(std::uint64_t seed) {
    Random random(seed);
    return inputs(x, [&](const Number&) -> Number {
      return std::complex(random.sign() * random.pick({1., 2., 3.}), random.pick({-1., 1., 2.}));
    });
  }

  Judgement conclude(const Subject& subject, const std::function<Judgement(const Run&)>& f) const {
    Judgement judgement = run(*subject.backend, [&](const reference::Values& values) -> Judgement {
      try {
        const Run results(program(), values, subject.backend->declaration().conventions);
        if (results.is_well_shaped()) return f(results);
        return {Verdict::wrong, "a derivative has the wrong shape"};
      } catch (const std::logic_error& error) {
        // The reference cannot follow values that went wrong earlier, which programs report.
        return {Verdict::undecided, error.what()};
      }
    });
    if (judgement.verdict == Verdict::wrong &&
        overall_judgement(*subject.backend, program()).verdict == Verdict::fragile)
      return {Verdict::undecided, "a step is fragile, which programs report"};
    return judgement;
  }

  List y, x, g, d;
};

Judgement modes_are_adjoint(const Subject& subject, const Program& program) {
  Pulled p(program);
  const List t = p.directions(1), pushed = p.jvp(p.y, p.x, t);
  return p.conclude(subject, [&](const Run& run) {
    Balance balance;
    run.add_inner_products(balance, p.g, pushed, 1);
    run.add_inner_products(balance, t, p.d, -1);
    return balance.judgement("<g, jvp(t)> and <vjp(g), t>", true);
  });
}

Judgement cotangents_add_up(const Subject& subject, const Program& program) {
  Pulled p(program);
  // g = a - b exactly, since each element goes to one of the two.
  const auto every_other = [&](bool taken, double sign) {
    return p.inputs(p.g, [&](const Number& value) -> Number {
      taken = !taken;
      return taken ? sign * as_complex(value) : 0.0;
    });
  };
  const List a = p.vjp(p.y, p.x, every_other(true, 1)), b = p.vjp(p.y, p.x, every_other(false, -1));
  return p.conclude(subject, [&](const Run& run) {
    return run.cancels("vjp(a - b) and vjp(a) - vjp(b)", {{1, p.d}, {-1, a}, {1, b}});
  });
}

Judgement losses_add_up(const Subject& subject, const Program& program) {
  Pulled p(program);
  const auto is_c32 = [&](const Argument& g) {
    return named_input(program, g).dtype == DType::c32;
  };
  if (std::ranges::any_of(p.g, is_c32)) return {Verdict::undecided, "c32 losses have no sum"};
  List others, sums;
  for (const Argument& y : p.y) {
    others.push_back(p.step("mul", {y, y}));
    sums.push_back(p.step("add", {y, others.back()}));
  }
  const List of_others = p.vjp(others, p.x, p.g), of_sums = p.vjp(sums, p.x, p.g);
  return p.conclude(subject, [&](const Run& run) {
    return run.cancels("the gradient of a sum and the sum of the gradients",
                       {{1, of_sums}, {-1, p.d}, {-1, of_others}});
  });
}

Judgement hessian_is_symmetric(const Subject& subject, const Program& program) {
  Pulled p(program);
  const List u = p.directions(1), v = p.directions(2);
  const List hu = p.vjp(p.d, p.x, u), hv = p.vjp(p.d, p.x, v);
  return p.conclude(subject, [&](const Run& run) {
    Balance balance;
    run.add_inner_products(balance, v, hu, 1);
    run.add_inner_products(balance, u, hv, -1);
    return balance.judgement("<v, Hu> and <u, Hv>", true);
  });
}

/// Whether all that the reference computes is finite, and far from overflow.
bool is_tame(const Program& program) {
  reference::Values values = reference::inputs_of(program);
  for (std::size_t i = 0; i < program.steps.size(); ++i) {
    auto result = program.steps[i].results.begin();
    for (const auto& tensor : reference::evaluate(program, i, reference::lookup_in(values))) {
      const auto is_wild = [](const reference::TrueElement& element) {
        return element.is_unknown() || !std::isfinite(std::abs(element.value));
      };
      if (std::ranges::any_of(tensor.elements, is_wild)) return false;
      values.emplace(*result++, tensor.nearest());
    }
  }
  return true;
}

bool ends_in_a_vjp(const Program& program) {
  if (program.steps.empty() || program.steps.back().op != &vjp_signature()) return false;
  const auto are_inputs = [&](std::string_view parameter) {
    return std::ranges::all_of(program.steps.back().argument(parameter).names(),
                               [&](const auto& name) { return program.find_input(name); });
  };
  return std::ranges::count_if(program.steps, &Step::is_derivative) == 1 && are_inputs("x") &&
         are_inputs("g") && is_valid(program) && is_tame(program);
}

std::optional<Program> draw_vjp(Random& random, const Scope& scope) {
  Scope small = scope;
  small.modes = {"vjp"};
  small.max_elements = std::min<std::int64_t>(scope.max_elements, 64);
  return draw_program(random.next(), small);
}

bool selects(const Signature& op) {
  constexpr std::array names{"amax",    "amin", "max",  "min",    "median", "maximum",
                             "minimum", "fmax", "fmin", "cummax", "sort",   "topk"};
  return std::ranges::count(names, op.name) > 0;
}

bool is_a_selection(const Program& program) {
  if (program.steps.size() != 1 || program.inputs.empty()) return false;
  const Step& step = program.steps.front();
  const auto is_alike = [&](const Input& input) {
    return input.literal.dtype == program.inputs.front().literal.dtype && input.literal.size() > 0;
  };
  const bool has_a_number = step.op->position_of("other") && !step.argument("other").is<Name>();
  return selects(*step.op) && !has_a_number && is_floating(program.inputs.front().literal.dtype) &&
         std::ranges::all_of(program.inputs, is_alike) && is_valid(program) && is_tame(program);
}

std::optional<Program> draw_ties(Random& random, const Scope& scope) {
  Scope small = scope;
  small.max_elements = std::min<std::int64_t>(scope.max_elements, 64);
  std::erase_if(small.dtypes, std::not_fn(is_floating));
  std::optional<Program> program = draw_step(random, small, selects);
  if (!program) return program;
  for (Input& input : program->inputs) {
    Literal& x = input.literal;
    std::vector<Number> values(x.size());
    for (Number& value : values) value = random.pick({-1., 0., 0., 2.});
    x = Literal::of(x.dtype, x.shape, values, x.layout);
  }
  return program;
}

/// Adding c to every operand adds c to every result, so each result hands out 1 in all.
Judgement shares_add_up(const Subject& subject, const Program& program) {
  if (subject.backend->declaration().name == "reference")
    return {Verdict::unsupported, "at a tie the reference has intervals, and picks no shares"};
  reference::Values values = reference::inputs_of(program);
  reference::advance(program, 0, values);
  const Literal& y = values.at(program.steps.front().results.front());
  List x;
  for (const Input& input : program.inputs) x.push_back({Name{input.name}});
  Derivation derivation(program);
  const Argument result = derivation.last();
  const Argument ones =
      derivation.input(Literal::of(y.dtype, y.shape, std::vector<Number>(y.size(), 1.0)));
  const List shares = derivation.vjp({result}, x, {ones});
  return derivation.run(*subject.backend, [&](const reference::Values& found) -> Judgement {
    long double total = 0;
    for (const Argument& share : shares) {
      for (const Number& value : found.at(share.as<Name>().text).values())
        total += as_double(value);
    }
    // A share 1/k rounds twice at most, and an element adds up the shares of n results at most.
    const long double n = y.size(), roundoff = float_format(y.dtype).unit_roundoff();
    const long double summed = std::min<long double>(roundoff, 0x1p-24);
    if (std::abs(total - n) <= n * (3 * roundoff + n * summed)) return {};
    return {Verdict::wrong, fmt::format("the shares of {} results add up to {:.9g}", n, total)};
  });
}

bool is_a_relu(const Program& program) {
  return program.steps.size() == 1 && program.steps.front().op->name == "relu" &&
         program.inputs.size() == 1 && is_floating(program.inputs.front().literal.dtype) &&
         is_valid(program) && is_tame(program);
}

std::optional<Program> draw_relu(Random& random, const Scope& scope) {
  Scope small = scope;
  small.max_elements = std::min<std::int64_t>(scope.max_elements, 70);
  return draw_step(random, small, "relu");
}

/// A rule that multiplies by a mask makes 0 · inf of it, which is NaN by IEEE 754. The engine
/// promises 0, and other libraries may give either.
Judgement relu_blocks_infinity(const Subject& subject, const Program& program) {
  if (subject.backend->declaration().name == "reference")
    return {Verdict::unsupported, "the reference has no derivative where a cotangent is infinite"};
  const Input& x = program.inputs.front();
  std::vector<Number> cotangent = x.literal.values();
  for (Number& g : cotangent) g = as_double(g) < 0 ? INFINITY : 0.0;
  Derivation derivation(program);
  const Argument y = derivation.last();
  const Argument g = derivation.input(Literal::of(x.literal.dtype, x.literal.shape, cotangent));
  const std::string gradient = derivation.vjp({y}, {{Name{x.name}}}, {g}).front().as<Name>().text;
  return derivation.run(*subject.backend, [&](const reference::Values& found) -> Judgement {
    for (const Number& value : found.at(gradient).values()) {
      if (as_double(value) != 0 && (subject.tape != nullptr || !std::isnan(as_double(value))))
        return {Verdict::wrong, "the gradient is " + number_text(value) + ", not 0"};
    }
    return {};
  });
}

}  // namespace

std::vector<Law> derivative_laws() {
  constexpr Premise pulled{"valid steps with finite results, then one vjp whose x and g are inputs",
                           ends_in_a_vjp};
  return erased({
      {"autograd/adjoint", "<g, jvp(y, x, t)> is <vjp(y, x, g), t>", pulled, draw_vjp,
       modes_are_adjoint},
      {"autograd/linear-in-cotangent", "vjp(y, x, a - b) is vjp(y, x, a) - vjp(y, x, b)", pulled,
       draw_vjp, cotangents_add_up},
      {"autograd/sum-of-losses", "the gradient of a sum is the sum of the gradients", pulled,
       draw_vjp, losses_add_up},
      {"autograd/symmetric-hessian", "<v, Hu> is <u, Hv>", pulled, draw_vjp, hessian_is_symmetric},
      {"autograd/tie-shares",
       "the shares of tied elements add up to one",
       {"one step that selects among finite floating tensors of one dtype", is_a_selection},
       draw_ties,
       shares_add_up},
      {"autograd/relu-blocks",
       "even an infinite cotangent stops where relu is off",
       {"one relu of a finite floating tensor", is_a_relu},
       draw_relu,
       relu_blocks_infinity},
  });
}

}  // namespace assay::properties
