// Implementations that are right but different.

#include <algorithm>
#include <cmath>
#include <numbers>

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
    return squares / std::max(0.0, count - correction);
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

/// An ulp is at least u·|y|, so this moves a result by at most 3.5, and it was within half of one.
Implementation within_4_ulps(Tensor (*function)(const Tensor&), double direction) {
  return valued_as([=](const Call& call) {
    const Tensor y = function(widest(call.x()));
    const double u = float_format(call.x().dtype()).unit_roundoff();
    return where(isfinite(y), y + y * (3 * u * direction), y);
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
