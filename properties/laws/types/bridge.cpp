#include "assay/properties/laws/types/bridge.hpp"

#include <utility>

namespace assay::properties {
namespace {

namespace real = engine::types;
using real::Type;
using types::Form;
using types::Term;

static_assert(static_cast<int>(Form::data) == static_cast<int>(real::Form::data),
              "the forms have one order");

}  // namespace

Type TypeBridge::type_of(const Term& term) {
  return unplaced_type_of(term).at({"", ++spans_made_});
}

real::Dim TypeBridge::dim_of(const Term& size) {
  if (size.form == Form::constant) return real::Dim::constant(std::stoll(size.name));
  if (size.form == Form::any) return real::Dim::any();
  if (!size.name.starts_with('#')) return real::Dim::symbol(size.name);
  return unnamed_sizes_.try_emplace(size.name, real::Dim::unnamed()).first->second;
}

Type TypeBridge::unplaced_type_of(const Term& term) {
  if (term.form == Form::hole)
    return names_.holes.try_emplace(term.name, real::hole(term.name)).first->second;
  if (term.form == Form::variable)
    return names_.variables.try_emplace(term.name, real::variable(term.name)).first->second;
  real::Types parameters;
  for (const std::string& binder : term.binders)
    parameters.push_back(type_of({Form::variable, binder}));
  real::Types parts;
  real::Dims dims;
  std::vector<real::Constructor> constructors;
  for (const Term& part : term.parts) {
    if (part.is_size()) {
      dims.push_back(dim_of(part));
    } else if (part.form == Form::constructor) {
      constructors.push_back({part.name, unplaced_type_of(types::tuple(part.parts)).children()});
    } else {
      parts.push_back(type_of(part));
    }
  }
  const auto arguments = parts.begin() + static_cast<std::ptrdiff_t>(term.constraints);
  switch (term.form) {
    case Form::global: return real::global(term.name);
    case Form::tensor: return real::tensor(dtype_named(term.name).value(), dims);
    case Form::prim: return real::prim(dtype_named(term.name).value());
    case Form::pointer: return real::pointer(parts.front(), term.name);
    case Form::ref: return real::ref(parts.front());
    case Form::function:
      return real::function({arguments, parts.end() - 1}, parts.back(), parameters,
                            {parts.begin(), arguments});
    case Form::call: return real::call(parts.front(), {parts.begin() + 1, parts.end()});
    case Form::relation: return real::relation(term.name, parts);
    case Form::data: return real::data(real::global(term.name), parameters, constructors);
    default: return real::tuple(parts);
  }
}

/// A variable or a hole that the engine made gets a made-up name.
std::string TypeBridge::name_of(const Type& leaf) {
  auto& known = leaf.is(real::Form::hole) ? names_.holes : names_.variables;
  const auto found = known.find(leaf.name());
  if (trusts_names_ ||
      (found != known.end() && found->second.head().identity == leaf.head().identity))
    return leaf.name();
  return known.emplace("#" + std::to_string(leaf.head().identity), leaf).first->first;
}

Term TypeBridge::term_of(const real::Dim& dim) {
  if (dim.form == real::Dim::Form::any) return {Form::any};
  if (dim.form != real::Dim::Form::unnamed)
    return {dim.is_constant() ? Form::constant : Form::symbol, dim.text()};
  return {Form::symbol, unnamed_sizes_.emplace("#" + std::to_string(dim.value), dim).first->first};
}

Term TypeBridge::term_of(const Type& type) {
  Term term{static_cast<Form>(type.form()), type.name(), {}, {}, type.head().constraint_count};
  if (type.head().identity != 0) term.name = name_of(type);
  if (term.form == Form::tensor || term.form == Form::prim) term.name = name(type.dtype());
  for (const real::Dim& dim : type.dims()) term.parts.push_back(term_of(dim));
  for (std::size_t i = 0; i < type.children().size(); ++i) {
    Term part = term_of(type.children()[i]);
    type.is_parameter(i) ? term.binders.push_back(part.name)
                         : term.parts.push_back(std::move(part));
  }
  if (term.form != Form::data) return term;
  const types::Terms flat = std::exchange(term.parts, {});
  term.name = flat.front().name;
  auto owner = flat.begin() + 1;
  for (const auto& [constructor, count] : type.head().constructors) {
    const auto next = owner + 1 + static_cast<std::ptrdiff_t>(count);
    term.parts.push_back({Form::constructor, constructor, {owner + 1, next}});
    owner = next;
  }
  return term;
}

types::Terms TypeBridge::parse(std::string_view text, const real::Span& start) {
  const real::Types read = real::parse_types(text, names_, start);
  types::Terms terms;
  trusts_names_ = true;
  for (const Type& type : read) terms.push_back(term_of(type));
  trusts_names_ = false;
  return terms;
}

}  // namespace assay::properties
