// Where assay's operators differ from ATen's functions. An operator that has ATen's name and
// parameter names needs no row.

#include "assay/oracles/libtorch/operators.hpp"

#include <torch/csrc/api/include/torch/version.h>

#include <algorithm>
#include <map>

#include "assay/oracles/libtorch/overloads.hpp"
#include "assay/oracles/libtorch/subscripts.hpp"

namespace assay::oracles::libtorch {
namespace {

struct Row {
  /// The ATen function that does the work. The operator is declared if libtorch has it.
  std::string_view function;
  /// From our parameter's name to ATen's.
  std::map<std::string_view, std::string_view> renamed;
  /// Takes the place of `call_aten`, to rewrite the call or to do without it.
  Tensors (*run)(const Call&, const Values&) = call_aten;
};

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

/// In 1.13, ldexp is input * 2^other by definition, with the dtypes that this gives.
Tensors call_ldexp(const Call& call, const Values& values) {
  const auto dtype = [&](std::string_view name) {
    return values.at(argument(call, name).as<Name>().text).scalar_type();
  };
  TORCH_CHECK_NOT_IMPLEMENTED(TORCH_VERSION_MAJOR >= 2 || (argument(call, "other").is<Name>() &&
                                                           dtype("input") == dtype("other")),
                              "ldexp of two dtypes promotes otherwise in this version");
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
  return {assign(values.at(argument(call, "input").as<Name>().text), argument(call, "index"),
                 argument(call, "value"), values)};
}

Row row_of(const Signature& op) {
  static const std::map<std::string_view, Row> rows{
      {"vector_norm", {"linalg_vector_norm", {{"x", "self"}}}},
      {"var", {.function = "var", .run = call_variance}},
      {"std", {.function = "std", .run = call_variance}},
      {"searchsorted", {"searchsorted", {{"values", "self"}}}},
      {"split", {"split", {{"tensor", "self"}}, call_split}},
      {"subscript", {.function = "index", .run = call_subscript}},
      {"assign", {.function = "index_put", .run = call_assign}},
      {"ldexp", {.function = "ldexp", .run = call_ldexp}},
      {"scatter", {.function = "scatter", .run = call_scatter}},
      {"arange", {.function = "arange", .run = call_arange}},
      {"logsigmoid", {"log_sigmoid"}},
      {"instance_norm", {.function = "instance_norm", .run = call_without_cudnn}},
      {"batch_norm", {.function = "batch_norm", .run = call_without_cudnn}},
      {"embedding", {"embedding", {{"input", "indices"}}, call_embedding}},
      {"mse_loss", {.function = "mse_loss", .run = call_loss}},
      {"cross_entropy", {.function = "cross_entropy_loss", .run = call_loss}},
      {"binary_cross_entropy_with_logits",
       {.function = "binary_cross_entropy_with_logits", .run = call_loss}},
      {"det", {"linalg_det"}},
      {"inv", {"linalg_inv"}},
      {"solve", {"linalg_solve"}},
      {"solve_triangular", {"linalg_solve_triangular", {{"A", "self"}}}},
      {"cholesky", {"linalg_cholesky", {{"A", "self"}}}},
  };
  const auto found = rows.find(op.name);
  return found == rows.end() ? Row{op.name} : found->second;
}

}  // namespace

bool has_operator(const Signature& op) { return aten_has(row_of(op).function); }

Tensors call_operator(const Step& step, const Values& values) {
  const Row row = row_of(*step.op);
  Call call{row.function};
  for (std::size_t i = 0; i < step.arguments.size(); ++i) {
    const Parameter& parameter = step.op->parameters[i];
    const auto renamed = row.renamed.find(parameter.name);
    call.arguments.push_back({renamed == row.renamed.end() ? parameter.name : renamed->second,
                              step.arguments[i], parameter.fallback == step.arguments[i]});
  }
  return row.run(call, values);
}

}  // namespace assay::oracles::libtorch
