#include "assay/fuzz/search/explorer.hpp"

#include <algorithm>

#include "assay/properties/generate/graphs.hpp"
#include "assay/properties/generate/nearby.hpp"
#include "assay/properties/generate/stress.hpp"
#include "assay/properties/generate/writing.hpp"

namespace assay::fuzz {
namespace {

using properties::Combination;
using properties::Random;

constexpr double law_share = 1.0 / 6;
/// Of all cases, on a back end that takes them.
constexpr double writing_share = 0.15;
/// Each is a share of the programs that those before it leave.
constexpr double near_miss_share = 0.08;
constexpr double stress_share = 0.6;
constexpr double unjudged_share = 0.3;

/// One rounding to nearest can use a quarter of the allowance, so only more than that is of note.
constexpr double close_to_the_bound = 0.27;
constexpr std::size_t kept_near_misses = 3;
constexpr std::int64_t largest_near_miss = 256;

/// Large cases cost too much to be common, and chance would leave most operators without one. So
/// they have fixed places, which come late in the gate's cases for each operator.
struct LargeCase {
  std::uint64_t number, period;
  std::int64_t elements;
  const char* mode;
};
constexpr std::array large_cases{LargeCase{30, 256, 2048, "value"},
                                 LargeCase{61, 256, 2048, "value"}, LargeCase{93, 512, 4096, "vjp"},
                                 LargeCase{127, 1024, 32769, "value"}};

/// Up to this many operators each get a whole survey in a short run, as they do in the gate.
constexpr std::size_t most_surveyed_operators = 4;

/// A survey has fixed places too. Its first eight cases come early enough for the shallowest gate,
/// and so do those with the obvious values.
std::optional<Program> draw_survey(std::uint64_t number, const properties::Scope& scope,
                                   Random& random) {
  using enum properties::Survey;
  const auto draw = [&](properties::Survey kind, std::uint64_t turn) {
    return properties::draw_survey_program(random.next(), scope, kind, turn);
  };
  if (scope.operators.size() > most_surveyed_operators ||
      number >= block_size * scope.operators.size()) {
    if (number % block_size != 3) return std::nullopt;
    return draw(random.pick({rows, positive_rows, few}), random.next());
  }
  const std::uint64_t place = number % block_size, turn = place / 4;
  if (place % 32 == 5) return draw(empty, place / 32 + 1);
  if (place % 4 == 1 && place < 32) {
    const auto kind = static_cast<properties::Obvious>(std::max<std::uint64_t>(turn, 1));
    return properties::draw_obvious_program(random.next(), scope, kind);
  }
  if (place % 4 != 3 || turn >= 24) return std::nullopt;
  return draw(std::array{rows, positive_rows, few}[turn / 8], turn);
}

/// One case in so many has a real model's shapes, and one in eight of those a million elements.
constexpr std::uint64_t model_period = 2048;

bool is_small(const Program& program) {
  return std::ranges::all_of(
      program.inputs, [](const Input& input) { return input.literal.size() <= largest_near_miss; });
}

}  // namespace

Case Explorer::draw(std::int64_t place) {
  const auto number = static_cast<std::uint64_t>(block_.first + place);
  Random random(Random(Random(block_.seed).next() + number).next());
  const auto& backend = scope_.declaration;
  if (backend && !block_.only_laws && backend->conventions.hides_steps && block_.learns)
    return draw_scheduled(block_.first + place, random);
  if (const auto named = block_.memory_operators.size();
      named > 0 && !block_.only_laws && random.below(named + scope_.operators.size()) < named) {
    if (auto program = properties::draw_writing_program(random.next(), with_memory_operators()))
      return std::move(*program);
  }
  if (backend && !block_.only_laws && (backend->conventions.hides_steps || block_.calls > 1))
    return draw_call(block_.first + place);
  for (const LargeCase& large : large_cases) {
    if (block_.only_laws || number % large.period != large.number) continue;
    if (auto program =
            properties::draw_large_program(random.next(), block_.scope, large.elements, large.mode))
      return std::move(*program);
  }
  if (!block_.only_laws && number % model_period == model_period / 2) {
    const bool is_vast = number / model_period % 8 == 7;
    if (auto program =
            properties::draw_model_program(random.next(), block_.scope, is_vast ? 1 << 20 : 70000))
      return std::move(*program);
  }
  if (auto program = block_.only_laws ? std::nullopt : draw_survey(number, scope_, random))
    return std::move(*program);
  if (properties::SharedCase law_case = draw_law_case(random)) return law_case;
  if (block_.only_laws) return {};
  // With numbers of its own, so that the other cases are those of a back end that cannot write.
  if (Random own(~Random(random).next());
      backend && backend->capabilities.contains(oracles::writes) && own.chance(writing_share)) {
    auto writing = properties::draw_writing_program(own.next(), scope_);
    if (writing && !meets_a_hang(*writing)) return std::move(*writing);
  }
  std::optional<Program> program = draw_program(random);
  // A known hang costs the whole time limit each time, so it gives up its turn where it can.
  for (int tries = 0; tries < 8 && program && meets_a_hang(*program); ++tries)
    program = draw_program(random);
  if (!program) return {};
  return std::move(*program);
}

properties::Scope Explorer::with_memory_operators() const {
  properties::Scope scope = scope_;
  std::ranges::copy(block_.memory_operators, std::back_inserter(scope.operators));
  return scope;
}

Case Explorer::draw_scheduled(std::int64_t number, Random& random) {
  // A law's case is compiled for itself, so the dearer the compiler, the rarer it is.
  if ((number + 1) % (4 * scope_.declaration->calls_per_program) == 0) {
    if (properties::SharedCase law_case = draw_law_case(random)) return law_case;
  }
  if (!schedule_) schedule_.emplace(block_.seed, with_memory_operators());
  std::optional<Program> program = schedule_->draw(number);
  if (!program) return {};
  return std::move(*program);
}

Case Explorer::draw_call(std::int64_t number) {
  const std::int64_t program = number / block_.calls, call = number % block_.calls;
  Random random(Random(Random(~block_.seed).next() + program).next());
  const std::uint64_t seed = random.next();
  if (call + 1 == block_.calls) {
    // A law's case is compiled for itself, and so is rare.
    if (properties::SharedCase law_case = random.chance(0.5) ? draw_law_case(random) : nullptr)
      return law_case;
  }
  if (std::exchange(called_, program) != program) {
    Random own(seed);
    std::optional<Program> first =
        scope_.declaration->fuses ? properties::draw_graph(own.next(), scope_) : draw_program(own);
    calls_.reset();
    if (first) calls_.emplace(std::move(*first), own.next(), scope_, block_.calls);
  }
  if (!calls_) return {};
  return calls_->draw(call);
}

void Explorer::learn(const Program& program, const std::vector<oracles::Judgement>& judgements) {
  if (judgements.empty()) return;
  if (judgements.back().verdict != Verdict::undecided || !block_.learns)
    settled_.insert(Combination::of(program));
  if (const std::size_t last = judgements.size() - 1; judgements[last].hung) {
    for (const Signature* op : operators_of(program, last))
      hangs_.emplace(op, mode_of(program, last));
  }
  const double closeness =
      std::ranges::max(judgements, {}, &oracles::Judgement::closeness).closeness;
  if (!block_.learns || program.writes() || closeness < close_to_the_bound || !is_small(program) ||
      gravest_failure(program, judgements))
    return;
  near_misses_.emplace(closeness, program);
  if (near_misses_.size() > kept_near_misses) near_misses_.erase(near_misses_.begin());
}

properties::SharedCase Explorer::draw_law_case(Random& random) const {
  if (!block_.only_laws && !random.chance(law_share)) return nullptr;
  std::vector<const properties::Law*> laws = block_.laws;
  random.shuffle(laws);
  for (const properties::Law* law : laws) {
    if (properties::SharedCase drawn = law->draw(random.next(), block_.scope)) return drawn;
  }
  return nullptr;
}

std::optional<Program> Explorer::draw_program(Random& random) {
  std::optional<Program> program;
  if (random.chance(near_miss_share)) program = draw_near_miss(random);
  if (!program && random.chance(stress_share))
    program = properties::draw_stress_program(random.next(), scope_);
  if (!program && random.chance(unjudged_share)) program = draw_unjudged(random);
  return program ? program : properties::draw_program(random.next(), scope_);
}

std::optional<Program> Explorer::draw_unjudged(Random& random) {
  const properties::Scope& scope = scope_;
  if (scope.operators.empty() || scope.dtypes.empty() || scope.modes.empty()) return std::nullopt;
  for (int looks = 0, tries = 0; looks < 64 && tries < 3; ++looks) {
    const Combination aim{random.pick(scope.operators), random.pick(scope.dtypes),
                          random.pick(scope.modes), random.chance(0.5)};
    if ((aim.mode != "value" && !is_inexact(aim.dtype)) || settled_.contains(aim)) continue;
    if (auto program = properties::draw_program_of(aim, random.next(), scope)) return program;
    ++tries;
  }
  return std::nullopt;
}

std::optional<Program> Explorer::draw_near_miss(Random& random) const {
  if (near_misses_.empty()) return std::nullopt;
  const auto parent =
      std::next(near_misses_.begin(), random.between(0, std::ssize(near_misses_) - 1));
  return properties::with_nearby_values(parent->second, random.next(), scope_);
}

bool Explorer::meets_a_hang(const Program& program) const {
  for (std::size_t step = 0; step < program.steps.size() && !hangs_.empty(); ++step) {
    for (const Signature* op : operators_of(program, step)) {
      if (hangs_.contains({op, mode_of(program, step)})) return true;
    }
  }
  return false;
}

}  // namespace assay::fuzz
