#include "assay/fuzz/findings/diagnosis.hpp"

#include <algorithm>

#include "assay/core/storages.hpp"
#include "assay/oracles/judging/comparison.hpp"
#include "assay/properties/generate/random.hpp"

namespace assay::fuzz {
namespace {

using Change = std::function<Number(const Number&)>;

Literal with_values(const Literal& x, DType dtype, const Change& change) {
  std::vector<Number> values = x.values();
  for (Number& value : values) value = nearest(dtype, change(value));
  return Literal::of(dtype, x.shape, values, x.layout);
}

/// An option or an operand of 0, such as a scale, is as special as an element of 0.
void replace_zero_numbers(Step& step, properties::Random& random) {
  for (std::size_t i = 0; i < step.arguments.size(); ++i) {
    const Parameter& parameter = step.op->parameters[i];
    Argument& argument = step.arguments[i];
    if (!argument.is<Number>() || as_complex(argument.as<Number>()) != 0.0 ||
        argument == parameter.fallback)
      continue;
    // An operand keeps its kind, which decides the result's dtype.
    if (parameter.takes == Takes::operand && argument.is_integer())
      argument = Argument::integer(2);
    else if (parameter.takes == Takes::operand
                 ? category(argument.as<Number>()) == Category::floating
                 : parameter.takes == Takes::number && parameter.fallback)
      argument = {Number(random.uniform(0.1, 0.9))};
  }
}

/// One tensor as two operands ties at every element, whatever its values. So its second use
/// becomes a multiple of it, through which a derivative still flows. `place` follows its step.
Program without_ties(const Program& program, std::size_t& place) {
  Program untied = program;
  untied.steps.clear();
  const std::size_t given = place;
  for (std::size_t i = 0; i < program.steps.size(); ++i) {
    Step step = program.steps[i];
    std::set<std::string> used;
    for (Argument& argument : step.arguments) {
      if (step.is_derivative() || !argument.is<Name>()) continue;
      const Input* x = program.find_input(argument.as<Name>().text);
      if (x == nullptr || used.insert(x->name).second || !is_inexact(x->literal.dtype) ||
          x->literal.layout != Layout::dense(x->literal.shape))
        continue;
      const std::string twin = x->name + "_twin" + std::to_string(untied.steps.size());
      untied.steps.push_back({{twin}, find_signature("mul"), {argument, {Number(0.75)}}});
      argument = {Name{twin}};
    }
    if (i == given) place = untied.steps.size();
    untied.steps.push_back(std::move(step));
  }
  return untied;
}

/// Every other turn keeps inside the domains of logarithms, roots and inverse functions.
Program with_ordinary_values(Program program, int turn) {
  properties::Random random(turn);
  const double least = program.steps.front().op->domain == Domain::above_one ? 1.1 : 0.1;
  const auto draw = [&] {
    return turn % 2 == 0 ? random.normal() : random.uniform(least, least + 0.8);
  };
  for (Input& input : program.inputs) {
    if (!is_inexact(input.literal.dtype)) continue;
    input.literal = with_values(input.literal, input.literal.dtype, [&](const Number&) {
      const double real = draw();
      return Number(std::complex(real, draw()));
    });
  }
  if (std::ranges::any_of(program.inputs,
                          [](const Input& x) { return is_inexact(x.literal.dtype); })) {
    for (Step& step : program.steps) replace_zero_numbers(step, random);
  }
  return settled(std::move(program));
}

Shape broadcast_of(Shape a, Shape b) {
  if (a.size() < b.size()) std::swap(a, b);
  std::transform(b.rbegin(), b.rend(), a.rbegin(), a.rbegin(),
                 [](std::int64_t x, std::int64_t y) { return x == 1 ? y : x; });
  return a;
}

/// Python broadcasts the operands of mse_loss itself, so ATen never meets two shapes.
Program as_python_calls_it(const Program& program) {
  Program called = program;
  called.steps.clear();
  for (Step step : program.steps) {
    const auto input = [&](std::size_t i) {
      return program.find_input(step.arguments[i].as<Name>().text);
    };
    if (step.op->name == "mse_loss" && input(0) != nullptr && input(1) != nullptr &&
        input(0)->literal.shape != input(1)->literal.shape) {
      const Shape shape = broadcast_of(input(0)->literal.shape, input(1)->literal.shape);
      for (std::size_t i = 0; i < 2; ++i) {
        const std::string wide = step.results.front() + "_operand" + std::to_string(i);
        called.steps.push_back(
            {{wide}, find_signature("expand"), {step.arguments[i], Argument::integers(shape)}});
        step.arguments[i] = {Name{wide}};
      }
    }
    called.steps.push_back(std::move(step));
  }
  return called;
}

DType in_32_bits(DType dtype) {
  return dtype == DType::f64 ? DType::f32 : dtype == DType::c128 ? DType::c64 : dtype;
}

class Suspect {
 public:
  Suspect(const Failure& failure, const oracles::Mismatch& at, const Literal& actual,
          const Conventions& conventions)
      : failure_(failure), at_(at), actual_(actual), conventions_(conventions) {}

  /// An error far below f32's roundings has another cause, and so has an input past its range.
  bool works_in_f32() const {
    Program program = failure_.program;
    for (Input& input : program.inputs) {
      const DType dtype = input.literal.dtype;
      if (!is_inexact(dtype)) continue;
      const auto is_vast = [](const Number& x) { return std::abs(as_complex(x)) > 3e38; };
      if (in_32_bits(dtype) == dtype || std::ranges::any_of(input.literal.values(), is_vast))
        return false;
      input.literal = with_values(input.literal, in_32_bits(dtype), std::identity{});
    }
    return in_32_bits(at_.dtype) != at_.dtype && failure_.error() > 0x1p-36 &&
           gives(program, conventions_);
  }

  bool adds_in_16_bits() const {
    Conventions conventions = conventions_;
    conventions.accumulates_in_16_bits = true;
    return is_16_bit_float(at_.dtype) && gives(failure_.program, conventions);
  }

  bool ignores_strides() const {
    return with_some_input([](Literal& x) {
      const Layout dense{Layout::dense(x.shape).strides, x.layout.offset};
      if (x.layout == dense || dense.extent(x.shape) * byte_size(x.dtype) > std::ssize(x.storage))
        return false;
      x.layout = dense;
      return true;
    });
  }

  bool misplaces_a_conjugate() const {
    const Change conjugate = [](const Number& z) { return Number(std::conj(as_complex(z))); };
    Program program = failure_.program;
    for (Step& step : program.steps) {
      for (Argument& argument : step.arguments) {
        if (argument.is<Number>() && category(argument.as<Number>()) == Category::complex)
          argument = {conjugate(argument.as<Number>())};
      }
    }
    return gives(program, conventions_) || with_some_complex_input(conjugate);
  }

  bool drops_imaginary_parts() const {
    return with_some_complex_input([](const Number& z) { return Number(as_double(z)); });
  }

 private:
  bool with_some_input(const std::function<bool(Literal&)>& alter) const {
    for (std::size_t i = 0; i < failure_.program.inputs.size(); ++i) {
      Program program = failure_.program;
      if (alter(program.inputs[i].literal) && gives(program, conventions_)) return true;
    }
    return false;
  }

  bool with_some_complex_input(const Change& change) const {
    return with_some_input([&](Literal& x) {
      if (is_complex(x.dtype)) x = with_values(x, x.dtype, change);
      return is_complex(x.dtype);
    });
  }

  /// An unchanged program gives nothing new, whatever its bound on each element admits.
  bool gives(const Program& program, const Conventions& conventions) const try {
    if (program == failure_.program && conventions == conventions_) return false;
    const reference::Values inputs = reference::inputs_of(program);
    const reference::TrueTensor truth =
        reference::evaluate(program, failure_.step, reference::lookup_in(inputs), {conventions})
            .at(at_.result);
    const std::vector<Number> values = actual_.values();
    if (truth.shape != actual_.shape || truth.elements[at_.element].is_unknown()) return false;
    return std::ranges::equal(
        truth.elements, values, [&](const reference::TrueElement& element, const Number& value) {
          return oracles::admits(element, nearest(truth.dtype, value), truth.dtype);
        });
  } catch (const std::logic_error&) {
    return false;
  }

  const Failure& failure_;
  const oracles::Mismatch& at_;
  const Literal& actual_;
  const Conventions& conventions_;
};

}  // namespace

void try_ordinary_values(Finding& finding, const Failure& failure, oracles::Backend& backend) {
  const bool is_crash = failure.judgement.verdict == Verdict::crash;
  const bool is_dear = is_crash || backend.declaration().fuses || finding.elements > 1024;
  const oracles::Declaration& declared = backend.declaration();
  // A further step would change what a compiler fuses, and what a write reaches.
  const bool unties = !declared.fuses && !uses_memory(failure.program) &&
                      std::ranges::count(declared.operators, "mul") > 0;
  std::size_t step = failure.step;
  const Program untied = unties ? without_ties(failure.program, step) : failure.program;
  Rate rate;
  for (int turn = 0; turn < (is_dear ? 2 : 8); ++turn) {
    const Program program = with_ordinary_values(untied, turn);
    const std::vector<oracles::Judgement> judgements = oracles::judge(backend, program);
    if (step >= judgements.size()) continue;
    const Verdict verdict = judgements[step].verdict;
    rate.runs += verdict == Verdict::ok || is_finding(verdict) ? 1 : 0;
    if (!is_finding(verdict) || verdict == Verdict::fragile ||
        (verdict == Verdict::crash) != is_crash)
      continue;
    ++rate.failures;
    finding.ordinary_error =
        std::max(finding.ordinary_error, Failure{program, step, judgements[step]}.error());
  }
  finding.ordinary = rate;
}

bool passes_through_python(const Failure& failure, oracles::Backend& backend) {
  if (!is_libtorch(backend.declaration().name)) return false;
  const Program called = as_python_calls_it(failure.program);
  return called.steps.size() > failure.program.steps.size() &&
         std::ranges::count(oracles::judge(backend, called), Verdict::ok,
                            &oracles::Judgement::verdict) == std::ssize(called.steps);
}

std::string_view mistake_behind(const Failure& failure, const Literal& actual,
                                const Conventions& conventions) {
  // Where only all elements together are wrong, a bound on each would admit any mistake.
  if (!failure.judgement.mismatch || failure.judgement.verdict == Verdict::fragile ||
      failure.judgement.reason.starts_with("on the whole"))
    return {};
  const Suspect suspect(failure, *failure.judgement.mismatch, actual, conventions);
  if (suspect.ignores_strides()) return strides_ignored;
  if (suspect.works_in_f32()) return worked_in_f32;
  if (suspect.adds_in_16_bits()) return sums_in_16_bits;
  if (suspect.misplaces_a_conjugate()) return conjugate_missing;
  return suspect.drops_imaginary_parts() ? imaginary_part_dropped : std::string_view();
}

}  // namespace assay::fuzz
