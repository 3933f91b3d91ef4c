#include "assay/engine/kernels/rows.hpp"

#include "assay/engine/kernels/lane_functions.hpp"
#include "assay/engine/kernels/lanes.hpp"
#include "assay/engine/machine/parallel.hpp"
#include "assay/engine/tensor/reader.hpp"

namespace assay::engine {
namespace {

/// Calls `row(length, y, room, x...)` for each row. `room` holds a row in whole lanes, and may be
/// y.
template <class T, class Row, class... Others>
Tensor map_rows_in(Row row, const Tensor& x, const Others&... others) {
  const std::int64_t length = x.shape().back();
  const Conversion store = conversion(dtype_of<T>, x.dtype());
  return x.written_alike(x.dtype(), [&](std::byte* target) {
    const auto map_range = [&](std::int64_t begin, std::int64_t end, auto... readers) {
      (readers.seek(begin * length), ...);
      std::vector<T> room(in_whole_lanes(length));
      for (std::int64_t i = begin; i < end; ++i) {
        std::byte* results = target + i * length * byte_size(x.dtype());
        T* y = x.dtype() == dtype_of<T> ? reinterpret_cast<T*>(results) : room.data();
        vectorised([row, length, y, spare = room.data(),
                    ... rows = readers.template next_as<T>(length)](auto) {
          row(length, y, spare, rows...);
        });
        if (y == room.data()) store(reinterpret_cast<const std::byte*>(y), 1, length, results);
      }
    };
    in_parallel(
        length == 0 ? 0 : x.size() / length, length, [&](std::int64_t begin, std::int64_t end) {
          map_range(begin, end, Reader(x, dtype_of<T>), Reader(others, dtype_of<T>, x.shape())...);
        });
  });
}

template <class Row, class... Others>
Tensor map_rows(Row row, const Tensor& x, const Others&... others) {
  const auto along = [](const Tensor& each) {
    return reads_across_storage(each) ? copy_as(each, each.dtype()) : each;
  };
  return x.dtype() == DType::f64 ? map_rows_in<double>(row, along(x), along(others)...)
                                 : map_rows_in<float>(row, along(x), along(others)...);
}

template <class T, class Element>
void fill(std::int64_t length, T* y, Element element) {
#pragma GCC ivdep
  for (std::int64_t i = 0; i < length; ++i) y[i] = static_cast<T>(element(i));
}

template <class Term>
double total(std::int64_t length, Term term) {
  return fold_terms(length, 0.0, term, std::plus{});
}

/// Fills `powers` with exp(x - max x), and gives that maximum.
template <class T>
T shifted_powers(std::int64_t length, const T* x, T* powers) {
  const T peak = fold_terms(length, x[0], [=](auto i) { return x[i]; }, greater_of);
  // Below this exp is 0. The vector function would find that one lane at a time.
  constexpr T vanishing = std::same_as<T, float> ? -104 : -746;
  fill(in_whole_lanes(length) - length, powers + length, [](auto) { return 0; });
  fill(length, powers, [=](auto i) { return x[i] - peak < vanishing ? 0 : x[i] - peak; });
  each_lane(in_whole_lanes(length), [=](auto i) { powers[i] = lanes::exp(powers[i]); });
  fill(length, powers, [=](auto i) { return powers[i] * (x[i] - peak < vanishing ? 0 : 1); });
  return peak;
}

/// Standardises the elements of one row, in f64, where the squares of floats cannot overflow.
struct Standard {
  template <class T>
  Standard(std::int64_t length, const T* x, double eps)
      : mean(total(length, [=](auto i) { return x[i]; }) / static_cast<double>(length)) {
    const double squares = total(length, [=, m = mean](auto i) { return (x[i] - m) * (x[i] - m); });
    scale = 1 / std::sqrt(squares / static_cast<double>(length) + eps);
  }
  double operator()(double x) const { return (x - mean) * scale; }

  double mean, scale;
};

/// `x` as a dense row in the kernel's dtype, or a row of `fallback`.
Tensor row_or(const std::optional<Tensor>& x, double fallback, const Tensor& like) {
  return copy_as(broadcast_view(x.value_or(Operand(fallback).tensor()), {like.shape().back()}),
                 compute_dtype(like.dtype()));
}

}  // namespace

Tensor row_softmax(const Tensor& x) {
  const auto row = []<class T>(std::int64_t length, T* y, T* powers, const T* scores) {
    shifted_powers(length, scores, powers);
    const auto sum = static_cast<T>(total(length, [=](auto i) { return powers[i]; }));
    fill(length, y, [=](auto i) { return powers[i] / sum; });
  };
  return map_rows(row, x);
}

Tensor row_log_softmax(const Tensor& x) {
  const auto row = []<class T>(std::int64_t length, T* y, T* powers, const T* scores) {
    const T peak = shifted_powers(length, scores, powers);
    const auto log = static_cast<T>(std::log(total(length, [=](auto i) { return powers[i]; })));
    fill(length, y, [=](auto i) { return scores[i] - peak - log; });
  };
  return map_rows(row, x);
}

Tensor row_softmax_slope(const Tensor& y, const Tensor& d) {
  const auto row = []<class T>(std::int64_t length, T* slope, T*, const T* p, const T* t) {
    const auto along = static_cast<T>(total(length, [=](auto i) { return t[i] * p[i]; }));
    fill(length, slope, [=](auto i) { return p[i] * (t[i] - along); });
  };
  return map_rows(row, y, d);
}

Tensor row_standardised(const Tensor& x, double eps, const std::optional<Tensor>& weight,
                        const std::optional<Tensor>& bias) {
  const auto row = [eps]<class T>(std::int64_t length, T* y, T*, const T* values, const T* factors,
                                  const T* terms) {
    const Standard standard(length, values, eps);
    fill(length, y,
         [=](auto i) { return static_cast<T>(standard(values[i])) * factors[i] + terms[i]; });
  };
  return map_rows(row, x, row_or(weight, 1, x), row_or(bias, -0.0, x));
}

Tensor row_standardised_slope(const Tensor& x, double eps, const Tensor& d) {
  const auto row = [eps]<class T>(std::int64_t length, T* slope, T*, const T* values, const T* t) {
    const Standard standard(length, values, eps);
    const auto count = static_cast<double>(length);
    const double mean = total(length, [=](auto i) { return t[i]; }) / count;
    // Σy is 0 only up to the rounding of x's mean, which an uncentred t would pick up.
    const double along =
        total(length, [=](auto i) { return (t[i] - mean) * standard(values[i]); }) / count;
    fill(length, slope,
         [=](auto i) { return (t[i] - mean - standard(values[i]) * along) * standard.scale; });
  };
  return map_rows(row, x, d);
}

}  // namespace assay::engine
