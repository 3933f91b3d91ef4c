#include "assay/fuzz/search/plan.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "assay/core/storages.hpp"
#include "assay/oracles/judging/same_graph.hpp"
#include "assay/properties/generate/random.hpp"

namespace assay::fuzz {
namespace {

std::int64_t blocks_for(std::int64_t cases, std::int64_t size = block_size) {
  return (cases + size - 1) / size;
}

std::int64_t campaign_block_size(const Plan& plan) {
  return plan.compiles_together() ? long_block_size : block_size;
}

std::int64_t law_depth(const Plan& plan) { return (*plan.depth + 3) / 4; }

std::int64_t operator_blocks(const Plan& plan) {
  return plan.only_laws ? 0 : std::ssize(plan.scope.operators) * blocks_for(*plan.depth);
}

Block slice(Block block, std::int64_t number, std::int64_t cases, std::int64_t size = block_size) {
  const auto is_of_memory = [](const Signature* op) { return uses_memory(Step{.op = op}); };
  std::ranges::copy_if(block.scope.operators, std::back_inserter(block.memory_operators),
                       is_of_memory);
  std::erase_if(block.scope.operators, is_of_memory);
  block.first = number * size;
  block.count = std::min(size, cases - block.first);
  return block;
}

/// A short run gives up calls, to keep `programs` programs.
std::int64_t calls_in(const Plan& plan, std::int64_t cases, std::int64_t programs) {
  const auto& backend = plan.scope.declaration;
  return std::clamp<std::int64_t>(cases / programs, 1, backend ? backend->calls_per_program : 1);
}

/// It depends on the name and not on a place in a list, so a new operator moves no other's cases.
std::uint64_t seed_for(std::uint64_t seed, std::string_view name) {
  for (const unsigned char letter : name) seed = properties::Random(seed + letter).next();
  return seed;
}

}  // namespace

Plan Plan::within(const Subject& subject) const {
  Plan part = *this;
  part.scope = scope.within(subject.backend->declaration());
  if (!only_laws)
    std::erase_if(part.laws, [&](const properties::Law* law) { return !law->concerns(subject); });
  return part;
}

bool Plan::compiles_together() const {
  return !only_laws && scope.declaration &&
         scope.declaration->capabilities.contains(oracles::prepares);
}

std::int64_t Plan::block_count() const {
  if (depth) return operator_blocks(*this) + std::ssize(laws) * blocks_for(law_depth(*this));
  return cases ? blocks_for(*cases, campaign_block_size(*this)) : INT64_MAX;
}

std::string Plan::options_text() const {
  std::vector<std::string_view> words;
  words.reserve(scope.operators.size());
  for (const Signature* op : scope.operators) words.push_back(op->name);
  for (const DType dtype : scope.dtypes) words.push_back(name(dtype));
  words.insert(words.end(), scope.modes.begin(), scope.modes.end());
  for (const properties::Law* law : laws) words.push_back(law->name);
  return fmt::format("cases {}, steps {}, elements {}, only laws {}, filters {:016x}",
                     cases ? std::to_string(*cases) : "unlimited", scope.max_steps,
                     scope.max_elements, only_laws,
                     seed_for(0, fmt::format("{}", fmt::join(words, " "))));
}

Block Block::of(const Plan& plan, std::int64_t number) {
  if (!plan.depth) {
    const std::int64_t cases = plan.cases.value_or(INT64_MAX);
    Block block{plan.scope, plan.laws, plan.only_laws, plan.seed};
    block.calls = calls_in(plan, cases, 32);
    return slice(block, number, cases, campaign_block_size(plan));
  }
  if (number < operator_blocks(plan)) {
    const std::int64_t each = blocks_for(*plan.depth);
    const Signature* op = plan.scope.operators[number / each];
    Block block{.scope = plan.scope, .seed = seed_for(plan.seed, op->name), .learns = false};
    block.scope.operators = {op};
    block.calls = calls_in(plan, *plan.depth, 2);
    return slice(block, number % each, *plan.depth);
  }
  number -= operator_blocks(plan);
  const std::int64_t each = blocks_for(law_depth(plan));
  const properties::Law* law = plan.laws[number / each];
  return slice({plan.scope, {law}, true, seed_for(plan.seed, law->name)}, number % each,
               law_depth(plan));
}

}  // namespace assay::fuzz
