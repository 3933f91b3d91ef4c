// Unwinding sends each scalar to the leaf that its pair sides lead to. Winding fetches it back.

#include "assay/reference/nested/operations.hpp"

namespace assay::reference::nested {
namespace {

/// `tree` is the part of the normal form that the pair sides so far lead to.
void send(const Value& value, Value& tree) {
  if (value.kind.is_array()) {
    for (const Value& element : value.parts) send(element, tree);
  } else if (value.kind.is_pair()) {
    send(value.parts[0], tree.parts[0]);
    send(value.parts[1], tree.parts[1]);
  } else if (tree.kind.is_array()) {
    tree.parts.push_back(value);
  } else {
    tree = value;
  }
}

Value with_empty_leaves(const Kind& normal) {
  if (!normal.is_pair()) return {normal};
  return pair_value(with_empty_leaves(normal.parts[0]), with_empty_leaves(normal.parts[1]));
}

/// The element that is `position` in row-major order among all under the layers so far.
Value fetch(const Kind& kind, const Value& tree, std::int64_t position) {
  if (kind.is_scalar()) return tree.kind.is_array() ? tree.parts[position] : tree;
  if (kind.is_pair()) {
    return pair_value(fetch(kind.parts[0], tree.parts[0], position),
                      fetch(kind.parts[1], tree.parts[1], position));
  }
  Value array{kind};
  for (std::int64_t i = 0; i < kind.layer.count(); ++i)
    array.parts.push_back(fetch(kind.parts[0], tree, position * kind.layer.count() + i));
  return array;
}

Kind first_leaf(const Kind& normal) {
  return normal.is_pair() ? first_leaf(normal.parts[0]) : normal;
}

/// Gives each unknown size that of the first leaf below it. `axis` counts the axes above `kind`.
Kind with_sizes(Kind kind, const Kind& normal, std::size_t axis) {
  for (Axis& own : kind.layer.axes) {
    if (!own.size) own.size = first_leaf(normal).layer.axes[axis].size;
    ++axis;
  }
  for (std::size_t i = 0; i < kind.parts.size(); ++i)
    kind.parts[i] = with_sizes(kind.parts[i], kind.is_pair() ? normal.parts[i] : normal, axis);
  return kind;
}

}  // namespace

Value unwind(const Value& value) {
  Value tree = with_empty_leaves(normal_form(value.kind));
  send(value, tree);
  return tree;
}

std::optional<Value> wind(const Kind& kind, const Value& tree) {
  if (erased(normal_form(kind)) != erased(tree.kind)) return std::nullopt;
  const Kind full = with_sizes(kind, tree.kind, 0);
  if (normal_form(full) != tree.kind) return std::nullopt;
  return fetch(full, tree, 0);
}

}  // namespace assay::reference::nested
