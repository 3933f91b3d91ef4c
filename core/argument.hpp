#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "assay/core/literal.hpp"

namespace assay {

struct None {
  bool operator==(const None&) const = default;
};

/// Refers to an input, or to the result of an earlier step.
struct Name {
  std::string text;
  bool operator==(const Name&) const = default;
};

struct Slice {
  std::optional<std::int64_t> start, stop, step;
  bool operator==(const Slice&) const = default;
};

struct Ellipsis {
  bool operator==(const Ellipsis&) const = default;
};

/// What a step passes for one parameter. Slices and ellipses occur only in a subscript's list.
struct Argument {
  using List = std::vector<Argument>;
  std::variant<None, Name, Number, std::string, DType, List, Slice, Ellipsis> value;

  static Argument integer(std::int64_t whole) { return {Number{whole}}; }
  static Argument integers(const Shape& wholes);

  template <class T>
  bool is() const {
    return std::holds_alternative<T>(value);
  }
  template <class T>
  const T& as() const {
    return std::get<T>(value);
  }
  bool is_integer() const { return is<Number>() && category(as<Number>()) == Category::integer; }
  std::int64_t as_integer() const { return std::get<std::int64_t>(as<Number>()); }
  bool as_flag() const { return std::get<bool>(as<Number>()); }
  Shape as_integers() const;
  /// Every name in it, at any depth.
  std::vector<std::string> names() const;

  /// Numbers compare as `identical` does.
  bool operator==(const Argument& other) const;
};

}  // namespace assay
