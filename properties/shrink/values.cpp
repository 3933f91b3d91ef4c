// The passes that make elements plainer, and their dtypes.

#include <algorithm>
#include <cmath>
#include <functional>
#include <set>

#include "assay/properties/shrink/complexity.hpp"
#include "assay/properties/shrink/passes.hpp"

namespace assay::properties {
namespace {

/// More distinct values than this are first thinned out in bulk.
constexpr std::size_t most_values_tried = 12;

Literal mapped(const Literal& literal, DType dtype,
               const std::function<Number(std::size_t, const Number&)>& f) {
  std::vector<Number> values = literal.values();
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = f(i, values[i]);
  return Literal::of(dtype, literal.shape, values, literal.layout);
}

void add_mapped(Candidates& candidates, const Program& program, std::size_t input,
                const std::function<Number(std::size_t, const Number&)>& f) {
  const Literal& literal = program.inputs[input].literal;
  candidates.emplace_back(program).inputs[input].literal = mapped(literal, literal.dtype, f);
}

std::vector<double> simpler_reals(double x) {
  std::vector<double> plainer{0, 1, -1, 2, std::abs(x)};
  if (std::isnan(x)) plainer.push_back(INFINITY);
  if (!std::isfinite(x) || x == 0) return plainer;
  int exponent = 0;
  const double significand = std::frexp(x, &exponent);
  plainer.push_back(std::trunc(x));
  for (int cut = exponent / 2; cut != 0; cut /= 4)
    plainer.push_back(std::ldexp(significand, exponent - cut));
  for (const int bits : {1, 2, 4, 8, 16}) {
    plainer.push_back(std::ldexp(std::trunc(std::ldexp(significand, bits)), exponent - bits));
  }
  return plainer;
}

/// A value that lies in the range of `to` about where `value` lies in that of `from`.
Number rescaled(const Number& value, DType from, DType to) {
  if (category(from) == Category::integer && category(to) == Category::integer) {
    const std::int64_t whole = std::get<std::int64_t>(value);
    if (whole == integer_range(from).lowest && whole != 0) return integer_range(to).lowest;
    return whole == integer_range(from).highest ? integer_range(to).highest : whole;
  }
  if (!is_inexact(from) || !is_inexact(to)) return value;
  const auto rescale = [&](double x) {
    int exponent = 0;
    const double significand = std::frexp(x, &exponent);
    if (!std::isfinite(x) || std::abs(exponent) < float_format(from).max_exponent / 3) return x;
    const double moved = std::ldexp(significand, exponent * (float_format(to).max_exponent + 1) /
                                                     (float_format(from).max_exponent + 1));
    return std::clamp(moved, -float_format(to).largest(), float_format(to).largest());
  };
  return std::complex(rescale(as_double(value)), rescale(as_complex(value).imag()));
}

/// An overflow that barely happens becomes one that surely does, and survives further shrinking.
Number saturated(const Number& value, DType from, DType to) {
  if (!is_inexact(from) || !is_inexact(to)) return value;
  const auto saturate = [&](double x) {
    const bool huge = std::isfinite(x) && std::abs(x) > std::sqrt(float_format(from).largest());
    return huge ? std::copysign(float_format(to).largest(), x) : x;
  };
  return std::complex(saturate(as_double(value)), saturate(as_complex(value).imag()));
}

Number unchanged(const Number& value, DType, DType) { return value; }

Program retyped(Program program, DType from, DType to,
                Number (*carry)(const Number&, DType, DType)) {
  for (Input& input : program.inputs) {
    if (input.literal.dtype != from) continue;
    input.literal = mapped(input.literal, to,
                           [&](auto, const Number& value) { return carry(value, from, to); });
  }
  for (Step& step : program.steps)
    std::ranges::replace(step.arguments, Argument{from}, Argument{to});
  return program;
}

}  // namespace

std::vector<Number> simpler_numbers(const Number& number) {
  std::vector<Number> plainer;
  const std::complex<double> z = as_complex(number);
  if (category(number) == Category::boolean) return {false};
  if (const auto* whole = std::get_if<std::int64_t>(&number)) {
    for (const std::int64_t n : Shape{0, 1, -1, 2, *whole >> 32, *whole / 256, *whole / 2,
                                      *whole - (*whole > 0 ? 1 : -1)}) {
      plainer.emplace_back(n);
    }
    return plainer;
  }
  for (const double re : simpler_reals(z.real())) {
    plainer.push_back(category(number) == Category::complex ? Number(std::complex(re, z.imag()))
                                                            : Number(re));
  }
  if (category(number) == Category::complex) {
    for (const double im : simpler_reals(z.imag()))
      plainer.emplace_back(std::complex(z.real(), im));
  }
  return plainer;
}

Candidates filled_with_the_culprit(const Failing& failing) {
  Candidates candidates;
  if (!failing.element) return candidates;
  Program& filled = candidates.emplace_back(failing.program);
  for (Input& input : filled.inputs) {
    if (input.literal.size() == 0) continue;
    const Number culprit = input.literal.values()[*failing.element % input.literal.size()];
    input.literal = mapped(input.literal, input.literal.dtype, [&](auto, auto) { return culprit; });
  }
  return candidates;
}

Candidates plainer_dtypes(const Failing& failing) {
  std::set<DType> present;
  for (const Input& input : failing.program.inputs) present.insert(input.literal.dtype);
  Candidates candidates;
  for (const DType from : present) {
    std::vector<DType> targets{DType::f32, is_inexact(from) ? DType::bf16 : DType::i64, DType::c64};
    targets.insert(targets.end(), present.begin(), present.end());
    for (const DType to : targets) {
      for (const auto carry : {unchanged, rescaled, saturated}) {
        candidates.push_back(retyped(failing.program, from, to, carry));
      }
    }
  }
  return candidates;
}

Candidates fewer_distinct_values(const Failing& failing) {
  const Program& program = failing.program;
  Candidates candidates;
  for (std::size_t input = 0; input < program.inputs.size(); ++input) {
    const std::vector<Number> distinct = distinct_values(program.inputs[input].literal);
    if (distinct.size() < 2) continue;
    std::vector<Number> fills{0.0, 1.0, distinct.back()};
    fills.insert(fills.end(), distinct.begin(),
                 distinct.begin() + std::min<std::ptrdiff_t>(4, std::ssize(distinct)));
    for (const Number& fill : fills)
      add_mapped(candidates, program, input, [&](auto, auto) { return fill; });

    const std::size_t count = program.inputs[input].literal.size();
    for (std::size_t parts = 2; parts <= 16 && parts <= count; parts *= 2) {
      for (std::size_t part = 0; part < parts; ++part) {
        add_mapped(candidates, program, input, [&](std::size_t i, const Number& value) {
          return i * parts / count == part ? distinct.back() : value;
        });
      }
    }
  }
  return candidates;
}

Candidates simpler_values(const Failing& failing) {
  const Program& program = failing.program;
  Candidates candidates;
  for (std::size_t input = 0; input < program.inputs.size(); ++input) {
    add_mapped(candidates, program, input, [](auto, const Number& value) {
      return std::complex(std::round(as_double(value)), std::round(as_complex(value).imag()));
    });
    std::vector<Number> distinct = distinct_values(program.inputs[input].literal);
    distinct.resize(std::min(distinct.size(), most_values_tried));
    for (const Number& old : distinct) {
      for (const Number& plain : simpler_numbers(old)) {
        const auto replace = [&](auto, const Number& value) {
          return identical(value, old) ? plain : value;
        };
        add_mapped(candidates, program, input, replace);
        // A tie across operands survives only if all of them change.
        Program everywhere = program;
        for (Input& each : everywhere.inputs)
          each.literal = mapped(each.literal, each.literal.dtype, replace);
        for (Step& step : everywhere.steps)
          std::ranges::replace(step.arguments, Argument{old}, Argument{plain});
        if (everywhere != candidates.back()) candidates.push_back(std::move(everywhere));
      }
    }
  }
  return candidates;
}

}  // namespace assay::properties
