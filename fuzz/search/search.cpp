#include "assay/fuzz/search/search.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "assay/core/notation.hpp"
#include "assay/oracles/judging/same_graph.hpp"
#include "assay/properties/shrink/shrink.hpp"

namespace assay::fuzz {
namespace {

constexpr Seconds slow_batch{1};
/// Where programs are compiled together, a batch costs a second however small it is.
constexpr std::int64_t least_joint_batch = 64;

/// A law's name, or a program's operators and the types of its inputs.
std::string outline_of(const Case& each) {
  if (const auto* law_case = std::get_if<properties::SharedCase>(&each))
    return std::string((*law_case)->law());
  const auto* program = std::get_if<Program>(&each);
  if (program == nullptr) return "no case";
  std::vector<std::string> operators, types;
  for (const Step& step : program->steps) operators.emplace_back(step.op->name);
  for (const Input& x : program->inputs)
    types.push_back(type_text(x.literal.dtype, x.literal.shape));
  return fmt::format("{} of {}", fmt::join(operators, ", "), fmt::join(types, ", "));
}

}  // namespace

Search::Search(const Plan& plan, const BackendSet& backend_set, std::int64_t largest_batch)
    : backend_set_(backend_set),
      subjects_(backend_set.judged()),
      plan_(plan.within(subjects_.front())),
      largest_batch_(largest_batch) {
  plan_.scope.foresight = std::make_shared<oracles::Foresight>();
  if (plan_.compiles_together()) batch_size_ = plan_.time ? least_joint_batch : long_block_size;
  for (std::size_t side = 0; side < subjects_.size(); ++side)
    ledgers_.emplace_back(backend_set, side, plan.seed);
}

void Search::run_block(std::int64_t number, std::int64_t counted, std::optional<Seconds> left,
                       const std::function<void(const Batch&)>& deliver) {
  if (left) deadline_ = Clock::now() + std::chrono::duration_cast<Clock::duration>(*left);
  const Block block = Block::of(plan_, number);
  Explorer explorer(block);
  // A set number of cases must give the same findings whoever runs which block, at the price of
  // shrinking a known defect again in each.
  if (plan_.cases || plan_.depth) std::ranges::for_each(ledgers_, &Ledger::forget);
  std::vector<Drawn> waiting;
  std::int64_t have_run = 0;
  latest_ = {};
  for (Batch batch; !batch.last && !is_stopped_;) {
    const std::int64_t first = batch.done;
    if (waiting.empty()) {
      plan_.scope.foresight->forget();
      const std::int64_t end =
          plan_.compiles_together() ? block.count : std::min(first + round_size, block.count);
      for (std::int64_t place = first; place < end; ++place) {
        const Seconds start = cpu_time();
        waiting.push_back({explorer.draw(place), {.block = number, .whole = cpu_time() - start}});
      }
    }
    if (have_run == 0) {
      have_run = std::min(
          {batch_size_, std::ssize(waiting), first < counted ? counted - first : INT64_MAX});
      run_programs(std::span(waiting).first(have_run), explorer);
    }
    // A large batch is told in parts, since shrinking its failures takes a while.
    const std::int64_t size = std::min(have_run, round_size);
    batch.outcome = settle_cases(std::span(waiting).first(size));
    have_run -= size;
    waiting.erase(waiting.begin(), waiting.begin() + size);
    batch.done += size;
    batch.finished = batch.done == block.count;
    batch.last = batch.finished || (have_run == 0 ? is_past({}) : is_past(shrinking_grace));
    if (first >= counted) {
      deliver(batch);
    } else if (batch.last) {
      deliver({.done = counted, .last = true});
    }
  }
}

/// Among other cases, a law that breaks because its program is wrong is that program's finding.
std::optional<Failure> Search::check_law(const properties::SharedCase& law_case, std::size_t side,
                                         Tally& tally) const {
  const oracles::Judgement judgement = check(*law_case, subjects_[side]);
  tally.add(law_case->law(), judgement);
  if (!is_finding(judgement.verdict)) return std::nullopt;
  oracles::Backend& backend = *subjects_[side].backend;
  const Program* program = law_case->program();
  if (!plan_.only_laws && program != nullptr &&
      properties::is_valid(*program, backend.declaration().conventions)) {
    const auto failure = gravest_failure(*program, oracles::judge(backend, *program));
    if (failure && failure->judgement.verdict != Verdict::fragile) return failure;
  }
  return Failure::of(law_case, judgement);
}

void Search::adapt_batch_size(Seconds taken) {
  if (!plan_.compiles_together()) {
    batch_size_ = taken > slow_batch ? 1 : std::min(2 * batch_size_, largest_batch_);
  } else {
    batch_size_ = is_past(-2 * taken) ? std::max(batch_size_ / 4, least_joint_batch)
                                      : std::min(2 * batch_size_, long_block_size);
  }
}

void Search::run_programs(std::span<Drawn> cases, Explorer& explorer) {
  const Clock::time_point start = Clock::now();
  std::vector<Program> programs;
  std::vector<Drawn*> owners;
  for (Drawn& each : cases) {
    if (const auto* program = std::get_if<Program>(&each.drawn)) {
      programs.push_back(*program);
      owners.push_back(&each);
    }
  }
  std::vector<std::vector<Trial>> trials =
      try_programs(backend_set_, programs, plan_.scope.foresight.get());
  adapt_batch_size(Clock::now() - start);
  for (std::size_t i = 0; i < programs.size(); ++i) {
    explorer.learn(programs[i], trials.front()[i].judgements);
    for (std::vector<Trial>& side : trials) owners[i]->trials.push_back(std::move(side[i]));
  }
}

Outcome Search::settle_cases(std::span<Drawn> cases) {
  Outcome outcome{.records = std::vector<Record>(subjects_.size()),
                  .not_generated = std::ranges::count(
                      cases, 0, [](const Drawn& each) { return each.drawn.index(); })};
  for (std::size_t side = 0; side < subjects_.size(); ++side) {
    Record& record = outcome.records[side];
    for (auto& [each, cost, trials] : cases) {
      const Seconds begun = cpu_time();
      std::optional<Failure> failure;
      if (const auto* program = std::get_if<Program>(&each)) {
        const Trial* trial = &trials[side];
        record.tally.add(*program, trial->judgements);
        if (plan_.depth) record.tally.add_failing(*program, trial->judgements);
        if (subjects_[side].backend->declaration().conventions.hides_steps) {
          record.tally.add_compiled(*program, trial->judgements,
                                    !oracles::is_the_same_graph(*program, latest_));
          latest_ = *program;
        }
        cost.whole += trial->cost;
        failure = gravest_failure(*program, trial->judgements);
      } else if (const auto* law_case = std::get_if<properties::SharedCase>(&each)) {
        failure = check_law(*law_case, side, record.tally);
      }
      const Seconds judged = cpu_time();
      cost.whole += judged - begun;
      if (!failure) continue;
      const Clock::time_point found = Clock::now();
      ledgers_[side].enter(
          *failure, record,
          [this, hung = failure->judgement.hung] {
            return is_past(hung ? Seconds{} : shrinking_grace);
          },
          announce_);
      cost.shrinking += cpu_time() - judged;
      outcome.shrinking += Clock::now() - found;
    }
    record.tally.leaks += subjects_[side].backend->take_leaks();
  }
  for (auto& [each, cost, trials] : cases) {
    cost.whole += cost.shrinking;
    if (cost.whole <= outcome.slowest.whole) continue;
    outcome.slowest = cost;
    outcome.slowest.what = outline_of(each);
  }
  return outcome;
}

}  // namespace assay::fuzz
