#include "assay/reference/allowances/samples.hpp"

#include <array>

namespace assay::reference {

std::span<const SampleAllowance> sample_allowances() {
  static constexpr auto table = std::to_array<SampleAllowance>({
      {"rounded-steps", "every operator that computes", "Its result may be rounded.",
       "Library functions in f32 and f64 err by a few roundings, and formulas differ by a few "
       "more: a sample takes 4, or √n for a sum of n terms. In 16 bits a primitive takes 1, and a "
       "composite of about six takes 2.5.",
       "unfused_product", 4e-06},
      {"backward-stable", "every operator that computes, but add, mul and div",
       "Its result may be right for operands that are a few roundings off.",
       "A function that scales or reduces its argument first rounds it. A sample moves each "
       "operand by 4 roundings, or by √n in a sum of n terms.",
       "exp_by_exp2", 1.6e+23},
      {"narrow-tail", "the last 10 sums and products before a result, with 16-bit data",
       "They may be rounded to 16 bits, though the reference keeps f32.",
       "Kernels round for a matrix product or a store, and seldom at every step. So those count as "
       "one rounding, and the other steps as half. A sum with an f32 term keeps its digits.",
       "product_in_16_bits", 0.029},
      {"early-cast", "a value that the reference casts to 16 bits",
       "Its other uses may read the rounded value too.",
       "A kernel stores it once and loads it again. The rounding moves from the cast to the step "
       "that made the value, so there is none more.",
       "stored_residual", 6.2e+09},
      {"regrouped-products",
       "matrix products with 2 to 10 sums and products after them, with 16-bit data",
       "A later factor may be applied to an operand, in 16 bits.",
       "Then each term errs by u, and not only their sum. A sample rounds the last operand once.",
       "scaled_operand", 3},
      {"declared-precision",
       "products under `precision`, and on a device where PyTorch's settings allow TF32",
       "Their operands may be rounded to that format. With no product, the inputs may.",
       "That is one rounding of each. Hardware truncates to TF32, which errs as two do.",
       "truncated_to_tf32", 0.064, "value", "", "tf32"},
      {"scaled-to-int8", "products under the precision int8",
       "Their factors may be rounded to 255 levels, with one scale for a tensor.",
       "The largest element lands between 64 and 127, where it may be clipped. So each element "
       "errs by half a step of 1/127 to 1/64 of that one. A scale for each row has a finer step.",
       "int8_by_tensor", 2.4, "value", "", "int8"},
      {"scaled-to-e2m1", "products under the precision e2m1",
       "Their factors may be rounded to FP4, with one scale for a summed row.",
       "The row's largest element lands between 4 and 8, and is clipped to 6. The steps are 0.5 "
       "up to 2, then 1 and 2. A scale for each block has finer ones.",
       "e2m1_by_row", 31, "value", "", "e2m1"},
      {"cancelling-formula", "gelu, softplus, tanh, log_softmax, sigmoid and their like",
       "The textbook formula may be used, though its terms cancel.",
       "The terms have the size of x, up to 1, or in a derivative that of the cotangent. The "
       "result errs by 4 roundings of that size, or by one in 16 bits.",
       "gelu_by_erf", 2.2e-06},
      {"equal-terms", "sums, in trials with tied values or overlapping layouts",
       "The errors of the additions may lean one way.",
       "Equal terms round alike, so n of them err by n/16 roundings and not by √n. Terms that "
       "cancel in a derivative get 16 roundings and not 4.",
       "sequential_sum", 1.1e+02, "value", "constant"},
      {"steps-in-16-bits", "differences and composites that mix elements, with a 16-bit result",
       "The steps inside may be rounded to 16 bits.",
       "A rounded mean or maximum is as if each operand had moved by one rounding of its own.",
       "norm_in_16_bits", 1},
      {"shares-from-logsumexp", "softmax and log_softmax, fused or in steps",
       "A share may be exp(x - logsumexp(x)).",
       "The logarithm is as large as the largest score m, so each share y errs by u·|m|·y.",
       "softmax_by_logsumexp", 0.0005},
      {"derived-maximum", "the derivative of a softmax",
       "The maximum may be subtracted under differentiation.",
       "The largest score then gets the sum of the row's terms t, which is 0 but for u·(|Σt| + "
       "√Σt²). If all round one way, that is u·Σ|t|.",
       "softmax_with_live_maximum", 54, "vjp"},
      {"rounded-output", "the derivative of log_softmax and logsumexp, with a 16-bit result",
       "A share may be the exponential of what the kernel has saved in 16 bits.",
       "A share p is exp(x - L), where L is the logarithm of the sum. That exponent is rounded, so "
       "p errs by u·|log p|·p. If L is the result, a row also errs alike by u·|L|, but by no more "
       "than L is from the largest x, which is a 16-bit number too.",
       "slope_from_logarithms", 0.05, "vjp"},
      {"sum-from-output", "the derivative of attention",
       "A row's sum of P·dP may be taken as that of dO·O, from the saved output O.",
       "Each element of O errs by a rounding of 16 bits, or else by √n for the n terms behind it. "
       "So "
       "the sum errs by that share of √Σ(dO·O)², and each score's derivative by P times as much.",
       "attention_from_its_output", 2.25, "vjp"},
      {"rounded-sum", "the logarithm of a sum of exponentials, on the way to a 16-bit result",
       "The finished sum may be stored in 16 bits.",
       "That moves its logarithm by u, however small that is. A sum that is kept in 16 bits while "
       "it grows errs by more.",
       "loss_from_stored_sum", 0.028},
      {"logistic-slope", "the derivative of a quotient by 1 + exp(x)",
       "It may be y·(1 - y), from the rounded quotient y.",
       "That is as if the exponential had moved by a rounding of 1 + exp(x). It counts with 4 "
       "roundings, or with one of 16 bits if y is a 16-bit result.",
       "slope_from_sigmoid", 0.02, "vjp"},
      {"cancelling-terms", "derivatives",
       "An element may err by a rounding of the terms that cancel in it.",
       "With random signs the terms do not cancel, and their sum shows their size. It counts with "
       "4 roundings, or with one of 16 bits if the data has those.",
       "partial_sums_in_16_bits", 0.14, "vjp"},
      {"hidden-terms",
       "derivatives of references with sums, and references whose operators are not seen",
       "Terms that the reference has not may cancel in any element.",
       "A derivative may be regrouped, as a sum of later terms into the total less the earlier "
       "ones. Each element gets 4 roundings of the result's usual size, grown as x·dL/dx has.",
       "suffix_from_total", 2.9e-07, "vjp"},
      {"running-terms", "derivatives that have fallen under a quarter of their hidden terms",
       "The errors of a running sum of those terms may remain.",
       "A gate's derivative may be the running sum of y·dL/dy - w·dL/dw, whose terms keep their "
       "size when the gate closes. Along an axis of n their errors add as √n, so each element gets "
       "2√n roundings in place of 4.",
       "gate_from_running_sum", 0.00019, "vjp", "scaled by 2^6", "", "hidden-terms"},
      {"other-grouping", "every inexact result",
       "An element may err where the reference's grouping happens not to.",
       "It borrows from the whole result's deviation, but at most 8 times its own, or a typical "
       "one's if sums mix them. So a huge element excuses no small one.",
       "distributed_product", 8.2e-08},
      {"rounded-factor", "a constant factor that is no power of two, with 16-bit data",
       "It may be rounded to 16 bits.",
       "That moves all elements alike by up to u. Twice, with some room, is a bias of 2.5u in "
       "place of 0.3u.",
       "factor_in_16_bits", 0.0038},
      {"own-errors", "references that run in the kernel's dtypes",
       "The kernel may err as the reference itself does in them.",
       "Where the operators are not seen, each sample has that error with a random sign. Elsewhere "
       "an element may borrow as much, up to the whole result's deviation.",
       "log_of_one_plus", 8.1e-07},
      {"overflow-on-the-way", "elements in which a step overflows",
       "They may be what that overflow gives.",
       "A sample on a grid up to twice as large shows where. It admits that infinity or NaN, and "
       "no other finite number than the truth.",
       "hypot_by_squares", 1.1e+14},
      {"near-a-kink", "floor, comparisons, masks and other steps with a jump",
       "An operand within rounding of the jump may fall on either side.",
       "Samples with 8 times the roundings find the elements that move by over 32 deviations. "
       "Those may move twice as far as they did.",
       "floor_of_high_exp", 1.5},
      {"at-a-tie", "maxima, sorts and kinks that are met exactly",
       "Any order of the tied elements, and any derivative nearby, is right.",
       "Inputs nudged by 1e-10 show which elements jump, and those alone may move twice as far. If "
       "all nudged derivatives have one sum, the kernel's must have it too.",
       "first_maximum", 9e-06, "vjp"},
  });
  return table;
}

}  // namespace assay::reference
