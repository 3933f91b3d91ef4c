#include "assay/reference/ops/call.hpp"

namespace assay::reference {

Array Call::array_of(const Argument& argument) const {
  if (argument.is<Name>()) return named(argument.as<Name>().text);
  constexpr std::array exact_dtypes{DType::boolean, DType::i64, DType::f64, DType::c128};
  const Number& number = argument.as<Number>();
  const DType dtype = exact_dtypes[number.index()];
  return {&tape, dtype, {}, {tape.input(dtype, number)}, true};
}

std::vector<Array> Call::arrays(std::string_view parameter) const {
  std::vector<Array> all;
  for (const Argument& item : step.argument(parameter).as<Argument::List>())
    all.push_back(array_of(item));
  return all;
}

Shape Call::integers(std::string_view parameter) const {
  if (!has(parameter)) return {};
  const Argument& argument = step.argument(parameter);
  return argument.is_integer() ? Shape{argument.as_integer()} : argument.as_integers();
}

std::string_view Call::choice(std::string_view parameter) const {
  if (!has(parameter)) return {};
  return step.argument(parameter).as<std::string>();
}

}  // namespace assay::reference
