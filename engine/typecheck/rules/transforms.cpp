#include "assay/engine/tensor/promotion.hpp"
#include "assay/engine/typecheck/rules.hpp"

namespace assay::engine::types {
namespace {

Results fourier(Inference& in) {
  const std::string_view op = in.step.op->name;
  Shaped y = in.first();
  const DType part = part_dtype(as_inexact(y.dtype));
  require(!is_16_bit_float(part), "it takes no 16-bit numbers");
  require_dtype(y.dtype, op == "rfft" ? Dtypes::ordered : Dtypes::any);
  require_rank(y, 1);
  Dim& size = y.dims[axis_in(in.integer("dim"), y.rank())];
  const bool doubles = op == "irfft" && !in.has("n"), halves = op == "rfft";
  const auto length = [=](Sizes n) -> Wide {
    const Wide signal = doubles ? 2 * (Wide{n[0]} - 1) : n[0];
    return signal < 1 ? -1 : halves ? signal / 2 + 1 : signal;
  };
  if (in.has("n")) size = in.size(in.integer("n"));
  if (doubles || halves) size = in.derived({size}, length, "a transform needs an element");
  return {op == "irfft" ? part : promote(part, DType::c64), y.dims};
}

/// The matrices of a factorisation, and what its results are made of.
struct Factored {
  explicit Factored(Inference& in) : a(in.first()) {
    require_dtype(a.dtype, Dtypes::inexact);
    require(!is_16_bit_float(part_dtype(a.dtype)), "it takes no 16-bit numbers");
    require_rank(a, 2);
    rows = a.dims.end()[-2];
    columns = a.dims.back();
    least = rows == columns
                ? rows
                : in.derived({rows, columns}, [](Sizes n) { return std::min(n[0], n[1]); }, "");
  }

  /// Vectors are real.
  Shaped batch_of(const Dims& each) const {
    Shaped y{each.size() == 1 ? part_dtype(a.dtype) : a.dtype, {a.dims.begin(), a.dims.end() - 2}};
    y.dims.insert(y.dims.end(), each.begin(), each.end());
    return y;
  }

  Shaped a;
  Dim rows, columns, least;
};

Results qr(Inference& in) {
  const Factored f(in);
  const Dim& inner = in.chose("mode", "complete") ? f.rows : f.least;
  return std::vector{f.batch_of({f.rows, inner}), f.batch_of({inner, f.columns})};
}

Results eigh(Inference& in) {
  const Factored f(in);
  in.equal(f.rows, f.columns);
  return std::vector{f.batch_of({f.rows}), f.a};
}

Results svd(Inference& in) {
  const Factored f(in);
  const bool is_full = in.flag("full_matrices");
  return std::vector{f.batch_of({f.rows, is_full ? f.rows : f.least}), f.batch_of({f.least}),
                     f.batch_of({is_full ? f.columns : f.least, f.columns})};
}

}  // namespace

void add_transform_rules(TypeRules& rules) {
  add_rows(rules, {{{"fft", "ifft", "rfft", "irfft"}, fourier},
                   {{"qr"}, qr},
                   {{"eigh"}, eigh},
                   {{"svd"}, svd}});
}

}  // namespace assay::engine::types
