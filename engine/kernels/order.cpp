#include "assay/engine/kernels/order.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

#include "assay/engine/tensor/reader.hpp"

namespace assay::engine {
namespace {

using Positions = std::span<std::int64_t>;

constexpr auto is_nan = [](auto a) { return std::isnan(a); };
constexpr auto ranks_below = [](auto a, auto b) { return a < b || (is_nan(b) && !is_nan(a)); };

template <ComputeType T, class Choose>
void choose_in_rows(const Tensor& x, Positions results, std::size_t count, Choose choose) {
  const std::int64_t length = x.shape().back();
  Reader reader(x, dtype_of<T>);
  for (std::size_t start = 0; start < results.size(); start += count) {
    const T* row = length == 0 ? nullptr : reader.next_as<T>(length);
    choose(std::span<const T>(row, length), results.subspan(start, count));
  }
}

/// Lets `choose(row, positions)` fill `count` results from each row of `x`.
template <class Choose>
Tensor positions(const Tensor& x, const Shape& shape, std::int64_t count, Choose choose) {
  return Tensor::written(DType::i64, shape, [&](std::byte* target) {
    const Positions results(reinterpret_cast<std::int64_t*>(target), element_count(shape));
    if (is_floating(x.dtype())) {
      choose_in_rows<double>(x, results, count, choose);
    } else {
      choose_in_rows<std::int64_t>(x, results, count, choose);
    }
  });
}

template <class Choose>
Tensor positions(const Tensor& x, std::int64_t count, Choose choose) {
  Shape shape = x.shape();
  shape.back() = count;
  return positions(x, shape, count, choose);
}

template <class Find>
Tensor nan_or(const Tensor& x, Find find) {
  return positions(x, 1, [&](auto row, Positions chosen) {
    const auto nan = std::find_if(row.begin(), row.end(), is_nan);
    chosen[0] = nan != row.end() ? nan - row.begin() : find(row);
  });
}

/// A total order of positions: equal elements keep theirs.
template <class T>
auto stable_order(std::span<const T> row, Direction direction) {
  return [=](std::int64_t i, std::int64_t j) {
    if (ranks_below(row[i], row[j])) return direction == Direction::ascending;
    return ranks_below(row[j], row[i]) ? direction == Direction::descending : i < j;
  };
}

/// Fills `order` with positions, split around the one that a sort would put at `rank`.
template <class Order>
auto split_at(std::vector<std::int64_t>& order, std::int64_t rank, Order precedes) {
  std::iota(order.begin(), order.end(), 0);
  std::nth_element(order.begin(), order.begin() + rank, order.end(), precedes);
  return order.begin() + rank;
}

}  // namespace

Tensor sorted_positions(const Tensor& x, std::int64_t count, Direction direction) {
  std::vector<std::int64_t> order;
  return positions(x, count, [&](auto row, Positions chosen) {
    order.resize(row.size());
    const auto precedes = stable_order(row, direction);
    const auto end = split_at(order, count, precedes);
    std::sort(order.begin(), end, precedes);
    std::copy(order.begin(), end, chosen.begin());
  });
}

Tensor greatest_positions(const Tensor& x) {
  return nan_or(x, [](auto row) { return std::max_element(row.begin(), row.end()) - row.begin(); });
}

Tensor least_positions(const Tensor& x) {
  return nan_or(x, [](auto row) { return std::min_element(row.begin(), row.end()) - row.begin(); });
}

Tensor middle_positions(const Tensor& x) {
  std::vector<std::int64_t> order;
  return nan_or(x, [&](auto row) {
    order.resize(row.size());
    return *split_at(order, (std::ssize(row) - 1) / 2, stable_order(row, Direction::ascending));
  });
}

Tensor running_greatest_positions(const Tensor& x) {
  return positions(x, x.shape().back(), [](auto row, Positions chosen) {
    std::int64_t best = 0;
    for (std::int64_t i = 0; i < std::ssize(row); ++i) {
      if (!ranks_below(row[i], row[best])) best = i;
      chosen[i] = best;
    }
  });
}

Tensor insertion_positions(const Tensor& sorted, const Tensor& values, bool after_equals) {
  const std::int64_t count = sorted.rank() == 1 ? values.size() : values.shape().back();
  Reader reader(values, is_floating(sorted.dtype()) ? DType::f64 : DType::i64);
  return positions(sorted, values.shape(), count,
                   [&]<class T>(std::span<const T> row, Positions chosen) {
                     const T* wanted = reader.next_as<T>(count);
                     std::transform(wanted, wanted + count, chosen.begin(), [&](T value) {
                       const auto precedes = [&](T a) {
                         return after_equals ? !ranks_below(value, a) : ranks_below(a, value);
                       };
                       return std::partition_point(row.begin(), row.end(), precedes) - row.begin();
                     });
                   });
}

}  // namespace assay::engine
