#pragma once

#include <array>
#include <functional>

#include "assay/engine/solver/diagnostic.hpp"

namespace assay::engine::types {

/// Calls the handler of a type's form, and throws TypeError if there is none.
template <class Result>
class Dispatcher {
 public:
  Dispatcher() = default;
  Dispatcher(const Dispatcher&) = delete;
  Dispatcher& operator=(const Dispatcher&) = delete;

  void on(Form form, std::function<Result(const Type&)> handler) {
    handlers_[static_cast<std::size_t>(form)] = std::move(handler);
  }

  Result operator()(const Type& type) const {
    if (!type) return Result();
    const auto& handler = handlers_[static_cast<std::size_t>(type.form())];
    if (!handler) throw TypeError({Code::mismatch, "this form has no handler", type.span(), type});
    return handler(type);
  }

 protected:
  explicit Dispatcher(const std::function<Result(const Type&)>& fallback) {
    handlers_.fill(fallback);
  }

 private:
  std::array<std::function<Result(const Type&)>, form_count> handlers_;
};

/// Walks depth first, once for every occurrence. A form without a handler is entered.
class Visitor : public Dispatcher<void> {
 public:
  Visitor() : Dispatcher([this](const Type& type) { enter(type); }) {}
  void enter(const Type& type) const;
};

/// Rebuilds a node, with its span, only if a child or a dim changed.
class Mutator : public Dispatcher<Type> {
 public:
  Mutator() : Dispatcher([this](const Type& type) { return enter(type); }) {}
  void on_dim(std::function<Dim(const Dim&)> handler) { on_dim_ = std::move(handler); }
  Type enter(const Type& type) const;

 private:
  std::function<Dim(const Dim&)> on_dim_;
};

/// `type` itself if these are its very children and equal to its dims.
Type with_parts(const Type& type, Types children, Dims dims);

}  // namespace assay::engine::types
