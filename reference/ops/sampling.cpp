// Values between the elements: each is a sum of its neighbours, weighted by their distances.

#include <algorithm>
#include <set>

#include <utility>
#include "assay/reference/allowances/hooks.hpp"
#include "assay/reference/array/axes.hpp"
#include "assay/reference/array/promotion.hpp"
#include "assay/reference/ops/families.hpp"
#include "assay/reference/ops/settings.hpp"
#include "assay/reference/scalar/arithmetic.hpp"
#include "assay/reference/scalar/casts.hpp"
#include "assay/reference/scalar/choices.hpp"
#include "assay/reference/scalar/functions.hpp"
#include "assay/reference/scalar/selection.hpp"

namespace assay::reference {
namespace {

struct Tap {
  std::int64_t place;
  Scalar weight;
};
using Taps = std::vector<Tap>;

/// 1 - |d| out to 1, or with an `a`, Keys' cubic out to 2.
struct Filter {
  std::optional<double> a;

  Width reach() const { return a ? 2 : 1; }
  Scalar operator()(Scalar distance) const {
    if (!a) return maximum(1.0 - abs(distance), distance.constant(0));
    const Scalar d = distance.centre() < 0 ? -distance : distance;
    const Scalar weight = d.centre() <= 1 ? ((*a + 2) * d - (*a + 3)) * d * d + 1.0
                                          : ((*a * d - 5 * *a) * d + 8 * *a) * d - 4 * *a;
    // Where the pieces meet, either may be taken, and their second derivatives differ.
    const bool is_joint = d.tape().assumptions().order > 1 &&
                          may_tie(d, d.constant(Real::wide(std::rint(d.centre()))));
    return is_joint ? weight + unknown(d.dtype(), {&d, 1}) : weight;
  }
};

/// The whole numbers that the filter reaches from a position, when it is `width` times as wide.
Taps taps_around(Scalar position, const Filter& filter, Scalar width = {}) {
  const Width reach = filter.reach() * (width ? width.centre() + width.ball().allowance() : 1) +
                      position.ball().allowance();
  Taps taps;
  for (auto place = static_cast<std::int64_t>(std::ceil(position.centre() - reach));
       static_cast<Width>(place) <= position.centre() + reach; ++place) {
    const Scalar distance = position - Real::integer(place);
    taps.push_back({place, filter(width ? distance / width : distance)});
  }
  return taps;
}

/// Σ x[n, c, i, j] · wᵢ · wⱼ, over the taps of each axis after the first two.
Scalar weighted_sum(const Array& x, Index at, const std::vector<const Taps*>& taps) {
  Shape counts;
  for (const Taps* along : taps) counts.push_back(std::ssize(*along));
  Line terms;
  for_each_index(counts, [&](const Index& which) {
    for (std::size_t a = 0; a < taps.size(); ++a) at[2 + a] = (*taps[a])[which[a]].place;
    Scalar& term = terms.emplace_back(x(at));
    for (std::size_t a = 0; a < taps.size(); ++a) term = term * (*taps[a])[which[a]].weight;
  });
  return total(x, terms);
}

Array images_of(const Call& call) {
  Array x = call.input();
  require(x.rank() >= 3 && x.rank() <= 5, "window.rank", "{} must have rank 3, 4 or 5", x.type());
  specify_only_with_samples(x, 1);
  if (!is_floating(x.dtype)) throw NotModelled("sampling what is not a float");
  return x;
}

/// One axis of `interpolate`. An output is `from`/`to` elements of the input long.
struct Stretch {
  std::int64_t size, places;
  double from, to;
};

bool is_set(const Call& call, std::string_view flag) { return call.has(flag) && call.flag(flag); }

std::vector<Stretch> stretches_of(const Call& call, const Array& x) {
  require(call.has("size") != call.has("scale_factor") &&
              !(call.has("size") && is_set(call, "recompute_scale_factor")),
          "interpolate.size", "it takes a size, or else a scale_factor");
  Shape sizes = call.integers("size");
  if (sizes.size() == 1) sizes.resize(x.rank() - 2, sizes.front());
  require(!call.has("size") || std::ssize(sizes) == x.rank() - 2, "interpolate.size",
          "{} needs {} sizes", x.type(), x.rank() - 2);
  std::vector<Stretch> stretches;
  for (const std::int64_t size : std::span(x.shape).subspan(2)) {
    const auto length = static_cast<double>(size);
    const double factor = call.has("size") ? 0 : number_of(call, "scale_factor");
    const double places = call.has("size") ? static_cast<double>(sizes[stretches.size()])
                                           : std::floor(length * factor);
    if (places > (1 << 20)) throw NotModelled("a vast size");
    require(places > 0, "interpolate.size", "the result would be empty");
    Stretch& axis =
        stretches.emplace_back(Stretch{size, static_cast<std::int64_t>(places), length, places});
    // Every position in an axis of one element gives that element, so libraries differ in it.
    if (is_set(call, "align_corners") && size > 1) {
      axis.from = places > 1 ? length - 1 : 0;
      axis.to = std::max(places - 1, 1.0);
    } else if (!call.has("size") && !is_set(call, "recompute_scale_factor")) {
      axis.from = 1;
      axis.to = factor;
    }
  }
  return stretches;
}

/// ⌊(i + shift)·from/to⌋. Libraries work that out in f32, by the ratio or by its inverse.
std::set<std::int64_t> nearest_places(const Stretch& axis, double i) {
  const auto single = static_cast<float>(i);
  std::set<std::int64_t> places;
  for (const double position : {i * axis.from / axis.to, i * (axis.from / axis.to),
                                double{single * static_cast<float>(axis.from / axis.to)},
                                double{single / static_cast<float>(axis.to / axis.from)}})
    places.insert(std::min(static_cast<std::int64_t>(position), axis.size - 1));
  return places;
}

/// Where those roundings leave a choice, the back end's stands.
Array nearest_of(const Call& call, const Array& x, const Shape& shape,
                 const std::vector<Stretch>& axes) {
  const Literal* claimed = call.claimed(0);
  const std::vector<Number> claims =
      claimed != nullptr && claimed->shape == shape ? claimed->values() : std::vector<Number>{};
  const double shift = call.choice("mode") == "nearest" ? 0 : 0.5;
  std::size_t next = 0;
  return tabulate(x, shape, [&](const Index& at) {
    std::vector<Index> sources{{at[0], at[1]}};
    for (std::size_t a = 0; a < axes.size(); ++a) {
      for (const Index& start : std::exchange(sources, {})) {
        for (const std::int64_t place :
             nearest_places(axes[a], static_cast<double>(at[2 + a]) + shift))
          sources.emplace_back(start).push_back(place);
      }
    }
    Line choices;
    for (const Index& source : sources) choices.push_back(x(source));
    const std::size_t element = next++;
    if (choices.size() == 1) return choices.front();
    if (call.tape.assumptions().differentiates || claims.empty()) return one_of(choices);
    for (const Scalar choice : choices) {
      if (identical(static_cast<double>(choice.centre()), claims[element])) return choice;
    }
    return choices.front();
  });
}

/// The taps of output i. With `antialias` the filter widens with the step, ends at the edges, and
/// is scaled to add up to 1. Without it, the edge elements repeat.
Taps taps_of(const Call& call, const Array& x, const Stretch& axis, std::int64_t i) {
  const Array worked{x.tape, x.dtype == DType::f64 ? DType::f64 : DType::f32};
  const Scalar step = worked.constant(axis.from) / axis.to;
  const Real place = Real::integer(i);
  const Scalar position = is_set(call, "align_corners") ? place * step : (place + 0.5) * step - 0.5;
  const bool smooths = call.flag("antialias");
  const Filter filter{call.choice("mode") == "bicubic" ? std::optional(smooths ? -0.5 : -0.75)
                                                       : std::nullopt};
  Taps taps = taps_around(position, filter, smooths && step.centre() > 1 ? step : Scalar());
  if (smooths)
    std::erase_if(taps, [&](const Tap& tap) { return tap.place < 0 || tap.place >= axis.size; });
  Line weights;
  for (const Tap& tap : taps) weights.push_back(tap.weight);
  const Scalar all = sum(weights);
  for (auto& [source, weight] : taps) {
    source = std::clamp<std::int64_t>(source, 0, axis.size - 1);
    weight = allow::rounded_weight(as_worked_in(smooths ? weight / all : weight, x.dtype));
  }
  return taps;
}

Array resize(const Call& call) {
  const Array x = images_of(call);
  const std::string_view mode = call.choice("mode");
  const bool is_nearest = mode.starts_with("nearest");
  require(is_nearest ? !call.has("align_corners")
                     : x.rank() == (mode == "linear"      ? 3
                                    : mode == "trilinear" ? 5
                                                          : 4),
          "interpolate.mode", "the mode {} does not go with {} and these options", mode, x.type());
  require(!call.flag("antialias") || mode.starts_with("bi"), "interpolate.mode",
          "antialias needs the mode bilinear or bicubic");
  if (call.flag("antialias") && is_set(call, "align_corners"))
    throw NotModelled("antialias with align_corners, on which libraries differ");
  const std::vector<Stretch> axes = stretches_of(call, x);
  Shape shape{x.shape[0], x.shape[1]};
  for (const Stretch& axis : axes) shape.push_back(axis.places);
  if (is_nearest) return nearest_of(call, x, shape, axes);
  // Libraries differ on which weights of 0 they multiply by.
  specify_only_if_finite(x);
  std::vector<std::vector<Taps>> taps(axes.size());
  for (std::size_t a = 0; a < axes.size(); ++a) {
    for (std::int64_t i = 0; i < axes[a].places; ++i)
      taps[a].push_back(taps_of(call, x, axes[a], i));
  }
  return tabulate(x, shape, [&](const Index& at) {
    std::vector<const Taps*> own(axes.size());
    for (std::size_t a = 0; a < axes.size(); ++a) own[a] = &taps[a][at[2 + a]];
    return weighted_sum(x, at, own);
  });
}

/// What stands at a place, which may be outside. A mirror lies on the edge element's middle with
/// `align_corners`, and otherwise on its outer side.
std::int64_t padded_place(const Call& call, std::int64_t place, std::int64_t size) {
  if (call.choice("padding_mode") != "reflection")
    return std::clamp<std::int64_t>(place, 0, size - 1);
  const std::int64_t doubled = call.flag("align_corners") ? 0 : 1;
  const std::int64_t period = std::max<std::int64_t>(2 * (size - 1 + doubled), 1);
  place = (place % period + period) % period;
  return place < size ? place : period - doubled - place;
}

Taps padded_taps(const Call& call, Taps taps, std::int64_t size) {
  if (call.choice("padding_mode") == "zeros")
    std::erase_if(taps, [&](const Tap& tap) { return tap.place < 0 || tap.place >= size; });
  for (Tap& tap : taps) tap.place = padded_place(call, tap.place, size);
  return taps;
}

/// -1 and 1 are the edges of an axis, or with `align_corners` the middles of its edge elements.
/// Halfway between two elements either is the nearest, so there are two lists of taps.
std::vector<Taps> grid_taps(const Call& call, Scalar coordinate, std::int64_t size) {
  const Scalar length = coordinate.constant(Real::integer(size));
  const Scalar position = call.flag("align_corners") ? 0.5 * (coordinate + 1.0) * (length - 1.0)
                                                     : 0.5 * ((coordinate + 1.0) * length - 1.0);
  const Width at = position.centre(), reach = position.ball().allowance();
  const bool mirrors = call.choice("padding_mode") == "reflection";
  const bool is_far = !mirrors && (at - reach > static_cast<Width>(size) + 2 || at + reach < -3);
  const bool is_nearest = call.choice("mode") == "nearest";
  const bool is_halfway = std::abs(at - std::floor(at) - 0.5) <= reach && (reach > 0 || mirrors);
  if (!(std::abs(at) < 0x1p30) || (!is_far && (reach > 0.25 || (is_nearest && is_halfway)))) {
    if (call.tape.assumptions().differentiates)
      throw NotModelled("the derivative at a point whose place rounding decides");
    if (!(std::abs(at) < 0x1p30) || reach > 0.25)
      return {Taps{{0, unknown(position.dtype(), {&position, 1})}}};
    const auto low = static_cast<std::int64_t>(std::floor(at));
    return {padded_taps(call, {{low, position.constant(1)}}, size),
            padded_taps(call, {{low + 1, position.constant(1)}}, size)};
  }
  const Filter filter{call.choice("mode") == "bicubic" ? std::optional(-0.75) : std::nullopt};
  Taps taps = is_nearest || (is_far && reach > 0.25)
                  ? Taps{{std::llrint(at), select_over(position.constant(1), position)}}
                  : taps_around(position, filter);
  return {padded_taps(call, std::move(taps), size)};
}

/// y[n, c, p] is the input at grid[n, p], whose coordinates count from the last axis.
Array grid_sample(const Call& call) {
  const Array x = images_of(call), grid = tensor_like(call, "grid", x);
  const std::int64_t axes = x.rank() - 2;
  require(axes > 1 && grid.rank() == x.rank() && grid.shape[0] == x.shape[0] &&
              grid.shape.back() == axes,
          "grid.shape", "{} is no grid for {}", grid.type(), x.type());
  if (axes == 3 && call.choice("mode") == "bicubic") throw NotModelled("a cubic on three axes");
  std::ranges::for_each(std::array{x, grid}, specify_only_if_finite);
  Shape shape(grid.shape.begin(), grid.shape.end() - 1);
  shape.insert(shape.begin() + 1, x.shape[1]);
  std::vector<std::vector<Taps>> taps;
  taps.reserve(grid.elements.size());
  for (const Scalar coordinate : grid.elements)
    taps.push_back(grid_taps(call, coordinate, x.shape.end()[-1 - std::ssize(taps) % axes]));
  return tabulate(x, shape, [&](const Index& at) {
    Index point = at;
    point.erase(point.begin() + 1);
    std::vector<std::vector<const Taps*>> ways(1);
    for (point.push_back(axes); point.back()-- > 0;) {
      for (const auto& start : std::exchange(ways, {})) {
        for (const Taps& each : taps[grid.position(point)])
          ways.emplace_back(start).push_back(&each);
      }
    }
    Line answers;
    for (const auto& way : ways) {
      // Where no tap is left, libraries still multiply the derivative by 0.
      Scalar& y = answers.emplace_back(weighted_sum(x, at, way));
      for (point.back() = 0; point.back() < axes; ++point.back()) y = select_over(y, grid(point));
    }
    return one_of(answers);
  });
}

}  // namespace

std::vector<Definition> sampling_operators() {
  return {{"interpolate", resize}, {"grid_sample", grid_sample}};
}

}  // namespace assay::reference
