#include "assay/engine/ops/creation.hpp"

#include <cmath>
#include <cstring>

#include "assay/engine/tensor/promotion.hpp"
#include "assay/engine/tensor/tabulate.hpp"

namespace assay::engine {
namespace {

/// Holds the difference of any two 64-bit integers.
__extension__ using Wide = __int128;

template <ComputeType T>
T value_of(const Operand& number) {
  return first_element<T>(number.tensor());
}

/// ⌈(end - start) / step⌉, for the call's three numbers. It is exact if they and `dtype` are
/// integers, and otherwise worked in doubles, whose rounding PyTorch's lengths depend on.
std::int64_t range_length(const Call& call, DType dtype) {
  const Operands& numbers = call.operands;
  const auto start = value_of<double>(numbers[0]), end = value_of<double>(numbers[1]);
  const auto step = value_of<double>(numbers[2]);
  call.require(step > 0 || step < 0, "the step cannot be 0 or NaN");
  call.require(std::isfinite(start) && std::isfinite(end), "the bounds must be finite");
  call.require(step > 0 ? start <= end : start >= end, "the step leads away from the end");
  double length = std::ceil((end - start) / step);
  if (!is_inexact(dtype) && !is_inexact(result_type(numbers))) {
    const Wide span = Wide{value_of<std::int64_t>(numbers[1])} - value_of<std::int64_t>(numbers[0]);
    const Wide stride = value_of<std::int64_t>(numbers[2]);
    call.require(span * stride >= 0, "the step leads away from the end");
    const Wide whole_steps = span / stride;
    length = static_cast<double>(whole_steps + (span % stride != 0 ? 1 : 0));
  }
  call.require(length < 0x1p63, "the length overflows");
  return static_cast<std::int64_t>(length);
}

/// Point i of `steps`, measured from the nearer end so that both ends are exact.
double interpolated(double start, double end, std::int64_t i, std::int64_t steps) {
  const auto intervals = static_cast<double>(steps - 1);
  const double step =
      std::isinf(end - start) ? end / intervals - start / intervals : (end - start) / intervals;
  const bool is_early = i < steps / 2;
  const auto distance = static_cast<double>(is_early ? i : i - (steps - 1));
  const double origin = is_early ? start : end;
  return distance == 0 ? origin : origin + step * distance;
}

}  // namespace

Tensor full(const Shape& shape, const Number& value, std::optional<DType> dtype) {
  const Call call{"full", {value}};
  const Operand& fill = call.operands.front();
  const DType result = dtype.value_or(result_type(call.operands));
  if (std::ranges::any_of(shape, [](std::int64_t size) { return size < 0; })) {
    call.refuse(shape_text(shape) + " has a negative size");
  }
  require_fits(call, fill, result);
  return copy_as(broadcast_view(copy_as(fill.tensor(), result), shape), result);
}

Tensor arange(const Number& start, const std::optional<Number>& end, const Number& step,
              std::optional<DType> dtype) {
  const Call call{"arange", {end ? start : Number{std::int64_t{0}}, end.value_or(start), step}};
  const DType result = dtype.value_or(promote(result_type(call.operands), DType::i64));
  call.require_defined(result != DType::boolean && !is_complex(result), result);
  for (const Operand& number : call.operands) require_fits(call, number, DType::f64);
  const std::int64_t length = range_length(call, result);
  const Operand &first = call.operands[0], &stride = call.operands[2];
  if (is_floating(result)) {
    return tabulate<double>(
        length, result, [from = value_of<double>(first), by = value_of<double>(stride)](auto i) {
          return from + by * static_cast<double>(i);
        });
  }
  require_fits(call, first, DType::i64);
  require_fits(call, stride, DType::i64);
  return tabulate<std::uint64_t>(
      length, result,
      [from = value_of<std::uint64_t>(first),
       by = value_of<std::uint64_t>(stride)](std::uint64_t i) { return from + by * i; });
}

Tensor linspace(const Number& start, const Number& end, std::int64_t steps,
                std::optional<DType> dtype) {
  const Call call{"linspace", {start, end}};
  const DType inferred = promote(result_type(call.operands), DType::f32);
  const DType result = dtype.value_or(inferred);
  call.require(steps >= 0, "steps cannot be negative");
  call.require(is_complex(result) || !is_complex(inferred), "complex ends need a complex dtype");
  if (steps == 0) return zeros({0}, result);
  require_fits(call, start, result);
  if (steps == 1) return full({1}, start, result);
  call.require_defined(result != DType::boolean && result != DType::c32, result);
  require_fits(call, end, result);
  const auto from = value_of<Complex>(full({}, start, result));
  const auto to = value_of<Complex>(full({}, end, result));
  return tabulate<Complex>(steps, result, [&](std::int64_t i) {
    return Complex(interpolated(from.real(), to.real(), i, steps),
                   interpolated(from.imag(), to.imag(), i, steps));
  });
}

Tensor eye(std::int64_t n, std::optional<std::int64_t> m, std::optional<DType> dtype) {
  const std::int64_t columns = m.value_or(n);
  Call{"eye", {n, columns}}.require(n >= 0 && columns >= 0, "a size cannot be negative");
  const Tensor one = ones({}, dtype.value_or(DType::f32));
  const std::int64_t width = byte_size(one.dtype());
  return Tensor::written(one.dtype(), {n, columns}, [&](std::byte* target) {
    std::memset(target, 0, n * columns * width);
    for (std::int64_t i = 0; i < std::min(n, columns); ++i) {
      std::memcpy(target + (i * columns + i) * width, one.data(), width);
    }
  });
}

}  // namespace assay::engine
