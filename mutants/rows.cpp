#include "assay/mutants/rows.hpp"

#include <algorithm>

#include "assay/engine/ops/shape.hpp"
#include "assay/engine/tensor/literals.hpp"

namespace assay::mutants {
namespace {

using namespace engine;

/// The axes of the first argument with those of `dim` last, and how many elements those span.
std::pair<Shape, std::int64_t> rows_last(const Call& call) {
  const Shape shape = call.x().shape();
  const auto dim = call.get<Argument>("dim");
  const Shape dims = dim.is_integer() ? Shape{dim.as_integer()} : call.get<Shape>("dim");
  Shape order, along;
  std::int64_t length = 1;
  for (std::int64_t axis = 0; axis < std::ssize(shape); ++axis) {
    const bool is_along = dims.empty() || std::ranges::count(dims, axis) > 0 ||
                          std::ranges::count(dims, axis - std::ssize(shape)) > 0;
    (is_along ? along : order).push_back(axis);
    if (is_along) length *= shape[axis];
  }
  order.insert(order.end(), along.begin(), along.end());
  return {order, length};
}

Tensor by_rows(const Tensor& x, std::int64_t length, const Scan& scan, const Shape& shape) {
  const std::vector<Number> elements = to_literal(x).values();
  std::vector<Number> results;
  for (auto first = elements.begin(); first != elements.end(); first += length) {
    Row row(length);
    std::transform(first, first + length, row.begin(), as_double);
    for (const double result : scan(row, {x.dtype()})) results.emplace_back(result);
  }
  return from_literal(Literal::of(x.dtype(), shape, results));
}

}  // namespace

Implementation folded(const Fold& fold) {
  return valued_as([=](const Call& call) {
    const auto [order, length] = rows_last(call);
    const auto scan = [&](const Row& row, Round round) { return Row{fold(row, round)}; };
    return by_rows(permute(call.x(), order), length, scan, call.y().shape());
  });
}

Implementation scanned(const Scan& scan) {
  return valued_as([=](const Call& call) {
    const auto [order, length] = rows_last(call);
    const Tensor x = permute(call.x(), order);
    Shape back(order.size());
    for (std::int64_t axis = 0; axis < std::ssize(order); ++axis) back[order[axis]] = axis;
    return permute(by_rows(x, length, scan, x.shape()), back);
  });
}

double sequential_sum(const Row& row, Round round) {
  double total = 0;
  for (const double x : row) total = round(total + x);
  return total;
}

double largest(const Row& row, Round /*round*/) { return std::ranges::max(row); }

}  // namespace assay::mutants
