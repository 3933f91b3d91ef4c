#include "assay/fuzz/search/tally.hpp"

#include <algorithm>
#include <numeric>
#include "assay/core/notation.hpp"
#include "assay/properties/generate/pairs.hpp"

namespace assay::fuzz {
namespace {

/// A back end may put anything in its messages, and memory must not grow with them.
constexpr std::size_t most_reasons = 500;

void note(std::map<std::string, std::int64_t>& reasons, const std::string& reason,
          std::int64_t count) {
  reasons[reasons.size() < most_reasons || reasons.contains(reason) ? reason : "(other reasons)"] +=
      count;
}

/// FNV-1a
std::uint64_t hashed(const auto& bytes, std::uint64_t hash = 0xcbf29ce484222325) {
  for (const auto byte : bytes) hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
  return hash;
}

std::uint64_t digest_of(const Program& program) {
  std::uint64_t hash = hashed(std::string_view());
  for (const Input& input : program.inputs) hash = hashed(input.literal.storage, hash);
  for (const Step& step : program.steps) hash = hashed(step_text(step), hash);
  return hash;
}

/// A derivative among writes runs every step again. It vouches only for those that it surely
/// passes.
std::vector<const Signature*> covered_by(Program program, std::size_t step) {
  for (Step& each : program.steps) {
    each.is_in_place = false;
    each.out.clear();
  }
  return operators_of(program, step);
}

void note(Accuracy& accuracy, double ulps) {
  ++accuracy
        .steps[std::ranges::lower_bound(Accuracy::ulp_bounds, ulps) - Accuracy::ulp_bounds.begin()];
  accuracy.worst = std::max(accuracy.worst, ulps);
}

}  // namespace

Counts& Counts::operator+=(const Counts& other) {
  for (const Verdict verdict : all_verdicts) (*this)[verdict] += other[verdict];
  return *this;
}

std::int64_t Counts::total() const { return std::reduce(by_verdict.begin(), by_verdict.end()); }

void Tally::hit(const std::string& id, double error) {
  ++hits[id];
  errors[id].widen({error, error});
  for (const Cell& cell : last_failed) shrunk_to[cell].insert(id);
}

void Tally::add(const Program& program, const std::vector<oracles::Judgement>& judgements) {
  ++cases;
  last_failed.clear();
  if (!program.steps.empty())
    digests[std::string(program.steps.front().op->name)] += digest_of(program);
  not_reached += std::ssize(program.steps) - std::ssize(judgements);
  for (std::size_t step = 0; step < judgements.size(); ++step) {
    const Verdict verdict = judgements[step].verdict;
    ++verdicts[verdict];
    if (judgements[step].is_sampled) ++sampled[std::string(program.steps[step].op->name)];
    if (verdict == Verdict::ok && judgements[step].open_elements > 0)
      open_elements[std::string(program.steps[step].op->name)] += judgements[step].open_elements;
    const std::optional<DType> dtype = judgements[step].dtype;
    const bool is_rerun =
        program.steps[step].is_derivative() && program.writes() && !is_finding(verdict);
    for (const Signature* op : is_rerun ? covered_by(program, step) : operators_of(program, step)) {
      const Cell cell{std::string(op->name), std::string(dtype ? name(*dtype) : ""),
                      mode_of(program, step)};
      ++coverage[cell][verdict];
      if (is_finding(verdict)) last_failed.push_back(cell);
      if (cell.mode == "value" && judgements[step].ulps)
        note(accuracy[cell], *judgements[step].ulps);
    }
    if (verdict == Verdict::unsupported) note(unsupported, judgements[step].reason, 1);
    if (verdict == Verdict::undecided) note(undecided, judgements[step].reason, 1);
  }
}

void Tally::add_compiled(const Program& program, const std::vector<oracles::Judgement>& judgements,
                         bool is_new) {
  std::map<std::string, std::string> makers;
  for (std::size_t i = 0; i < judgements.size(); ++i) {
    const Step& step = program.steps[i];
    for (const std::string& result : step.results) makers[result] = step.op->name;
    const Verdict verdict = judgements[i].verdict;
    if (verdict == Verdict::undecided || verdict == Verdict::unsupported) continue;
    compiled_steps += is_new ? 1 : 0;
    const properties::ReaderKind* kind = properties::reader_kind_of(step);
    if (kind == nullptr) continue;
    for (const std::string& operand : step.operands()) {
      if (makers.contains(operand)) pairs[makers[operand]].emplace(kind->name);
    }
  }
}

void Tally::add_failing(const Program& program, const std::vector<oracles::Judgement>& judgements) {
  std::uint64_t hash = digest_of(program);
  for (const oracles::Judgement& each : judgements) hash = hashed(name(each.verdict), hash);
  for (std::size_t step = 0; step < judgements.size(); ++step) {
    if (gravity_of(judgements[step].verdict) <= gravity_of(Verdict::fragile)) continue;
    for (const Signature* op : operators_of(program, step))
      failing[std::string(op->name)].try_emplace(fmt::format("{:04x}", hash >> 48),
                                                 program_text(program));
  }
}

void Tally::add(const Cell& cell, const std::string& trial, const oracles::Judgement& judgement) {
  ++cases;
  ++verdicts[judgement.verdict];
  ++coverage[cell][judgement.verdict];
  digests[cell.op] += hashed(trial);
  if (judgement.verdict == Verdict::unsupported) note(unsupported, judgement.reason, 1);
  if (judgement.verdict == Verdict::undecided) note(undecided, judgement.reason, 1);
}

void Tally::add(std::string_view law, const oracles::Judgement& judgement) {
  ++cases;
  ++verdicts[judgement.verdict];
  ++laws[std::string(law)][judgement.verdict];
  last_failed.clear();
  if (is_finding(judgement.verdict)) last_failed.push_back({std::string(law)});
  if (!judgement.label.empty()) ++labels[judgement.label];
  if (judgement.verdict == Verdict::unsupported) note(unsupported, judgement.reason, 1);
  if (judgement.verdict == Verdict::undecided) note(undecided, judgement.reason, 1);
}

Tally& Tally::operator+=(const Tally& other) {
  cases += other.cases;
  verdicts += other.verdicts;
  not_reached += other.not_reached;
  for (const auto& [cell, counts] : other.coverage) coverage[cell] += counts;
  for (const auto& [law, counts] : other.laws) laws[law] += counts;
  for (const auto& [label, count] : other.labels) labels[label] += count;
  for (const auto& [reason, count] : other.unsupported) note(unsupported, reason, count);
  for (const auto& [reason, count] : other.undecided) note(undecided, reason, count);
  leaks += other.leaks;
  compiled_steps += other.compiled_steps;
  for (const auto& [op, kinds] : other.pairs) pairs[op].insert(kinds.begin(), kinds.end());
  for (const auto& [op, count] : other.sampled) sampled[op] += count;
  for (const auto& [op, count] : other.open_elements) open_elements[op] += count;
  for (const auto& [id, range] : other.errors) errors[id].widen(range);
  for (const auto& [op, digest] : other.digests) digests[op] += digest;
  for (const auto& [op, theirs] : other.failing) failing[op].insert(theirs.begin(), theirs.end());
  for (const auto& [id, count] : other.hits) hits[id] += count;
  for (const auto& [cell, ids] : other.shrunk_to) shrunk_to[cell].insert(ids.begin(), ids.end());
  for (const auto& [cell, theirs] : other.accuracy) {
    Accuracy& ours = accuracy[cell];
    std::ranges::transform(ours.steps, theirs.steps, ours.steps.begin(), std::plus{});
    ours.worst = std::max(ours.worst, theirs.worst);
  }
  return *this;
}

}  // namespace assay::fuzz
