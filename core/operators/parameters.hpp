#pragma once

// The words in which signatures are written, and the families that they are written in.

#include "assay/core/signature.hpp"

namespace assay::signatures {

using Signatures = std::vector<Signature>;
using Home = Spelling::Home;

inline Parameter tensor(std::string_view name) { return {name, Takes::tensor}; }
inline Parameter operand(std::string_view name) { return {name, Takes::operand}; }
inline Parameter number(std::string_view name) { return {name, Takes::number}; }
inline Parameter integer(std::string_view name) { return {name, Takes::integer}; }
inline Parameter integers(std::string_view name) { return {name, Takes::integers}; }
inline Parameter dim(std::string_view name = "dim") { return {name, Takes::dim}; }
inline Parameter dims(std::string_view name = "dim") { return {name, Takes::dims}; }

inline Parameter optional(Parameter parameter) {
  parameter.fallback = {None{}};
  return parameter;
}

inline Parameter preset(Parameter parameter, std::int64_t fallback) {
  parameter.fallback = Argument::integer(fallback);
  return parameter;
}

inline Parameter real(std::string_view name, double fallback) {
  return {name, Takes::number, Argument{Number{fallback}}};
}

/// One integer stands for every axis.
inline Parameter per_axis(std::string_view name, std::int64_t fallback) {
  return {name, Takes::integers, Argument::integers({fallback})};
}

inline Parameter flag(std::string_view name, bool fallback) {
  return {name, Takes::flag, Argument{Number{fallback}}};
}

inline Parameter choice(std::string_view name, const std::vector<std::string_view>& choices) {
  return {name, Takes::choice, std::nullopt, choices};
}

inline Parameter first_by_default(Parameter parameter) {
  parameter.fallback = {std::string(parameter.choices.front())};
  return parameter;
}

inline Parameter as(Role role, Parameter parameter) {
  parameter.role = role;
  return parameter;
}

inline Parameter in_aten(std::string_view name, Parameter parameter) {
  parameter.aten_name = name;
  return parameter;
}

inline Parameter mask(std::string_view name) { return as(Role::mask, {name, Takes::mask}); }
inline Parameter weights(std::string_view name) { return as(Role::weight, tensor(name)); }
inline Parameter input() { return tensor("input"); }
inline Parameter other() { return operand("other"); }
inline Parameter alpha() { return preset(number("alpha"), 1); }
inline Parameter beta() { return preset(number("beta"), 1); }
inline Parameter keepdim() { return flag("keepdim", false); }
inline Parameter dtype() { return optional({"dtype", Takes::dtype}); }

/// What `add` gives to the operators, beside their parameters.
struct Facts {
  Domain domain = Domain::everywhere;
  OperatorTraits traits;
  Spelling spelling;
};

inline Facts tensors_only() { return {.spelling = {.takes_numbers = false}}; }
inline Facts view() { return {.traits = {.view = true}}; }
inline Facts functional() { return {.spelling = {Home::functional}}; }
inline Facts composite(std::string_view aten = {}) {
  return {.spelling = {.home = Home::functional, .aten = aten, .is_composite = true}};
}
inline Facts linalg() { return {.spelling = {Home::linalg}}; }
inline Facts method() { return {.spelling = {Home::method}}; }

inline Facts reading(Locality locality, Facts facts = {}) {
  facts.traits.locality = locality;
  return facts;
}

/// Operators that were just added. They are given the forms that write, as PyTorch has them.
struct Added {
  std::span<Signature> operators;

  void with_out() const {
    for (Signature& op : operators) op.traits.has_out = true;
  }
  void with_in_place() const {
    for (Signature& op : operators) op.traits.has_in_place = true;
  }
  void with_both() const {
    with_out();
    with_in_place();
  }
};

/// Adds operators that differ in name alone.
inline Added add(Signatures& all, std::initializer_list<std::string_view> names,
                 const std::vector<Parameter>& parameters, const Facts& facts = {}) {
  for (const std::string_view name : names)
    all.push_back({name, parameters, facts.domain, {}, facts.traits, facts.spelling});
  return {std::span(all).last(names.size())};
}

void unary(Signatures& all);
void logic(Signatures& all);
void bits(Signatures& all);
void casts(Signatures& all);
void binary(Signatures& all);
void ternary(Signatures& all);
void reductions(Signatures& all);
void scans(Signatures& all);
void shape(Signatures& all);
void indexing(Signatures& all);
void creation(Signatures& all);
void products(Signatures& all);
void activations(Signatures& all);
void normalisation(Signatures& all);
void layers(Signatures& all);
void losses(Signatures& all);
void linear_algebra(Signatures& all);
void sampling(Signatures& all);
void transforms(Signatures& all);
void narrow(Signatures& all);

}  // namespace assay::signatures
