// What a kernel relies on: the domains of its arguments' values, and the layouts that it takes.
#pragma once

#include "assay/checking/callee.hpp"

namespace assay::checking {

struct Domain {
  enum class Kind {
    any,
    finite,
    positive,
    negative,
    distribution,
    log_distribution,
    function,  // the user's, which Python applies
    between,
  };
  Kind kind = Kind::any;
  /// Both belong to it.
  double low = -HUGE_VAL, high = HUGE_VAL;

  /// A word, "LOW..HIGH" or "FILE.py:FUNCTION". Throws std::runtime_error.
  static Domain parse(const std::string& text);

  bool holds(const Array& array) const;
  /// A distribution is varied through its logarithms. This takes them.
  void open(std::span<double> values) const;
  /// Maps rows of `length` into the domain. What is inside stays, and what is far outside comes to
  /// lie near an end. No number of `type` that they round to is outside.
  void confine(std::span<double> values, std::size_t length, const Encoding& type) const;
};

struct LayoutRule {
  enum class Kind { any, rows, dense };
  Kind kind = Kind::any;
  /// Whether every offset fits in 31 bits.
  bool is_near = false;

  /// Throws std::runtime_error.
  static LayoutRule parse(const std::string& word);
  std::string word() const;

  bool allows(const std::string& layout, const Shape& shape) const;
  /// The widest rule that allows neither this layout, nor any that this rule forbids.
  LayoutRule without(const std::string& layout, const Shape& shape) const;
};

/// One thing that a user declares, as its flag has it: {"domain", "g", "negative"} or
/// {"mutates", "x"}. An empty name stands for all arguments.
struct Term {
  std::string option, name, value;

  /// Such as "domain g=negative". Throws std::invalid_argument.
  static Term parse(const std::string& text);
  /// From what follows "--domain" or "--layout".
  static Term of(const std::string& option, const std::string& text);
  std::string argument() const;
  std::string text() const { return option + " " + argument(); }
  /// What is not tried or not judged, once it is declared.
  std::string loss() const;

  auto operator<=>(const Term&) const = default;
};

using Terms = std::vector<Term>;

/// It replaces one on the same option and name. An argument that is kept needs no domain.
void add_term(Terms& terms, const Term& term);

}  // namespace assay::checking
