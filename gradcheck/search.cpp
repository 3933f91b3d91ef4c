#include "assay/gradcheck/search.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "assay/gradcheck/survey.hpp"

namespace assay::gradcheck {
namespace {

/// A hearing costs several probes. Suspects that get none count against the sensitivity.
constexpr std::size_t most_hearings = 8;

std::string context_of(const Problem& problem, const Comparison& comparison) {
  if (comparison.claim == nullptr || comparison.claim->kind == Claim::Kind::row)
    return "the derivative of " + problem.output_name(comparison.output);
  constexpr std::array kinds{"random", "non-contiguous", "constant, expanded"};
  return fmt::format("the gradient under a {} cotangent",
                     kinds[static_cast<std::size_t>(comparison.claim->kind)]);
}

/// The plainest comparison that misfits: one entry of the Jacobian if there is one.
const Comparison& evidence_in(const Probe& probe) {
  return *std::ranges::max_element(probe.comparisons, {}, [](const Comparison& each) {
    const bool is_entry = each.claim == nullptr || each.claim->kind == Claim::Kind::row;
    return each.error() <= 1 ? -1 : is_entry ? each.excess() : 0;
  });
}

std::string cotangent_pattern(const Probe& probe) {
  const auto misfits = [&](Claim::Kind kind) {
    return std::ranges::any_of(probe.comparisons, [&](const Comparison& each) {
      return each.claim != nullptr && each.claim->kind == kind && each.error() > 1;
    });
  };
  if (probe.worst().claim == nullptr || misfits(Claim::Kind::row)) return "";
  if (!misfits(Claim::Kind::random))
    return misfits(Claim::Kind::strided) ? "it is wrong only where the cotangent is not contiguous"
                                         : "";
  const bool has_rows = probe.comparisons.back().claim->kind == Claim::Kind::row;
  return has_rows ? "each row of the Jacobian is right, so it is not linear in the cotangent" : "";
}

Discrepancy describe(const Problem& problem, const Survey& survey, const Probe& probe) {
  const Leaf& leaf = problem.leaves()[survey.leaf];
  const Comparison& evidence = evidence_in(probe);
  const double unit = probe.move.by.front();
  Discrepancy found{leaf.path,
                    component_name(leaf.value, probe.move.first),
                    context_of(problem, evidence),
                    evidence.given / unit + 0.0,
                    evidence.measured.value / unit + 0.0,
                    evidence.width() / std::abs(unit)};
  if (probe.comparisons.front().error() > 1) found.patterns = patterns_in(survey.table, leaf.value);
  if (std::string pattern = cotangent_pattern(probe); !pattern.empty())
    found.patterns.push_back(std::move(pattern));
  return found;
}

class Search {
 public:
  Search(Problem& problem, const SearchOptions& options, Noise noise, double spacing,
         Random& random)
      : problem_(problem),
        options_(options),
        budget_(affordable_evaluations()),
        claims_(problem, options.is_forward, wants_rows(), spacing, random),
        prober_(problem, claims_, std::move(noise), random) {
    if (options.is_forward)
      forward_strength_ = root_mean_square(problem.tangents(problem.random_direction(random)));
  }

  bool met_jump() const { return prober_.met_jump(); }

  Result run() {
    std::vector<std::size_t> leaves = chosen_places(problem_.leaves());
    std::erase_if(leaves, [&](std::size_t leaf) { return problem_.x(leaf).empty(); });
    std::ranges::stable_sort(leaves, {}, [&](std::size_t leaf) { return problem_.x(leaf).size(); });
    const std::int64_t end = problem_.evaluations() + budget_;
    result_.sensitivity = leaves.empty() || problem_.y().empty() ? HUGE_VAL : 0;
    for (std::size_t i = 0; i < leaves.size() && !problem_.y().empty(); ++i) {
      const std::int64_t share = std::max<std::int64_t>(end - problem_.evaluations(), 0) /
                                 static_cast<std::int64_t>(leaves.size() - i);
      take(survey_leaf(problem_, claims_, prober_, leaves[i], share,
                       options_.most - problem_.evaluations(), yardstick(leaves[i])));
      if (result_.discrepancy) break;
    }
    conclude();
    return std::move(result_);
  }

 private:
  std::int64_t input_size() const {
    std::int64_t size = 0;
    for (const std::size_t leaf : chosen_places(problem_.leaves()))
      size += std::ssize(problem_.x(leaf));
    return size;
  }

  std::int64_t affordable_evaluations() const {
    return std::min(options_.most,
                    options_.budget * 5'000 /
                        std::max<std::int64_t>(input_size() + std::ssize(problem_.y()), 5'000));
  }

  bool wants_rows() const {
    return problem_.y().size() <= 256 && input_size() * evaluations_per_probe <= budget_;
  }

  /// The gradient that would move the outputs as much as the strongest leaf's does.
  double yardstick(std::size_t leaf) const {
    double strongest = forward_strength_;
    for (const std::size_t other : chosen_places(problem_.leaves()))
      strongest = std::max(strongest, claims_.typical(other) * problem_.scale(other));
    return strongest / problem_.scale(leaf);
  }

  void take(Survey survey) {
    const std::string& path = problem_.leaves()[survey.leaf].path;
    hear_suspects(survey);
    if (!survey.map.errors.empty()) result_.maps.push_back(std::move(survey.map));
    if (survey.singular > 0)
      result_.notes.push_back(
          fmt::format("{} elements of {} lie at a jump or a pole, and were not checked",
                      survey.singular, path));
    if (survey.drift && !result_.discrepancy) take_drift(path, *survey.drift);
    if (!(survey.sensitivity <= *result_.sensitivity)) {
      result_.sensitivity = survey.typical > 0 ? survey.sensitivity : HUGE_VAL;
      weakest_ = path;
    }
    if (options_.traces_steps && result_.steps.empty())
      result_.steps = prober_.errors_by_step(prober_.element(survey.leaf, 0));
  }

  /// No single element bears it out, so it convicts only where it is far out and meets no kink.
  void take_drift(const std::string& path, const Comparison& drift) {
    drifting_ = path;
    if (drift.error() < 4 || drift.measured.freedom > 0) return;
    result_.discrepancy = {path,
                           "",
                           "the derivative along the gradient's own signs",
                           drift.given,
                           drift.measured.value,
                           drift.width(),
                           {fmt::format("on the whole it is off by a factor of {:.4g}",
                                        drift.given / drift.measured.value)}};
  }

  void hear_suspects(Survey& survey) {
    for (std::size_t i = 0; i < survey.suspects.size(); ++i) {
      const auto [component, gap] = survey.suspects[i];
      const double size =
          std::max(survey.typical,
                   survey.table.expected.empty() ? 0 : std::abs(survey.table.expected[component]));
      if (i >= most_hearings || (i > 0 && gap < size * 0x1p-14)) {
        survey.sensitivity = std::max(survey.sensitivity, gap / size);
        continue;
      }
      const Probe probe = prober_.hearing(survey.leaf, component);
      if (probe.misfits()) {
        result_.discrepancy = describe(problem_, survey, probe);
        if (options_.traces_steps) result_.steps = prober_.errors_by_step(probe);
        return;
      }
      const double blur =
          probe.comparisons.front().measured.uncertainty / std::abs(probe.move.by.front());
      std::isinf(blur) ? void(++survey.singular)
                       : void(survey.sensitivity = std::max(survey.sensitivity, blur / size));
    }
  }

  void conclude() {
    if (result_.discrepancy) {
      result_.outcome = Outcome::fail;
      result_.sensitivity.reset();
    } else if (!drifting_.empty()) {
      result_.outcome = Outcome::inconclusive;
      result_.reason = fmt::format(
          "the gradient of {} is off as a whole, by less than one element can show; check it in "
          "float64, or against a reference",
          drifting_);
    } else if (std::isinf(*result_.sensitivity)) {
      result_.outcome = Outcome::inconclusive;
      result_.sensitivity.reset();
      result_.reason = fmt::format(
          "no derivative{}{} could be measured; choose inputs where the function varies smoothly",
          weakest_.empty() ? "" : " for ", weakest_);
    } else if (*result_.sensitivity > required_sensitivity) {
      result_.outcome = Outcome::inconclusive;
      result_.reason = fmt::format(
          "an error of {:.2g}% in one element of {} would not have shown; use a wider dtype, "
          "smaller inputs, a larger budget or a reference",
          100 * *result_.sensitivity, weakest_);
    }
  }

  Problem& problem_;
  const SearchOptions& options_;
  std::int64_t budget_;
  Claims claims_;
  Prober prober_;
  Result result_;
  std::string weakest_, drifting_;
  double forward_strength_ = 0;
};

}  // namespace

/// A function that rounds to 16 bits inside is flat or stepped in the fine window. It gets a second
/// search, with the noise of a window that is wide enough to see that.
Result search(Problem& problem, const SearchOptions& options, Random& random) {
  int digits = 53;
  for (const std::size_t leaf : chosen_places(problem.leaves()))
    digits = std::min(digits, problem.digits(leaf));
  Noise noise = measure_noise(problem, problem.random_direction(random), spacing_for(digits));
  std::optional<Result> result;
  if (noise.saw_change) {
    Search fine(problem, options, noise, spacing_for(digits), random);
    result = fine.run();
    if (fine.met_jump())
      result->notes.emplace_back("its rounding noise exceeds the dtype's: it moves in steps");
    if (result->outcome == Outcome::inconclusive && fine.met_jump()) result.reset();
  }
  if (!result) {
    noise.widen(measure_noise(problem, problem.random_direction(random), coarse_spacing, 17));
    result = Search(problem, options, noise, coarse_spacing, random).run();
  }
  if (noise.digits + 8 < digits) {
    result->notes.push_back(fmt::format(
        "its rounding noise exceeds the dtype's: about {} of {} binary digits are right",
        noise.digits, digits));
  }
  return std::move(*result);
}

}  // namespace assay::gradcheck
