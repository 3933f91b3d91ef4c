// The operators whose calls differ from ATen's by more than the names in their signatures.

#include "assay/oracles/libtorch/operators.hpp"

#include <algorithm>
#include <map>

#include <ATen/ops/broadcast_tensors.h>
#include <ATen/ops/div.h>
#include "assay/oracles/libtorch/overloads.hpp"
#include "assay/oracles/libtorch/subscripts.hpp"

namespace assay::oracles::libtorch {
namespace {

/// Takes the place of `call_aten`, to rewrite the call or to do without it.
using Run = Tensors (*)(const Call&, const Values&);

const Argument& argument(const Call& call, std::string_view name) {
  return std::ranges::find(call.arguments, name, &NamedArgument::name)->value;
}

const at::Tensor& tensor(const Call& call, std::string_view name, const Values& values) {
  return values.at(argument(call, name).as<Name>().text);
}

/// ATen calls a number `value`.
Tensors call_scatter(const Call& written, const Values& values) {
  Call call = written;
  if (call.at("src").value.is<Number>()) call.at("src").name = "value";
  return call_aten(call, values);
}

Tensors call_split(const Call& written, const Values& values) {
  Call call = written;
  NamedArgument& sizes = call.at("split_size_or_sections");
  sizes.name = sizes.value.is_integer() ? "split_size" : "split_sizes";
  if (!sizes.value.is_integer()) call.function = "split_with_sizes";
  return call_aten(call, values);
}

/// arange(5) has only an end.
Tensors call_arange(const Call& written, const Values& values) {
  Call call = written;
  if (call.at("end").value.is<None>()) {
    call.at("end") = {"end", call.at("start").value};
    call.at("start") = {"start", Argument::integer(0), true};
  }
  return call_aten(call, values);
}

/// Without `correction`, the plainest overload would be the older one that takes `unbiased`.
Tensors call_variance(const Call& written, const Values& values) {
  Call call = written;
  call.at("correction").is_default = false;
  return call_aten(call, values);
}

/// ATen numbers the reductions.
Tensors call_loss(const Call& written, const Values& values) {
  Call call = written;
  const auto& word = argument(written, "reduction").as<std::string>();
  call.at("reduction").value = Argument::integer(word == "none" ? 0 : word == "mean" ? 1 : 2);
  if (word != "batchmean") return call_aten(call, values);
  const at::Tensor& x = tensor(call, "input", values);
  return {call_aten(call, values).front().div(x.dim() == 0 ? 1 : x.size(0))};
}

/// Python broadcasts first, and has another loss for a beta of 0.
Tensors call_smooth_l1_loss(const Call& written, const Values& values) {
  Call call = written;
  const Tensors pair =
      at::broadcast_tensors({tensor(call, "input", values), tensor(call, "target", values)});
  call.at("input").value = {Name{"x"}};
  call.at("target").value = {Name{"t"}};
  if (as_double(call.at("beta").value.as<Number>()) == 0) {
    call.function = "l1_loss";
    call.arguments.pop_back();
  }
  return call_loss(call, {{"x", pair[0]}, {"t", pair[1]}});
}

/// It asks for dense scales.
Tensors call_scaled_mm(const Call& call, const Values& values) {
  Values dense = values;
  for (const char* scale : {"scale_a", "scale_b"})
    dense[argument(call, scale).as<Name>().text] = tensor(call, scale, values).contiguous();
  return call_aten(call, dense);
}

Tensors call_normalize(const Call& call, const Values& values) {
  const at::Tensor& x = tensor(call, "input", values);
  const at::Tensor length = x.norm(to_scalar(argument(call, "p").as<Number>()),
                                   {argument(call, "dim").as_integer()}, true);
  const at::Tensor divisor =
      length.clamp_min(to_scalar(argument(call, "eps").as<Number>())).expand_as(x);
  if (!call.writes) return {x.div(divisor)};
  at::Tensor out = tensor(call, "out", values);
  return {at::div_out(out, x, divisor)};
}

/// ATen takes no single size for all axes, and gives the places of the maxima too.
Tensors call_adaptive_pool(const Call& written, const Values& values) {
  Call call = written;
  Shape sizes = call.at("output_size").value.as_integers();
  if (sizes.size() == 1) sizes.resize(call.function.end()[-2] - '0', sizes.front());
  call.at("output_size").value = Argument::integers(sizes);
  return {call_aten(call, values).front()};
}

/// As Python chooses among the upsampling functions.
Tensors call_interpolate(const Call& written, const Values& values) {
  const at::Tensor& x = tensor(written, "input", values);
  const auto is_set = [&](const char* flag) {
    return argument(written, flag) == Argument{Number{true}};
  };
  const auto& mode = argument(written, "mode").as<std::string>();
  const bool is_nearest = mode.starts_with("nearest");
  Argument sizes = argument(written, "size"), factors = argument(written, "scale_factor");
  TORCH_CHECK(x.dim() >= 3 && x.dim() <= 5 && sizes.is<None>() != factors.is<None>() &&
                  (sizes.is<None>() || !is_set("recompute_scale_factor")) &&
                  (!is_nearest || argument(written, "align_corners").is<None>()) &&
                  (!is_set("antialias") || mode.starts_with("bi")),
              "the options of interpolate do not go together");
  const std::size_t axes = x.dim() - 2;
  if (is_set("recompute_scale_factor")) {
    Shape scaled = x.sizes().slice(2).vec();
    for (std::int64_t& size : scaled)
      size = static_cast<std::int64_t>(static_cast<double>(size) * as_double(factors.as<Number>()));
    sizes = Argument::integers(scaled);
    factors = {};
  }
  if (!factors.is<None>()) factors = {Argument::List(axes, factors)};
  if (!sizes.is<None>() && sizes.as_integers().size() == 1)
    sizes = Argument::integers(Shape(axes, sizes.as_integers().front()));
  const std::size_t named_axes = is_nearest            ? axes
                                 : mode == "linear"    ? 1
                                 : mode == "trilinear" ? 3
                                                       : 2;
  std::string function = "upsample_" + (mode == "nearest-exact" ? "nearest_exact" : mode) +
                         std::to_string(named_axes) + "d";
  if (is_set("antialias")) function += "_aa";
  if (is_set("antialias") || mode == "nearest-exact") function.insert(0, "_");
  return call_aten({function,
                    {written.arguments.front(),
                     {"output_size", sizes},
                     {"scale_factors", factors, false},
                     {"align_corners", {Number{is_set("align_corners")}}, is_nearest}}},
                   values);
}

/// ATen numbers the choices.
Tensors call_grid_sample(const Call& written, const Values& values) {
  Call call = written;
  for (const Parameter& parameter : find_signature("grid_sample")->parameters) {
    Argument& given = call.at(parameter.name).value;
    if (given.is<std::string>())
      given = Argument::integer(std::ranges::find(parameter.choices, given.as<std::string>()) -
                                parameter.choices.begin());
  }
  call.at("mode").name = "interpolation_mode";
  return call_aten(call, values);
}

Tensors call_without_cudnn(const Call& written, const Values& values) {
  Call call = written;
  call.arguments.push_back({"cudnn_enabled", {Number{false}}});
  return call_aten(call, values);
}

/// To ATen, -1 means no row.
Tensors call_embedding(const Call& written, const Values& values) {
  Call call = written;
  Argument& row = call.at("padding_idx").value;
  if (row.is_integer() && row.as_integer() < 0)
    row = Argument::integer(row.as_integer() +
                            values.at(argument(call, "weight").as<Name>().text).size(0));
  return call_aten(call, values);
}

Tensors call_subscript(const Call& call, const Values& values) {
  return {subscript(values.at(argument(call, "input").as<Name>().text), argument(call, "index"),
                    values)};
}

Tensors call_assign(const Call& call, const Values& values) {
  const at::Tensor& x = values.at(argument(call, "input").as<Name>().text);
  return {assign(call.writes ? x : x.clone(), argument(call, "index"), argument(call, "value"),
                 values)};
}

Run run_of(const Signature& op) {
  static const std::map<std::string_view, Run> rewritten{{"var", call_variance},
                                                         {"std", call_variance},
                                                         {"split", call_split},
                                                         {"subscript", call_subscript},
                                                         {"assign", call_assign},
                                                         {"scatter", call_scatter},
                                                         {"arange", call_arange},
                                                         {"instance_norm", call_without_cudnn},
                                                         {"batch_norm", call_without_cudnn},
                                                         {"embedding", call_embedding},
                                                         {"smooth_l1_loss", call_smooth_l1_loss},
                                                         {"normalize", call_normalize},
                                                         {"scaled_mm", call_scaled_mm},
                                                         {"interpolate", call_interpolate},
                                                         {"grid_sample", call_grid_sample}};
  if (const auto found = rewritten.find(op.name); found != rewritten.end()) return found->second;
  if (op.name.starts_with("adaptive_")) return call_adaptive_pool;
  return op.family == Family::losses ? call_loss : call_aten;
}

/// `out` is for the first result. Each of the others gets a tensor of its own, full of zeros.
Tensors call_with_outs(const Step& step, Call call, Values values) {
  const Tensors plain = run_of(*step.op)({call.function, call.arguments}, values);
  Argument::List outs{{Name{step.out}}};
  for (const at::Tensor& y : std::span(plain).subspan(1)) {
    const std::string name = "out " + std::to_string(outs.size());
    values[name] = y.new_zeros(y.sizes());
    outs.push_back({Name{name}});
  }
  call.arguments.push_back({"out", {outs}});
  return run_of(*step.op)(call, values);
}

}  // namespace

bool has_operator(const Signature& op) {
  return op.spelling.home != Spelling::Home::none &&
         (op.name == "normalize" || aten_has(op.aten_name()));
}

Tensors call_operator(const Step& step, const Values& values) {
  const std::string function = step.op->aten_name() + (step.is_in_place ? "_" : "");
  Call call{function, {}, step.writes()};
  for (std::size_t i = 0; i < step.arguments.size(); ++i) {
    const Parameter& parameter = step.op->parameters[i];
    call.arguments.push_back({parameter.aten_name.empty() ? parameter.name : parameter.aten_name,
                              step.arguments[i], parameter.fallback == step.arguments[i]});
  }
  if (!step.out.empty() && step.results.size() > 1) return call_with_outs(step, call, values);
  if (!step.out.empty()) call.arguments.push_back({"out", {Name{step.out}}});
  return run_of(*step.op)(call, values);
}

}  // namespace assay::oracles::libtorch
