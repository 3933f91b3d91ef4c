#include "assay/checking/integers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

namespace assay::checking {
namespace {

using Integers = std::vector<std::int64_t>;
using Draw = std::vector<Argument>;

constexpr int usual_draws = 8;
/// Doubles hold these exactly.
constexpr std::int64_t largest_integer = std::int64_t{1} << 52;

bool is_integer(const Argument& argument) {
  return argument.is_given() && argument.values.type->category == Category::integer &&
         argument.values.type->name != "e2m1x2" && !argument.values.shape.empty();
}

bool is_a_length(std::int64_t number, const Argument& own, const Draw& draw) {
  return std::ranges::any_of(draw, [&](const Argument& each) {
    const Shape& shape = each.values.shape;
    return &each != &own && (std::ranges::count(shape, number) > 0 ||
                             (shape.size() > 2 && shape[0] * shape[1] == number));
  });
}

bool has_repeats(std::span<const std::int64_t> values) {
  std::set<std::int64_t> seen;
  return std::ranges::any_of(values,
                             [&](std::int64_t x) { return x >= 0 && !seen.insert(x).second; });
}

/// At the usual sizes, and with each size small: few classes show that labels may repeat.
std::vector<Draw> draws_of(const Problem& problem) {
  std::vector<Draw> draws{problem.plain};
  if (problem.is_example) return draws;
  const Sizes usual = problem.usual_sizes();
  std::vector<Sizes> wanted(usual_draws, usual);
  for (const AllowedSizes& each : problem.options.sizes) {
    for (const double size : {2.0, static_cast<double>(*usual.find(each.name())) * 0.7})
      wanted.push_back(usual.with(each.name(), each.nearest(size)));
  }
  for (const Sizes& sizes : wanted) {
    try {
      Draw draw = problem.arguments(sizes, draws.size(), Slot::scratch);
      if (draw.size() == problem.plain.size()) draws.push_back(std::move(draw));
    } catch (const Undecided&) {
      break;
    }
    if (problem.memory->top() > 1 << 27) break;
  }
  return draws;
}

std::optional<IntegerRule> rule_for(std::size_t place, const std::vector<Draw>& draws) {
  bool are_offsets = true, are_lengths = true, are_labels = true, rows_repeat = false;
  IntegerRule rule{.is_sorted = true};
  std::size_t longest = 0;
  for (const Draw& draw : draws) {
    const Argument& own = draw[place];
    if (!is_integer(own) || own.values.count() == 0) continue;
    const Integers values = own.values.integers();
    const auto [least, most] = std::ranges::minmax(values);
    if (least < -largest_integer || most > largest_integer) return std::nullopt;
    const bool is_flat = own.values.shape.size() == 1, is_sorted = std::ranges::is_sorted(values);
    are_offsets &=
        is_flat && is_sorted && values.front() == 0 && is_a_length(values.back(), own, draw);
    are_lengths &=
        is_flat && least >= 0 && is_a_length(std::reduce(values.begin(), values.end()), own, draw);
    are_labels &=
        std::ranges::any_of(draw, [&](const Argument& x) { return labels_of(x, draw) == &own; });
    rule.is_sorted &= is_flat && is_sorted;
    rule.repeats |=
        has_repeats(std::span(values).first(std::min<std::size_t>(values.size(), 4096)));
    const std::size_t length = own.values.shape.back();
    for (std::size_t first = 0; first < std::min<std::size_t>(values.size(), 4096); first += length)
      rows_repeat |=
          has_repeats(std::span(values).subspan(first, std::min<std::size_t>(length, 4096)));
    // One negative number among indices is padding. Several are values.
    if (least < 0 &&
        std::ranges::all_of(values, [&](std::int64_t x) { return x >= 0 || x == least; }))
      rule.padding = least;
    for (const std::int64_t x : values) rule.step = std::gcd(rule.step, x);
    longest = std::max(longest, values.size());
  }
  if (longest < 2) return std::nullopt;
  using enum IntegerRule::Kind;
  if (are_offsets || (are_lengths && !are_labels)) {
    rule.kind = are_offsets ? offsets : lengths;
    rule.step = std::max<std::int64_t>(rule.step, 1);
    return rule;
  }
  rule.kind = are_labels || rows_repeat ? elements : rows;
  if (rule.kind == rows) rule.padding.reset();
  return rule.repeats || are_labels ? std::optional(rule) : std::nullopt;
}

/// Moves whole steps from one segment to another. None grows past `cap`.
Integers ragged(Integers lengths, std::int64_t step, std::int64_t cap, bool has_empty_ones,
                Random& random) {
  for (std::size_t turn = 0; turn < 3 * lengths.size(); ++turn) {
    std::int64_t &from = lengths[random.below(lengths.size())],
                 &to = lengths[random.below(lengths.size())];
    const std::int64_t most = std::min(from - (has_empty_ones ? 0 : step), cap - to) / step;
    if (most <= 0 || &from == &to) continue;
    const std::int64_t moved =
        step * (has_empty_ones && turn % 2 == 1 ? most : random.between(1, most));
    from -= moved;
    to += moved;
  }
  return lengths;
}

Integers segments(const Argument& argument, const IntegerRule& rule, bool has_empty_ones,
                  Random& random) {
  Integers values = argument.values.integers();
  const bool are_offsets = rule.kind == IntegerRule::Kind::offsets;
  if (are_offsets) std::adjacent_difference(values.begin(), values.end(), values.begin());
  const Integers lengths(values.begin() + (are_offsets ? 1 : 0), values.end());
  if (lengths.size() < 2) return argument.values.integers();
  // A call may say how long its longest segment is.
  const std::int64_t longest = std::ranges::max(lengths);
  const std::int64_t cap =
      std::ranges::count(argument.companions, longest) > 0 ? longest : largest_integer;
  std::ranges::copy(ragged(lengths, rule.step, cap, has_empty_ones, random),
                    values.begin() + (are_offsets ? 1 : 0));
  if (are_offsets) std::partial_sum(values.begin(), values.end(), values.begin());
  return values;
}

Integers resampled(const Argument& argument, const IntegerRule& rule, const std::string& kind,
                   Random& random) {
  const Integers made = argument.values.integers();
  const std::size_t width = rule.kind == IntegerRule::Kind::rows ? argument.values.shape.back() : 1;
  const std::size_t count = made.size() / width;
  const std::array favourites{random.below(count), random.below(count), random.below(count)};
  Integers values = made;
  for (std::size_t i = 0; i < count; ++i) {
    const std::size_t source = kind == "all equal"                      ? favourites[0]
                               : kind == "repeated"                     ? random.pick(favourites)
                               : kind == "skewed" && random.chance(0.8) ? favourites[0]
                                                                        : i;
    std::ranges::copy(std::span(made).subspan(source * width, width), &values[i * width]);
    if (rule.padding && (kind == "all padding" ||
                         (kind == "mostly padding" && i != favourites[0] && random.chance(0.8))))
      values[i] = *rule.padding;
  }
  if (rule.is_sorted) std::ranges::sort(values);
  return values;
}

}  // namespace

std::map<std::string, IntegerRule> infer_integers(const Problem& problem) {
  std::map<std::string, IntegerRule> rules;
  const auto is_wanted = [](const Argument& each) { return is_integer(each) && !each.is_kept; };
  if (std::ranges::none_of(problem.plain, is_wanted)) return rules;
  const SharedMemory::Scope scope(*problem.memory);
  const std::vector<Draw> draws = draws_of(problem);
  for (std::size_t place = 0; place < problem.plain.size(); ++place) {
    if (const auto rule = is_wanted(problem.plain[place]) ? rule_for(place, draws) : std::nullopt)
      rules[problem.plain[place].name] = *rule;
  }
  // Of integers with one length, such as pages and how many of them are used, one may limit
  // another.
  const auto all = rules;
  std::erase_if(rules, [&](const auto& entry) {
    const Shape& shape =
        std::ranges::find(problem.plain, entry.first, &Argument::name)->values.shape;
    return std::ranges::any_of(problem.plain, [&](const Argument& other) {
      return is_integer(other) && other.name != entry.first && other.values.shape[0] == shape[0] &&
             (other.values.shape != shape || !all.contains(other.name) ||
              all.at(other.name).kind != entry.second.kind);
    });
  });
  return rules;
}

Names integer_kinds(const IntegerRule& rule) {
  if (rule.kind >= IntegerRule::Kind::offsets) return {"ragged", "ragged with empty segments"};
  Names kinds{"skewed", "repeated", "all equal"};
  if (rule.padding && !rule.is_sorted) kinds.insert(kinds.end(), {"mostly padding", "all padding"});
  return kinds;
}

std::vector<double> varied_integers(const Argument& argument, const IntegerRule& rule,
                                    const std::string& kind, std::uint64_t seed) {
  Random random = random_for(seed, "integers");
  const Integers values = rule.kind >= IntegerRule::Kind::offsets
                              ? segments(argument, rule, kind != "ragged", random)
                              : resampled(argument, rule, kind, random);
  return {values.begin(), values.end()};
}

const Argument* labels_of(const Argument& x, std::span<const Argument> arguments) {
  const Shape& shape = x.values.shape;
  if (x.values.type->category != Category::floating || shape.size() < 2) return nullptr;
  const auto found = std::ranges::find_if(arguments, [&](const Argument& each) {
    return is_integer(each) && each.values.count() > 0 &&
           std::ranges::equal(each.values.shape, std::span(shape).first(shape.size() - 1)) &&
           std::ranges::max(each.values.integers()) < shape.back();
  });
  return found == arguments.end() ? nullptr : &*found;
}

}  // namespace assay::checking
