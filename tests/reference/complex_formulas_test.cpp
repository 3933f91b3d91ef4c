#include "assay/reference/scalar/complex_formulas.hpp"

#include <gtest/gtest.h>
#include <mpc.h>

#include <cmath>

namespace assay::reference::complex_formulas {
namespace {

using Exact = int (*)(mpc_ptr, mpc_srcptr, mpc_rnd_t);

int exact_expm1(mpc_ptr out, mpc_srcptr z, mpc_rnd_t mode) {
  mpc_exp(out, z, mode);
  return mpc_sub_ui(out, out, 1, mode);
}

int exact_log1p(mpc_ptr out, mpc_srcptr z, mpc_rnd_t mode) {
  mpc_set(out, z, mode);
  mpfr_add_ui(mpc_realref(out), mpc_realref(out), 1, MPFR_RNDN);
  return mpc_log(out, out, mode);
}

/// |formula - MPC| / |MPC|, with MPC at 400 bits. It is 0 at a pole.
double relative_error(Complex (*formula)(const Complex&), Exact exact, double re, double im) {
  mpc_t z, y;
  mpc_init2(z, 400);
  mpc_init2(y, 400);
  mpc_set_d_d(z, re, im, MPC_RNDNN);
  exact(y, z, MPC_RNDNN);
  const Complex ours = formula({re, im});
  const double size =
      std::hypot(mpfr_get_d(mpc_realref(y), MPFR_RNDN), mpfr_get_d(mpc_imagref(y), MPFR_RNDN));
  mpfr_sub(mpc_realref(y), mpc_realref(y), ours.re.get(), MPFR_RNDN);
  mpfr_sub(mpc_imagref(y), mpc_imagref(y), ours.im.get(), MPFR_RNDN);
  const double gap =
      std::hypot(mpfr_get_d(mpc_realref(y), MPFR_RNDN), mpfr_get_d(mpc_imagref(y), MPFR_RNDN));
  mpc_clear(z);
  mpc_clear(y);
  return gap == 0 || std::isinf(size) ? 0 : gap / size;
}

TEST(ComplexFormulas, AgreeWithMpcOnAndOffTheCuts) {
  const std::vector<std::pair<Complex (*)(const Complex&), Exact>> functions{
      {exp, mpc_exp},    {expm1, exact_expm1}, {log, mpc_log},     {log1p, exact_log1p},
      {sqrt, mpc_sqrt},  {sinh, mpc_sinh},     {cosh, mpc_cosh},   {tanh, mpc_tanh},
      {sin, mpc_sin},    {cos, mpc_cos},       {tan, mpc_tan},     {asin, mpc_asin},
      {acos, mpc_acos},  {atan, mpc_atan},     {asinh, mpc_asinh}, {acosh, mpc_acosh},
      {atanh, mpc_atanh}};
  std::vector<double> parts;
  for (const double x : {0.0, 1e-20, 0.3, 1.0, 1.0 + 0x1p-52, M_PI / 2, 40.0})
    parts.insert(parts.end(), {x, -x});
  for (std::size_t i = 0; i < functions.size(); ++i) {
    for (const double re : parts) {
      for (const double im : parts) {
        // Far below the 2^-53 of c128, and above what 128 bits lose where log is near 0.
        EXPECT_LT(relative_error(functions[i].first, functions[i].second, re, im), 0x1p-64)
            << i << " at " << re << ", " << im;
      }
    }
  }
}

}  // namespace
}  // namespace assay::reference::complex_formulas
