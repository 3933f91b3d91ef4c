#include "assay/fuzz/campaign.hpp"

#include <future>
#include <mutex>

#include "assay/properties/programs.hpp"
#include "assay/properties/random.hpp"
#include "assay/properties/stress.hpp"

namespace assay::fuzz {
namespace {

constexpr double law_share = 1.0 / 6;
constexpr double stress_share = 0.6;

/// What one block of cases gave on each judged back end.
struct Block {
  std::vector<Tally> tallies;
  std::vector<std::vector<Failure>> failures;
  std::int64_t not_generated = 0;
};

std::uint64_t seed_of_case(std::uint64_t seed, std::int64_t number) {
  return properties::Random(properties::Random(seed).next() + static_cast<std::uint64_t>(number))
      .next();
}

/// The case of a law that case `seed` goes to, or null.
properties::SharedCase draw_law_case(std::uint64_t seed, const Plan& plan, const Subject& subject) {
  // The program of this seed draws from `seed` itself, and must not depend on this choice.
  properties::Random random(~seed);
  if (!plan.only_laws && !random.chance(law_share)) return nullptr;
  std::vector<const properties::Law*> laws = plan.laws;
  random.shuffle(laws);
  for (const properties::Law* law : laws) {
    if (!plan.only_laws && !law->concerns(subject)) continue;
    if (properties::SharedCase drawn = law->draw(random.next(), plan.scope)) return drawn;
  }
  return nullptr;
}

std::optional<Program> draw_program_case(std::uint64_t seed, const properties::Scope& scope) {
  properties::Random random(seed + 1);
  if (random.chance(stress_share)) {
    if (auto program = properties::draw_stress_program(random.next(), scope)) return program;
  }
  return properties::draw_program(seed, scope);
}

struct Cases {
  std::vector<Program> programs;
  std::vector<properties::SharedCase> of_laws;
};

Cases draw_cases(const Plan& plan, const Subject& subject, std::int64_t first, std::int64_t end) {
  Cases cases;
  for (std::int64_t number = first; number < end; ++number) {
    const std::uint64_t seed = seed_of_case(plan.seed, number);
    if (properties::SharedCase law_case = draw_law_case(seed, plan, subject)) {
      cases.of_laws.push_back(std::move(law_case));
    } else if (!plan.only_laws) {
      std::optional<Program> program = draw_program_case(seed, plan.scope);
      if (program) cases.programs.push_back(std::move(*program));
    }
  }
  return cases;
}

Block run_block(const Plan& plan, const Bench& bench, std::int64_t first, std::int64_t end) {
  const std::vector<Subject> subjects = bench.judged();
  const auto [programs, law_cases] = draw_cases(plan, subjects.front(), first, end);
  const std::vector<std::vector<Trial>> trials = try_programs(bench, programs);
  Block block{.not_generated = end - first - std::ssize(programs) - std::ssize(law_cases)};
  for (std::size_t side = 0; side < subjects.size(); ++side) {
    Tally& tally = block.tallies.emplace_back();
    std::vector<Failure>& failures = block.failures.emplace_back();
    for (std::size_t i = 0; i < programs.size(); ++i) {
      tally.add(programs[i], trials[side][i].judgements);
      if (auto failure = gravest_failure(programs[i], trials[side][i].judgements))
        failures.push_back(std::move(*failure));
    }
    for (const properties::SharedCase& law_case : law_cases) {
      const oracles::Judgement judgement = law_case->check(subjects[side]);
      tally.add(law_case->law(), judgement);
      if (is_finding(judgement.verdict)) failures.push_back(Failure::of(law_case, judgement));
    }
  }
  return block;
}

class Campaign {
 public:
  Campaign(const Plan& plan, const Watcher& watcher, const Bench& bench)
      : plan_(plan), watcher_(watcher) {
    for (const Subject& subject : bench.judged())
      outcome_.records.push_back({subject.backend->declaration()});
    ledgers_.resize(outcome_.records.size());
  }

  void work(const Bench& bench) {
    // The clock is read between blocks, and a compiler can take seconds over one case.
    const std::int64_t block_size = bench.subject->declaration().fuses ? 2 : 32;
    try {
      while (!is_over()) {
        const std::int64_t number = next_block_++;
        const std::int64_t first = number * block_size;
        const std::int64_t end = std::min(first + block_size, plan_.cases.value_or(INT64_MAX));
        if (first >= end) break;
        deliver(number, run_block(plan_, bench, first, end));
        const std::unique_lock turn(settling_, std::try_to_lock);
        if (turn) settle(bench);
      }
    } catch (...) {
      abandoned_ = true;
      throw;
    }
  }

  Outcome finish(const Bench& bench) {
    settle(bench);
    for (std::size_t side = 0; side < ledgers_.size(); ++side)
      outcome_.records[side].findings = ledgers_[side].findings();
    outcome_.elapsed = elapsed();
    return outcome_;
  }

 private:
  Seconds elapsed() const { return std::chrono::steady_clock::now() - start_; }

  bool is_over() const {
    return abandoned_ || (watcher_.interrupted != nullptr && *watcher_.interrupted) ||
           (plan_.time && elapsed() >= *plan_.time);
  }

  /// Shrinking may go on for a while after the time is up.
  bool is_overdue() const {
    return plan_.time && elapsed() >= *plan_.time + std::max(Seconds(30), *plan_.time / 4);
  }

  void deliver(std::int64_t number, Block block) {
    const std::scoped_lock lock(delivering_);
    delivered_.emplace(number, std::move(block));
  }

  std::optional<Block> take_next() {
    const std::scoped_lock lock(delivering_);
    auto entry = delivered_.extract(settled_blocks_);
    if (!entry) return std::nullopt;
    ++settled_blocks_;
    return std::move(entry.mapped());
  }

  /// Enters finished blocks in order, as far as they go without a gap.
  void settle(const Bench& bench) {
    const std::vector<Subject> subjects = bench.judged();
    while (const std::optional<Block> block = take_next()) {
      outcome_.not_generated += block->not_generated;
      for (std::size_t side = 0; side < subjects.size(); ++side) {
        outcome_.records[side].tally += block->tallies[side];
        for (const Failure& failure : block->failures[side]) {
          Finding* news = ledgers_[side].enter(failure, subjects[side], bench.witnesses_for(side),
                                               is_over(), [this] { return is_overdue(); });
          if (news != nullptr) watcher_.found(side, outcome_.records[side].declaration, *news);
        }
      }
      outcome_.elapsed = elapsed();
      watcher_.progressed(outcome_, ledgers_.front().findings().size());
    }
  }

  const Plan& plan_;
  const Watcher& watcher_;
  const std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::atomic<std::int64_t> next_block_ = 0;
  std::atomic<bool> abandoned_ = false;

  std::mutex delivering_;
  std::map<std::int64_t, Block> delivered_;
  std::int64_t settled_blocks_ = 0;

  std::mutex settling_;
  std::vector<Ledger> ledgers_;
  Outcome outcome_;
};

}  // namespace

Outcome run_campaign(const Plan& plan, const std::function<Bench()>& open_bench,
                     const Watcher& watcher) {
  std::vector<Bench> benches;
  benches.reserve(plan.jobs);
  for (int job = 0; job < plan.jobs; ++job) benches.push_back(open_bench());
  Plan declared = plan;
  declared.scope = plan.scope.within(benches.front().subject->declaration());
  Campaign campaign(declared, watcher, benches.front());
  std::vector<std::future<void>> others;
  for (int job = 1; job < plan.jobs; ++job) {
    others.push_back(std::async(std::launch::async, [&, job] { campaign.work(benches[job]); }));
  }
  campaign.work(benches.front());
  for (std::future<void>& other : others) other.get();
  return campaign.finish(benches.front());
}

}  // namespace assay::fuzz
