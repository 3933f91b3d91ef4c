// The signature of every operator.

#include <tuple>

#include <algorithm>
#include "assay/core/signature.hpp"

namespace assay {
namespace {

using Signatures = std::vector<Signature>;
using Home = Spelling::Home;

Parameter tensor(std::string_view name) { return {name, Takes::tensor}; }
Parameter operand(std::string_view name) { return {name, Takes::operand}; }
Parameter number(std::string_view name) { return {name, Takes::number}; }
Parameter integer(std::string_view name) { return {name, Takes::integer}; }
Parameter integers(std::string_view name) { return {name, Takes::integers}; }
Parameter dim(std::string_view name = "dim") { return {name, Takes::dim}; }
Parameter dims(std::string_view name = "dim") { return {name, Takes::dims}; }

Parameter optional(Parameter parameter) {
  parameter.fallback = {None{}};
  return parameter;
}

Parameter preset(Parameter parameter, std::int64_t fallback) {
  parameter.fallback = Argument::integer(fallback);
  return parameter;
}

Parameter real(std::string_view name, double fallback) {
  return {name, Takes::number, Argument{Number{fallback}}};
}

/// One integer stands for every axis.
Parameter per_axis(std::string_view name, std::int64_t fallback) {
  return {name, Takes::integers, Argument::integers({fallback})};
}

Parameter flag(std::string_view name, bool fallback) {
  return {name, Takes::flag, Argument{Number{fallback}}};
}

Parameter choice(std::string_view name, const std::vector<std::string_view>& choices) {
  return {name, Takes::choice, std::nullopt, choices};
}

Parameter first_by_default(Parameter parameter) {
  parameter.fallback = {std::string(parameter.choices.front())};
  return parameter;
}

Parameter as(Role role, Parameter parameter) {
  parameter.role = role;
  return parameter;
}

Parameter in_aten(std::string_view name, Parameter parameter) {
  parameter.aten_name = name;
  return parameter;
}

Parameter mask(std::string_view name) { return as(Role::mask, {name, Takes::mask}); }
Parameter weights(std::string_view name) { return as(Role::weight, tensor(name)); }
Parameter input() { return tensor("input"); }
Parameter other() { return operand("other"); }
Parameter alpha() { return preset(number("alpha"), 1); }
Parameter beta() { return preset(number("beta"), 1); }
Parameter keepdim() { return flag("keepdim", false); }
Parameter dtype() { return optional({"dtype", Takes::dtype}); }

/// What `add` gives to the operators, beside their parameters.
struct Facts {
  Domain domain = Domain::everywhere;
  OperatorTraits traits;
  Spelling spelling;
};

Facts tensors_only() { return {.spelling = {.takes_numbers = false}}; }
Facts view() { return {.traits = {.view = true}}; }
Facts functional() { return {.spelling = {Home::functional}}; }
Facts composite(std::string_view aten = {}) {
  return {.spelling = {.home = Home::functional, .aten = aten, .is_composite = true}};
}
Facts linalg() { return {.spelling = {Home::linalg}}; }
Facts method() { return {.spelling = {Home::method}}; }

/// Adds operators that differ in name alone.
void add(Signatures& all, std::initializer_list<std::string_view> names,
         const std::vector<Parameter>& parameters, const Facts& facts = {}) {
  for (const std::string_view name : names)
    all.push_back({name, parameters, facts.domain, {}, facts.traits, facts.spelling});
}

void unary(Signatures& all) {
  add(all, {"abs", "neg",  "sign",    "reciprocal", "square", "exp",  "exp2",  "expm1",
            "sin", "cos",  "tan",     "atan",       "sinh",   "cosh", "tanh",  "asinh",
            "erf", "erfc", "sigmoid", "sinc",       "floor",  "ceil", "trunc", "frac"},
      {input()});
  add(all, {"sqrt", "rsqrt", "log", "log2", "log10"}, {input()}, {Domain::positive});
  add(all, {"log1p"}, {input()}, {Domain::above_minus_one});
  add(all, {"asin", "acos", "atanh"}, {input()}, {Domain::within_one});
  add(all, {"acosh"}, {input()}, {Domain::above_one});
  add(all, {"logit"}, {input(), optional(number("eps"))}, {Domain::zero_to_one});
  add(all, {"round"}, {input(), preset(integer("decimals"), 0)});
  add(all, {"lgamma", "digamma", "i0"}, {input()});
  add(all, {"erfinv"}, {input()}, {Domain::within_one});
}

void logic(Signatures& all) {
  add(all, {"isnan", "isinf", "isfinite", "logical_not"}, {input()});
  add(all, {"eq", "ne", "lt", "le", "gt", "ge"}, {input(), other()});
  add(all, {"logical_and", "logical_or", "logical_xor"}, {input(), other()}, tensors_only());
}

void bits(Signatures& all) {
  add(all, {"bitwise_not"}, {input()});
  add(all,
      {"bitwise_and", "bitwise_or", "bitwise_xor", "bitwise_left_shift", "bitwise_right_shift"},
      {input(), other()});
}

void casts(Signatures& all) {
  add(all, {"real", "imag", "conj"}, {input()}, view());
  add(all, {"angle"}, {input()});
  add(all, {"complex"}, {tensor("real"), tensor("imag")});
  add(all, {"to"}, {input(), {"dtype", Takes::dtype}}, method());
}

void binary(Signatures& all) {
  add(all, {"add", "sub"}, {input(), other(), alpha()});
  add(all, {"div"}, {input(), other(), optional(choice("rounding_mode", {"trunc", "floor"}))});
  add(all, {"mul", "floor_divide", "remainder", "fmod"}, {input(), other()});
  add(all, {"atan2", "hypot", "maximum", "minimum", "fmax", "fmin", "logaddexp"},
      {input(), other()}, tensors_only());
  add(all, {"xlogy", "copysign"}, {input(), other()});
  add(all, {"ldexp"}, {input(), other()}, tensors_only());
  add(all, {"pow"}, {operand("input"), operand("exponent")}, {Domain::positive});
}

void ternary(Signatures& all) {
  add(all, {"where"}, {mask("condition"), operand("input"), other()});
  add(all, {"clamp"}, {input(), optional(operand("min")), optional(operand("max"))});
  add(all, {"lerp"}, {input(), tensor("end"), operand("weight")});
  add(all, {"addcmul"},
      {input(), tensor("tensor1"), tensor("tensor2"), preset(number("value"), 1)});
  add(all, {"masked_fill"}, {input(), mask("mask"), operand("value")});
}

void reductions(Signatures& all) {
  add(all, {"sum", "mean", "nansum", "nanmean"}, {input(), optional(dims()), keepdim(), dtype()});
  add(all, {"prod"}, {input(), optional(dim()), keepdim(), dtype()});
  add(all, {"amax", "amin", "any", "all"}, {input(), optional(dims()), keepdim()});
  add(all, {"max", "min", "argmax", "argmin", "median"}, {input(), optional(dim()), keepdim()});
  add(all, {"var", "std"}, {input(), optional(dims()), preset(number("correction"), 1), keepdim()});
  add(all, {"vector_norm"},
      {in_aten("self", tensor("x")), preset(number("ord"), 2), optional(dims()), keepdim(),
       dtype()},
      linalg());
  add(all, {"logsumexp"}, {input(), dims(), keepdim()}, {.traits = {.takes_masked_scores = true}});
}

void scans(Signatures& all) {
  add(all, {"cumsum", "cumprod"}, {input(), dim(), dtype()});
  add(all, {"cummax"}, {input(), dim()});
  add(all, {"logcumsumexp"}, {input(), dim()}, {.traits = {.takes_masked_scores = true}});
  add(all, {"sort"},
      {input(), preset(dim(), -1), flag("descending", false), flag("stable", false)});
  add(all, {"argsort"},
      {input(), preset(dim(), -1), flag("descending", false), flag("stable", false)});
  add(all, {"topk"},
      {input(), integer("k"), preset(dim(), -1), flag("largest", true), flag("sorted", true)});
  add(all, {"searchsorted"},
      {tensor("sorted_sequence"), in_aten("self", operand("values")), flag("out_int32", false),
       flag("right", false), optional(choice("side", {"left", "right"})),
       optional(as(Role::index, tensor("sorter")))});
}

void shape(Signatures& all) {
  const Facts viewing_method{.traits = {.view = true}, .spelling = {Home::method}};
  add(all, {"reshape"}, {input(), integers("shape")}, view());
  add(all, {"permute"}, {input(), dims("dims")}, view());
  add(all, {"flip"}, {input(), dims("dims")});
  add(all, {"transpose"}, {input(), dim("dim0"), dim("dim1")}, view());
  add(all, {"squeeze"}, {input(), optional(dims())}, view());
  add(all, {"unsqueeze"}, {input(), dim()}, view());
  add(all, {"expand"}, {input(), integers("size")}, viewing_method);
  add(all, {"flatten"}, {input(), preset(dim("start_dim"), 0), preset(dim("end_dim"), -1)}, view());
  add(all, {"narrow"}, {input(), dim(), as(Role::index, integer("start")), integer("length")},
      view());
  add(all, {"select"}, {input(), dim(), as(Role::index, integer("index"))}, view());
  add(all, {"diagonal"},
      {input(), preset(integer("offset"), 0), preset(dim("dim1"), 0), preset(dim("dim2"), 1)},
      view());
  add(all, {"unfold"}, {input(), dim("dimension"), integer("size"), integer("step")},
      viewing_method);
  add(all, {"roll"}, {input(), integers("shifts"), optional(dims("dims"))});
  add(all, {"repeat"}, {input(), integers("repeats")}, method());
  add(all, {"cat", "stack"}, {{"tensors", Takes::tensors}, preset(dim(), 0)});
  add(all, {"split"},
      {in_aten("self", tensor("tensor")),
       {"split_size_or_sections", Takes::lengths},
       preset(dim(), 0)},
      view());
  add(all, {"pad"},
      {input(), integers("pad"),
       first_by_default(choice("mode", {"constant", "reflect", "replicate", "circular"})),
       optional(number("value"))},
      functional());
  add(all, {"tril", "triu"}, {input(), preset(integer("diagonal"), 0)});
  add(all, {"contiguous"}, {input()}, viewing_method);
  add(all, {"pixel_shuffle"}, {input(), integer("upscale_factor")});
}

void indexing(Signatures& all) {
  const Parameter index = as(Role::index, tensor("index")),
                  items = as(Role::index, {"index", Takes::index});
  add(all, {"subscript"}, {input(), items},
      {.traits = {.view = true}, .spelling = {Home::syntax, "index"}});
  add(all, {"assign"}, {input(), items, operand("value")},
      {.spelling = {Home::syntax, "index_put"}});
  const Facts adding{.traits = {.accumulates = true}};
  add(all, {"index_select", "gather"}, {input(), dim(), index});
  add(all, {"scatter"}, {input(), dim(), index, operand("src")});
  add(all, {"scatter_add"}, {input(), dim(), index, tensor("src")}, adding);
  add(all, {"scatter_reduce"},
      {input(), dim(), index, tensor("src"),
       choice("reduce", {"sum", "prod", "mean", "amax", "amin"}), flag("include_self", true)},
      adding);
  add(all, {"index_add"}, {input(), dim(), index, tensor("source"), alpha()}, adding);
  add(all, {"index_fill"}, {input(), dim(), index, operand("value")});
  add(all, {"index_put"},
      {input(), as(Role::index, {"indices", Takes::tensors}), tensor("values"),
       flag("accumulate", false)},
      adding);
  add(all, {"slice_scatter"},
      {input(), tensor("src"), preset(dim(), 0), optional(integer("start")),
       optional(integer("end")), preset(integer("step"), 1)});
  add(all, {"select_scatter"}, {input(), tensor("src"), dim(), as(Role::index, integer("index"))});
  add(all, {"diagonal_scatter"},
      {input(), tensor("src"), preset(integer("offset"), 0), preset(dim("dim1"), 0),
       preset(dim("dim2"), 1)});
  add(all, {"masked_scatter"}, {input(), mask("mask"), tensor("source")});
  add(all, {"index_copy"}, {input(), dim(), index, tensor("source")});
  add(all, {"take_along_dim"}, {input(), as(Role::index, tensor("indices")), optional(dim())});
  constexpr OperatorTraits counting{.sizes_by_value = true};
  add(all, {"repeat_interleave"}, {input(), as(Role::index, operand("repeats")), optional(dim())},
      {.traits = counting});
  add(all, {"nonzero"}, {input()}, {.traits = counting});
  add(all, {"one_hot"}, {as(Role::index, input()), preset(integer("num_classes"), -1)},
      {.traits = counting, .spelling = {Home::functional}});
}

void creation(Signatures& all) {
  add(all, {"full"}, {integers("size"), number("fill_value"), dtype()});
  // Without `end`, the one number is the end.
  add(all, {"arange"},
      {preset(number("start"), 0), optional(number("end")), preset(number("step"), 1), dtype()});
  add(all, {"linspace"}, {number("start"), number("end"), integer("steps"), dtype()});
  add(all, {"eye"}, {integer("n"), optional(integer("m")), dtype()});
}

void products(Signatures& all) {
  add(all, {"matmul"}, {input(), tensor("other")});
  add(all, {"dot"}, {input(), tensor("tensor")});
  add(all, {"outer"}, {input(), tensor("vec2")});
  add(all, {"addmm"}, {input(), tensor("mat1"), tensor("mat2"), beta(), alpha()});
  add(all, {"addmv"}, {input(), tensor("mat"), tensor("vec"), beta(), alpha()});
  add(all, {"baddbmm"}, {input(), tensor("batch1"), tensor("batch2"), beta(), alpha()});
  add(all, {"trace"}, {input()});
  add(all, {"bmm"}, {input(), tensor("mat2")});
  add(all, {"einsum"},
      {{"equation", Takes::text}, in_aten("tensors", {"operands", Takes::tensors})});
}

void activations(Signatures& all) {
  const Facts each{.traits = {.elementwise = true}, .spelling = {Home::functional}};
  add(all, {"relu"}, {input()}, each);
  add(all, {"gelu"}, {input(), first_by_default(choice("approximate", {"none", "tanh"}))}, each);
  add(all, {"softmax", "log_softmax"}, {input(), dim(), dtype()},
      {.traits = {.accumulates = true, .takes_masked_scores = true},
       .spelling = {Home::functional}});
  add(all, {"silu", "mish", "hardswish", "hardsigmoid"}, {input()}, each);
  add(all, {"logsigmoid"}, {input()},
      {.traits = each.traits, .spelling = {Home::functional, "log_sigmoid"}});
  add(all, {"leaky_relu"}, {input(), real("negative_slope", 0.01)}, each);
  add(all, {"elu"}, {input(), alpha()}, each);
  add(all, {"softplus"}, {input(), beta(), preset(number("threshold"), 20)}, each);
  add(all, {"hardtanh"}, {input(), preset(number("min_val"), -1), preset(number("max_val"), 1)},
      each);
  add(all, {"softshrink"}, {input(), real("lambd", 0.5)}, each);
  add(all, {"glu"}, {input(), preset(dim(), -1)}, functional());
  add(all, {"prelu"}, {input(), weights("weight")}, functional());
}

void normalisation(Signatures& all) {
  const Parameter weight = optional(weights("weight")), bias = optional(weights("bias"));
  const Parameter mean = optional(as(Role::written, tensor("running_mean"))),
                  variance = optional(as(Role::written, tensor("running_var")));
  const Parameter eps = real("eps", 1e-5), momentum = real("momentum", 0.1);
  const auto norm = [](std::vector<std::string_view> aten_order = {}) {
    return Facts{.traits = {.takes_wide_weights = true},
                 .spelling = {Home::functional, {}, std::move(aten_order)}};
  };
  add(all, {"layer_norm"}, {input(), integers("normalized_shape"), weight, bias, eps}, norm());
  add(all, {"rms_norm"}, {input(), integers("normalized_shape"), weight, optional(number("eps"))},
      norm());
  add(all, {"group_norm"}, {input(), integer("num_groups"), weight, bias, eps}, norm());
  for (const auto& [name, own, fallback] :
       {std::tuple("instance_norm", "use_input_stats", true), {"batch_norm", "training", false}}) {
    Facts facts =
        norm({"input", "weight", "bias", "running_mean", "running_var", own, "momentum", "eps"});
    facts.traits.writes_if = own;
    add(all, {name}, {input(), mean, variance, weight, bias, flag(own, fallback), momentum, eps},
        facts);
  }
  add(all, {"normalize"}, {input(), preset(number("p"), 2), preset(dim(), 1), real("eps", 1e-12)},
      composite());
}

void layers(Signatures& all) {
  const Parameter weight = weights("weight"), bias = optional(weights("bias"));
  const Parameter kernel = integers("kernel_size"), stride = optional(integers("stride"));
  const Parameter padding = per_axis("padding", 0), dilation = per_axis("dilation", 1);
  add(all, {"linear"}, {input(), weight, bias}, functional());
  add(all, {"embedding"},
      {in_aten("indices", as(Role::index, input())), weight, optional(integer("padding_idx"))},
      {.spelling = {Home::functional, {}, {"weight", "input", "padding_idx"}}});
  Parameter named_padding = padding;
  named_padding.choices = {"valid", "same"};
  add(all, {"conv1d", "conv2d", "conv3d"},
      {input(), weight, bias, per_axis("stride", 1), named_padding, dilation,
       preset(integer("groups"), 1)},
      functional());
  add(all, {"conv_transpose1d", "conv_transpose2d", "conv_transpose3d"},
      {input(), weight, bias, per_axis("stride", 1), padding, per_axis("output_padding", 0),
       preset(integer("groups"), 1), dilation},
      functional());
  add(all, {"avg_pool1d"},
      {input(), kernel, stride, padding, flag("ceil_mode", false), flag("count_include_pad", true)},
      functional());
  add(all, {"avg_pool2d", "avg_pool3d"},
      {input(), kernel, stride, padding, flag("ceil_mode", false), flag("count_include_pad", true),
       optional(integer("divisor_override"))},
      functional());
  add(all, {"max_pool1d", "max_pool2d", "max_pool3d", "max_pool2d_with_indices"},
      {input(), kernel, stride, padding, dilation, flag("ceil_mode", false)}, functional());
  add(all, {"adaptive_avg_pool1d", "adaptive_avg_pool2d", "adaptive_avg_pool3d"},
      {input(), integers("output_size")}, functional());
  add(all, {"adaptive_max_pool2d"}, {input(), integers("output_size")}, composite());
  add(all, {"scaled_dot_product_attention"},
      {tensor("query"), tensor("key"), tensor("value"),
       optional(as(Role::mask, tensor("attn_mask"))), real("dropout_p", 0),
       flag("is_causal", false), optional(number("scale")), flag("enable_gqa", false)},
      {.traits = {.takes_masked_scores = true}, .spelling = {Home::functional}});
}

void losses(Signatures& all) {
  const Parameter target = tensor("target"), weight = optional(weights("weight"));
  const Parameter reduction = first_by_default(choice("reduction", {"mean", "sum", "none"}));
  const OperatorTraits on_scores{.takes_masked_scores = true};
  add(all, {"mse_loss"}, {input(), target, reduction}, functional());
  add(all, {"cross_entropy"},
      {input(), as(Role::index, target), weight, preset(integer("ignore_index"), -100), reduction,
       real("label_smoothing", 0)},
      {.traits = on_scores,
       .spelling = {
           Home::functional,
           "cross_entropy_loss",
           {"input", "target", "weight", "reduction", "ignore_index", "label_smoothing"}}});
  add(all, {"binary_cross_entropy_with_logits"},
      {input(), target, weight, reduction, optional(weights("pos_weight"))},
      {.traits = on_scores,
       .spelling = {
           Home::functional, {}, {"input", "target", "weight", "pos_weight", "reduction"}}});
  add(all, {"nll_loss"},
      {input(), as(Role::index, target), weight, preset(integer("ignore_index"), -100), reduction},
      {.spelling = {Home::functional,
                    "nll_loss_nd",
                    {"input", "target", "weight", "reduction", "ignore_index"}}});
  Parameter by_batch = reduction;
  by_batch.choices.emplace_back("batchmean");
  add(all, {"kl_div"}, {input(), target, by_batch, flag("log_target", false)}, composite());
  add(all, {"smooth_l1_loss"}, {input(), target, reduction, real("beta", 1)}, composite());
}

void linear_algebra(Signatures& all) {
  const Parameter a = tensor("A"), b = tensor("B"), left = flag("left", true);
  add(all, {"det", "inv"}, {a}, linalg());
  add(all, {"solve"}, {a, b, left}, linalg());
  add(all, {"solve_triangular"},
      {in_aten("self", a), b, {"upper", Takes::flag}, left, flag("unitriangular", false)},
      linalg());
  add(all, {"cholesky"}, {in_aten("self", a), flag("upper", false)}, linalg());
}

void sampling(Signatures& all) {
  const auto optional_flag = [](std::string_view name) { return optional({name, Takes::flag}); };
  add(all, {"interpolate"},
      {input(), optional(integers("size")), optional(number("scale_factor")),
       first_by_default(choice(
           "mode", {"nearest", "nearest-exact", "linear", "bilinear", "trilinear", "bicubic"})),
       optional_flag("align_corners"), optional_flag("recompute_scale_factor"),
       flag("antialias", false)},
      composite("upsample_nearest1d"));
  add(all, {"grid_sample"},
      {input(), tensor("grid"),
       first_by_default(choice("mode", {"bilinear", "nearest", "bicubic"})),
       first_by_default(choice("padding_mode", {"zeros", "border", "reflection"})),
       flag("align_corners", false)},
      composite("grid_sampler"));
}

void transforms(Signatures& all) {
  add(all, {"fft", "ifft", "rfft", "irfft"},
      {input(), optional(integer("n")), preset(dim(), -1),
       optional(choice("norm", {"backward", "forward", "ortho"}))},
      {.spelling = {Home::fft}});
  add(all, {"qr"}, {tensor("A"), first_by_default(choice("mode", {"reduced", "complete"}))},
      linalg());
  add(all, {"eigh"}, {in_aten("self", tensor("A")), first_by_default(choice("UPLO", {"L", "U"}))},
      linalg());
  add(all, {"svd"}, {tensor("A"), flag("full_matrices", true)}, linalg());
}

void narrow(Signatures& all) {
  add(all, {"scaled_mm"},
      {input(),
       tensor("mat2"),
       tensor("scale_a"),
       tensor("scale_b"),
       {"out_dtype", Takes::dtype, Argument{DType::f32}}},
      {.spelling = {.aten = "_scaled_mm", .is_composite = true}});
  const Parameter format = choice("format", {"q8_0", "q4_0", "mxfp4"});
  const Parameter codes = as(Role::index, tensor("codes")),
                  scales = as(Role::index, tensor("scales"));
  const Facts own{.spelling = {Home::none}};
  add(all, {"quantize"}, {input(), format}, own);
  add(all, {"dequantize"}, {codes, scales, format}, own);
  add(all, {"quantized_linear"}, {input(), codes, scales, format}, own);
}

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
  op.traits.has_out =
      has_both || op.family == Family::linear_algebra ||
      is({"complex",      "angle",        "where", "sum",        "mean",         "nansum",
          "nanmean",      "prod",         "amax",  "amin",       "any",          "all",
          "argmax",       "argmin",       "var",   "std",        "vector_norm",  "logsumexp",
          "logcumsumexp", "searchsorted", "cat",   "stack",      "index_select", "gather",
          "matmul",       "dot",          "outer", "softplus",   "softshrink",   "linear",
          "avg_pool2d",   "avg_pool3d",   "bmm",   "index_copy", "fft",          "ifft",
          "rfft",         "irfft"});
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
      note_writing_forms(signature);
    }
  }
  return all;
}

}  // namespace

std::span<const Signature> memory_operators() {
  static const Signatures all = memory_table();
  return all;
}

std::span<const Signature> operators() {
  static const Signatures all = table();
  return all;
}

}  // namespace assay
