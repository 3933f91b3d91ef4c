#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace assay::engine::types {

/// A stretch of source text, counted from 1. Line 0 means that there is none.
struct Span {
  std::string source;
  int first_line = 0;
  int first_column = 0;
  int last_line = 0;
  int last_column = 0;

  bool operator==(const Span&) const = default;
};

/// A number that no other variable, hole or size has.
std::uint64_t new_identity();

/// The size of one axis.
struct Dim {
  enum class Form {
    constant,
    symbol,   // the same size wherever its name stands
    unnamed,  // a size variable that the solver made; it prints as Any
    any,      // a size of its own at every occurrence
  };

  Form form = Form::any;
  /// A constant's size, or an unnamed variable's identity.
  std::int64_t value = 0;
  std::string name;
  /// Where it was written or worked out. It never affects equality.
  Span origin;

  static Dim constant(std::int64_t size, Span origin = {}) {
    return {Form::constant, size, {}, std::move(origin)};
  }
  static Dim symbol(std::string name, Span origin = {}) {
    return {Form::symbol, 0, std::move(name), std::move(origin)};
  }
  static Dim unnamed(Span origin = {}) {
    return {Form::unnamed, static_cast<std::int64_t>(new_identity()), {}, std::move(origin)};
  }
  static Dim any(Span origin = {}) { return {Form::any, 0, {}, std::move(origin)}; }

  bool is_constant() const { return form == Form::constant; }
  bool is(std::int64_t size) const { return is_constant() && value == size; }
  std::string text() const {
    return is_constant() ? std::to_string(value) : form == Form::symbol ? name : "Any";
  }

  bool operator==(const Dim& other) const {
    return form == other.form && value == other.value && name == other.name;
  }
};

using Dims = std::vector<Dim>;

}  // namespace assay::engine::types
