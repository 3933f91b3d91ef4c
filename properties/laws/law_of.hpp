#pragma once

#include <rapidcheck/seq/Create.h>
#include <rapidcheck/shrinkable/Create.h>

#include <optional>
#include <type_traits>

#include "assay/properties/generate/random.hpp"
#include "assay/properties/laws/law.hpp"
#include "assay/properties/shrink/shrink.hpp"

namespace assay::properties {

/// A law whose cases have the type `Case`.
template <class Case>
struct LawOf {
  std::string_view name;
  std::string_view statement;
  bool (*concerns)(const Subject&) = has_backend;
  std::function<std::optional<Case>(Random&, const Scope&)> draw;
  /// Every case in the tree must be one that `parse` accepts.
  std::function<rc::Shrinkable<Case>(const Case&)> shrinkable;
  std::function<std::string(const Case&)> print;
  std::function<Case(std::string_view, const CaseSource&)> parse;
  std::function<oracles::Judgement(const Subject&, const Case&)> check;
  std::function<std::set<std::string>(const Case&)> features = [](const Case&) {
    return std::set<std::string>{};
  };
};

template <class Case>
class CaseOf final : public LawCase {
 public:
  CaseOf(std::shared_ptr<const LawOf<Case>> law, Case value)
      : law_(std::move(law)), value_(std::move(value)) {}

  std::string_view law() const override { return law_->name; }
  std::string body() const override { return law_->print(value_); }
  std::set<std::string> features() const override { return law_->features(value_); }

  oracles::Judgement check(const Subject& subject) const override {
    if (law_->concerns(subject)) return law_->check(subject, value_);
    return {Verdict::unsupported, "the law is about the engine's C++ interface"};
  }

  SharedCase shrunk(std::int64_t budget, const Fails& fails) const override {
    const auto still_fails = [&](Case candidate, std::int64_t& left) {
      return fails(with(std::move(candidate)), left);
    };
    return with(local_minimum(law_->shrinkable(value_), budget, still_fails));
  }

  const Program* program() const override {
    if constexpr (std::is_same_v<Case, Program>) return &value_;
    return nullptr;
  }

 private:
  SharedCase with(Case value) const { return std::make_shared<CaseOf>(law_, std::move(value)); }

  std::shared_ptr<const LawOf<Case>> law_;
  Case value_;
};

/// The tree that `simpler` spans.
template <class Case, class Simpler>
rc::Shrinkable<Case> tree_of(const Case& root, Simpler simpler) {
  return rc::shrinkable::shrinkRecur(
      root, [simpler](const Case& each) { return rc::seq::fromContainer(simpler(each)); });
}

template <class Case>
Law erased(LawOf<Case> typed) {
  const auto law = std::make_shared<const LawOf<Case>>(std::move(typed));
  const auto draw = [law](std::uint64_t seed, const Scope& scope) -> SharedCase {
    Random random(seed);
    std::optional<Case> drawn = law->draw(random, scope);
    return drawn ? std::make_shared<CaseOf<Case>>(law, std::move(*drawn)) : nullptr;
  };
  const auto parse = [law](std::string_view body, const CaseSource& source) -> SharedCase {
    return std::make_shared<CaseOf<Case>>(law, law->parse(body, source));
  };
  return {law->name, law->statement, law->concerns, draw, parse};
}

}  // namespace assay::properties
