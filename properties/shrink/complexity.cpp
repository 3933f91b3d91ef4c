#include "assay/properties/shrink/complexity.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <tuple>

#include "assay/properties/generate/arrangement.hpp"

namespace assay::properties {
namespace {

/// 0 and 1 come first, then small whole numbers, then few bits near 1, then infinities and NaN.
std::int64_t real_cost(double x) {
  if (std::isnan(x)) return 10002;
  const std::int64_t sign = std::signbit(x) ? 1 : 0;
  if (std::isinf(x)) return 10000 + sign;
  if (x == std::trunc(x) && std::abs(x) <= 16)
    return 2 * static_cast<std::int64_t>(std::abs(x)) + sign;
  int exponent = 0;
  const auto significand =
      static_cast<std::uint64_t>(std::ldexp(std::frexp(std::abs(x), &exponent), 53));
  const std::int64_t bits = 53 - std::countr_zero(significand);
  return 40 + 2 * (bits + std::abs(exponent)) + sign;
}

std::int64_t cost(const Number& number) {
  return real_cost(as_double(number)) + real_cost(as_complex(number).imag());
}

/// f32 is the plainest, and every other dtype is tried as one that comes before it here.
std::int64_t cost(DType dtype) {
  constexpr std::array plainest_first{
      DType::f32, DType::f64, DType::bf16,    DType::f16, DType::i64,  DType::i32, DType::i16,
      DType::i8,  DType::u8,  DType::boolean, DType::c64, DType::c128, DType::c32};
  return std::ranges::find(plainest_first, dtype) - plainest_first.begin();
}

std::int64_t cost(const Argument& argument) {
  if (argument.is<Number>()) return 1 + cost(argument.as<Number>());
  if (argument.is<DType>()) return 1 + cost(argument.as<DType>());
  std::int64_t total = 1;
  if (argument.is<Slice>()) {
    for (const auto& part :
         {argument.as<Slice>().start, argument.as<Slice>().stop, argument.as<Slice>().step}) {
      if (part) total += cost(Argument::integer(*part));
    }
  }
  if (argument.is<Argument::List>()) {
    for (const Argument& item : argument.as<Argument::List>()) total += cost(item);
  }
  return total;
}

std::int64_t layout_cost(const Literal& literal) {
  if (literal.is_dense()) return 0;
  const Arrangement arrangement = Arrangement::of(literal);
  std::int64_t total = 1 + arrangement.offset;
  for (std::size_t i = 0; i < arrangement.axes.size(); ++i) {
    const auto& [axis, step, padding] = arrangement.axes[i];
    total += std::abs(step - 1) + padding + (axis + i + 1 == arrangement.axes.size() ? 0 : 1);
  }
  return total;
}

}  // namespace

std::vector<Number> distinct_values(const Literal& literal) {
  const std::vector<Number> values = literal.values();
  std::vector<std::tuple<std::int64_t, std::uint64_t, std::uint64_t, std::size_t>> keys;
  keys.reserve(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (i > 0 && identical(values[i], values[i - 1])) continue;
    const std::complex<double> z = as_complex(values[i]);
    keys.emplace_back(-cost(values[i]), std::bit_cast<std::uint64_t>(z.real()),
                      std::bit_cast<std::uint64_t>(z.imag()), i);
  }
  std::ranges::sort(keys);
  std::vector<Number> distinct;
  for (const auto& key : keys) {
    const Number& value = values[std::get<3>(key)];
    if (distinct.empty() || !identical(distinct.back(), value)) distinct.push_back(value);
  }
  return distinct;
}

Complexity complexity(const Program& program) {
  Complexity total{.steps = std::ssize(program.steps), .inputs = std::ssize(program.inputs)};
  for (const Input& input : program.inputs) {
    // An empty tensor is a feature of its own, so it counts for more than a single element.
    std::int64_t elements = 1;
    for (const std::int64_t size : input.literal.shape) elements *= size == 0 ? 2 : size;
    total.elements += elements;
    total.axes += std::ssize(input.literal.shape);
    total.dtypes += cost(input.literal.dtype);
    total.layouts += layout_cost(input.literal) + (input.shares.empty() ? 0 : 1);
    total.distinct_values += std::ssize(distinct_values(input.literal));
    for (const Number& value : input.literal.values()) total.digits += cost(value);
  }
  total.names_read = std::ssize(program.earlier_calls);
  for (const Step& step : program.steps) {
    total.names_read += step.writes() ? 1 : 0;
    for (std::size_t i = 0; i < step.arguments.size(); ++i) {
      if (step.arguments[i] != step.op->parameters[i].fallback)
        total.arguments += cost(step.arguments[i]);
      if (step.op->parameters[i].takes == Takes::tensors)
        total.names_read += std::ssize(step.arguments[i].names());
    }
  }
  return total;
}

}  // namespace assay::properties
