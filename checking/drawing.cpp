#include "assay/checking/drawing.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "assay/checking/integers.hpp"
#include "assay/properties/generate/variations.hpp"

namespace assay::checking {
namespace {

using properties::offset_kind;
using properties::scaled_kind;

/// Elements in the arguments of most trials, of those with one largest size, and of those with all.
constexpr double ordinary_elements = 0x1p17, long_elements = 0x1p20, largest_elements = 0x1p23;
/// The places of the large trials repeat with this period.
constexpr std::int64_t trials_in_a_round = 128;
/// Tiny values bring out an epsilon, and 2^7 is past the overflow of exp.
constexpr std::array scale_exponents{-20, -14, -10, -6, -3, 2, 4, 6, 7, 9};
constexpr std::array offset_factors{-128, -8, 8, 128, 1024};
/// A library that compiles for each shape gets the sizes of these places alone.
constexpr std::array<std::int64_t, 8> compiled_places{0, 3, 4, 5, 6, 7, 9, 10};

double at_least_one(std::int64_t size) {
  return static_cast<double>(std::max<std::int64_t>(size, 1));
}

std::int64_t size_for(const AllowedSizes& allowed, Random& random) {
  const double turn = random.fraction();
  if (turn < 0.2) return random.pick({allowed.least(), allowed.nearest(1), allowed.most()});
  if (turn >= 0.5 || allowed.count() <= 16) return allowed[random.between(0, allowed.count() - 1)];
  const auto exponent = random.between(1, std::max(std::ilogb(at_least_one(allowed.most())), 1));
  return allowed.nearest(std::exp2(static_cast<double>(exponent)) + random.pick({-1, 0, 1, 1}));
}

/// Each layout has a place of its own, where all arguments have it and their values are as made.
std::optional<std::string> surveyed_layout(std::int64_t number) {
  const Names kinds = properties::layout_kinds();
  const std::int64_t turn = number / 4 - (number < 28 ? 4 : 5);
  if (number % 4 != 0 || number == 28 || turn < 0 || turn >= std::ssize(kinds)) return std::nullopt;
  return kinds[turn];
}

Sizes each_size(std::span<const AllowedSizes> allowed,
                const std::function<std::int64_t(const AllowedSizes&)>& choose) {
  Sizes sizes;
  for (const AllowedSizes& each : allowed) sizes.emplace_back(each.name(), choose(each));
  return sizes;
}

}  // namespace

Drawing::Drawing(const Problem& problem)
    : problem_(problem), allowed_(problem.options.sizes), usual_(problem.usual_sizes()) {
  for (const AllowedSizes& allowed : allowed_) powers_[allowed.name()] = power_of(allowed);
  for (const Argument& each : problem.plain) {
    if (each.is_given() && each.can_vary()) varying_.push_back(each.name);
  }
  deck_ = deck_of_values();
  frozen_sets_ = frozen_sets();
}

double Drawing::power_of(const AllowedSizes& allowed) const try {
  const std::int64_t usual = *usual_.find(allowed.name());
  std::int64_t other = allowed.nearest(4 * at_least_one(usual));
  if (other == usual) other = allowed.nearest(at_least_one(usual) / 4);
  if (other == usual) other = usual == allowed.least() ? allowed.most() : allowed.least();
  if (other == usual) return 1;
  // The next allowed size may take gigabytes. Only the maker sees this one.
  if (other / 4 > usual &&
      estimate({}) * at_least_one(other) / at_least_one(usual) > 8 * largest_elements)
    other = 4 * std::max<std::int64_t>(usual, 1);
  const SharedMemory::Scope scope(*problem_.memory);
  const auto made = problem_.arguments(usual_.with(allowed.name(), other), 0, Slot::scratch);
  double most = 0;
  for (std::size_t i = 0; i < std::min(made.size(), problem_.plain.size()); ++i) {
    most = std::max(
        most, std::abs(std::log(at_least_one(element_count(made[i].values.shape)) /
                                at_least_one(element_count(problem_.plain[i].values.shape)))));
  }
  return most / std::max(std::abs(std::log(at_least_one(other) / at_least_one(usual))), 1e-3);
} catch (const Undecided&) {
  return 1;
}

double Drawing::estimate(const Sizes& sizes) const {
  double elements = 1;
  for (const Argument& each : problem_.plain)
    elements += each.is_given() ? static_cast<double>(element_count(each.values.shape)) : 0;
  for (const auto& [name, size] : sizes)
    elements *= std::pow(at_least_one(size) / at_least_one(*usual_.find(name)), powers_.at(name));
  return elements;
}

/// The larger a size is, the likelier it is cut.
Sizes Drawing::within(Sizes sizes, double most, Random& random, const std::string& spared) const {
  while (estimate(sizes) > most) {
    std::optional<std::size_t> chosen;
    double total = 0;
    for (std::size_t i = 0; i < sizes.size(); ++i) {
      const auto& [name, size] = sizes[i];
      if (powers_.at(name) == 0 || name == spared || size == allowed_[i].least()) continue;
      total += at_least_one(size);
      if (random.fraction() * total <= at_least_one(size)) chosen = i;
    }
    if (!chosen) break;
    const AllowedSizes& allowed = allowed_[*chosen];
    const auto size = static_cast<double>(sizes[*chosen].second);
    sizes[*chosen].second = std::min(allowed.nearest(size * random.uniform(0.3, 0.7)),
                                     allowed[allowed.place_of(size) - 1]);
  }
  return sizes;
}

/// All at their largest, and then each in turn.
std::optional<Sizes> Drawing::large_sizes(std::int64_t place, Random& random) const {
  if (allowed_.empty()) return std::nullopt;
  if (place == 4 || place == 28)
    return within(each_size(allowed_, &AllowedSizes::most),
                  place == 4 ? largest_elements : long_elements, random);
  const std::int64_t turn = place / 4 - 1, count = std::ssize(allowed_);
  if (place % 4 != 2 || turn < 0 || turn >= 2 * count) return std::nullopt;
  const AllowedSizes& longest = allowed_[turn % count];
  const Sizes others =
      turn < count
          ? usual_
          : each_size(allowed_, [&](const AllowedSizes& each) { return size_for(each, random); });
  return within(others.with(longest.name(), longest.most()), long_elements, random, longest.name());
}

bool Drawing::is_large(std::int64_t number) const {
  Random unused(0);
  return large_sizes(number % trials_in_a_round, unused).has_value();
}

Sizes Drawing::sizes_for(std::int64_t number) const {
  if (problem_.facts.compiles_each_shape)
    number += compiled_places[number % compiled_places.size()] - number % trials_in_a_round;
  Random random = random_for(problem_.options.seed, fmt::format("sizes {}", number));
  if (number < 3 || number == 12 || allowed_.empty()) return usual_;
  if (number % trials_in_a_round == 3) return each_size(allowed_, &AllowedSizes::least);
  if (const auto large = large_sizes(number % trials_in_a_round, random)) return *large;
  Sizes sizes =
      each_size(allowed_, [&](const AllowedSizes& each) { return size_for(each, random); });
  if (number % 8 == 7) {
    const std::int64_t any = random.pick(sizes).second;
    const auto shared = static_cast<double>(std::min(any, random.between(2, 48)));
    sizes = each_size(allowed_, [&](const AllowedSizes& each) { return each.nearest(shared); });
  }
  return within(sizes, ordinary_elements, random);
}

/// No layout shows along an axis of one element, and no masked block in a short row.
Sizes Drawing::with_room(const Sizes& sizes, Random& random) const {
  const Sizes roomy = each_size(allowed_, [&](const AllowedSizes& each) {
    return std::max(*sizes.find(each.name()), *usual_.find(each.name()));
  });
  const double most = std::max(ordinary_elements, estimate(usual_));
  const Sizes cut = within(roomy, most, random);
  const auto is_short = [&](const auto& each) { return each.second < *usual_.find(each.first); };
  return std::ranges::any_of(cut, is_short) ? usual_ : cut;
}

/// Each hard kind for all arguments together, and the hardest for each alone.
std::vector<Drawing::Values> Drawing::deck_of_values() const {
  Random random = random_for(problem_.options.seed, "deck");
  Names shared = properties::plain_value_kinds();
  for (const int exponent : {-20, -14, -6, 4, 7}) shared.push_back(scaled_kind(exponent));
  for (const int factor : {-128, -8, 8, 128}) shared.push_back(offset_kind(factor));
  shared.insert(shared.end(), 2, std::string(properties::ignored_kind));
  std::vector<Values> deck;
  for (const std::string& name :
       std::span(varying_).first(varying_.size() > 1 ? varying_.size() : 0)) {
    for (const std::string& kind :
         Names{scaled_kind(-20), scaled_kind(-10), scaled_kind(7), offset_kind(128),
               offset_kind(-128), "zero", "of both signs"})
      deck.push_back({{name, {kind}}});
  }
  random.shuffle(deck);
  deck.resize(std::min<std::size_t>(deck.size(), 35));
  for (const std::string& kind : shared) {
    Values& all = deck.emplace_back();
    for (const std::string& name : varying_) all[name] = {kind};
  }
  random.shuffle(deck);
  // These take every second place, so that a check of few trials has both sorts.
  std::vector<Values> more = values_in_service();
  random.shuffle(more);
  for (std::size_t i = 0; i < std::min<std::size_t>(more.size(), 32); ++i)
    deck.insert(deck.begin() + static_cast<std::ptrdiff_t>(std::min(2 * i + 1, deck.size())),
                more[i]);
  return deck;
}

/// Masks, NaN, other integers, and values that suit each other.
std::vector<Drawing::Values> Drawing::values_in_service() const {
  std::vector<Values> deck;
  for (const std::string& name : problem_.maskable) {
    for (const std::string& kind : properties::mask_kinds()) deck.push_back({{name, {kind}}});
  }
  std::map<std::string, Values> integers;
  for (const auto& [name, rule] : problem_.integers) {
    for (const std::string& kind : integer_kinds(rule)) integers[kind][name] = {kind};
  }
  for (const auto& [kind, values] : integers) deck.insert(deck.end(), 2, values);
  for (const Argument& each : problem_.plain) {
    if (!each.is_given() || !each.can_vary()) continue;
    if (labels_of(each, problem_.plain) != nullptr)
      deck.insert(deck.end(), 3, {{each.name, {std::string(properties::confident_kind)}}});
    for (std::size_t turn = 0; turn < (varying_.size() > 3 ? 2 : 4) && each.takes_non_finite();
         ++turn)
      deck.push_back({{each.name, {std::string(properties::spoiling_kinds.at(turn % 3).first)}}});
    if (varying_.size() < 2) continue;
    Values& opposed = deck.emplace_back();
    for (const std::string& name : varying_)
      opposed[name] = {offset_kind(name == each.name ? 128 : -128)};
  }
  return deck;
}

Drawing::Values Drawing::values_for(std::int64_t number, Random& random) const {
  Values values;
  if (number == 1 || number == 2) {
    for (const std::string& name : varying_) values[name] = {scaled_kind(number == 1 ? -10 : 6)};
    return values;
  }
  if (number % 4 == 0 || number == 3 || number == 6 || number == 10 || number == 14) return values;
  const std::int64_t turn = number - number / 4 - 4;
  if (turn < std::ssize(deck_) || random.chance(0.3)) return deck_[turn % std::ssize(deck_)];
  const Names plain = properties::plain_value_kinds();
  for (const std::string& name : varying_) {
    if (random.chance(0.4)) values[name].push_back(random.pick(plain));
    if (random.chance(0.5))
      values[name].push_back(random.chance(2.0 / 3) ? scaled_kind(random.pick(scale_exponents))
                                                    : offset_kind(random.pick(offset_factors)));
  }
  for (const auto& [name, rule] :
       random.chance(0.4) ? problem_.integers : decltype(problem_.integers){})
    values[name] = {random_for(number, "integers").pick(integer_kinds(rule))};
  if (random.chance(0.4)) values[cotangents_name].push_back(random.pick(plain));
  if (random.chance(0.3))
    values[cotangents_name].push_back(scaled_kind(random.pick({-4, -3, -2, -1, 1, 2, 3, 4})));
  return values;
}

std::map<std::string, std::string> Drawing::layouts_for(std::int64_t number, Random& random) const {
  std::map<std::string, std::string> layouts;
  const bool is_far = number % 64 == 12;
  const std::optional<std::string> fixed = number == 1   ? "row-padded"
                                           : number == 2 ? "transposed"
                                           : is_far      ? std::string(properties::far_layout)
                                                         : surveyed_layout(number);
  if (!problem_.facts.has_strides || (number % 2 == 0 && !fixed && random.chance(0.7)))
    return layouts;
  // What y.sum() hands back is an ordinary use.
  if (number == 5) return {{cotangents_name, "one element with stride 0"}};
  Names common = properties::layout_kinds();
  common.insert(common.end(), {"transposed", "row-padded", "row-padded"});
  const double share = fixed ? 1 : random.pick({0.3, 0.3, 1.0});
  const auto draw = [&](const std::string& name) {
    const std::string layout = fixed ? *fixed : random.pick(common);
    if (random.chance(share)) layouts[name] = layout;
  };
  for (const Argument& each : problem_.plain) {
    if (each.is_given()) draw(each.name);
  }
  draw(cotangents_name);
  return layouts;
}

/// Each argument alone, all but each, and then the other subsets. Many parameters count as one.
std::vector<std::set<std::string>> Drawing::frozen_sets() const {
  const auto count = std::ranges::count_if(problem_.plain, &Argument::has_derivative);
  Names names;
  for (const Argument& each : problem_.plain) {
    const std::string& name = each.is_given() || count <= 5 ? each.name : parameters_name;
    if (each.has_derivative && names.size() < 16 && std::ranges::count(names, name) == 0)
      names.push_back(name);
  }
  std::vector<unsigned> subsets;
  for (unsigned bits = 1; bits + 1 < 1U << names.size(); ++bits) subsets.push_back(bits);
  random_for(problem_.options.seed, "frozen").shuffle(subsets);
  std::ranges::stable_partition(subsets, [&](unsigned bits) {
    return std::popcount(bits) == 1 || std::popcount(bits) + 1 == std::ssize(names);
  });
  std::vector<std::set<std::string>> sets(std::min<std::size_t>(subsets.size(), 64));
  for (std::size_t k = 0; k < sets.size(); ++k) {
    for (std::size_t i = 0; i < names.size(); ++i) {
      if ((subsets[k] >> i & 1) == 1) sets[k].insert(names[i]);
    }
  }
  return sets;
}

void Drawing::add_caller(Trial& trial, std::int64_t number, Random& random) const {
  trial.no_grad = number % 16 == 8 && problem_.facts.has_no_grad &&
                  problem_.options.modes != Names{"value"} &&
                  std::ranges::any_of(problem_.plain, &Argument::has_derivative);
  if (number < 7 || is_large(number)) return;
  const auto turn = static_cast<std::size_t>(number - 7) / 3;
  if (trial.mode == "vjp" && number % 3 == 1 && !frozen_sets_.empty() &&
      (turn < 3 * frozen_sets_.size() || random.chance(0.3)))
    trial.frozen = frozen_sets_[turn % frozen_sets_.size()];
  const Places& outputs = problem_.differentiable_outputs;
  if (trial.mode == "vjp" && number % 6 == 3 && outputs.size() > 1 &&
      problem_.facts.has_unused_outputs) {
    const std::size_t used = outputs[turn / 2 % outputs.size()];
    for (const std::size_t place : outputs) {
      if (place != used && (trial.unused.empty() || random.chance(0.5))) trial.unused.insert(place);
    }
  }
  for (const Argument& each : problem_.plain) {
    if (each.is_optional && number % 3 == 2 && random.chance(0.5)) trial.left_out.insert(each.name);
  }
}

/// The earlier call keeps the shapes, and may differ in the numbers that shape nothing.
void Drawing::add_history(Trial& trial, std::int64_t number, Random& random) const {
  if (is_large(number) || (estimate(trial.sizes) > long_elements && number != 3)) return;
  const bool is_first = number == 3 || number == 5;
  if (is_first || random.chance(0.1)) {
    trial.earlier = each_size(allowed_, [&](const AllowedSizes& each) {
      return powers_.at(each.name()) > 0 ? *trial.sizes.find(each.name())
                                         : each[random.between(0, each.count() - 1)];
    });
  }
  trial.later = is_first || random.chance(0.1);
}

Trial Drawing::trial(std::int64_t number) const {
  Random random = random_for(problem_.options.seed, fmt::format("trial {}", number));
  const Names& modes = problem_.options.modes;
  Trial trial{random.below(std::size_t{1} << 31), "value", sizes_for(number)};
  // A kernel may take another path where no gradient is asked for.
  if (std::ranges::any_of(problem_.plain, &Argument::has_derivative) && number % 16 != 8 &&
      number % 16 != 11)
    trial.mode = modes[(number + number / 4) % modes.size()];
  if (number == 0) return trial;
  trial.values = values_for(number, random);
  trial.layouts = layouts_for(number, random);
  if ((surveyed_layout(number) || trial.has_family("masked")) && !is_large(number) &&
      !problem_.facts.compiles_each_shape && estimate(usual_) <= long_elements)
    trial.sizes = with_room(trial.sizes, random);
  if (number % 8 != 0 && std::ranges::any_of(problem_.plain, [](const Argument& each) {
        return !each.is_given() && each.can_vary();
      }))
    trial.values[parameters_name].emplace_back(properties::redrawn_kind);
  const bool is_for_a_row =
      problem_.options.asks_for("batch") && number % 4 == 0 && number != 4 && number != 12;
  if (is_for_a_row) trial.layouts.clear();
  if (is_for_a_row || trial.has_family("spoiled")) trial.mode = "value";
  if (trial.mode == "value") {
    trial.values.erase(cotangents_name);
    trial.layouts.erase(cotangents_name);
  }
  add_history(trial, number, random);
  add_caller(trial, number, random);
  return problem_.permitted(trial);
}

}  // namespace assay::checking
