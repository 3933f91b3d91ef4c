#include "assay/oracles/judging/tiles.hpp"

#include <algorithm>
#include <cstring>
#include <map>
#include <numbers>
#include <set>

#include "assay/core/storages.hpp"
#include "assay/oracles/judging/step_verdict.hpp"
#include "assay/reference/work.hpp"

namespace assay::oracles {
namespace {

/// In scalars of the reference.
constexpr double most_work_whole = 300'000, most_work_of_a_tile = 30'000;

/// A dense box of `x`. What lies outside `x` is zero.
Literal box_of(const Literal& x, const Shape& origin, const Shape& shape) {
  const std::int64_t bytes = byte_size(x.dtype);
  Literal box{x.dtype, shape, Layout::dense(shape),
              std::vector<std::byte>(element_count(shape) * bytes)};
  Shape at(shape.size());
  for (std::int64_t i = 0, count = box.size(); i < count; ++i) {
    std::int64_t position = x.layout.offset;
    bool is_inside = true;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      is_inside &= origin[axis] + at[axis] >= 0 && origin[axis] + at[axis] < x.shape[axis];
      position += (origin[axis] + at[axis]) * x.layout.strides[axis];
    }
    if (is_inside) std::memcpy(&box.storage[i * bytes], &x.storage[position * bytes], bytes);
    for (std::size_t axis = shape.size(); axis-- > 0;) {
      if (++at[axis] < shape[axis]) break;
      at[axis] = 0;
    }
  }
  return box;
}

/// The mismatch of a tile, as one of the whole result.
void place_in_whole(Mismatch& at, Shape origin, const Shape& whole) {
  origin.resize(whole.size());
  auto rest = static_cast<std::int64_t>(at.element);
  const Shape strides = Layout::dense(whole).strides;
  at.element = 0;
  for (std::size_t axis = whole.size(); axis-- > 0; rest /= at.shape[axis])
    at.element += (origin[axis] + rest % at.shape[axis]) * strides[axis];
  at.shape = whole;
}

bool is_special_number(const Number& value) {
  const std::complex<double> z = as_complex(value);
  return !std::isfinite(z.real()) || !std::isfinite(z.imag());
}

bool holds_special(const Literal& x) {
  return is_inexact(x.dtype) && std::ranges::any_of(x.values(), is_special_number);
}

/// The first, the last, and steps of the golden ratio, which fall into no rhythm with any axis.
std::vector<std::int64_t> spread_over(std::int64_t tiles, std::int64_t count) {
  std::vector<std::int64_t> chosen;
  for (std::int64_t turn = 0; turn < count; ++turn) {
    const double place =
        std::fmod(static_cast<double>(turn) * std::numbers::phi, 1) * static_cast<double>(tiles);
    chosen.push_back(count == tiles ? turn
                     : turn == 1    ? tiles - 1
                                    : static_cast<std::int64_t>(place));
  }
  return chosen;
}

}  // namespace

std::optional<Tiling> Tiling::of(const Program& program, std::size_t index,
                                 const reference::Lookup& values) {
  const Step& step = program.steps[index];
  if (step.is_derivative() || reference::least_work(step, values) <= most_work_whole ||
      uses_memory(program))
    return std::nullopt;
  Tiling tiling;
  tiling.step_ = step;
  for (const Argument& argument : step.arguments) {
    if (argument.is<Argument::List>() && !argument.names().empty()) return std::nullopt;
    tiling.arguments_.push_back(argument.is<Name>() ? values(argument.as<Name>().text) : nullptr);
  }
  tiling.links_ = links_of(step, tiling.arguments_);
  for (const std::vector<Link>& links : tiling.links_) {
    std::int64_t& size = tiling.sizes_.emplace_back(1);
    for (const Link& link : links) {
      const std::int64_t room =
          tiling.arguments_[link.argument]->shape[link.axis] + 2 * link.padding - link.reach;
      // Sizes that do not fit each other are for the whole step to refuse.
      if (room < 0 || (&link != links.data() && size != room / link.stride + 1))
        return std::nullopt;
      size = room / link.stride + 1;
    }
  }
  if (element_count(tiling.sizes_) <= 1) return std::nullopt;
  for (tiling.extent_ = tiling.sizes_;
       element_count(tiling.extent_) > 1 && tiling.work_of_a_tile() > most_work_of_a_tile;) {
    std::int64_t& longest = *std::ranges::max_element(tiling.extent_);
    longest = (longest + 1) / 2;
  }
  return tiling.work_of_a_tile() <= static_cast<double>(reference::work_limit())
             ? std::optional(tiling)
             : std::nullopt;
}

Shape Tiling::origin_of(std::int64_t tile) const {
  Shape origin(sizes_.size());
  for (std::size_t axis = sizes_.size(); axis-- > 0;) {
    const std::int64_t count = (sizes_[axis] - 1) / extent_[axis] + 1;
    origin[axis] = tile % count * extent_[axis];
    tile /= count;
  }
  return origin;
}

Shape Tiling::extent_at(const Shape& origin) const {
  Shape extent = extent_;
  for (std::size_t axis = 0; axis < extent.size(); ++axis)
    extent[axis] = std::min(extent[axis], sizes_[axis] - origin[axis]);
  return extent;
}

Program Tiling::part_at(const Shape& origin, bool has_values) const {
  Program part{.steps = {step_}};
  const Shape extent = extent_at(origin);
  for (std::size_t i = 0; i < arguments_.size(); ++i) {
    if (arguments_[i] == nullptr) continue;
    Shape shape = arguments_[i]->shape, first(shape.size());
    for (std::size_t axis = 0; axis < links_.size(); ++axis) {
      for (const Link& link : links_[axis]) {
        if (link.argument != i) continue;
        first[link.axis] = origin[axis] * link.stride - link.padding;
        shape[link.axis] = (extent[axis] - 1) * link.stride + link.reach;
        // The box holds the padding.
        if (link.padding > 0)
          part.steps[0].arguments[*step_.op->position_of("padding")] = Argument::integers({0});
      }
    }
    const std::string name = "tile " + std::to_string(i);
    part.steps[0].arguments[i] = {Name{name}};
    part.inputs.push_back({name, has_values ? box_of(*arguments_[i], first, shape)
                                            : Literal{arguments_[i]->dtype, shape}});
  }
  return part;
}

double Tiling::work_of_a_tile() const {
  const Program part = part_at(origin_of(0), false);
  return reference::least_work(part.steps[0], reference::lookup_in(reference::inputs_of(part)));
}

reference::Truth Tiling::result_types(const Conventions& conventions) const {
  Tiling smallest = *this;
  std::ranges::fill(smallest.extent_, 1);
  const Program part = smallest.part_at(origin_of(0), true);
  reference::Truth truth =
      reference::evaluate(part, 0, reference::lookup_in(reference::inputs_of(part)), {conventions});
  for (reference::TrueTensor& result : truth) {
    result.elements.clear();
    for (std::size_t axis = 0; axis < links_.size(); ++axis) {
      if (!links_[axis].empty()) result.shape.at(axis) = sizes_[axis];
    }
  }
  return truth;
}

std::vector<std::int64_t> Tiling::special_results(std::span<const Literal> results,
                                                  std::int64_t tiles) const {
  std::vector<std::int64_t> counts(tiles);
  for (const Literal& result : results) {
    const std::vector<Number> values = result.values();
    const Shape strides = Layout::dense(result.shape).strides;
    for (std::int64_t k = 0; k < std::ssize(values); ++k) {
      if (!is_special_number(values[k])) continue;
      std::int64_t tile = 0;
      for (std::size_t axis = 0; axis < links_.size(); ++axis) {
        if (links_[axis].empty()) continue;
        tile = tile * ((sizes_[axis] - 1) / extent_[axis] + 1) +
               k / strides[axis] % sizes_[axis] / extent_[axis];
      }
      ++counts[tile];
    }
  }
  return counts;
}

std::vector<std::int64_t> Tiling::suspects(const std::vector<std::int64_t>& special) const {
  std::vector<bool> is_fed(special.size());
  for (std::size_t i = 0, input = 0; i < arguments_.size(); ++i) {
    if (arguments_[i] == nullptr) continue;
    // Tiles share an operand's part if they agree on the axes that it is linked to.
    std::map<Shape, bool> parts;
    const std::int64_t tiles = holds_special(*arguments_[i]) ? std::ssize(special) : 0;
    for (std::int64_t tile = 0; tile < tiles; ++tile) {
      Shape origin = origin_of(tile);
      for (std::size_t axis = 0; axis < links_.size(); ++axis) {
        if (std::ranges::count(links_[axis], i, &Link::argument) == 0) origin[axis] = 0;
      }
      const auto [part, is_new] = parts.try_emplace(origin);
      if (is_new) part->second = holds_special(part_at(origin, true).inputs[input].literal);
      if (part->second) is_fed[tile] = true;
    }
    ++input;
  }
  // Those that make one of finite operands, those that lose one, and those that pass one on.
  std::vector<std::int64_t> found;
  for (const auto& [gives, takes] : {std::pair(true, false), {false, true}, {true, true}}) {
    for (std::int64_t tile = 0; tile < std::ssize(special); ++tile) {
      if ((special[tile] > 0) == gives && is_fed[tile] == takes) found.push_back(tile);
    }
  }
  return found;
}

Judgement Tiling::judge(std::span<const Literal> results, const Conventions& conventions) const {
  if (auto failure = wrong_form(result_types(conventions), results)) return *failure;
  std::int64_t tiles = 1;
  for (std::size_t axis = 0; axis < sizes_.size(); ++axis)
    tiles *= (sizes_[axis] - 1) / extent_[axis] + 1;
  const auto affordable =
      static_cast<std::int64_t>(static_cast<double>(reference::work_limit()) / work_of_a_tile());
  const std::int64_t count =
      tiles <= affordable ? tiles : std::min(tiles, std::max<std::int64_t>(affordable / 4, 3));
  Judgement whole{Verdict::undecided};
  std::int64_t decided = 0, open = 0;
  std::vector<std::int64_t> chosen = spread_over(tiles, count);
  if (count < tiles) {
    const std::set<std::int64_t> sample(chosen.begin(), chosen.end());
    const std::vector<std::int64_t> special = special_results(results, tiles);
    for (const std::int64_t tile : suspects(special)) {
      if (sample.contains(tile)) continue;
      if (std::ssize(chosen) < 2 * count)
        chosen.push_back(tile);
      else
        open += special[tile];
    }
  }
  for (std::int64_t turn = 0; turn < std::ssize(chosen) && whole.verdict != Verdict::wrong;
       ++turn) {
    const Shape origin = origin_of(chosen[turn]);
    const Program part = part_at(origin, true);
    reference::Values values = reference::inputs_of(part);
    std::vector<Literal> boxes;
    for (const Literal& result : results) {
      Shape first = origin, shape = result.shape;
      first.resize(shape.size());
      for (std::size_t axis = 0; axis < links_.size(); ++axis) {
        if (!links_[axis].empty()) shape[axis] = extent_at(origin)[axis];
      }
      const std::string& name = step_.results[boxes.size()];
      values[name] = boxes.emplace_back(box_of(result, first, shape));
    }
    Judgement own = judge_results(
        {part, 0, values, conventions},
        reference::evaluate(part, 0, reference::lookup_in(values), {conventions}), boxes);
    if (own.mismatch) place_in_whole(*own.mismatch, origin, results[own.mismatch->result].shape);
    decided += own.verdict == Verdict::undecided || turn >= count ? 0 : 1;
    open += own.open_elements;
    if (own.verdict == Verdict::undecided) own.verdict = Verdict::ok;
    own.ulps = std::max(own.ulps, whole.ulps);
    const bool replaces =
        !is_finding(whole.verdict) || (is_finding(own.verdict) && own.verdict < whole.verdict);
    if (replaces) whole = std::move(own);
  }
  if (!is_finding(whole.verdict))
    whole = 2 * decided > count
                ? Judgement{.ulps = whole.ulps}
                : Judgement{Verdict::undecided, "too many tiles of a large step were undecided"};
  whole.is_sampled = count < tiles;
  whole.open_elements = open;
  return whole;
}

}  // namespace assay::oracles
