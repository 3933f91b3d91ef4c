#include "assay/engine/kernels/scan.hpp"

#include <functional>

#include "assay/engine/kernels/logarithms.hpp"
#include "assay/engine/tensor/reader.hpp"

namespace assay::engine {
namespace {

/// Gives `scan_row` the length, the results and the elements of each operand, row by row.
template <ComputeType T, class ScanRow, class... Others>
Tensor scan(ScanRow scan_row, const Tensor& x, const Others&... others) {
  const std::int64_t length = x.shape().back();
  return Tensor::written(dtype_of<T>, x.shape(), [&](std::byte* target) {
    [&](auto... readers) {
      for (std::int64_t start = 0; start < x.size(); start += length) {
        scan_row(length, reinterpret_cast<T*>(target) + start,
                 readers.template next_as<T>(length)...);
      }
    }(Reader(x, dtype_of<T>), Reader(others, dtype_of<T>)...);
  });
}

template <ComputeType T, class Total = T, class Combine>
Tensor running(const Tensor& x, Combine combine) {
  const auto scan_row = [combine](std::int64_t length, T* y, const T* row) {
    Total total = y[0] = row[0];
    for (std::int64_t i = 1; i < length; ++i) {
      total = combine(total, Total{row[i]});
      y[i] = static_cast<T>(total);
    }
  };
  return scan<T>(scan_row, x);
}

template <class Combine>
Tensor running_in_any_dtype(const Tensor& x, Combine combine) {
  if (is_complex(x.dtype())) return running<Complex>(x, combine);
  return is_floating(x.dtype()) ? running<double>(x, combine) : running<std::uint64_t>(x, combine);
}

}  // namespace

Tensor running_sums(const Tensor& x) { return running_in_any_dtype(x, std::plus{}); }

Tensor running_products(const Tensor& x) { return running_in_any_dtype(x, std::multiplies{}); }

// The total has extra digits, since every step rounds it at its own magnitude.
Tensor running_log_sums(const Tensor& x) {
  const auto combine = [](auto a, auto b) { return log_add_exp(a, b); };
  return is_complex(x.dtype()) ? running<Complex, Extended>(x, combine)
                               : running<double, long double>(x, combine);
}

Tensor linear_recurrence(const Tensor& a, const Tensor& b) {
  const auto scan_row = []<class T>(std::int64_t length, T* h, const T* factors, const T* terms) {
    h[0] = terms[0];
    for (std::int64_t i = 1; i < length; ++i) h[i] = factors[i] * h[i - 1] + terms[i];
  };
  return is_complex(b.dtype()) ? scan<Complex>(scan_row, a, b) : scan<double>(scan_row, a, b);
}

}  // namespace assay::engine
