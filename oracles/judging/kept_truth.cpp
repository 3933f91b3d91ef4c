#include "assay/oracles/judging/kept_truth.hpp"

#include <algorithm>

namespace assay::oracles {

KeptTruth::KeptTruth(const Program& program, std::size_t step, const reference::Values& values,
                     Conventions conventions)
    : conventions_(std::move(conventions)) {
  const auto noting = [this, lookup = reference::lookup_in(values)](const std::string& name) {
    const Literal* literal = lookup(name);
    read_.emplace_back(name, literal == nullptr ? std::nullopt : std::optional(*literal));
    return literal;
  };
  truth_ = reference::evaluate(program, step, noting, {conventions_});
}

bool KeptTruth::holds_for(const reference::Values& values, const Conventions& conventions) const {
  return conventions == conventions_ && std::ranges::all_of(read_, [&](const auto& entry) {
           const auto& [name, then] = entry;
           const auto now = values.find(name);
           if (now == values.end() || !then) return now == values.end() && !then;
           return now->second == *then || now->second.dense() == then->dense();
         });
}

void Foresight::keep(Step step, KeptTruth truth) {
  std::string name = step.results.front();
  kept_.emplace(std::move(name), std::pair(std::move(step), std::move(truth)));
}

std::optional<KeptTruth> Foresight::take(const Step& step, const reference::Values& values,
                                         const Conventions& conventions) {
  const auto [first, last] = kept_.equal_range(step.results.front());
  const auto found = std::find_if(first, last, [&](const auto& entry) {
    return entry.second.first == step && entry.second.second.holds_for(values, conventions);
  });
  if (found == last) return std::nullopt;
  KeptTruth truth = std::move(found->second.second);
  kept_.erase(found);
  return truth;
}

}  // namespace assay::oracles
