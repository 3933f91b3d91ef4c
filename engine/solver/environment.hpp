#pragma once

#include <unordered_map>

#include "assay/engine/solver/type.hpp"

namespace assay::engine::types {

/// What type variables stand for, by identity. An inner binding hides an outer one.
template <class Value>
class Environment {
 public:
  void push(const Type& variable, Value value) {
    bindings_[variable.head().identity].push_back(std::move(value));
  }
  void pop(std::span<const Type> variables) {
    for (const Type& variable : variables) bindings_[variable.head().identity].pop_back();
  }
  const Value* find(std::uint64_t identity) const {
    const auto found = bindings_.find(identity);
    return found == bindings_.end() || found->second.empty() ? nullptr : &found->second.back();
  }

 private:
  std::unordered_map<std::uint64_t, std::vector<Value>> bindings_;
};

/// A node, then what each of its free variables stands for. A walk that remembers its results
/// under such keys takes a shared subtree once.
using MemoKey = std::vector<std::uint64_t>;

inline std::uint64_t key_of(const Type& type) {
  return reinterpret_cast<std::uintptr_t>(type.address());
}

}  // namespace assay::engine::types
