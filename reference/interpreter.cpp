#include "assay/reference/interpreter.hpp"

#include <algorithm>

#include <list>
#include "assay/reference/between_steps.hpp"
#include "assay/reference/memory.hpp"
#include "assay/reference/ops/families.hpp"
#include "assay/reference/scalar/arithmetic.hpp"
#include "assay/reference/scalar/casts.hpp"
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

bool is_empty(const Array& x) { return x.elements.empty(); }

bool is_in_doubt(const Array& x) {
  return std::ranges::any_of(x.elements, [](Scalar each) {
    return each.ball().is_unknown() || !each.ball().is_finite() || each.node().may_be_nan;
  });
}

/// Whether a step only moves, picks or adds its elements, so that no partial reads a value.
bool has_constant_partials(const Step& step) {
  constexpr std::array<std::string_view, 11> others{
      "neg", "add", "sub", "sum", "cumsum", "trace", "where", "masked_fill", "to", "real", "imag"};
  if (step.is_derivative() || step.op->name == "scatter_reduce") return false;
  return step.op->family == Family::shape || step.op->family == Family::indexing ||
         std::ranges::count(others, step.op->name) > 0;
}

class Interpreter {
 public:
  Interpreter(Tape& tape, const Program& program, const Lookup& values)
      : tape_(tape),
        program_(program),
        values_(values),
        writes_(program.writes()),
        hides_steps_(tape.assumptions().conventions.hides_steps),
        memory_(tape, program,
                [this](const std::string& name) -> const Array& { return named(name, {}); }) {}

  Memory& memory() { return memory_; }

  /// The results of a step, when the back end shows them.
  std::vector<Array> shown(std::size_t index) {
    const Step& step = program_.steps[index];
    shown_ = index;
    std::vector<Array> results = run(index, {});
    if (!hides_steps_ || !writes_ || step.is_derivative()) return results;
    const Scope none;
    for (std::size_t i = 0; i < results.size(); ++i) {
      const auto made = [&](const std::string& name) -> const Array& {
        return name == step.results[i] ? results[i] : named(name, none);
      };
      results[i] = memory_.contents(step.results[i], program_.steps.size(), made);
    }
    return results;
  }

 private:
  std::vector<Array> run(std::size_t index, const Scope& scope) {
    const Step& step = program_.steps[index];
    std::vector<Array> results =
        step.is_derivative() ? differentiate(index, scope) : apply(step, scope);
    require(results.size() == step.results.size(), "results", "it gives {} results here, not {}",
            results.size(), step.results.size());
    return results;
  }

  std::size_t index_of(const Step& step) const { return &step - program_.steps.data(); }

  Memory::Made made_in(const Scope& scope) {
    return [this, &scope](const std::string& name) -> const Array& { return named(name, scope); };
  }

  /// A tensor as a step finds it.
  const Array& read(const std::string& name, const Step& step, const Scope& scope) {
    const Array& x =
        writes_ ? kept_.emplace_back(memory_.contents(name, index_of(step), made_in(scope)))
                : named(name, scope);
    if (hides_steps_ && minds_the_sign_of_zero(step, x))
      return kept_.emplace_back(map(x, with_open_sign));
    std::optional<Array> narrowed = narrowed_operand(step, name, x);
    if (hides_steps_ && index_of(step) != shown_ && name != step.operands().front()) {
      if (const Step* norm = norm_to_fold(program_, step))
        narrowed = folded(step, narrowed.value_or(x), *norm, scope);
    }
    return narrowed ? kept_.emplace_back(std::move(*narrowed)) : x;
  }

  /// A norm's factors are known ahead only if its parameters are inputs.
  Array folded(const Step& step, const Array& x, const Step& norm, const Scope& scope) {
    const std::vector<std::string> names = norm.operands();
    const auto is_input = [&](const std::string& name) { return program_.find_input(name); };
    const Call later = call(norm, scope);
    const bool is_known = !writes_ && std::all_of(names.begin() + 1, names.end(), is_input);
    return with_a_norm_folded(step, x, is_known ? &later : nullptr);
  }

  Call call(const Step& step, const Scope& scope) {
    return {tape_, step,
            [this, &step, &scope](const std::string& name) -> const Array& {
              return read(name, step, scope);
            },
            [this, &step](std::size_t result) -> const Literal* {
              return result < step.results.size() ? values_(step.results[result]) : nullptr;
            }};
  }

  void check_8_bit_floats(const Step& step, const Scope& scope) {
    const auto dtype_of = [&](const std::string& name) { return named(name, scope).dtype; };
    const auto names_byte = [](const Argument& each) {
      return each.is<DType>() && is_8_bit_float(each.as<DType>());
    };
    const std::vector<std::string> names = step.operands();
    if (std::ranges::none_of(step.arguments, names_byte) &&
        std::ranges::none_of(names, is_8_bit_float, dtype_of))
      return;
    if (!step.op->takes_storage_dtypes() || tape_.assumptions().differentiates)
      throw NotModelled("arithmetic in 8 bits");
    if (step.op->family == Family::shape &&
        std::ranges::adjacent_find(names, std::not_equal_to{}, dtype_of) != names.end())
      throw NotModelled("the promotion of an 8-bit float");
  }

  std::vector<Array> apply(const Step& step, const Scope& scope) {
    check_8_bit_floats(step, scope);
    if (step.op->name == "as_strided") return {memory_.strided(index_of(step), made_in(scope))};
    if (hides_steps_) require_separate(step, operands(step, scope));
    try {
      std::vector<Array> results = (*find_formula(step.op->name))(call(step, scope));
      if (hides_steps_ && has_open_nans(step, operands(step, scope), index_of(step) != shown_))
        results.front() = with_unknown_nans(results.front());
      if (!results.empty()) results.front() = narrowed_result(step, std::move(results.front()));
      if (step.writes()) results.front() = memory_.written(index_of(step), results.front());
      return results;
    } catch (const Invalid& invalid) {
      // Libraries return before they look for a kernel, where there is nothing to compute.
      if (invalid.rule.starts_with("dtype") && std::ranges::any_of(operands(step, scope), is_empty))
        throw NotModelled("a dtype that no element has");
      throw;
    }
  }

  std::vector<Array> operands(const Step& step, const Scope& scope) {
    std::vector<Array> all;
    for (const std::string& name : step.operands()) all.push_back(read(name, step, scope));
    return all;
  }

  std::vector<Array> differentiate(std::size_t index, const Scope& outer) {
    const Step& step = program_.steps[index];
    if (writes_) memory_.check_derivative(index);
    Scope scope = outer;
    for (const std::string& name : step.argument("x").names())
      scope[name] = map(named(name, outer), copy);
    std::vector<Array> xs;
    for (const std::string& name : step.argument("x").names()) xs.push_back(scope[name]);
    std::vector<Seed> seeds = replay(differentiated_steps(program_, index), scope);

    const bool reverse = step.op == &vjp_signature();
    const std::vector<Array> ys = call(step, scope).arrays("y");
    const std::vector<Array> directions = call(step, outer).arrays(reverse ? "g" : "t");
    const std::vector<Array>& starts = reverse ? ys : xs;
    const std::vector<Array>& ends = reverse ? xs : ys;
    for (std::size_t i = 0; i < starts.size(); ++i) seed(seeds, starts[i], directions.at(i));
    for (const Array& end : ends)
      require(is_inexact(end.dtype), "derivative.dtype", "{} has no derivative", end.type());
    const auto walk = reverse ? pull_back : push_forward;
    if (std::ranges::any_of(scope, is_empty, &Scope::value_type::second))
      check_partials(seeds, walk);
    check_assumptions(seeds, reverse, !outer.empty());
    std::vector<Scalar> wanted = all_elements(ends);
    const auto count = std::ssize(wanted);
    if (!outer.empty()) std::ranges::transform(seeds, std::back_inserter(wanted), &Seed::at);
    const std::vector<Scalar> found = walk(seeds, wanted);
    on_the_way_.assign(found.begin() + count, found.end());
    return refilled(ends, {found.begin(), found.begin() + count});
  }

  /// A direction must keep what an operator assumes. An enclosing derivative would vary it freely.
  void check_assumptions(const std::vector<Seed>& seeds, bool reverse, bool is_nested) const {
    const std::vector<Scalar> assumed = reverse ? tape_.without_cotangent : tape_.without_tangent;
    if (assumed.empty()) return;
    for (const Scalar derivative : (reverse ? pull_back : push_forward)(seeds, assumed)) {
      if (is_nested || !derivative.ball().is_zero())
        throw NotModelled("a derivative that libraries define only for some directions");
    }
  }

  /// A partial that only an empty tensor meets is still multiplied, by that tensor's sum of 0.
  static void check_partials(const std::vector<Seed>& seeds, decltype(&pull_back) walk) {
    std::vector<Scalar> everywhere(seeds.size());
    std::ranges::transform(seeds, everywhere.begin(), &Seed::at);
    if (is_in_doubt({.elements = walk(seeds, everywhere)}))
      throw NotModelled("a derivative through an empty tensor and a value that is not finite");
  }

  /// Runs the steps into `scope`, and seeds what they give with zero. A library multiplies by its
  /// partials even where the derivative that arrives is zero, and 0 · inf is NaN. An element that
  /// is not known is its own seed, so that nothing through it is known either, unless every partial
  /// is a constant.
  std::vector<Seed> replay(const std::vector<std::size_t>& steps, Scope& scope) {
    std::vector<Seed> seeds;
    const bool reads_values = !std::ranges::all_of(
        steps, [&](std::size_t index) { return has_constant_partials(program_.steps[index]); });
    for (const std::size_t index : steps) {
      const Step& step = program_.steps[index];
      const std::size_t first = tape_.size();
      const std::vector<Array> results = run(index, scope);
      if (reads_values || step.op->position_of("alpha"))
        check_empty_derivative(step, results, scope);
      if (step.is_derivative()) seed_inner_derivative(first, seeds);
      for (std::size_t i = 0; i < results.size(); ++i) {
        // Masks and indices are constants, and stay as the back end had them.
        if (!is_inexact(results[i].dtype)) continue;
        // A later step's partials at a NaN are NaN.
        const Array& own = scope[step.results[i]] = map(results[i], [&](Scalar x) {
          return reads_values && index != steps.back() && x.node().may_be_nan ? undetermined(x)
                                                                              : copy(x);
        });
        const Scalar zero = own.constant(0);
        for (const Scalar x : own.elements)
          seeds.push_back({x, reads_values && x.ball().is_unknown() ? x : zero});
      }
    }
    return seeds;
  }

  /// The tensors inside a derivative step have no names, so all that it left unknown is seeded,
  /// and so are the derivatives of the steps under it, which a later step may have masked.
  void seed_inner_derivative(std::size_t first, std::vector<Seed>& seeds) {
    for (const Scalar x : on_the_way_) seeds.push_back({x, x.constant(0)});
    for (std::size_t n = first; n < tape_.size(); ++n) {
      if (is_inexact(tape_[n].dtype()) && tape_[n].ball().is_unknown())
        seeds.push_back({tape_[n], tape_[n]});
    }
  }

  /// A library may scale an empty sum by a partial that is not finite, where no scalar shows it.
  void check_empty_derivative(const Step& step, std::vector<Array> involved, const Scope& scope) {
    std::ranges::move(operands(step, scope), std::back_inserter(involved));
    for (const Argument& argument : step.arguments) {
      if (argument.is<Number>()) involved.push_back(call(step, scope).array_of(argument));
    }
    if (std::ranges::any_of(involved, is_empty) && std::ranges::any_of(involved, is_in_doubt)) {
      throw NotModelled("a derivative through an empty tensor and a value that is not finite");
    }
  }

  const Array& named(const std::string& name, const Scope& scope) {
    if (const auto found = scope.find(name); found != scope.end()) return found->second;
    if (const auto found = given_.find(name); found != given_.end()) return found->second;
    const Literal* literal = values_(name);
    if (literal == nullptr || (hides_steps_ && program_.find_input(name) == nullptr))
      return fused_away(name);
    Array& given = given_[name] = {&tape_, literal->dtype, literal->shape};
    given.elements.reserve(literal->size());
    for (const Number& value : literal->values())
      given.elements.push_back(tape_.input(literal->dtype, value));
    return given;
  }

  const Array& fused_away(const std::string& name) {
    const auto gives_it = [&](const Step& step) {
      return std::ranges::count(step.results, name) > 0;
    };
    const auto step = std::ranges::find_if(program_.steps, gives_it);
    std::vector<Array> results = run(step - program_.steps.begin(), {});
    if (const DType dtype = results.front().dtype; hides_steps_ && step->op->name == "to" &&
                                                   is_inexact(dtype) && !is_8_bit_float(dtype) &&
                                                   tape_.allows(Allowance::skipped_cast)) {
      results.front() =
          map(call(*step, {}).input(), dtype, [&](Scalar x) { return convert(x, dtype); });
    }
    for (std::size_t i = 0; i < results.size(); ++i) {
      if (step->results[i] == name && hides_steps_) require_settled(results[i]);
      if (step->results[i] == name || is_inexact(results[i].dtype))
        given_[step->results[i]] = map(results[i], stored_or_not);
    }
    return given_.at(name);
  }

  Tape& tape_;
  /// What the latest inner derivative step gave at the steps under it.
  std::vector<Scalar> on_the_way_;
  const Program& program_;
  const Lookup& values_;

  bool writes_, hides_steps_;
  std::size_t shown_ = 0;
  Memory memory_;
  Scope given_;
  /// What steps have read, where that is not what was made.
  std::list<Array> kept_;
};

}  // namespace

std::vector<Array> interpret(Tape& tape, const Program& program, std::size_t step,
                             const Lookup& values) {
  return Interpreter(tape, program, values).shown(step);
}

std::map<std::string, Home> homes_of(const Program& program, const Lookup& values) {
  Tape tape;
  Interpreter interpreter(tape, program, values);
  std::map<std::string, Home> homes;
  for (const Input& input : program.inputs)
    homes[input.name] = interpreter.memory().home_of(input.name);
  for (const Step& step : program.steps) {
    for (const std::string& name : step.results) homes[name] = interpreter.memory().home_of(name);
  }
  return homes;
}

}  // namespace assay::reference
