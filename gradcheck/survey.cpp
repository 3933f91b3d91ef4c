#include "assay/gradcheck/survey.hpp"

#include <algorithm>
#include <bit>

namespace assay::gradcheck {
namespace {

/// Blocks are refined until one element's error of this share would show. Past 64 blocks, only
/// a pass is worth the cost.
constexpr double wanted_sensitivity = 0.005;
double aim_with(std::size_t blocks) {
  return blocks > 64 ? required_sensitivity : wanted_sensitivity;
}

class Surveyor {
 public:
  Surveyor(Problem& problem, const Claims& claims, Prober& prober, std::size_t leaf,
           double yardstick)
      : problem_(problem),
        claims_(claims),
        prober_(prober),
        size_(problem.x(leaf).size()),
        yardstick_(yardstick),
        found_{leaf} {
    if (!claims.is_forward()) found_.table.given = claims.first().gradients[leaf];
    found_.map = {problem.leaves()[leaf].path,
                  size_,
                  {},
                  {problem.leaves()[leaf].value.dtype, problem.leaves()[leaf].value.shape}};
  }

  Survey run(std::int64_t budget, std::int64_t most) && {
    end_ = problem_.evaluations() + most;
    const auto probes = static_cast<std::size_t>(budget / evaluations_per_probe);
    size_ <= std::max<std::size_t>(probes, 2) ? survey_elements() : survey_blocks(probes);
    std::ranges::stable_sort(found_.suspects, std::greater{}, &Suspect::gap);
    return std::move(found_);
  }

 private:
  void set_typical(double measured) {
    const double given = claims_.typical(found_.leaf);
    const bool is_zero = claims_.is_forward() ? measured <= yardstick_ * 0x1p-10
                                              : given <= 8 * claims_.typical_noise(found_.leaf);
    found_.typical = is_zero ? std::max(measured, yardstick_) : measured > 0 ? measured : given;
  }

  void note_blur(double uncertainty, double derivative) {
    found_.sensitivity =
        std::max(found_.sensitivity, uncertainty / std::max(std::abs(derivative), found_.typical));
  }

  void note_if_suspect(const Probe& probe) {
    if (probe.misfits())
      found_.suspects.push_back(
          {probe.move.first, probe.worst().excess() / std::abs(probe.move.by.front())});
  }

  void add_to_map(const Probe& probe) {
    std::vector<const Comparison*> rows;
    for (const Comparison& each : probe.comparisons) {
      if (each.claim == nullptr || each.claim->kind == Claim::Kind::row) rows.push_back(&each);
    }
    if (rows.empty() || rows.size() > 256) rows = {&probe.worst()};
    found_.map.errors.resize(rows.size() * size_);
    found_.map.differences.resize(rows.size() * size_);
    for (std::size_t row = 0; row < rows.size(); ++row) {
      found_.map.errors[row * size_ + probe.move.first] = rows[row]->error();
      found_.map.differences[row * size_ + probe.move.first] =
          std::abs((rows[row]->given - rows[row]->measured.value) / probe.move.by.front());
    }
  }

  void survey_elements() {
    Table& table = found_.table;
    Vector uncertainties;
    for (std::size_t i = 0; i < size_; ++i) {
      const Probe probe = prober_.element(found_.leaf, i);
      const Comparison& first = probe.comparisons.front();
      const double unit = probe.move.by.front();
      table.expected.push_back(first.measured.value / unit);
      table.width.push_back(first.width() / std::abs(unit));
      uncertainties.push_back(first.measured.uncertainty / std::abs(unit));
      note_if_suspect(probe);
      add_to_map(probe);
    }
    set_typical(root_mean_square(table.expected));
    for (std::size_t i = 0; i < size_; ++i)
      std::isinf(uncertainties[i]) ? void(++found_.singular)
                                   : note_blur(uncertainties[i], table.expected[i]);
    if (found_.singular == size_) found_.sensitivity = HUGE_VAL;
    if (found_.suspects.empty() && found_.sensitivity > wanted_sensitivity) look_for_drift();
  }

  /// Along the gradient's own signs, a small error in every element adds up.
  void look_for_drift() {
    if (claims_.is_forward() || size_ == 1) return;
    const Comparison along =
        prober_.block(found_.leaf, 0, size_, &found_.table.given).comparisons.front();
    if (along.error() > 1) found_.drift = along;
  }

  void survey_blocks(std::size_t probes) {
    const Probe whole = prober_.block(found_.leaf, 0, size_);
    set_typical(claims_.is_forward() ? forward_size(whole) : claims_.typical(found_.leaf));
    if (!read_as_elementwise(whole)) {
      take_block(whole);
      for (std::size_t count = 8; count + count / 4 <= probes && found_.suspects.empty() &&
                                  found_.sensitivity > aim_with(count);
           count *= 8)
        take_blocks(count);
      if (found_.suspects.empty() && found_.sensitivity > wanted_sensitivity) look_for_drift();
    }
    // Kernels go wrong most often at their ends, where the derivative may be too small for a block.
    for (const std::size_t end : {size_ - 1, std::size_t{0}}) {
      if (found_.suspects.empty()) note_if_suspect(prober_.element(found_.leaf, end));
    }
  }

  double forward_size(const Probe& whole) const {
    Vector rises;
    for (const Slope& slope : whole.slopes.of) rises.push_back(slope.value);
    const double share = static_cast<double>(rises.size()) / static_cast<double>(size_);
    return root_mean_square(rises) * std::sqrt(share) / root_mean_square(whole.move.by);
  }

  void take_blocks(std::size_t count) {
    found_.sensitivity = 0;
    for (std::size_t block = 0; block < count && found_.suspects.empty(); ++block) {
      const std::size_t first = size_ * block / count;
      take_block(prober_.block(found_.leaf, first, size_ * (block + 1) / count - first));
    }
  }

  /// Here a kink's freedom could hide another element's error, so it counts as uncertainty.
  void take_block(const Probe& block) {
    note_blur(std::max(block.comparisons.front().width(), block.worst().excess()) /
                  problem_.scale(found_.leaf),
              0);
    const auto halvings = static_cast<std::int64_t>(std::bit_width(block.move.by.size()));
    if (!block.misfits() || problem_.evaluations() + halvings * evaluations_per_probe > end_)
      return;
    std::size_t first = block.move.first;
    for (std::size_t count = block.move.by.size(); count > 1;) {
      const std::size_t half = count / 2;
      const bool is_in_first_half = prober_.block(found_.leaf, first, half).misfits();
      first += is_in_first_half ? 0 : half;
      count = is_in_first_half ? half : count - half;
    }
    note_if_suspect(prober_.element(found_.leaf, first));
  }

  /// What each element's derivative is if it reaches only the outputs at its own position.
  std::vector<Slope> diagonal(const Probe& whole) const {
    std::vector<Slope> slopes(size_);
    std::size_t first = 0;
    for (const Literal& output : problem_.outputs()) {
      if (component_count(output) != size_) return {};
      for (std::size_t i = 0; i < size_; ++i) {
        const Slope& slope = whole.slopes.of[first + i];
        const double weight = claims_.first().cotangent[first + i] / whole.move.by[i];
        if (weight == 0) continue;
        slopes[i] = {slopes[i].value + weight * slope.value,
                     slopes[i].uncertainty + std::abs(weight) * slope.uncertainty,
                     slopes[i].freedom + std::abs(weight) * slope.freedom};
      }
      first += size_;
    }
    return slopes;
  }

  /// If that explains nearly every element, one direction has measured them all.
  bool read_as_elementwise(const Probe& whole) {
    const std::vector<Slope> slopes = claims_.is_forward() ? std::vector<Slope>{} : diagonal(whole);
    if (slopes.empty()) return false;
    Survey before = found_;
    const double precision = prober_.precision(found_.leaf);
    for (std::size_t i = 0; i < size_; ++i) {
      Comparison each{nullptr, i, found_.table.given[i], slopes[i]};
      each.measured.uncertainty += claims_.noise(found_.leaf, i) +
                                   precision * std::max(std::abs(slopes[i].value), found_.typical);
      found_.table.expected.push_back(slopes[i].value);
      found_.table.width.push_back(each.width());
      found_.map.errors.push_back(each.error());
      found_.map.differences.push_back(std::abs(each.given - each.measured.value));
      if (each.error() > 1) found_.suspects.push_back({i, each.excess()});
      std::isinf(each.width()) ? void(++found_.singular)
                               : note_blur(each.measured.uncertainty, slopes[i].value);
    }
    // Other cotangents than the first are compared as sums, and bisection finds their faults.
    if (found_.suspects.size() <= size_ / 16 && !(found_.suspects.empty() && whole.misfits()))
      return true;
    if (!found_.suspects.empty() &&
        agrees_alone(std::ranges::max(found_.suspects, {}, &Suspect::gap).component))
      return true;
    found_ = std::move(before);
    return false;
  }

  /// Whether an element, probed alone, misfits and has the derivative that the table gives it.
  bool agrees_alone(std::size_t component) {
    const Probe probe = prober_.element(found_.leaf, component);
    const double gap = probe.comparisons.front().measured.value / probe.move.by.front() -
                       found_.table.expected[component];
    return probe.misfits() && std::abs(gap) <= 2 * found_.table.width[component];
  }

  Problem& problem_;
  const Claims& claims_;
  Prober& prober_;
  std::size_t size_;
  double yardstick_;
  /// No bisection goes on past this count of evaluations.
  std::int64_t end_ = 0;
  Survey found_;
};

}  // namespace

Survey survey_leaf(Problem& problem, const Claims& claims, Prober& prober, std::size_t leaf,
                   std::int64_t budget, std::int64_t most, double yardstick) {
  return Surveyor(problem, claims, prober, leaf, yardstick).run(budget, most);
}

}  // namespace assay::gradcheck
