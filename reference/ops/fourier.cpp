// Discrete Fourier transforms, as sums of n terms each.

#include "assay/reference/allowances/hooks.hpp"
#include "assay/reference/array/axes.hpp"
#include "assay/reference/array/promotion.hpp"
#include "assay/reference/array/views.hpp"
#include "assay/reference/ops/families.hpp"
#include "assay/reference/ops/settings.hpp"
#include "assay/reference/scalar/arithmetic.hpp"
#include "assay/reference/scalar/functions.hpp"
#include "assay/reference/scalar/parts.hpp"

namespace assay::reference {
namespace {

/// exp(sign·2πi·k/n) for each k below n.
Line roots_of_one(const Array& like, std::int64_t n, double sign) {
  const Precision& worked = like.tape->worked(like.dtype);
  Line roots;
  for (std::int64_t k = 0; k < n; ++k) {
    const Real angle = sign * 2 * pi() * Real::integer(k) / Real::integer(n);
    const Ball root = rounded({Real::of(mpfr_cos, angle), Real::of(mpfr_sin, angle)}, worked);
    roots.push_back(allow::rounding(Allowance::butterflies,
                                    Scalar(&like.tape->record_unrounded(root, like.dtype)),
                                    std::log2(2 * static_cast<Width>(n))));
  }
  return roots;
}

/// The spectrum of n reals, from its first half. x[n - k] = conj(x[k]), so x[0] and x[n/2] are
/// real.
Line with_mirrored_half(Line line, std::int64_t n) {
  line.resize(n);
  for (std::int64_t k = 0; 2 * k <= n; ++k)
    line[(n - k) % n] = 2 * k % n == 0 ? real(line[k]) : conj(line[k]);
  return line;
}

/// y[k] = Σ x[j]·exp(∓2πi·jk/n), of x cut or padded with zeros to n. `norm` says which direction
/// divides by n. Where one side `is_real`, the other has only the first half of the spectrum.
template <bool is_inverse, bool is_real>
Array fourier(const Call& call) {
  const Array given = call.input();
  if (is_16_bit_float(part_dtype(given.dtype))) throw NotModelled("a transform in 16 bits");
  require(!is_real || is_inverse || !is_complex(given.dtype), "dtype", "{} is complex",
          given.type());
  const Array x = cast(given, inexact_dtype(call.tape, given.dtype));
  const std::int64_t axis = real_axis_of(call.integer("dim"), x), size = x.shape[axis];
  const std::int64_t n = call.has("n")           ? call.integer("n")
                         : is_inverse && is_real ? 2 * (size - 1)
                                                 : size;
  require(n > 0, "fft.size", "a transform needs an element");
  if (n > (1 << 12)) throw NotModelled("a transform of over 4096 elements");
  specify_only_with_elements(x);
  specify_only_if_finite(x);
  Array like{x.tape, complex_dtype(part_dtype(x.dtype)), x.shape};
  const Line roots = roots_of_one(like, n, is_inverse ? 1 : -1);
  const std::string_view norm = call.choice("norm");
  const Real divisor = norm == "ortho" ? sqrt(Real::integer(n))
                                       : Real::integer((norm == "forward") != is_inverse ? n : 1);
  const std::int64_t length = is_real && !is_inverse ? n / 2 + 1 : n;
  std::vector<Line> lines = lines_of(x, axis);
  for (Line& line : lines) {
    line.resize(n, x.constant(0));
    const Line signal = is_real && is_inverse ? with_mirrored_half(line, n) : line;
    line.clear();
    for (std::int64_t k = 0; k < length; ++k) {
      Line terms;
      for (std::int64_t j = 0; j < n; ++j) terms.push_back(signal[j] * roots[j * k % n]);
      const Scalar all = allow::sum_of_added_parts(terms);
      const Scalar y = divisor.approximate() == 1 ? all : (1.0 / divisor) * all;
      line.push_back(is_real && is_inverse ? real(y) : y);
    }
  }
  if (is_real && is_inverse) like.dtype = part_dtype(like.dtype);
  return from_lines(like, axis, length, lines);
}

}  // namespace

std::vector<Definition> fourier_operators() {
  return {{"fft", fourier<false, false>},
          {"ifft", fourier<true, false>},
          {"rfft", fourier<false, true>},
          {"irfft", fourier<true, true>}};
}

}  // namespace assay::reference
