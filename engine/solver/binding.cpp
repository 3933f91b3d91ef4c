#include "assay/engine/solver/binding.hpp"

#include <algorithm>
#include <set>

#include "assay/engine/solver/environment.hpp"
#include "assay/engine/solver/traversal.hpp"

namespace assay::engine::types {
namespace {

class Binder {
 public:
  explicit Binder(const Bindings& bindings) {
    for (const auto& [variable, replacement] : bindings) {
      if (!variable.is(Form::variable))
        throw TypeError(
            {Code::mismatch, "only a type variable can be bound", variable.span(), variable});
      replacements_.push(variable, replacement);
    }
  }

  Type operator()(const Type& type) {
    MemoKey key{key_of(type)};
    for (const std::uint64_t free : type.free_variables()) {
      const Type* replacement = replacement_of(free);
      key.push_back(replacement == nullptr ? 0 : key_of(*replacement));
    }
    if (std::ranges::count(key, 0) + 1 == std::ssize(key)) return type;
    if (type.is(Form::variable)) return *replacement_of(type.head().identity);
    if (const auto found = done_.find(key); found != done_.end()) return found->second;
    return done_[key] = rebuilt(type);
  }

 private:
  const Type* replacement_of(std::uint64_t variable) const {
    const Type* found = replacements_.find(variable);
    return found != nullptr && *found ? found : nullptr;
  }

  bool would_capture(const Type& owner, const Type& parameter) const {
    return std::ranges::any_of(owner.free_variables(), [&](std::uint64_t free) {
      const Type* replacement = replacement_of(free);
      return replacement != nullptr &&
             std::ranges::binary_search(replacement->free_variables(), parameter.head().identity);
    });
  }

  /// A parameter that stays is bound to the absent type, which hides an outer replacement.
  Type rebuilt(const Type& type) {
    for (const Type& parameter : type.parameters()) {
      replacements_.push(
          parameter, would_capture(type, parameter)
                         ? variable(parameter.name(), parameter.head().kind).at(parameter.span())
                         : Type());
    }
    Types children;
    for (const Type& child : type.children()) children.push_back((*this)(child));
    replacements_.pop(type.parameters());
    return with_parts(type, std::move(children), type.dims());
  }

  Environment<Type> replacements_;
  std::map<MemoKey, Type> done_;
};

class Comparison {
 public:
  explicit Comparison(Free free) : free_(free) {}

  bool operator()(const Type& a, const Type& b) {
    if (a.hash() != b.hash() || !same_head(a, b)) return false;
    if (a.head().identity != 0) return same_variable(a.head().identity, b.head().identity);
    MemoKey key{key_of(a), key_of(b)};
    for (const std::uint64_t free : a.free_variables()) key.push_back(level(left_, free));
    for (const std::uint64_t free : b.free_variables()) key.push_back(level(right_, free));
    // A pair that was met before was equal, or the comparison would have ended there.
    return !seen_.insert(std::move(key)).second || same_parts(a, b);
  }

 private:
  static std::uint64_t level(const Environment<std::uint64_t>& side, std::uint64_t variable) {
    const std::uint64_t* found = side.find(variable);
    return found == nullptr ? 0 : *found;
  }

  bool same_parts(const Type& a, const Type& b) {
    for (std::size_t i = 0; i < a.parameters().size(); ++i) {
      left_.push(a.parameters()[i], ++bound_);
      right_.push(b.parameters()[i], bound_);
    }
    const bool same =
        std::ranges::equal(a.children(), b.children(), std::ref(*this)) &&
        std::ranges::equal(a.dims(), b.dims(), std::bind_front(&Comparison::same_dim, this));
    left_.pop(a.parameters());
    right_.pop(b.parameters());
    bound_ -= a.parameters().size();
    return same;
  }

  bool same_variable(std::uint64_t a, std::uint64_t b) {
    if (level(left_, a) != 0 || level(right_, b) != 0) return level(left_, a) == level(right_, b);
    return free_ == Free::identical ? a == b : pair(std::to_string(a), std::to_string(b));
  }

  bool same_dim(const Dim& a, const Dim& b) {
    const auto is_variable = [](const Dim& dim) {
      return !dim.is_constant() && dim.form != Dim::Form::any;
    };
    if (free_ == Free::identical || !is_variable(a) || !is_variable(b)) return a == b;
    return pair(a.name + " " + std::to_string(a.value), b.name + " " + std::to_string(b.value));
  }

  bool pair(const std::string& a, const std::string& b) {
    return forward_.try_emplace(a, b).first->second == b &&
           backward_.try_emplace(b, a).first->second == a;
  }

  Free free_;
  Environment<std::uint64_t> left_, right_;
  std::uint64_t bound_ = 0;
  std::map<std::string, std::string> forward_, backward_;
  std::set<MemoKey> seen_;
};

}  // namespace

Type bind_variables(const Type& type, const Bindings& bindings) {
  return type ? Binder(bindings)(type) : type;
}

bool alpha_equal(const Type& a, const Type& b, Free free) {
  return a && b ? Comparison(free)(a, b) : !a && !b;
}

}  // namespace assay::engine::types
