#include "assay/reference/allowances/table.hpp"

#include <array>

namespace assay::reference {

namespace {

Conventions hiding_steps() { return {.hides_steps = true}; }
Conventions rounding_to_tf32() { return {.tf32 = {"matmul"}}; }
Conventions rounding_to_f16() { return {.rounds = {{"matmul", {"f16", "f16"}}}}; }
Conventions rounding_to_q8_0() { return {.rounds = {{"quantized_linear", {"q8_0"}}}}; }

constexpr std::string_view through_codes =
    "c, d = quantize(x, 'q8_0')\nz = dequantize(c, d, 'q8_0')\n"
    "r = quantized_linear(z, w, s, 'q8_0')";

}  // namespace

std::span<const AllowanceEntry> allowance_table() {
  using enum Allowance;
  static constexpr auto table = std::to_array<AllowanceEntry>({
      {any_order, "any-order", "sums of every kind", "The terms may be added in any order.",
       "Each of n - 1 additions errs by u·Σ|x| at most. From 32 terms on, errors that do not share "
       "a sign stay within 9·√n·u·S (Hoeffding, 1e-17), with S the largest partial sum; what the "
       "terms' last bits do share is worked out and added.",
       "sum/sequential", "x: f32[6] = 0.3112288\ny = sum(x)", 3e-06},
      {library_functions, "library-functions", "exp, log, sin and their like",
       "A library function may be some ulps off.",
       "Good libraries promise 4 ulps, which is 8u. That is the radius.", "exp/4-ulps-high",
       "x: f64[1] = -1\ny = exp(x)", 1.5e-15},
      {reciprocal_division, "reciprocal-division", "every quotient", "a / b may be a · (1/b).",
       "That rounds even where the quotient is representable, so a quotient always has the radius "
       "u·|y|.",
       "div/by-reciprocal", "x: f32[1] = 41\ny = div(x, x)", 4e-07},
      {regrouped_complex, "regrouped-complex", "complex products and quotients",
       "The real products inside may be grouped in any way.",
       "A product errs by √5·u·|y| and takes 3 roundings; a quotient takes 8. A product is exact "
       "only if a factor is a power of two or all parts have few digits.",
       "mul/four-real-products", "x: c64[] = 1-1.4299836j\nx2: c64[] = 7+4j\ny = mul(x, x2)",
       1.5e-05},
      {wider_operand, "wider-operand", "16-bit arithmetic with a number or a wider tensor",
       "The wider operand may be used as it is, or be rounded through f32.",
       "The operand is free within the gap between those roundings.", "add/keeps-the-number",
       "x: bf16[1] = -1\ny = add(x, 1.080078125)", 0.0015},
      {limit_or_nan, "limit-or-nan", "operators at an infinite input",
       "The limit is right, and so is NaN where a standard formula meets inf - inf or 0 · inf.",
       "The limit is the value that two different huge stand-ins for the infinities agree on.",
       "silu/limit-at-infinity", "x: f32[] = -inf\ny = silu(x)", 8e-46},
      {divides_first, "divides-first", "mean, pooling, the norms",
       "A mean may divide its terms first, or be kept running.",
       "Then each term rounds, so the sum keeps the radius of an inexact one.",
       "mean/divides-first", "x: f32[3] = [3, 4, -6]\ny = mean(x)", 4e-06},
      {folded_mean, "folded-mean", "the norms", "(x - mean)·a + b may be x·a + (b - mean·a).",
       "That rounds two terms as large as mean·a, so the mean gets u·|mean|.", "batch_norm/folded",
       "x: f32[1,1] = -87\nx2: f32[1] = -88\nx3: f32[1] = 0\ny = batch_norm(x, running_mean=x2, "
       "running_var=x3)",
       0.008},
      {scaled_factors, "scaled-factors", "attention",
       "Queries and keys may each be scaled by the root of the scale.",
       "Each product then takes four roundings even if it is exact, so it gets u of itself.",
       "scaled_dot_product_attention/scales-both",
       "q: f32[1,1] = 61\nk: f32[2,1] = [[63], [62.96875]]\nv: f32[2,1] = [[1], [0]]\ny = "
       "scaled_dot_product_attention(q, k, v, scale=0.5)",
       0.0008},
      {rounded_weights, "rounded-weights", "attention and interpolate in f16 and bf16",
       "The weights may be rounded to 16 bits before they multiply the values.",
       "Fused kernels feed them to a 16-bit product. That is u·w, and as much again through their "
       "sum.",
       "scaled_dot_product_attention/rounds-weights",
       "q: bf16[1,1] = 1\nk: bf16[2,1] = [[0.75], [0]]\nv: bf16[2,1] = [[5], [-12]]\ny = "
       "scaled_dot_product_attention(q, k, v)",
       0.06},
      {three_real_convolutions, "three-real-convolutions", "complex convolutions",
       "They may be made of three real ones, the third on re + im.",
       "That rounds each operand by u·(|re| + |im|) ≤ 2u·|z|.", "conv1d/three-real",
       "x: c64[1,1] = 1+1.5160419j\nx2: c64[1,1,1] = 1+0j\ny = conv1d(x, x2)", 6e-06},
      {either_end, "either-end", "lerp", "It may start from its end, as b - (1 - w)·(b - a).",
       "The roundings of that product are added, to the value and to the tangents.",
       "lerp/from-the-end",
       "x: f32[1] = 0.001\nx2: f32[1] = 17\nw: f32[1] = 0.001\ny = lerp(x, x2, w)", 1.5e-05},
      {stepped_points, "stepped-points", "arange", "A point may be stepped to from an earlier one.",
       "(start + k·step) + (i - k)·step is a sum of three terms, whose magnitudes add up to the "
       "same for every k.",
       "arange/stepped", "y = arange(16777216.0, 16777219.0, 1.0, dtype=f32)", 1.5},
      {elimination, "elimination", "solve, solve_triangular, inv, det",
       "The result may be the exact one for a nearby matrix.",
       "Elimination with row exchanges moves each element by 3n·u·(|L|·|U|) at most, and "
       "substitution by n·u·|A| (Higham, theorems 9.4 and 8.5). The matrix or its transpose may be "
       "factored.",
       "engine", "x: f64[2,2] = [[1, 1.50439453125], [1, 0]]\ny = inv(x)", 2e-15},
      {backward_in_16_bits, "backward-in-16-bits", "derivatives in f16 and bf16",
       "Every primitive of a derivative may round to 16 bits.",
       "Libraries build backward passes from 16-bit operators. Each rounding is u·|y|, and twice "
       "their worst case is allowed.",
       "engine", "x: bf16[] = 2\ng: bf16[] = 1\ny = tanh(x)\ndx = vjp(y, x, g)", 0.03},
      {distributed_terms, "distributed-terms", "derivatives that meet at one value",
       "(Σt)·p may be Σ(t·p), and the terms may be added in their stored dtype.",
       "That errs by u·Σ|t|·|p| even where the terms cancel exactly.", "engine",
       "x: bf16[] = 0\nx2: bf16[] = 0\nt: bf16[] = -0.0344\nt2: bf16[] = 0.125\ny = add(x, x2)\ny2 "
       "= add(y, x)\ndy = jvp(y2, [x, x2], [t, t2])",
       0.003},
      {rounded_output, "rounded-output",
       "derivatives of log_softmax, logsumexp, logcumsumexp, cross_entropy",
       "A share may be taken from the rounded output y, as exp(y) or exp(x - y).",
       "Its exponent then errs by u·|y|.", "logsumexp/from-the-output",
       "x: f32[3] = [5000.1, 5000.5, 5001.3]\ng: f32[] = 1\ny = logsumexp(x, 0)\ndx = vjp(y, x, g)",
       0.0008},
      {product_by_division, "product-by-division", "derivatives of prod and cumprod",
       "A partial may be the product over that factor, unless it is zero.",
       "It then has the radius of that quotient.", "prod/by-division",
       "x: f32[3] = 1.5858861\ng: f32[] = 1\ng2: f32[3] = 1\ny = prod(x)\ndx = vjp(y, x, g)\ndx2 = "
       "vjp(dx, x, g2)",
       1.5e-05},
      {dropped_deviations, "dropped-deviations", "derivatives of var and std",
       "The term 2·Σ(x - mean)·d(mean) may be left out.",
       "It is zero, but only to within n times the radius of the mean.", "var/drops-the-deviations",
       "x: f32[3] = [1000.1, 1000.2, 1001.5]\nt: f32[3] = 1\ny = var(x)\ndy = jvp(y, x, t)", 0.003},
      {partials_by_inverse, "partials-by-inverse", "derivatives of det and cholesky",
       "Partials may be taken by multiplying with an inverse W.",
       "Every partial, even one that is zero, then errs by n·u times the size of those products.",
       "engine",
       "x: f64[2,2] = [[1, 0], [0, 3000]]\ng: f64[2,2] = 1\ng2: f64[2,2] = 1\ny = cholesky(x)\ndx "
       "= "
       "vjp(y, x, g)\ndx2 = vjp(dx, x, g2)",
       3e-12},
      {butterflies, "butterflies", "fft and its like",
       "An element may pass through log₂n stages, or a convolution, each with a rounded root of 1.",
       "So even a root that is exact, as 1 is, has the radius u·log₂(2n).", "fft/by-chirps",
       "x: c64[3] = [1, 2, -3]\ny = fft(x)", 1e-5},
      {orthogonal_steps, "orthogonal-steps", "qr, eigh, svd",
       "The factors may be the exact ones of a nearby matrix, and be nearly orthogonal.",
       "Each of up to m + n reflections or rounds of rotations moves a column by u times its "
       "length "
       "(Higham, theorem 19.4). Residuals are measured against the column in qr, and against the "
       "whole matrix in the others.",
       "engine", "x: f64[3,3] = [[4, 1, 2], [1, 3, 7], [2, 7, 5]]\nu, s, v = svd(x)", 3e-15},
      {reflected_gamma, "reflected-gamma", "lgamma below 0, and digamma",
       "They may be taken from a larger argument, by recurrence and by reflection.",
       "The terms of that cancel near a root, so the library's error is relative to their sizes.",
       "engine", "x: f64[1] = 1.46\ny = digamma(x)", 6e-15},
      {mixed_rows, "mixed-rows", "derivatives of qr",
       "The tangent of R may be a product T·R, which mixes the rows of a column.",
       "An element then errs as the projection of Q·R does: by u·Σ|Q|·|R| over its whole column.",
       "engine",
       "x: c128[3,3] = [[1, 1, 1024j], [1024j, 1, 1], [1, 1, 1]]\nt: c128[3,3] = 1\n"
       "q, r = qr(x)\nc = select(r, 1, 2)\ndc = jvp(c, x, t)",
       1e-10},
      {wide_triangle, "wide-triangle", "derivatives of qr with more columns than rows",
       "The tangent of R may come from R = QᵀA, below the diagonal too.",
       "It is zero there only to within the radius of that product.", "engine",
       "x: f64[2,3] = [[3, 1, 2], [1.1, 5, 7]]\nt: f64[2,3] = [[0.3, 2, 3], [5, 1, 1]]\n"
       "q, r = qr(x)\ndr = jvp(r, x, t)",
       3e-14, nullptr, "p = transpose(q, 0, 1)\nb = matmul(p, x)\ndb = jvp(b, x, t)"},
      {stored_or_kept, "stored-or-kept", "16-bit values between hidden steps",
       "Such a value may be rounded to its dtype, or be kept as it was worked.",
       "It gets the radius u·|y| of that dtype, unless the dtype holds it.", "engine",
       "x: bf16[1] = 1\nx2: bf16[1] = 0.1298828125\na = add(x, x2)\ny = sub(a, x)", 0.02,
       hiding_steps},
      {skipped_cast, "skipped-cast", "a hidden cast to a float of 16 bits or more",
       "The cast may be left out.",
       "Its result is centred on its operand. It gets u·|x| for the cast, and in 16 bits as much "
       "again under stored-or-kept.",
       "engine", "x: f32[1] = 1.001\na = to(x, bf16)\ny = to(a, f32)", 0.04, hiding_steps,
       "r = mul(x, 1)"},
      {unsigned_zero, "unsigned-zero", "a pole, a jump or a branch cut after a hidden step",
       "A zero that was computed may have either sign.",
       "Rewriting x·(-1) as 0 - x changes only that sign. So the zero gets the radius of the "
       "smallest subnormal, and other elements get nothing.",
       "engine", "x: f32[3] = [0, 1, 2]\nx2: f32[3] = 3\na = mul(x, -1)\ny = copysign(x2, a)", 2e-7,
       hiding_steps, "z = sub(x, x)\nb = sub(z, x)\nr = copysign(x2, b)"},
      {hidden_nan, "hidden-nan", "a hidden step at an infinity, and pow of hidden values",
       "A NaN of the formula may be a number.",
       "The limit is right at an infinity, and a rounded exponent of a negative base may be whole. "
       "Elements that are not NaN get nothing.",
       "silu/limit-at-infinity",
       "x: f32[3] = [-inf, 0, 0]\na = silu(x)\nb = add(a, 0.1)\nc = add(b, 1000)\ny = sub(c, 1000)",
       4e-4, hiding_steps},
      {folded_norm, "folded-norm", "a hidden convolution or product before a batch_norm",
       "With s = γ/σ, the weight may be stored as w·s, and the bias as (b - μ)·s.",
       "Each of their elements rounds once more, by u of itself, even where the terms cancel.",
       "engine",
       "x: f32[1,1] = 3\nw: f32[1,1] = 1\nb: f32[1] = -3\nm: f32[1] = 1e-5\nv: f32[1] = 1\na = "
       "linear(x, w, b)\ny = batch_norm(a, m, v)",
       3e-6, hiding_steps,
       "e = add(v, 1e-5)\ns = rsqrt(e)\nws = mul(w, s)\nc = sub(b, m)\ncs = mul(c, s)\nr = "
       "linear(x, ws, cs)"},
      {declared_tf32, "declared-tf32", "the products that a back end lists under tf32",
       "An f32 factor may be rounded or cut to 11 bits.",
       "Cutting loses up to 2^-10 of it. That is the allowance, and not four times that.", "engine",
       "x: f32[1,1] = 1.0009\nw: f32[1,1] = 1\ny = matmul(x, w)", 0.002, rounding_to_tf32,
       "a = mul(x, 1024)\nb = trunc(a)\nc = div(b, 1024)\nr = matmul(c, w)"},
      {declared_16_bits, "declared-16-bits", "the operators that a back end lists under rounds",
       "An operand or the result may be rounded to the 16-bit dtype that is named.",
       "Each moves by u·|x| of that dtype. That is the allowance, and not four times that.",
       "engine", "x: f32[1,1] = 1.0004\nw: f32[1,1] = 3\ny = matmul(x, w)", 0.005, rounding_to_f16,
       "a = to(x, f16)\nb = to(w, f16)\nc = matmul(a, b)\nr = to(c, f32)"},
      {declared_codes, "declared-codes", "a product that a back end lists with q8_0",
       "The first factor may be rounded to blocks of 32 codes and a scale.",
       "With d the largest of a block over 127, an element moves by d/2 to its code, and then by "
       "the rounding of d to f16.",
       "engine",
       "x: f32[32] = 1\nw: i8[1,32] = 1\ns: f16[1,1] = 1\ny = quantized_linear(x, w, s, 'q8_0')",
       0.2, rounding_to_q8_0, through_codes},
      {equal_codes, "equal-codes", "the bias of a product that a back end lists with q8_0",
       "The errors of equal factors may lean one way.",
       "Equal shares of a scale get the same code. So a sample draws one error for each share, and "
       "no element's allowance changes.",
       "engine",
       "two: f32[32,1] = 2\nones: f32[32,31] = 1\nrest: i8[32,1023] = 1\ns: f16[32,32] = 1\n"
       "b = cat([two, ones], 1)\nx = reshape(b, [1024])\na = arange(32, dtype=i8)\n"
       "e = unsqueeze(a, 1)\nw = cat([e, rest], 1)\ny = quantized_linear(x, w, s, 'q8_0')",
       1.2, rounding_to_q8_0, through_codes},
  });
  return table;
}

Allowances::Allowances(const Conventions& conventions) {
  if (conventions.withdrawn.empty()) return;
  for (const AllowanceEntry& entry : allowance_table())
    withdrawn_[static_cast<std::size_t>(entry.allowance)] =
        conventions.withdrawn.contains(entry.name);
}

}  // namespace assay::reference
