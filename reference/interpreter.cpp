#include "assay/reference/interpreter.hpp"

#include <algorithm>

#include "assay/reference/ops/families.hpp"
#include "assay/reference/scalar/arithmetic.hpp"
#include "assay/reference/scalar/derivatives.hpp"

namespace assay::reference {
namespace {

/// The arrays that a derivative step has worked out again. They hide the back end's values.
using Scope = std::unordered_map<std::string, Array>;

std::vector<Scalar> all_elements(const std::vector<Array>& arrays) {
  std::vector<Scalar> elements;
  for (const Array& array : arrays)
    elements.insert(elements.end(), array.elements.begin(), array.elements.end());
  return elements;
}

std::vector<Array> refilled(std::vector<Array> arrays, const std::vector<Scalar>& elements) {
  auto next = elements.begin();
  for (Array& array : arrays) {
    for (Scalar& element : array.elements) element = *next++;
  }
  return arrays;
}

void seed(std::vector<Seed>& seeds, const Array& at, const Array& values) {
  require(is_inexact(at.dtype), "derivative.dtype", "{} has no derivative", at.type());
  require(at.dtype == values.dtype && at.shape == values.shape, "derivative.direction",
          "the direction is {}, but must be {}", values.type(), at.type());
  for (std::size_t i = 0; i < at.elements.size(); ++i)
    seeds.push_back({at.elements[i], values.elements[i]});
}

class Interpreter {
 public:
  Interpreter(Tape& tape, const Program& program, const Lookup& values)
      : tape_(tape), program_(program), values_(values) {}

  std::vector<Array> run(std::size_t index, const Scope& scope) {
    const Step& step = program_.steps[index];
    std::vector<Array> results =
        step.is_derivative() ? differentiate(index, scope) : apply(step, scope);
    require(results.size() == step.results.size(), "results", "it gives {} results here, not {}",
            results.size(), step.results.size());
    return results;
  }

 private:
  Call call(const Step& step, const Scope& scope) {
    return {tape_, step,
            [this, &scope](const std::string& name) -> const Array& { return named(name, scope); },
            [this, &step](std::size_t result) -> const Literal* {
              return result < step.results.size() ? values_(step.results[result]) : nullptr;
            }};
  }

  std::vector<Array> apply(const Step& step, const Scope& scope) {
    return (*find_formula(step.op->name))(call(step, scope));
  }

  std::vector<Array> differentiate(std::size_t index, const Scope& outer) {
    const Step& step = program_.steps[index];
    Scope scope = outer;
    for (const std::string& name : step.argument("x").names())
      scope[name] = map(named(name, outer), copy);
    std::vector<Seed> seeds = replay(differentiated_steps(program_, index), scope);

    const bool reverse = step.op == &vjp_signature();
    const std::vector<Array> xs = call(step, scope).arrays("x");
    const std::vector<Array> ys = call(step, scope).arrays("y");
    const std::vector<Array> directions = call(step, outer).arrays(reverse ? "g" : "t");
    const std::vector<Array>& starts = reverse ? ys : xs;
    const std::vector<Array>& ends = reverse ? xs : ys;
    for (std::size_t i = 0; i < starts.size(); ++i) seed(seeds, starts[i], directions.at(i));
    for (const Array& end : ends)
      require(is_inexact(end.dtype), "derivative.dtype", "{} has no derivative", end.type());
    return refilled(ends, (reverse ? pull_back : push_forward)(seeds, all_elements(ends)));
  }

  /// Runs the steps into `scope`. Each element that they give is seeded with zero, since a library
  /// multiplies by its partials even where the derivative that arrives is zero, and 0 · inf is NaN.
  std::vector<Seed> replay(const std::vector<std::size_t>& steps, Scope& scope) {
    std::vector<Seed> zeros;
    for (const std::size_t index : steps) {
      const std::vector<Array> results = run(index, scope);
      for (std::size_t i = 0; i < results.size(); ++i) {
        // Masks and indices are constants, and stay as the back end had them.
        if (!is_inexact(results[i].dtype)) continue;
        const Array& own = scope[program_.steps[index].results[i]] = map(results[i], copy);
        const Scalar zero = own.constant(0);
        for (const Scalar x : own.elements) zeros.push_back({x, zero});
      }
    }
    return zeros;
  }

  const Array& named(const std::string& name, const Scope& scope) {
    if (const auto found = scope.find(name); found != scope.end()) return found->second;
    const auto [place, is_new] = given_.try_emplace(name);
    if (is_new) {
      const Literal& literal = *values_(name);
      place->second = {&tape_, literal.dtype, literal.shape};
      for (const Number& value : literal.values())
        place->second.elements.push_back(tape_.input(literal.dtype, value));
    }
    return place->second;
  }

  Tape& tape_;
  const Program& program_;
  const Lookup& values_;

  Scope given_;
};

}  // namespace

std::vector<Array> interpret(Tape& tape, const Program& program, std::size_t step,
                             const Lookup& values) {
  return Interpreter(tape, program, values).run(step, {});
}

}  // namespace assay::reference
