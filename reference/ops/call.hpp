#pragma once

#include <functional>
#include <optional>
#include <string_view>

#include "assay/core/program.hpp"
#include "assay/reference/array/array.hpp"

namespace assay::reference {

/// A step's arguments, by parameter name, as an operator's definition sees them.
struct Call {
  Tape& tape;
  const Step& step;
  std::function<const Array&(const std::string&)> named;
  /// What the back end gave for a result, or null. It only settles choices that are free, such as
  /// the order of tied indices.
  std::function<const Literal*(std::size_t result)> claimed;

  bool has(std::string_view parameter) const { return !step.argument(parameter).is<None>(); }
  /// A tensor, or a number as an array of rank 0.
  Array array(std::string_view parameter) const { return array_of(step.argument(parameter)); }
  Array array_of(const Argument& argument) const;
  Array input() const { return array("input"); }
  std::vector<Array> arrays(std::string_view parameter) const;
  std::int64_t integer(std::string_view parameter) const {
    return step.argument(parameter).as_integer();
  }
  /// None reads as an empty list, and one integer as a list of one.
  Shape integers(std::string_view parameter) const;
  bool flag(std::string_view parameter) const { return step.argument(parameter).as_flag(); }
  /// None reads as an empty string.
  std::string_view choice(std::string_view parameter) const;
  DType dtype_or(DType fallback) const {
    return has("dtype") ? step.argument("dtype").as<DType>() : fallback;
  }
};

/// Most operators give one array.
struct Results : std::vector<Array> {
  Results(Array only) { push_back(std::move(only)); }
  Results(std::vector<Array> several) : std::vector<Array>(std::move(several)) {}
};

using Formula = std::function<Results(const Call&)>;

struct Definition {
  std::string_view name;
  Formula formula;
};

}  // namespace assay::reference
