#include "assay/checking/cures.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "assay/properties/generate/variations.hpp"

namespace assay::checking {
namespace {

/// What autograd hands to the backward pass of y.sum().
const std::string summed_layout = "one element with stride 0";

/// From the widest on. Each lies inside the domain that it has already.
Names domains_for(const Argument& x) {
  Names words{"finite", "positive", "negative", "distribution", "log-distribution"};
  const std::vector<double> values = x.values.some_numbers(1 << 16);
  const auto [least, most] = std::ranges::minmax(values);
  const double top = std::exp2(std::ceil(std::log2(std::max({-least, most, 1e-30}))));
  // Other draws of the maker reach further than this one, unless it has an end such as 1.
  const bool is_bounded = top == 1 && values.size() >= 32;
  for (const double factor : {64.0, 16.0, 4.0, 1.0}) {
    if (factor == 1 && !is_bounded) break;
    const std::string range =
        fmt::format("{}..{}", least >= 0 ? 0 : -factor * top, most <= 0 ? 0 : factor * top);
    words.push_back(range);
  }
  std::erase_if(words, [&](const std::string& word) {
    const Domain domain = Domain::parse(word);
    const bool is_narrower =
        domain.kind > x.domain.kind || (domain.kind == Domain::Kind::between &&
                                        domain.high - domain.low < x.domain.high - x.domain.low);
    const bool is_whole =
        x.domain.kind >= Domain::Kind::distribution && x.domain.kind <= Domain::Kind::function;
    return !is_narrower || is_whole || !domain.holds(x.values);
  });
  return words;
}

Terms of_layouts(const Problem& problem, const Trial& trial) {
  Terms terms;
  for (const auto& [name, layout] : trial.layouts) {
    const auto own = std::ranges::find(problem.plain, name, &Argument::name);
    const bool is_argument = own != problem.plain.end();
    if (!is_argument && layout == summed_layout) continue;
    const LayoutRule rule = is_argument ? own->layouts : problem.cotangent_layouts();
    terms.push_back({"layout", name,
                     rule.without(layout, is_argument ? own->values.shape : Shape{2, 2}).word()});
    terms.push_back({"layout", name, "dense"});
  }
  return terms;
}

/// The widest domain of each argument comes before a narrower one of any, and `keep` comes last.
Terms of_values(const Problem& problem, const Trial& trial) {
  std::multimap<std::size_t, Term> ranked;
  Terms kept;
  for (const Argument& each : problem.plain) {
    const bool is_named = each.is_given() && trial.values.contains(each.name);
    const bool is_reused =
        trial.earlier && trial.needs_earlier && each.values.type->category == Category::integer;
    if (each.is_kept || !(is_named || is_reused || trial.left_out.contains(each.name))) continue;
    kept.push_back({"keep", each.name});
    for (const std::string& word : is_named&& each.can_vary() ? domains_for(each) : Names{})
      ranked.emplace(static_cast<std::size_t>(Domain::parse(word).kind),
                     Term{"domain", each.name, word});
  }
  Terms terms;
  for (const auto& [rank, term] : ranked) terms.push_back(term);
  terms.insert(terms.end(), kept.begin(), kept.end());
  if (trial.values.contains(parameters_name) && problem.facts.holds_own_parameters)
    terms.push_back({"keep", parameters_name});
  return terms;
}

/// A far smaller error is not a coarse operand's, though that would excuse it too.
Terms of_precision(const Problem& problem, const Failure& failure) {
  Terms terms;
  if (failure.kind != Failure::Kind::value || !failure.has_products ||
      !problem.options.precision.empty() || problem.dtype() != "f32" || failure.error > 0.1)
    return terms;
  if (failure.error > 0x1p-15) terms.push_back({"precision", "", "tf32"});
  if (failure.error > 0x1p-11) terms.push_back({"precision", "", "bf16"});
  return terms;
}

/// A rule on the cotangents keeps out that of y.sum() too, so it cures nothing if that one fails.
bool hides_a_sum(Judge& judge, Trial trial, const Term& term) {
  if (term.option != "layout" || term.name != cotangents_name || term.value == "near") return false;
  trial.layouts = {{cotangents_name, summed_layout}};
  return judge(trial, Depth::full).failure.has_value();
}

}  // namespace

bool has_cure(const fuzz::Finding& finding) {
  return std::ranges::any_of(finding.notes, [](const auto& note) { return note.first == "cure"; });
}

bool hides_nothing(const Term& term) { return term.option == "mutates" || term.option == "dtypes"; }

std::optional<Term> cure_for(Problem& problem, Judge& judge, const Trial& trial,
                             const Failure& failure) {
  if (failure.declaration) return failure.declaration;
  if (failure.is_fatal() || failure.kind == Failure::Kind::stray_write) return std::nullopt;
  Terms terms;
  {
    const Assumption assumption(problem, trial.assumed);
    const bool is_plain = trial.values.empty() && trial.layouts.empty();
    for (const Terms& more : {is_plain ? of_precision(problem, failure) : Terms{},
                              of_layouts(problem, trial), of_values(problem, trial)})
      terms.insert(terms.end(), more.begin(), more.end());
  }
  for (const Term& term : terms) {
    Trial amended = trial;
    add_term(amended.assumed, term);
    const Judgement judgement = judge(amended, Depth::full);
    if (judgement.verdict == Verdict::ok)
      return hides_a_sum(judge, trial, term) ? std::nullopt : std::optional(term);
  }
  return std::nullopt;
}

}  // namespace assay::checking
