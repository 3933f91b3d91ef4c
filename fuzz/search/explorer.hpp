#pragma once

#include <map>
#include <set>
#include <variant>

#include "assay/fuzz/search/plan.hpp"
#include "assay/properties/generate/calls.hpp"
#include "assay/properties/generate/programs.hpp"
#include "assay/properties/generate/random.hpp"
#include "assay/properties/generate/schedule.hpp"

namespace assay::fuzz {

/// Nothing, where the filters leave nothing to draw; a program; or the case of a law.
using Case = std::variant<std::monostate, Program, properties::SharedCase>;

/// Draws the cases of one block, and spends them by what the earlier ones showed.
class Explorer {
 public:
  /// `block` must outlive it.
  explicit Explorer(const Block& block) : block_(block), scope_(block.scope) {
    scope_.has_gaps = true;
  }

  Case draw(std::int64_t place);
  void learn(const Program& program, const std::vector<oracles::Judgement>& judgements);

 private:
  Case draw_scheduled(std::int64_t number, properties::Random& random);
  properties::Scope with_memory_operators() const;
  Case draw_call(std::int64_t number);
  properties::SharedCase draw_law_case(properties::Random& random) const;
  std::optional<Program> draw_program(properties::Random& random);
  std::optional<Program> draw_unjudged(properties::Random& random);
  std::optional<Program> draw_near_miss(properties::Random& random) const;
  bool meets_a_hang(const Program& program) const;

  const Block& block_;
  /// Of programs. A law needs every step to have a result.
  properties::Scope scope_;
  /// Those that were judged or that the back end lacks. An undecided one is worth another try.
  std::set<properties::Combination> settled_;
  /// The programs that came closest to their bound, by the share of it that they used.
  std::map<double, Program> near_misses_;
  std::set<std::pair<const Signature*, std::string>> hangs_;
  /// Those of the latest program, which has this number.
  std::optional<properties::Calls> calls_;
  std::int64_t called_ = -1;
  std::optional<properties::Schedule> schedule_;
};

}  // namespace assay::fuzz
