// The signatures of layers, losses, linear algebra, transforms and narrow formats.

#include <tuple>

#include "assay/core/operators/parameters.hpp"

namespace assay::signatures {

void activations(Signatures& all) {
  const Facts each{.traits = {.elementwise = true}, .spelling = {Home::functional}};
  add(all, {"relu"}, {input()}, each).with_in_place();
  add(all, {"gelu"}, {input(), first_by_default(choice("approximate", {"none", "tanh"}))}, each)
      .with_both();
  add(all, {"softmax", "log_softmax"}, {input(), dim(), dtype()},
      {.traits = {.accumulates = true,
                  .takes_masked_scores = true,
                  .locality = Locality::along_dim},
       .spelling = {Home::functional}});
  add(all, {"silu", "mish", "hardswish", "hardsigmoid"}, {input()}, each).with_in_place();
  add(all, {"logsigmoid"}, {input()},
      {.traits = each.traits, .spelling = {Home::functional, "log_sigmoid"}})
      .with_out();
  add(all, {"leaky_relu"}, {input(), real("negative_slope", 0.01)}, each).with_in_place();
  add(all, {"elu"}, {input(), alpha()}, each).with_in_place();
  add(all, {"softplus"}, {input(), beta(), preset(number("threshold"), 20)}, each).with_out();
  add(all, {"hardtanh"}, {input(), preset(number("min_val"), -1), preset(number("max_val"), 1)},
      each)
      .with_in_place();
  add(all, {"softshrink"}, {input(), real("lambd", 0.5)}, each).with_out();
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
  add(all, {"layer_norm"}, {input(), integers("normalized_shape"), weight, bias, eps},
      reading(Locality::last_axes, norm()));
  add(all, {"rms_norm"}, {input(), integers("normalized_shape"), weight, optional(number("eps"))},
      reading(Locality::last_axes, norm()));
  add(all, {"group_norm"}, {input(), integer("num_groups"), weight, bias, eps},
      reading(Locality::sample, norm()));
  for (const auto& [name, own, fallback, locality] :
       {std::tuple("instance_norm", "use_input_stats", true, Locality::none),
        {"batch_norm", "training", false, Locality::channel}}) {
    Facts facts =
        norm({"input", "weight", "bias", "running_mean", "running_var", own, "momentum", "eps"});
    facts.traits.writes_if = own;
    facts.traits.locality = locality;
    add(all, {name}, {input(), mean, variance, weight, bias, flag(own, fallback), momentum, eps},
        facts);
  }
  add(all, {"normalize"}, {input(), preset(number("p"), 2), preset(dim(), 1), real("eps", 1e-12)},
      reading(Locality::along_dim, composite()))
      .with_out();
}

void layers(Signatures& all) {
  const Parameter weight = weights("weight"), bias = optional(weights("bias"));
  const Parameter kernel = integers("kernel_size"), stride = optional(integers("stride"));
  const Parameter padding = per_axis("padding", 0), dilation = per_axis("dilation", 1);
  add(all, {"linear"}, {input(), weight, bias}, reading(Locality::linear, functional())).with_out();
  add(all, {"embedding"},
      {in_aten("indices", as(Role::index, input())), weight, optional(integer("padding_idx"))},
      reading(Locality::lookup,
              {.spelling = {Home::functional, {}, {"weight", "input", "padding_idx"}}}));
  Parameter named_padding = padding;
  named_padding.choices = {"valid", "same"};
  add(all, {"conv1d", "conv2d", "conv3d"},
      {input(), weight, bias, per_axis("stride", 1), named_padding, dilation,
       preset(integer("groups"), 1)},
      reading(Locality::convolution, functional()));
  add(all, {"conv_transpose1d", "conv_transpose2d", "conv_transpose3d"},
      {input(), weight, bias, per_axis("stride", 1), padding, per_axis("output_padding", 0),
       preset(integer("groups"), 1), dilation},
      reading(Locality::transposed_convolution, functional()));
  const std::size_t first_pool = all.size();
  add(all, {"avg_pool1d"},
      {input(), kernel, stride, padding, flag("ceil_mode", false), flag("count_include_pad", true)},
      functional());
  add(all, {"avg_pool2d", "avg_pool3d"},
      {input(), kernel, stride, padding, flag("ceil_mode", false), flag("count_include_pad", true),
       optional(integer("divisor_override"))},
      functional())
      .with_out();
  add(all, {"max_pool1d", "max_pool2d", "max_pool3d", "max_pool2d_with_indices"},
      {input(), kernel, stride, padding, dilation, flag("ceil_mode", false)}, functional());
  add(all, {"adaptive_avg_pool1d", "adaptive_avg_pool2d", "adaptive_avg_pool3d"},
      {input(), integers("output_size")}, functional());
  add(all, {"adaptive_max_pool2d"}, {input(), integers("output_size")}, composite());
  for (Signature& pool : std::span(all).subspan(first_pool)) {
    pool.traits.locality = Locality::pooling;
    pool.traits.pooled_axes = pool.name[pool.name.find_first_of("123")] - '0';
  }
  add(all, {"scaled_dot_product_attention"},
      {tensor("query"), tensor("key"), tensor("value"),
       optional(as(Role::mask, tensor("attn_mask"))), real("dropout_p", 0),
       flag("is_causal", false), optional(number("scale")), flag("enable_gqa", false)},
      {.traits = {.takes_masked_scores = true, .locality = Locality::attention},
       .spelling = {Home::functional}});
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
      reading(Locality::plane, composite("upsample_nearest1d")));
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
      {.spelling = {Home::fft}})
      .with_out();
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
      {.spelling = {.aten = "_scaled_mm", .is_composite = true}})
      .with_out();
  const Parameter format = choice("format", {"q8_0", "q4_0", "mxfp4"});
  const Parameter codes = as(Role::index, tensor("codes")),
                  scales = as(Role::index, tensor("scales"));
  const Facts own{.spelling = {Home::none}};
  add(all, {"quantize"}, {input(), format}, own);
  add(all, {"dequantize"}, {codes, scales, format}, own);
  add(all, {"quantized_linear"}, {input(), codes, scales, format}, reading(Locality::linear, own));
}

}  // namespace assay::signatures
