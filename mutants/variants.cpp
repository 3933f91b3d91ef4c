// Implementations that are right but different.

#include <algorithm>
#include <cmath>
#include <numbers>

#include "assay/engine/autograd/node.hpp"
#include "assay/engine/engine.hpp"
#include "assay/engine/tensor/literals.hpp"
#include "assay/mutants/rows.hpp"

namespace assay::mutants {
namespace {

using namespace engine;

double pairwise_sum(const Row& row, Round round) {
  if (row.size() == 1) return row.front();
  const auto middle = row.begin() + std::ssize(row) / 2;
  return round(pairwise_sum({row.begin(), middle}, round) +
               pairwise_sum({middle, row.end()}, round));
}

double kahan_sum(const Row& row, Round round) {
  double total = 0, excess = 0;
  for (const double x : row) {
    const double term = round(x - excess), next = round(total + term);
    excess = std::isfinite(next) ? round(round(next - total) - term) : 0;
    total = next;
  }
  return total;
}

double reversed_sum(const Row& row, Round round) {
  return sequential_sum({row.rbegin(), row.rend()}, round);
}

double sum_in_8_lanes(const Row& row, Round round) {
  Row lanes(8);
  for (std::size_t i = 0; i < row.size(); ++i) lanes[i % 8] = round(lanes[i % 8] + row[i]);
  return pairwise_sum(lanes, round);
}

double mean_by_reciprocal(const Row& row, Round round) {
  return sequential_sum(row, round) * round(1 / static_cast<double>(row.size()));
}

double mean_of_shares(Row row, Round round) {
  for (double& x : row) x = round(x / static_cast<double>(row.size()));
  return sequential_sum(row, round);
}

double reversed_product(const Row& row, Round round) {
  double product = 1;
  for (auto x = row.rbegin(); x != row.rend(); ++x) product = round(product * *x);
  return product;
}

Tensors welford_variance(const Call& call) {
  return folded([correction = call.number("correction")](const Row& row, Round round) {
    double mean = 0, squares = 0, count = 0;
    for (const double x : row) {
      const double step = round(x - mean);
      mean = round(mean + round(step / ++count));
      squares = round(squares + round(step * round(x - mean)));
    }
    return std::abs(squares) / std::max(0.0, count - correction);
  })(call);
}

Row online_softmax(Row row, Round round) {
  const auto shifted_exp = [&](double x, double top) { return round(std::exp(round(x - top))); };
  double top = row.front(), total = 0;
  for (const double x : row) {
    if (x > top) total = round(total * shifted_exp(std::exchange(top, x), x));
    total = round(total + shifted_exp(x, top));
  }
  for (double& x : row) x = shifted_exp(x, top) * round(1 / total);
  return row;
}

/// Hillis and Steele's scan, as a GPU does it.
Row scan_by_doubling(Row row, Round round) {
  for (std::size_t reach = 1; reach < row.size(); reach *= 2) {
    for (std::size_t i = row.size() - 1; i >= reach; --i) row[i] = round(row[i] + row[i - reach]);
  }
  return row;
}

Tensor fused_dot(const Call& call) {
  const Tensor x = call.x();
  const std::vector<Number> a = to_literal(x).values(), b = to_literal(call.get("tensor")).values();
  double total = 0;
  for (std::size_t i = 0; i < a.size(); ++i)
    total = Round{x.dtype()}(std::fma(as_double(a[i]), as_double(b[i]), total));
  return full({}, total, x.dtype());
}

Tensor matmul_backwards(const Call& call) {
  const Tensor b = call.get("other");
  return matmul(flip(call.x(), {-1}), flip(b, {b.rank() == 1 ? 0 : -2}));
}

/// An ulp is at least u·|y|, so this moves a result by at most 3.5, and its rounding by half of
/// one.
Implementation within_4_ulps(Tensor (*function)(const Tensor&), double direction) {
  return valued_as([=](const Call& call) {
    const Tensor y = function(widest(call.x()));
    const double u = float_format(call.x().dtype()).unit_roundoff();
    return where(isfinite(y), y + y * (3.5 * u * direction), y);
  });
}

Implementation with_slope_at_zero(double slope) {
  return differentiated_as(
      [=](const Call& call) { return where(eq(call.x(), 0), call.x() * slope, call.y()); });
}

Tensor first_tie_takes_all(const Call& call) {
  const auto dims = call.get<Shape>("dim");
  return dims.size() == 1 ? max(call.x(), dims.front(), call.get<bool>("keepdim")).values
                          : call.y();
}

/// For an operator of two tensors.
bool has_tensor(const Call& call, std::string_view parameter) {
  return call.get<Argument>(parameter).is<Name>();
}

Tensor times_the_reciprocal(const Call& call) {
  if (!has_tensor(call, "other") || call.has("rounding_mode")) return call.y();
  const Tensor b = to(call.get("other"), call.y().dtype());
  return where(logical_and(gt(abs(b), 1e-30), lt(abs(b), 1e30)), call.x() * (1 / b), call.y());
}

/// The first result, by a formula for operands that are all c64 or all c128, and of modest size.
Implementation complex_as(const Formula& formula) {
  return [=](const Call& call) {
    Tensors results = call.results();
    const auto fits = [&](const Tensor& x) {
      return x.dtype() == results.front().dtype() && x.dtype() > DType::c32 && x.size() > 0 &&
             as_double(to_literal(all(lt(abs(x), 1e9))).values().front()) != 0;
    };
    if (std::ranges::all_of(call.operands(), fits))
      results.front() = grafted(formula(call), results.front());
    return results;
  };
}

Tensor four_real_products(const Call& call) {
  if (!has_tensor(call, "other")) return call.y();
  const Tensor a = call.x(), b = call.get("other");
  return complex(real(a) * real(b) - imag(a) * imag(b), real(a) * imag(b) + imag(a) * real(b));
}

Tensor three_real_convolutions(const Call& call) {
  if (call.has("bias")) return call.y();
  const auto of = [&](const Map& part) { return call.with_operands(part).y(); };
  const Tensor reals = of(real), imaginaries = of(imag);
  return complex(reals - imaginaries,
                 of([](const Tensor& z) { return real(z) + imag(z); }) - reals - imaginaries);
}

Tensors silu_with_its_limit(const Call& call) {
  const Tensor y = call.y();
  return {is_floating(y.dtype()) ? grafted(where(eq(call.x(), -HUGE_VAL), 0, y), y) : y};
}

Tensor folded_batch_norm(const Call& call) {
  if (call.get<bool>("training") || call.has("weight") || call.has("bias")) return call.y();
  Shape aligned(call.x().rank() - 1, 1);
  aligned.front() = -1;
  const Tensor factor = reshape(rsqrt(call.get("running_var") + call.number("eps")), aligned);
  const Tensor y = call.x() * factor - reshape(call.get("running_mean"), aligned) * factor;
  return where(isfinite(y), y, call.y());
}

Tensor scaling_both(const Call& call) {
  const double scale =
      call.has("scale") ? call.number("scale") : 1 / std::sqrt(call.x().shape().back());
  if (scale < 1e-3 || scale > 1) return call.y();
  return call.with("query", call.x() * std::sqrt(scale))
      .with("key", call.get("key") * std::sqrt(scale))
      .with("scale", number(1))
      .y();
}

Tensor lerp_from_the_end(const Call& call) {
  if (!has_tensor(call, "weight")) return call.y();
  return call.get("end") - (1 - call.get("weight")) * (call.get("end") - call.x());
}

/// Each even point but the first is the one before it, and a step.
Tensors stepped_arange(const Call& call) {
  const Tensor y = call.y();
  if (y.dtype() != DType::f32 || y.size() < 2) return {y};
  const Tensor stepped = roll(y, {1}) + call.number("step"), places = arange(y.size());
  return {
      where(logical_and(logical_and(eq(remainder(places, 2), 0), gt(places, 0)), isfinite(stepped)),
            stepped, y)};
}

/// Attention is linear in the values, so on the identity it gives its weights.
Tensors rounding_the_weights(const Call& call) {
  const Tensor y = call.y(), value = call.get("value");
  if (!is_16_bit_float(y.dtype()) || y.size() == 0 || call.get<bool>("enable_gqa") ||
      value.shape().end()[-2] > 64)
    return {y};
  Shape square = value.shape();
  square.back() = square.end()[-2];
  const Tensor weights = call.with("value", expand(eye(square.back(), {}, y.dtype()), square)).y();
  return {grafted(matmul(weights, value), y)};
}

/// A reduction of all elements of a plain f32 or f64 tensor, whose gradient is `slope(x, y)`.
Implementation with_slope(Tensor (*slope)(const Call&, const Tensor& x, const Tensor& y)) {
  return differentiated_as([=](const Call& call) {
    Tensor y = call.y();
    const Tensor size = abs(call.x().detached());
    if (y.rank() > 0 || call.x().size() < 3 || call.x().size() > 8 ||
        as_double(to_literal(all(logical_and(gt(size, 0.1), lt(size, 1e4)))).values().front()) == 0)
      return y;
    const auto partials = [=](const Saved& s) {
      return slope(call, s.inputs[0], call.with("input", s.inputs[0]).y());
    };
    return record(
        y.detached(), {call.x()},
        {[=](const Saved& s, std::size_t, const Tensor& g) { return g * partials(s); },
         [=](const Saved& s, std::size_t, const Tensor& t) { return sum(t * partials(s)); },
         Saves::inputs});
  });
}

Tensor from_the_output(const Call&, const Tensor& x, const Tensor& y) { return exp(x - y); }
Tensor by_division(const Call&, const Tensor& x, const Tensor& y) { return y / x; }

Tensor without_the_deviations(const Call& call, const Tensor& x, const Tensor&) {
  return 2 * (x - mean(x)) / (static_cast<double>(x.size()) - call.number("correction"));
}

/// Bluestein's: with w(j) = exp(-πi·j²/n), y[k] = w(k)·Σ x[j]·w(j)·conj(w(k - j)).
Tensors by_chirps(const Call& call) {
  Tensors engines = call.results();
  const Tensor x = call.x();
  if (x.dtype() != DType::c64 || x.rank() != 1 || x.is_traced() || call.has("n") ||
      call.has("norm") || x.size() == 0)
    return engines;
  const auto chirp = [&](const Tensor& j) {
    return to(exp(to(j * j, DType::f64) *
                  std::complex(0.0, -std::numbers::pi / static_cast<double>(x.size()))),
              DType::c64);
  };
  const Tensor j = arange(x.size());
  return {chirp(j) * matmul(conj(chirp(unsqueeze(j, 1) - j)), x * chirp(j))};
}

}  // namespace

Mutants variants() {
  Mutants all{
      {"sum", "sequential", folded(sequential_sum)},
      {"sum", "pairwise", folded(pairwise_sum)},
      {"sum", "kahan", folded(kahan_sum)},
      {"sum", "reversed", folded(reversed_sum)},
      {"sum", "eight-lanes", folded(sum_in_8_lanes)},
      {"mean", "by-reciprocal", folded(mean_by_reciprocal)},
      {"mean", "divides-first", folded(mean_of_shares)},
      {"prod", "reversed", folded(reversed_product)},
      {"cumsum", "by-doubling", scanned(scan_by_doubling)},
      {"var", "welford", welford_variance},
      {"softmax", "online", scanned(online_softmax)},
      {"dot", "fused-multiply-add", valued_as(fused_dot)},
      {"matmul", "backwards", valued_as(matmul_backwards)},
      {"exp", "4-ulps-high", within_4_ulps(engine::exp, 1)},
      {"log", "4-ulps-low", within_4_ulps(engine::log, -1)},
      {"log10", "by-log",
       valued_as([](const Call& call) { return log(call.x()) * std::numbers::log10e; })},
      {"rsqrt", "one-over-sqrt", valued_as([](const Call& call) { return 1 / sqrt(call.x()); })},
      {"tan", "sin-over-cos",
       valued_as([](const Call& call) { return sin(call.x()) / cos(call.x()); })},
      {"layer_norm", "in-f64",
       valued_as([](const Call& call) { return call.with_operands(widest).y(); })},
      {"div", "by-reciprocal", valued_as(times_the_reciprocal)},
      {"mul", "four-real-products", complex_as(four_real_products)},
      {"fft", "by-chirps", by_chirps},
      {"add", "keeps-the-number", valued_as(&Call::y)},
      {"silu", "limit-at-infinity", silu_with_its_limit},
      {"batch_norm", "folded", valued_as(folded_batch_norm)},
      {"scaled_dot_product_attention", "scales-both", valued_as(scaling_both)},
      {"scaled_dot_product_attention", "rounds-weights", rounding_the_weights},
      {"logsumexp", "from-the-output", with_slope(from_the_output)},
      {"prod", "by-division", with_slope(by_division)},
      {"var", "drops-the-deviations", with_slope(without_the_deviations)},
      {"arange", "stepped", stepped_arange},
      {"conv1d", "three-real", complex_as(three_real_convolutions)},
      {"lerp", "from-the-end", valued_as(lerp_from_the_end)},
      {"relu", "slope-one-at-zero", with_slope_at_zero(1)},
      {"relu", "slope-half-at-zero", with_slope_at_zero(0.5)},
      {"abs", "slope-one-at-zero", with_slope_at_zero(1)},
      {"amax", "first-tie-takes-all", differentiated_as(first_tie_takes_all)},
      {"sort", "ties-in-reverse",
       only_if([](const Call& call) { return !call.get<bool>("stable"); }, search_backwards)},
      {"topk", "ties-in-reverse", search_backwards},
  };
  for (Mutant& variant : all) variant.kind = "right but different";
  return all;
}

}  // namespace assay::mutants
