#pragma once

// A large step is judged tile by tile, each as a small step of its own. So memory stays bounded.

#include "assay/oracles/judging/judge.hpp"
#include "assay/oracles/judging/links.hpp"

namespace assay::oracles {

class Tiling {
 public:
  /// There is none for a step that is small, or that cannot be cut. `values` must outlive it.
  static std::optional<Tiling> of(const Program& program, std::size_t step,
                                  const reference::Lookup& values);

  /// The dtype and the shape of each result, with no elements. Throws as `reference::evaluate`
  /// does.
  reference::Truth result_types(const Conventions& conventions) const;
  /// Of all tiles or, if they are past the reference's limit, of the first, the last and some
  /// between, and then of those that hold an infinity or NaN.
  Judgement judge(std::span<const Literal> results, const Conventions& conventions) const;

 private:
  /// The first place of a tile on each linked axis.
  Shape origin_of(std::int64_t tile) const;
  Shape extent_at(const Shape& origin) const;
  /// The step on its operands' parts. Without `has_values`, only their types are set.
  Program part_at(const Shape& origin, bool has_values) const;
  double work_of_a_tile() const;
  /// For each tile, how many of its results are not finite.
  std::vector<std::int64_t> special_results(std::span<const Literal> results,
                                            std::int64_t tiles) const;
  /// The tiles with a result or an operand that is not finite, the least expected first.
  std::vector<std::int64_t> suspects(const std::vector<std::int64_t>& special) const;

  Step step_;
  std::vector<const Literal*> arguments_;
  std::vector<std::vector<Link>> links_;
  /// Of the whole result and of one tile. An axis with no link has 1 in both.
  Shape sizes_, extent_;
};

}  // namespace assay::oracles
