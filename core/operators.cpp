// The signature of every operator.

#include <array>

#include "assay/core/signature.hpp"

namespace assay {
namespace {

using Signatures = std::vector<Signature>;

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

Parameter input() { return tensor("input"); }
Parameter other() { return operand("other"); }
Parameter alpha() { return preset(number("alpha"), 1); }
Parameter beta() { return preset(number("beta"), 1); }
Parameter keepdim() { return flag("keepdim", false); }
Parameter dtype() { return optional({"dtype", Takes::dtype}); }

/// Adds operators that differ in name alone.
void add(Signatures& all, std::initializer_list<std::string_view> names,
         const std::vector<Parameter>& parameters, Domain domain = Domain::everywhere) {
  for (const std::string_view name : names) all.push_back({name, parameters, domain});
}

void unary(Signatures& all) {
  add(all, {"abs", "neg",  "sign",    "reciprocal", "square", "exp",  "exp2",  "expm1",
            "sin", "cos",  "tan",     "atan",       "sinh",   "cosh", "tanh",  "asinh",
            "erf", "erfc", "sigmoid", "sinc",       "floor",  "ceil", "trunc", "frac"},
      {input()});
  add(all, {"sqrt", "rsqrt", "log", "log2", "log10"}, {input()}, Domain::positive);
  add(all, {"log1p"}, {input()}, Domain::above_minus_one);
  add(all, {"asin", "acos", "atanh"}, {input()}, Domain::within_one);
  add(all, {"acosh"}, {input()}, Domain::above_one);
  add(all, {"logit"}, {input(), optional(number("eps"))}, Domain::zero_to_one);
  add(all, {"round"}, {input(), preset(integer("decimals"), 0)});
}

void logic(Signatures& all) {
  add(all, {"isnan", "isinf", "isfinite", "logical_not"}, {input()});
  add(all, {"eq", "ne", "lt", "le", "gt", "ge", "logical_and", "logical_or", "logical_xor"},
      {input(), other()});
}

void bits(Signatures& all) {
  add(all, {"bitwise_not"}, {input()});
  add(all,
      {"bitwise_and", "bitwise_or", "bitwise_xor", "bitwise_left_shift", "bitwise_right_shift"},
      {input(), other()});
}

void casts(Signatures& all) {
  add(all, {"real", "imag", "conj", "angle"}, {input()});
  add(all, {"complex"}, {tensor("real"), tensor("imag")});
  add(all, {"to"}, {input(), {"dtype", Takes::dtype}});
}

void binary(Signatures& all) {
  add(all, {"add", "sub"}, {input(), other(), alpha()});
  add(all, {"div"}, {input(), other(), optional(choice("rounding_mode", {"trunc", "floor"}))});
  add(all,
      {"mul", "floor_divide", "remainder", "fmod", "atan2", "hypot", "maximum", "minimum", "fmax",
       "fmin", "logaddexp", "xlogy", "copysign", "ldexp"},
      {input(), other()});
  add(all, {"pow"}, {operand("input"), operand("exponent")}, Domain::positive);
}

void ternary(Signatures& all) {
  add(all, {"where"}, {{"condition", Takes::mask}, operand("input"), other()});
  add(all, {"clamp"}, {input(), optional(operand("min")), optional(operand("max"))});
  add(all, {"lerp"}, {input(), tensor("end"), operand("weight")});
  add(all, {"addcmul"},
      {input(), tensor("tensor1"), tensor("tensor2"), preset(number("value"), 1)});
  add(all, {"masked_fill"}, {input(), {"mask", Takes::mask}, operand("value")});
}

void reductions(Signatures& all) {
  add(all, {"sum", "mean", "nansum", "nanmean"}, {input(), optional(dims()), keepdim(), dtype()});
  add(all, {"prod"}, {input(), optional(dim()), keepdim(), dtype()});
  add(all, {"amax", "amin", "any", "all"}, {input(), optional(dims()), keepdim()});
  add(all, {"max", "min", "argmax", "argmin", "median"}, {input(), optional(dim()), keepdim()});
  add(all, {"var", "std"}, {input(), optional(dims()), preset(number("correction"), 1), keepdim()});
  add(all, {"vector_norm"},
      {tensor("x"), preset(number("ord"), 2), optional(dims()), keepdim(), dtype()});
  add(all, {"logsumexp"}, {input(), dims(), keepdim()});
}

void scans(Signatures& all) {
  add(all, {"cumsum", "cumprod"}, {input(), dim(), dtype()});
  add(all, {"cummax", "logcumsumexp"}, {input(), dim()});
  add(all, {"sort"},
      {input(), preset(dim(), -1), flag("descending", false), flag("stable", false)});
  add(all, {"topk"},
      {input(), integer("k"), preset(dim(), -1), flag("largest", true), flag("sorted", true)});
  add(all, {"searchsorted"},
      {tensor("sorted_sequence"), operand("values"), flag("out_int32", false), flag("right", false),
       optional(choice("side", {"left", "right"})), optional(tensor("sorter"))});
}

void shape(Signatures& all) {
  add(all, {"reshape"}, {input(), integers("shape")});
  add(all, {"permute", "flip"}, {input(), dims("dims")});
  add(all, {"transpose"}, {input(), dim("dim0"), dim("dim1")});
  add(all, {"squeeze"}, {input(), optional(dims())});
  add(all, {"unsqueeze"}, {input(), dim()});
  add(all, {"expand"}, {input(), integers("size")});
  add(all, {"flatten"}, {input(), preset(dim("start_dim"), 0), preset(dim("end_dim"), -1)});
  add(all, {"narrow"}, {input(), dim(), integer("start"), integer("length")});
  add(all, {"select"}, {input(), dim(), integer("index")});
  add(all, {"diagonal"},
      {input(), preset(integer("offset"), 0), preset(dim("dim1"), 0), preset(dim("dim2"), 1)});
  add(all, {"unfold"}, {input(), dim("dimension"), integer("size"), integer("step")});
  add(all, {"roll"}, {input(), integers("shifts"), optional(dims("dims"))});
  add(all, {"repeat"}, {input(), integers("repeats")});
  add(all, {"cat", "stack"}, {{"tensors", Takes::tensors}, preset(dim(), 0)});
  add(all, {"split"},
      {tensor("tensor"), {"split_size_or_sections", Takes::lengths}, preset(dim(), 0)});
  add(all, {"pad"},
      {input(), integers("pad"),
       first_by_default(choice("mode", {"constant", "reflect", "replicate", "circular"})),
       optional(number("value"))});
  add(all, {"tril", "triu"}, {input(), preset(integer("diagonal"), 0)});
  add(all, {"contiguous"}, {input()});
}

void indexing(Signatures& all) {
  const Parameter index = tensor("index");
  add(all, {"subscript"}, {input(), {"index", Takes::index}});
  add(all, {"assign"}, {input(), {"index", Takes::index}, operand("value")});
  add(all, {"index_select", "gather"}, {input(), dim(), index});
  add(all, {"scatter"}, {input(), dim(), index, operand("src")});
  add(all, {"scatter_add"}, {input(), dim(), index, tensor("src")});
  add(all, {"scatter_reduce"},
      {input(), dim(), index, tensor("src"),
       choice("reduce", {"sum", "prod", "mean", "amax", "amin"}), flag("include_self", true)});
  add(all, {"index_add"}, {input(), dim(), index, tensor("source"), alpha()});
  add(all, {"index_fill"}, {input(), dim(), index, operand("value")});
  add(all, {"index_put"},
      {input(), {"indices", Takes::tensors}, tensor("values"), flag("accumulate", false)});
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
}

void activations(Signatures& all) {
  add(all, {"relu"}, {input()});
  add(all, {"gelu"}, {input(), first_by_default(choice("approximate", {"none", "tanh"}))});
  add(all, {"softmax", "log_softmax"}, {input(), dim(), dtype()});
  add(all, {"silu", "mish", "hardswish", "hardsigmoid", "logsigmoid"}, {input()});
  add(all, {"leaky_relu"}, {input(), real("negative_slope", 0.01)});
  add(all, {"elu"}, {input(), alpha()});
  add(all, {"softplus"}, {input(), beta(), preset(number("threshold"), 20)});
  add(all, {"hardtanh"}, {input(), preset(number("min_val"), -1), preset(number("max_val"), 1)});
  add(all, {"softshrink"}, {input(), real("lambd", 0.5)});
}

void normalisation(Signatures& all) {
  const Parameter weight = optional(tensor("weight")), bias = optional(tensor("bias"));
  const Parameter mean = optional(tensor("running_mean")),
                  variance = optional(tensor("running_var"));
  const Parameter eps = real("eps", 1e-5), momentum = real("momentum", 0.1);
  add(all, {"layer_norm"}, {input(), integers("normalized_shape"), weight, bias, eps});
  add(all, {"rms_norm"}, {input(), integers("normalized_shape"), weight, optional(number("eps"))});
  add(all, {"group_norm"}, {input(), integer("num_groups"), weight, bias, eps});
  add(all, {"instance_norm"},
      {input(), mean, variance, weight, bias, flag("use_input_stats", true), momentum, eps});
  add(all, {"batch_norm"},
      {input(), mean, variance, weight, bias, flag("training", false), momentum, eps});
}

void layers(Signatures& all) {
  const Parameter weight = tensor("weight"), bias = optional(tensor("bias"));
  const Parameter kernel = integers("kernel_size"), stride = optional(integers("stride"));
  const Parameter padding = per_axis("padding", 0), dilation = per_axis("dilation", 1);
  add(all, {"linear"}, {input(), weight, bias});
  add(all, {"embedding"}, {input(), weight, optional(integer("padding_idx"))});
  add(all, {"conv1d", "conv2d"},
      {input(), weight, bias, per_axis("stride", 1), padding, dilation,
       preset(integer("groups"), 1)});
  add(all, {"avg_pool2d"},
      {input(), kernel, stride, padding, flag("ceil_mode", false), flag("count_include_pad", true),
       optional(integer("divisor_override"))});
  add(all, {"max_pool2d"}, {input(), kernel, stride, padding, dilation, flag("ceil_mode", false)});
  add(all, {"scaled_dot_product_attention"},
      {tensor("query"), tensor("key"), tensor("value"), optional(tensor("attn_mask")),
       real("dropout_p", 0), flag("is_causal", false), optional(number("scale")),
       flag("enable_gqa", false)});
}

void losses(Signatures& all) {
  const Parameter target = tensor("target"), weight = optional(tensor("weight"));
  const Parameter reduction = first_by_default(choice("reduction", {"mean", "sum", "none"}));
  add(all, {"mse_loss"}, {input(), target, reduction});
  add(all, {"cross_entropy"},
      {input(), target, weight, preset(integer("ignore_index"), -100), reduction,
       real("label_smoothing", 0)});
  add(all, {"binary_cross_entropy_with_logits"},
      {input(), target, weight, reduction, optional(tensor("pos_weight"))});
}

void linear_algebra(Signatures& all) {
  const Parameter a = tensor("A"), b = tensor("B"), left = flag("left", true);
  add(all, {"det", "inv"}, {a});
  add(all, {"solve"}, {a, b, left});
  add(all, {"solve_triangular"},
      {a, b, {"upper", Takes::flag}, left, flag("unitriangular", false)});
  add(all, {"cholesky"}, {a, flag("upper", false)});
}

Signatures table() {
  // In the order of Family.
  constexpr std::array families{unary,    logic,         bits,        casts,         binary,
                                ternary,  reductions,    scans,       shape,         indexing,
                                creation, products,      activations, normalisation, layers,
                                losses,   linear_algebra};
  Signatures all;
  for (std::size_t family = 0; family < families.size(); ++family) {
    const std::size_t first = all.size();
    families[family](all);
    for (Signature& signature : std::span(all).subspan(first))
      signature.family = static_cast<Family>(family);
  }
  return all;
}

}  // namespace

std::span<const Signature> operators() {
  static const Signatures all = table();
  return all;
}

}  // namespace assay
