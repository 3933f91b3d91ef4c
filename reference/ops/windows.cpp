// Convolutions and pools: a window slides over the last axes.

#include <algorithm>

#include "assay/reference/allowances/hooks.hpp"
#include "assay/reference/array/axes.hpp"
#include "assay/reference/array/promotion.hpp"
#include "assay/reference/array/views.hpp"
#include "assay/reference/array/writes.hpp"
#include "assay/reference/ops/families.hpp"
#include "assay/reference/ops/settings.hpp"
#include "assay/reference/scalar/arithmetic.hpp"
#include "assay/reference/scalar/choices.hpp"
#include "assay/reference/scalar/selection.hpp"

namespace assay::reference {
namespace {

/// One integer for each of `count` axes.
Shape per_axis(const Call& call, std::string_view parameter, std::size_t count,
               std::int64_t least) {
  Shape values = call.integers(parameter);
  if (values.empty() || std::ranges::max(values) > (1 << 20))
    throw NotModelled(fmt::format("an empty or vast {}", parameter));
  if (values.size() == 1) values.resize(count, values.front());
  require(values.size() == count && std::ranges::min(values) >= least, "window.setting",
          "{} must be {} integers of at least {}", parameter, count, least);
  return values;
}

struct Window {
  Shape kernel, stride, padding, dilation;
  /// What the end of an axis is padded by beyond `padding`.
  Shape further_padding{0, 0, 0};

  /// The shape of [batch, channels, ...] with the window's places for its last axes. With
  /// `overhangs`, the last place may run past the padding, if it starts before that.
  Shape places_in(Shape shape, bool overhangs) const {
    for (std::size_t a = 0; a < kernel.size(); ++a) {
      const std::int64_t size = shape[2 + a], room = size + 2 * padding[a] + further_padding[a] -
                                                     (dilation[a] * (kernel[a] - 1) + 1);
      require(room + (overhangs ? stride[a] - 1 : 0) >= 0, "window.size",
              "the window is larger than the input");
      std::int64_t count = (room + (overhangs ? stride[a] - 1 : 0)) / stride[a] + 1;
      if (overhangs && (count - 1) * stride[a] >= size + padding[a]) --count;
      shape[2 + a] = count;
    }
    return shape;
  }

  /// The index in the input of one tap of the window at a place. It may lie outside.
  Index source(Index place, const Index& tap) const {
    for (std::size_t a = 0; a < kernel.size(); ++a)
      place[2 + a] = place[2 + a] * stride[a] - padding[a] + tap[a] * dilation[a];
    return place;
  }
};

bool is_inside(const Index& at, const Shape& shape, const Shape& margins = {0, 0, 0}) {
  for (std::size_t a = 2; a < at.size(); ++a) {
    if (at[a] < -margins[a - 2] || at[a] >= shape[a] + margins[a - 2]) return false;
  }
  return true;
}

/// Applies `f` to the input with a batch axis, which it need not have.
Array batched(const Call& call, std::int64_t axes, const std::function<Array(const Array&)>& f) {
  const Array x = call.input();
  specify_only_with_samples(x, x.rank() == axes + 2 ? 1 : 0);
  require(x.rank() == axes + 1 || x.rank() == axes + 2, "window.rank", "{} must have rank {} or {}",
          x.type(), axes + 1, axes + 2);
  return x.rank() == axes + 2 ? f(x) : selected(f(unsqueezed(x, 0)), 0, 0);
}

/// "same" pads so that no size changes, with the odd one at the end. "valid" does not pad.
Window convolution_window(const Call& call, const Shape& kernel) {
  const std::size_t axes = kernel.size();
  Window window{kernel, per_axis(call, "stride", axes, 1), Shape(axes),
                per_axis(call, "dilation", axes, 1)};
  if (!call.step.argument("padding").is<std::string>()) {
    window.padding = per_axis(call, "padding", axes, 0);
  } else if (call.choice("padding") == "same") {
    require(std::ranges::max(window.stride) == 1, "window.setting",
            "padding=\"same\" needs a stride of 1");
    for (std::size_t a = 0; a < axes; ++a) {
      const std::int64_t reach = window.dilation[a] * (kernel[a] - 1);
      window.padding[a] = reach / 2;
      window.further_padding[a] = reach % 2;
    }
  }
  return window;
}

/// The input and the weight of a convolution.
std::pair<Array, Array> factors_of(const Call& call, const Array& given) {
  const Array x = map(given, allow::adding_parts);
  const Array weight = map(tensor_like(call, "weight", x), allow::adding_parts);
  specify_only_with_elements(weight);
  require_dtype(x.dtype, Dtypes::numeric);
  // Derivatives are convolutions too, which multiply by zeros of their own padding.
  if (call.tape.assumptions().differentiates)
    std::ranges::for_each(std::array{x, weight}, specify_only_if_finite);
  if (weight.rank() != x.rank()) throw NotModelled("a weight of another rank");
  return {x, weight};
}

/// y[n, o, p] = Σ x[n, c, p·stride - padding + k·dilation] · weight[o, c, k] + bias[o], over the
/// taps k and the channels c of o's group.
Array convolve(const Call& call, const Array& given) {
  Array x, weight;
  std::tie(x, weight) = factors_of(call, given);
  const std::int64_t groups = call.integer("groups");
  require(groups > 0 && weight.shape[0] % groups == 0 && x.shape[1] == weight.shape[1] * groups,
          "conv.channels", "{} and {} do not make {} groups", x.type(), weight.type(), groups);
  const Window window = convolution_window(call, {weight.shape.begin() + 2, weight.shape.end()});
  const Array bias = map(weights_or(call, "bias", x, {weight.shape[0]}, 0), allow::adding_parts);
  Shape shape = window.places_in(x.shape, false);
  shape[1] = weight.shape[0];
  const Scalar zero = x.constant(0);
  return tabulate(x, shape, [&](const Index& at) {
    Line terms{bias({at[1]})}, skipped;
    for_each_index({weight.shape.begin() + 1, weight.shape.end()}, [&](Index in_weight) {
      Index in_x = window.source(at, {in_weight.begin() + 1, in_weight.end()});
      in_x[1] = at[1] / (weight.shape[0] / groups) * weight.shape[1] + in_weight[0];
      in_weight.insert(in_weight.begin(), at[1]);
      const Scalar w = weight(in_weight);
      // Some kernels skip the padding, and others multiply its zeros.
      if (is_inside(in_x, x.shape))
        terms.push_back(x(in_x) * w);
      else if (w.ball().is_finite())
        terms.push_back(zero * w);
      else
        skipped.push_back(w);
    });
    const Scalar y = allow::sum_of_added_parts(terms);
    if (skipped.empty()) return y;
    const Scalar met = not_finite(x.dtype, skipped);
    return x.tape->assumptions().differentiates ? y + met : one_of({y, met});
  });
}

/// x[n, c, p] · weight[c, o, k] is added to y[n, o, p·stride - padding + k·dilation], for the
/// outputs o of c's group.
Array convolve_transposed(const Call& call, const Array& given) {
  Array x, weight;
  std::tie(x, weight) = factors_of(call, given);
  // Some kernels multiply the zeros that they put between the elements.
  specify_only_if_finite(weight);
  if (!is_inexact(x.dtype) && x.dtype != DType::i64) throw NotModelled("this on short integers");
  const std::int64_t groups = call.integer("groups"), outputs = weight.shape[1];
  require(groups > 0 && weight.shape[0] % groups == 0 && x.shape[1] == weight.shape[0],
          "conv.channels", "{} and {} do not make {} groups", x.type(), weight.type(), groups);
  const Window window = convolution_window(call, {weight.shape.begin() + 2, weight.shape.end()});
  const Shape further = per_axis(call, "output_padding", window.kernel.size(), 0);
  Array y{x.tape, x.dtype, {x.shape[0], outputs * groups}};
  for (std::size_t a = 0; a < further.size(); ++a) {
    y.shape.push_back((x.shape[2 + a] - 1) * window.stride[a] - 2 * window.padding[a] +
                      window.dilation[a] * (window.kernel[a] - 1) + further[a] + 1);
    if (y.shape.back() <= 0 || further[a] >= std::max(window.stride[a], window.dilation[a]))
      throw NotModelled("padding that leaves nothing, or that adds a whole stride");
  }
  const Array bias = map(weights_or(call, "bias", x, {y.shape[1]}, 0), allow::adding_parts);
  std::vector<Line> terms;
  for_each_index(y.shape, [&](const Index& at) { terms.push_back({bias({at[1]})}); });
  for_each_index(x.shape, [&](const Index& at) {
    for_each_index({weight.shape.begin() + 1, weight.shape.end()}, [&](Index in_weight) {
      Index in_y = window.source(at, {in_weight.begin() + 1, in_weight.end()});
      in_y[1] = at[1] / (x.shape[1] / groups) * outputs + in_weight[0];
      in_weight.insert(in_weight.begin(), at[1]);
      if (is_inside(in_y, y.shape)) terms[y.position(in_y)].push_back(x(at) * weight(in_weight));
    });
  });
  for (const Line& each : terms) y.elements.push_back(allow::sum_of_added_parts(each));
  return y;
}

/// `f` of the elements under the window, and of how many taps lie on the input or its padding.
Array pool(const Call& call, const Array& x,
           const std::function<Scalar(Scalars, std::int64_t)>& f) {
  const std::size_t axes = x.rank() - 2;
  const Shape kernel = per_axis(call, "kernel_size", axes, 1);
  const Window window{
      kernel, call.integers("stride").empty() ? kernel : per_axis(call, "stride", axes, 1),
      per_axis(call, "padding", axes, 0),
      call.step.op->position_of("dilation") ? per_axis(call, "dilation", axes, 1) : Shape(axes, 1)};
  for (std::size_t a = 0; a < axes; ++a) {
    require(2 * window.padding[a] <= kernel[a], "pool.padding",
            "the padding is over half the kernel");
    if (call.step.op->name == "avg_pool3d" && kernel[a] > x.shape[2 + a])
      throw NotModelled("a kernel that is larger than the input without its padding");
  }
  return tabulate(x, window.places_in(x.shape, call.flag("ceil_mode")), [&](const Index& at) {
    Line elements;
    std::int64_t padded_count = 0;
    for_each_index(kernel, [&](const Index& tap) {
      const Index in_x = window.source(at, tap);
      if (is_inside(in_x, x.shape)) elements.push_back(x(in_x));
      if (is_inside(in_x, x.shape, window.padding)) ++padded_count;
    });
    if (elements.empty()) throw NotModelled("a window that holds only padding");
    return f(elements, padded_count);
  });
}

Array average_pool(const Call& call, const Array& x) {
  if (x.dtype == DType::i64) throw NotModelled("an average of integers");
  require_dtype(x.dtype, Dtypes::floating);
  const bool overrides = x.rank() > 3 && call.has("divisor_override");
  const std::int64_t given = overrides ? call.integer("divisor_override") : 1;
  if (given == 0 || given < -(1 << 20) || given > (1 << 20))
    throw NotModelled("a divisor that is 0 or vast");
  return pool(call, x, [&](Scalars elements, std::int64_t padded_count) {
    const std::int64_t count = call.flag("count_include_pad") ? padded_count : std::ssize(elements);
    return average(x, elements, overrides ? given : count);
  });
}

Array max_pool(const Call& call, const Array& x) {
  if (x.rank() == 3 && !is_inexact(x.dtype)) throw NotModelled("max_pool1d of integers");
  require_dtype(x.dtype, Dtypes::real_numeric);
  return pool(call, x, [](Scalars elements, std::int64_t) { return largest(elements); });
}

/// The place in its plane of each largest element. Among ties, the back end's choice stands.
Results max_pool_with_indices(const Call& call) {
  const Array values = batched(call, 2, [&](const Array& x) { return max_pool(call, x); });
  const Literal* claimed = call.claimed(1);
  const std::vector<Number> claims =
      claimed != nullptr && claimed->dtype == DType::i64 && claimed->shape == values.shape
          ? claimed->values()
          : std::vector<Number>{};
  std::size_t next = 0;
  const Array indices = batched(call, 2, [&](const Array& x) {
    const std::int64_t plane = x.shape[2] * x.shape[3];
    return pool(call, positions_of(x), [&](Scalars places, std::int64_t) {
      const Scalar best = values.elements[next];
      const std::int64_t claim = claims.empty() ? -1 : std::get<std::int64_t>(claims[next]);
      ++next;
      std::int64_t chosen = -1;
      for (const Scalar place : places) {
        const Scalar each = x.elements[place.integer()];
        const bool wins = best.ball().is_nan() ? each.ball().is_nan() : may_tie(each, best);
        if (wins && (chosen < 0 || place.integer() % plane == claim))
          chosen = place.integer() % plane;
      }
      return call.tape.constant(DType::i64, Real::integer(chosen));
    });
  });
  return std::vector{values, indices};
}

/// Along an axis of n elements, place i of m takes those from ⌊i·n/m⌋ to before ⌈(i + 1)·n/m⌉.
template <bool averages>
Array adaptive_pool(const Call& call, const Array& x) {
  const Shape sizes = call.integers("output_size");
  if (!is_floating(x.dtype) || std::ranges::count(sizes, 0) > 0)
    throw NotModelled("an adaptive pool that is not of floats, or has no places");
  Shape shape{x.shape[0], x.shape[1]};
  std::ranges::copy(per_axis(call, "output_size", x.rank() - 2, 1), std::back_inserter(shape));
  return tabulate(x, shape, [&](const Index& at) {
    Index first = at;
    Shape extent(at.size(), 1);
    for (std::size_t a = 2; a < at.size(); ++a) {
      first[a] = at[a] * x.shape[a] / shape[a];
      extent[a] = ((at[a] + 1) * x.shape[a] + shape[a] - 1) / shape[a] - first[a];
    }
    Line elements;
    for_each_index(extent, [&](Index tap) {
      std::ranges::transform(tap, first, tap.begin(), std::plus{});
      elements.push_back(x(tap));
    });
    return averages ? average(x, elements, std::ssize(elements)) : largest(elements);
  });
}

Formula sliding(std::int64_t axes, Array (*f)(const Call&, const Array&)) {
  return [=](const Call& call) {
    return batched(call, axes, [&](const Array& x) { return f(call, x); });
  };
}

}  // namespace

std::vector<Definition> window_operators() {
  return {{"conv1d", sliding(1, convolve)},
          {"conv2d", sliding(2, convolve)},
          {"conv3d", sliding(3, convolve)},
          {"conv_transpose1d", sliding(1, convolve_transposed)},
          {"conv_transpose2d", sliding(2, convolve_transposed)},
          {"conv_transpose3d", sliding(3, convolve_transposed)},
          {"avg_pool1d", sliding(1, average_pool)},
          {"avg_pool2d", sliding(2, average_pool)},
          {"avg_pool3d", sliding(3, average_pool)},
          {"max_pool1d", sliding(1, max_pool)},
          {"max_pool2d", sliding(2, max_pool)},
          {"max_pool3d", sliding(3, max_pool)},
          {"adaptive_avg_pool1d", sliding(1, adaptive_pool<true>)},
          {"adaptive_avg_pool2d", sliding(2, adaptive_pool<true>)},
          {"adaptive_avg_pool3d", sliding(3, adaptive_pool<true>)},
          {"adaptive_max_pool2d", sliding(2, adaptive_pool<false>)},
          {"max_pool2d_with_indices", max_pool_with_indices}};
}

}  // namespace assay::reference
