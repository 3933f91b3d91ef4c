// Faults that lose digits.

#include <cmath>
#include <numbers>

#include "assay/engine/engine.hpp"
#include "assay/mutants/faults/kinds.hpp"
#include "assay/mutants/rows.hpp"

namespace assay::mutants {
namespace {

using namespace engine;

Condition in(DType dtype) {
  return [=](const Call& call) { return call.x().dtype() == dtype; };
}

Map through(DType narrow, DType wide) {
  return [=](const Tensor& x) { return x.dtype() == wide ? to(to(x, narrow), wide) : x; };
}

Implementation summed_in(DType accumulator, DType dtype) {
  return only_if(in(dtype),
                 folded([=](const Row& row, Round) { return sequential_sum(row, {accumulator}); }));
}

Row running_sum_in_bf16(Row row, Round /*round*/) {
  for (std::size_t i = 1; i < row.size(); ++i) row[i] = Round{DType::bf16}(row[i - 1] + row[i]);
  return row;
}

/// For an operator of one tensor.
Implementation as(const Map& map) {
  return valued_as([=](const Call& call) { return map(call.x()); });
}

Tensor variance_by_squares(const Call& call) {
  const Tensor x = call.x();
  const auto dims = call.get<Shape>("dim");
  const bool keep = call.get<bool>("keepdim");
  const Tensor total = sum(x, dims, keep);
  const std::int64_t count = x.size() / total.size();
  const double freedom = static_cast<double>(count) - call.number("correction");
  return freedom > 0 ? (sum(x * x, dims, keep) - total * total / count) / freedom : call.y();
}

Tensor softmax_without_shift(const Call& call) {
  return exp(call.x()) / sum(exp(call.x()), {call.get<std::int64_t>("dim")}, true);
}

Tensor gelu_by_tanh(const Tensor& x, double cubic) {
  return x * 0.5 * (tanh((x + x * x * x * cubic) * std::sqrt(2 / std::numbers::pi)) + 1);
}

bool is_approximate(const Call& call) {
  return call.get<Approximation>("approximate") == Approximation::tanh;
}

}  // namespace

Mutants low_precision() {
  using enum DType;
  return {
      {"sum", "f16-accumulator", summed_in(f16, f16)},
      {"sum", "bf16-accumulator", summed_in(bf16, bf16)},
      {"nansum", "f32-accumulator-for-f64", summed_in(f32, f64)},
      {"cumsum", "bf16-accumulator", only_if(in(bf16), scanned(running_sum_in_bf16))},
      {"matmul", "ten-bit-operands", with_operands(through(f16, f32))},
      {"linear", "bf16-operands", with_operands(through(bf16, f32))},
      {"erf", "f64-through-f32", with_result(through(f32, f64))},
      {"tanh", "gradient-through-f32", with_gradient(through(f32, f64))},
      {"add", "alpha-in-f32", with_call([](const Call& call) {
         const auto alpha = call.get<Number>("alpha");
         return category(alpha) == Category::floating ? call.with("alpha", {nearest(f32, alpha)})
                                                      : call;
       })},
      {"abs", "i64-through-f64",
       only_if(in(i64),
               [](const Call& call) {
                 return Tensors{to(to(call.y() % (std::int64_t{1} << 62), f64), i64) +
                                (call.y() - call.y() % (std::int64_t{1} << 62))};
               })},
  };
}

Mutants unstable_formulas() {
  return {
      {"expm1", "exp-minus-one", as([](const Tensor& x) { return exp(x) - 1; })},
      {"log1p", "log-of-one-plus", as([](const Tensor& x) { return log(x + 1); })},
      {"sinh", "difference-of-exps", as([](const Tensor& x) { return (exp(x) - exp(-x)) / 2; })},
      {"asinh", "by-log", as([](const Tensor& x) { return log(x + sqrt(x * x + 1)); })},
      {"erfc", "one-minus-erf", as([](const Tensor& x) { return 1 - erf(x); })},
      {"tanh", "by-sigmoid", as([](const Tensor& x) { return sigmoid(x * 2) * 2 - 1; })},
      {"logsigmoid", "log-of-sigmoid", as([](const Tensor& x) { return log(sigmoid(x)); })},
      {"var", "mean-of-squares", valued_as(variance_by_squares)},
      {"softmax", "no-shift", valued_as(softmax_without_shift)},
      {"log_softmax", "log-of-softmax", valued_as([](const Call& call) {
         return log(softmax(call.x(), call.get<std::int64_t>("dim")));
       })},
      {"logsumexp", "no-shift", valued_as([](const Call& call) {
         return log(sum(exp(call.x()), call.get<Shape>("dim"), call.get<bool>("keepdim")));
       })},
      {"fmod", "by-quotient", valued_as([](const Call& call) {
         const auto divisor = call.get<Operand>("other");
         return call.x() - trunc(call.x() / divisor) * divisor;
       })},
  };
}

Mutants wrong_constants() {
  // NOLINTBEGIN(modernize-use-std-numbers): these are meant to be wrong.
  return {
      {"log2", "ln-2", as([](const Tensor& x) { return log(x) / 0.69316718; })},
      {"log10", "ln-10", as([](const Tensor& x) { return log(x) / 2.30268509; })},
      {"sinc", "pi", as([](const Tensor& x) { return sinc(x * (3.14169265 / std::numbers::pi)); })},
      {"hardsigmoid", "one-sixth", with_result([](const Tensor& y) { return y * (0.16667 * 6); })},
      {"gelu", "cubic-term",
       only_if(is_approximate, as([](const Tensor& x) { return gelu_by_tanh(x, 0.044716); }))},
      {"erf", "slope", with_gradient([](const Tensor& g) {
         return g * (1.12847917 / (2 * std::numbers::inv_sqrtpi));
       })},
      {"layer_norm", "eps", with_call([](const Call& call) {
         return call.with("eps", number(call.number("eps") * 1.0001));
       })},
  };
  // NOLINTEND(modernize-use-std-numbers)
}

}  // namespace assay::mutants
