#include "assay/core/argument.hpp"

namespace assay {

Argument Argument::integers(const Shape& wholes) {
  List items;
  for (const std::int64_t whole : wholes) items.push_back(integer(whole));
  return {std::move(items)};
}

Shape Argument::as_integers() const {
  Shape wholes;
  for (const Argument& item : as<List>()) wholes.push_back(item.as_integer());
  return wholes;
}

std::vector<std::string> Argument::names() const {
  if (is<Name>()) return {as<Name>().text};
  std::vector<std::string> found;
  if (!is<List>()) return found;
  for (const Argument& item : as<List>()) {
    for (std::string& name : item.names()) found.push_back(std::move(name));
  }
  return found;
}

bool Argument::operator==(const Argument& other) const {
  if (is<Number>() && other.is<Number>()) return identical(as<Number>(), other.as<Number>());
  return value == other.value;
}

}  // namespace assay
