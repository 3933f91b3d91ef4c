// All operators, each with what holds for its family.

#include <algorithm>

#include "assay/core/operators/parameters.hpp"

namespace assay::signatures {
namespace {

/// As PyTorch has them.
void note_writing_forms(Signature& op) {
  const auto is = [&](std::initializer_list<std::string_view> names) {
    return std::ranges::count(names, op.name) > 0;
  };
  const bool is_arithmetic = op.family == Family::unary || op.family == Family::bits ||
                             op.family == Family::binary ||
                             (op.family == Family::logic && !op.name.starts_with("is"));
  const bool has_both =
      is_arithmetic ||
      is({"clamp", "lerp", "addcmul", "cumsum", "cumprod", "tril", "triu", "scatter", "scatter_add",
          "scatter_reduce", "index_add", "addmm", "addmv", "baddbmm", "gelu"});
  op.traits.has_in_place =
      (has_both && !is({"maximum", "minimum", "fmax", "fmin", "logaddexp"})) ||
      is({"masked_scatter", "index_copy", "masked_fill", "index_fill", "index_put", "assign",
          "relu", "silu", "mish", "hardswish", "hardsigmoid", "leaky_relu", "elu", "hardtanh"});
  op.traits.has_out = has_both || op.family == Family::linear_algebra ||
                      op.family == Family::creation ||
                      is({"complex",      "angle",         "where",
                          "sum",          "mean",          "nansum",
                          "nanmean",      "prod",          "amax",
                          "amin",         "any",           "all",
                          "argmax",       "argmin",        "var",
                          "std",          "vector_norm",   "logsumexp",
                          "logcumsumexp", "searchsorted",  "cat",
                          "stack",        "index_select",  "gather",
                          "matmul",       "dot",           "outer",
                          "softplus",     "softshrink",    "linear",
                          "avg_pool2d",   "avg_pool3d",    "bmm",
                          "index_copy",   "fft",           "ifft",
                          "rfft",         "irfft",         "max",
                          "min",          "argsort",       "take_along_dim",
                          "nonzero",      "slice_scatter", "logsigmoid",
                          "normalize",    "scaled_mm",     "median",
                          "cummax",       "sort",          "topk"});
}

Signatures memory_table() {
  Signatures all;
  const Facts writing{.traits = {.elementwise = true, .has_in_place = true},
                      .spelling = {Home::method}};
  add(all, {"clone"}, {input()}, {.traits = {.elementwise = true}});
  add(all, {"as_strided"},
      {input(), integers("size"), integers("stride"), optional(integer("storage_offset"))}, view());
  add(all, {"copy"}, {input(), tensor("src")}, writing);
  add(all, {"fill"}, {input(), operand("value")}, writing);
  for (Signature& op : all) op.family = Family::shape;
  return all;
}

Signatures table() {
  struct Members {
    void (*add)(Signatures&);
    /// What holds for all of them.
    OperatorTraits traits;
  };
  constexpr OperatorTraits each{.elementwise = true}, along{.accumulates = true};
  // In the order of Family.
  constexpr Members families[]{{unary, each},
                               {logic, each},
                               {bits, each},
                               {casts, each},
                               {binary, each},
                               {ternary, each},
                               {reductions, along},
                               {scans, along},
                               {shape},
                               {indexing},
                               {creation},
                               {products, along},
                               {activations},
                               {normalisation, along},
                               {layers, along},
                               {losses, along},
                               {linear_algebra, along},
                               {sampling},
                               {transforms, along},
                               {narrow, along}};
  Signatures all;
  for (std::size_t family = 0; family < std::size(families); ++family) {
    const std::size_t first = all.size();
    families[family].add(all);
    for (Signature& signature : std::span(all).subspan(first)) {
      signature.family = static_cast<Family>(family);
      signature.traits.elementwise |= families[family].traits.elementwise;
      signature.traits.accumulates |= families[family].traits.accumulates;
      if (signature.family == Family::reductions) signature.traits.locality = Locality::along_dim;
      note_writing_forms(signature);
    }
  }
  return all;
}

}  // namespace
}  // namespace assay::signatures

namespace assay {

std::span<const Signature> memory_operators() {
  static const signatures::Signatures all = signatures::memory_table();
  return all;
}

std::span<const Signature> operators() {
  static const signatures::Signatures all = signatures::table();
  return all;
}

}  // namespace assay
