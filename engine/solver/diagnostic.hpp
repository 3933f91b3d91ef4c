#pragma once

#include <array>
#include <optional>
#include <stdexcept>

#include "assay/engine/solver/type.hpp"

namespace assay::engine::types {

enum class Code {
  mismatch,
  dtype,
  rank,
  dim,
  occurs,
  escape,
  protection,
  broadcast,
  relation,
  syntax,
  limit
};

constexpr std::string_view name(Code code) {
  constexpr std::array<std::string_view, 11> names{"mismatch", "dtype",  "rank",      "dim",
                                                   "occurs",   "escape", "protected", "broadcast",
                                                   "relation", "syntax", "limit"};
  return names[static_cast<std::size_t>(code)];
}

/// Two sizes that had to agree. Each knows its origin.
struct Clash {
  std::size_t left_axis;
  std::size_t right_axis;
  Dim left;
  Dim right;
};

struct Diagnostic {
  Code code = Code::relation;
  std::string message;
  Span span;
  /// In the caller's order. They are absent where the fault is not between two types.
  Type left;
  Type right;
  /// The children to take, from both types, to reach the clash.
  std::vector<std::size_t> path;
  std::vector<Clash> clashes;
  /// The sizes that a failed check was about.
  Dims sizes;
  /// What `Solver::add_relation` returned for the relation that failed or left the failed check.
  std::optional<std::size_t> relation;
};

/// The solver turns it into a diagnostic. Building, reading and mutating a type throw it.
struct TypeError : std::runtime_error {
  explicit TypeError(Diagnostic cause)
      : std::runtime_error(cause.message), diagnostic(std::move(cause)) {}
  Diagnostic diagnostic;
};

inline Diagnostic too_deep(Span span) {
  return {Code::limit, "the type nests over " + std::to_string(max_depth) + " deep",
          std::move(span)};
}

}  // namespace assay::engine::types
