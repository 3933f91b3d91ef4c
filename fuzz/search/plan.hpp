#pragma once

#include <chrono>
#include <optional>

#include "assay/fuzz/findings/failure.hpp"
#include "assay/properties/generate/scope.hpp"

namespace assay::fuzz {

using Seconds = std::chrono::duration<double>;

inline constexpr std::int64_t block_size = 128;
/// In a campaign on a back end that compiles many programs together.
inline constexpr std::int64_t long_block_size = 512;
/// The cases that the gate gives to each operator of the engine.
inline constexpr std::int64_t engine_gate_depth = 2 * block_size;

/// A shard runs the blocks whose number leaves `index` when divided by `count`.
struct Shard {
  std::int64_t index = 0;
  std::int64_t count = 1;
};

/// Which cases to run.
struct Plan {
  properties::Scope scope;
  std::uint64_t seed = 0;
  /// Over all shards. The campaign ends at whichever limit comes first.
  std::optional<std::int64_t> cases;
  std::optional<Seconds> time;
  int jobs = 1;
  /// About a sixth of the cases go to those of these laws that concern the subject.
  std::vector<const properties::Law*> laws;
  /// Every case goes to a law, whether or not it concerns the subject.
  bool only_laws = false;
  /// In place of `cases`: this many for each operator on its own, and a quarter of it for each law.
  std::optional<std::int64_t> depth;
  Shard shard;
  oracles::Limits limits;

  /// The part that a subject has.
  Plan within(const Subject& subject) const;
  /// Whether the back end compiles many programs together, and so wants large batches.
  bool compiles_together() const;
  /// Over all shards. There is no end to those of a plan that only time limits.
  std::int64_t block_count() const;
  /// Everything that the cases depend on, the seed and the shard aside.
  std::string options_text() const;
};

/// Consecutive cases that learn from each other, and from nothing else.
struct Block {
  properties::Scope scope;
  std::vector<const properties::Law*> laws;
  bool only_laws = false;
  std::uint64_t seed = 0;
  std::int64_t first = 0;
  std::int64_t count = 0;
  /// The gate's cases do not, so they are the same whatever the back end answers.
  bool learns = true;
  /// So many consecutive cases are calls of one program.
  std::int64_t calls = 1;
  /// Those of `memory_operators()` that were asked for by name. `scope` has the other operators.
  std::vector<const Signature*> memory_operators;

  static Block of(const Plan& plan, std::int64_t number);
};

}  // namespace assay::fuzz
