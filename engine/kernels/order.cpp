#include "assay/engine/kernels/order.hpp"

#include <algorithm>
#include <cmath>
#include <span>

#include "assay/engine/machine/parallel.hpp"
#include "assay/engine/tensor/reader.hpp"

namespace assay::engine {
namespace {

using Positions = std::span<std::int64_t>;

constexpr auto is_nan = [](auto a) { return std::isnan(a); };
constexpr auto ranks_below = [](auto a, auto b) { return a < b || (is_nan(b) && !is_nan(a)); };

template <ComputeType T, class Choose>
void choose_in_rows(const Tensor& x, Positions results, std::int64_t count, const Choose& choose) {
  const std::int64_t length = x.shape().back();
  // Each thread has its own copy of `choose`, and of the room that it captured.
  const auto choose_in_range = [&](std::int64_t begin, std::int64_t end) {
    Reader reader(x, dtype_of<T>);
    reader.seek(begin * length);
    Choose own = choose;
    for (std::int64_t i = begin; i < end; ++i) {
      const T* row = length == 0 ? nullptr : reader.next_as<T>(length);
      own(std::span<const T>(row, length), results.subspan(i * count, count), i);
    }
  };
  in_parallel(results.empty() ? 0 : std::ssize(results) / count, length, choose_in_range);
}

/// Lets `choose(row, positions, number)` fill `count` results from each row of `x`.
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
Tensor positions(const Tensor& x, std::int64_t count, const Choose& choose) {
  Shape shape = x.shape();
  shape.back() = count;
  return positions(x, shape, count, choose);
}

template <class Find>
Tensor nan_or(const Tensor& x, Find find) {
  return positions(x, 1, [find](auto row, Positions chosen, std::int64_t) mutable {
    const auto nan = std::find_if(row.begin(), row.end(), is_nan);
    chosen[0] = nan != row.end() ? nan - row.begin() : find(row);
  });
}

}  // namespace

Tensor sorted_positions(const Tensor& x, std::int64_t count, Direction direction) {
  return positions(
      x, count, [direction, sorter = Sorter()](auto row, Positions chosen, std::int64_t) mutable {
        sorter.load(row, direction);
        sorter.first_positions(chosen);
      });
}

Tensor greatest_positions(const Tensor& x) {
  return nan_or(x, [](auto row) { return std::max_element(row.begin(), row.end()) - row.begin(); });
}

Tensor least_positions(const Tensor& x) {
  return nan_or(x, [](auto row) { return std::min_element(row.begin(), row.end()) - row.begin(); });
}

Tensor middle_positions(const Tensor& x) {
  return nan_or(x, [sorter = Sorter()](auto row) mutable {
    sorter.load(row, Direction::ascending);
    return sorter.position_at((std::ssize(row) - 1) / 2);
  });
}

Tensor running_greatest_positions(const Tensor& x) {
  return positions(x, x.shape().back(), [](auto row, Positions chosen, std::int64_t) {
    std::int64_t best = 0;
    for (std::int64_t i = 0; i < std::ssize(row); ++i) {
      if (!ranks_below(row[i], row[best])) best = i;
      chosen[i] = best;
    }
  });
}

Tensor insertion_positions(const Tensor& sorted, const Tensor& values, bool after_equals) {
  const std::int64_t count = sorted.rank() == 1 ? values.size() : values.shape().back();
  const Reader start(values, is_floating(sorted.dtype()) ? DType::f64 : DType::i64);
  const auto search = [=, reader = start]<class T>(std::span<const T> row, Positions chosen,
                                                   std::int64_t number) mutable {
    reader.seek(number * count);
    const T* wanted = reader.template next_as<T>(count);
    std::transform(wanted, wanted + count, chosen.begin(), [&](T value) {
      const auto precedes = [&](T a) {
        return after_equals ? !ranks_below(value, a) : ranks_below(a, value);
      };
      return std::partition_point(row.begin(), row.end(), precedes) - row.begin();
    });
  };
  return positions(sorted, values.shape(), count, search);
}

}  // namespace assay::engine
