// The operators whose calls differ from ATen's by more than the names in their signatures.

#include "assay/oracles/libtorch/operators.hpp"

#include <algorithm>
#include <map>

#include "assay/oracles/libtorch/overloads.hpp"
#include "assay/oracles/libtorch/subscripts.hpp"

namespace assay::oracles::libtorch {
namespace {

/// Takes the place of `call_aten`, to rewrite the call or to do without it.
using Run = Tensors (*)(const Call&, const Values&);

const Argument& argument(const Call& call, std::string_view name) {
  return std::ranges::find(call.arguments, name, &NamedArgument::name)->value;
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
                                                         {"embedding", call_embedding}};
  if (op.family == Family::losses) return call_loss;
  const auto found = rewritten.find(op.name);
  return found == rewritten.end() ? call_aten : found->second;
}

}  // namespace

bool has_operator(const Signature& op) { return aten_has(op.aten_name()); }

Tensors call_operator(const Step& step, const Values& values) {
  const std::string function = step.op->aten_name() + (step.is_in_place ? "_" : "");
  Call call{function, {}, step.writes()};
  for (std::size_t i = 0; i < step.arguments.size(); ++i) {
    const Parameter& parameter = step.op->parameters[i];
    call.arguments.push_back({parameter.aten_name.empty() ? parameter.name : parameter.aten_name,
                              step.arguments[i], parameter.fallback == step.arguments[i]});
  }
  if (!step.out.empty()) call.arguments.push_back({"out", {Name{step.out}}});
  return run_of(*step.op)(call, values);
}

}  // namespace assay::oracles::libtorch
