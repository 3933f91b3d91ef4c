#pragma once

#include <algorithm>

#include "assay/properties/generate/recipes.hpp"

namespace assay::properties {

inline Argument whole(std::int64_t n) { return Argument::integer(n); }
inline Argument real_number(double x) { return {Number{x}}; }

inline bool has_operator(const Scope& scope, std::string_view name) {
  return std::ranges::count(scope.operators, name, &Signature::name) > 0;
}

/// The index that takes `length` places from `start` along one axis.
inline Argument run_along(const Value& x, std::int64_t axis, std::int64_t start,
                          std::int64_t length) {
  Argument::List index(axis, {Slice{}});
  const std::int64_t stop = start + length;
  index.push_back({Slice{start, stop < x.shape[axis] ? std::optional(stop) : std::nullopt}});
  return {index};
}

/// A chain of steps, each on the result of the one before. It breaks at the first that is not
/// valid.
class Chain {
 public:
  Chain(Draft& draft, std::optional<Value> start) : draft_(draft), end_(std::move(start)) {}

  const std::optional<Value>& end() const { return end_; }

  Chain& then(std::string_view op, std::vector<Argument> others = {}) {
    if (!end_) return *this;
    others.insert(others.begin(), *end_);
    end_ = draft_.put(op, std::move(others));
    return *this;
  }
  Chain& then(std::string_view op, const Chain& other) {
    if (!other.end_) end_.reset();
    return end_ ? then(op, {*other.end_}) : *this;
  }
  /// With drawn arguments.
  Chain& then_any(std::span<const std::string_view> ops) {
    const Signature* op = find_signature(draft_.random.pick(ops));
    draft_.focus = end_;
    const bool is_added =
        end_ && std::ranges::count(draft_.scope.operators, op) > 0 && try_step(draft_, *op);
    draft_.focus.reset();
    end_ = is_added ? std::optional(draft_.last()) : std::nullopt;
    return *this;
  }
  Chain& then_any(std::initializer_list<std::string_view> ops) {
    return then_any(std::span(ops.begin(), ops.size()));
  }
  /// By chance, and the chain holds if it is not valid.
  Chain& perhaps(double chance, std::string_view op, std::vector<Argument> others = {}) {
    if (draft_.random.chance(chance)) follow(Chain(*this).then(op, std::move(others)));
    return *this;
  }
  Chain& perhaps_any(double chance, std::initializer_list<std::string_view> ops) {
    if (draft_.random.chance(chance)) follow(Chain(*this).then_any(ops));
    return *this;
  }
  /// A run along one axis, by whichever operator the scope has for that.
  Chain& then_part(std::int64_t axis, std::int64_t start, std::int64_t length) {
    if (!end_) return *this;
    const bool narrows = !has_operator(draft_.scope, "subscript") ||
                         (has_operator(draft_.scope, "narrow") && draft_.random.chance(0.2));
    return narrows ? then("narrow", {whole(axis), whole(start), whole(length)})
                   : then("subscript", {run_along(*end_, axis, start, length)});
  }

 private:
  void follow(const Chain& longer) {
    if (longer.end_) end_ = longer.end_;
  }

  Draft& draft_;
  std::optional<Value> end_;
};

}  // namespace assay::properties
