// The signature of every operator.

#include "assay/core/signature.hpp"

namespace assay {
namespace {

Parameter tensor(std::string_view name) { return {name, Takes::tensor}; }
Parameter operand(std::string_view name) { return {name, Takes::operand}; }
Parameter dim(std::string_view name) { return {name, Takes::dim}; }
Parameter integers(std::string_view name) { return {name, Takes::integers}; }
Parameter optional(std::string_view name, Takes takes) { return {name, takes, Argument{None{}}}; }

Parameter flag(std::string_view name, bool fallback) {
  return {name, Takes::flag, Argument{Number{fallback}}};
}

/// The first choice is the default.
Parameter choice(std::string_view name, const std::vector<std::string_view>& choices) {
  return {name, Takes::choice, Argument{std::string(choices.front())}, choices};
}

std::vector<Signature> table() {
  const Parameter input = tensor("input");
  const Parameter other = operand("other");
  const Parameter alpha{"alpha", Takes::number, Argument::integer(1)};
  const Parameter dims = optional("dim", Takes::dims);
  const Parameter keepdim = flag("keepdim", false);
  const Parameter dtype = optional("dtype", Takes::dtype);
  std::vector<Signature> all;
  const auto add = [&](Family family, std::initializer_list<Signature> signatures) {
    for (const Signature& signature : signatures) all.emplace_back(signature).family = family;
  };
  add(Family::unary, {
                         {"abs", {input}},
                         {"neg", {input}},
                         {"exp", {input}},
                         {"log1p", {input}, Domain::above_minus_one},
                         {"sin", {input}},
                         {"tanh", {input}},
                     });
  add(Family::casts, {
                         {"to", {input, {"dtype", Takes::dtype}}},
                     });
  add(Family::binary,
      {
          {"add", {input, other, alpha}},
          {"sub", {input, other, alpha}},
          {"mul", {input, other}},
          {"div",
           {input, other, {"rounding_mode", Takes::choice, Argument{None{}}, {"trunc", "floor"}}}},
          {"remainder", {input, other}},
          {"fmod", {input, other}},
      });
  add(Family::ternary,
      {
          {"where", {{"condition", Takes::mask}, operand("input"), other}},
          {"clamp", {input, optional("min", Takes::operand), optional("max", Takes::operand)}},
      });
  add(Family::reductions, {
                              {"sum", {input, dims, keepdim, dtype}},
                              {"mean", {input, dims, keepdim, dtype}},
                              {"amax", {input, dims, keepdim}},
                          });
  add(Family::shape, {
                         {"reshape", {input, integers("shape")}},
                         {"transpose", {input, dim("dim0"), dim("dim1")}},
                         {"expand", {input, integers("size")}},
                     });
  add(Family::products, {
                            {"matmul", {input, tensor("other")}},
                        });
  add(Family::activations, {
                               {"relu", {input}},
                               {"gelu", {input, choice("approximate", {"none", "tanh"})}},
                               {"softmax", {input, dim("dim"), dtype}},
                           });
  return all;
}

}  // namespace

std::span<const Signature> operators() {
  static const std::vector<Signature> all = table();
  return all;
}

}  // namespace assay
