#pragma once

#include <concepts>
#include <functional>
#include <initializer_list>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "assay/core/argument.hpp"
#include "assay/engine/tensor/tensor.hpp"

namespace assay::engine {

inline constexpr Ellipsis ellipsis{};
inline constexpr None new_axis{};

/// What stands between the brackets of a subscript.
class Index {
 public:
  using Item = std::variant<std::int64_t, Slice, Ellipsis, None, bool, Tensor>;

  Index(std::initializer_list<Item> items) : items_(items) {}
  explicit Index(std::vector<Item> items) : items_(std::move(items)) {}
  template <std::convertible_to<Item> One>
  Index(const One& item) : items_{Item(item)} {}
  /// Python's syntax, without the brackets: "1, ..., ::2, None, [0, 2]".
  template <std::convertible_to<std::string_view> Text>
  Index(const Text& text) : Index(parse(text)) {}

  /// From a step's list of items. `named` gives the tensor that a name stands for.
  static Index of(const Argument& list, const std::function<Tensor(const std::string&)>& named);

  const std::vector<Item>& items() const { return items_; }

 private:
  static Index parse(std::string_view text);

  std::vector<Item> items_;
};

}  // namespace assay::engine
