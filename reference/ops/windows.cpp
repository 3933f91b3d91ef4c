// Convolutions and pools: a window slides over the last axes.

#include <algorithm>

#include "assay/reference/array/axes.hpp"
#include "assay/reference/array/promotion.hpp"
#include "assay/reference/array/views.hpp"
#include "assay/reference/ops/families.hpp"
#include "assay/reference/ops/settings.hpp"
#include "assay/reference/scalar/arithmetic.hpp"
#include "assay/reference/scalar/selection.hpp"

namespace assay::reference {
namespace {

/// One integer for each of `count` axes.
Shape per_axis(const Call& call, std::string_view parameter, std::size_t count,
               std::int64_t least) {
  Shape values = call.integers(parameter);
  if (values.empty() || std::ranges::max(values) > (1 << 20))
    throw Unspecified(fmt::format("an empty or vast {}", parameter));
  if (values.size() == 1) values.resize(count, values.front());
  require(values.size() == count && std::ranges::min(values) >= least, "window.setting",
          "{} must be {} integers of at least {}", parameter, count, least);
  return values;
}

struct Window {
  Shape kernel, stride, padding, dilation;

  /// The shape of [batch, channels, ...] with the window's places for its last axes. With
  /// `overhangs`, the last place may run past the padding, if it starts before that.
  Shape places_in(Shape shape, bool overhangs) const {
    for (std::size_t a = 0; a < kernel.size(); ++a) {
      const std::int64_t size = shape[2 + a],
                         room = size + 2 * padding[a] - (dilation[a] * (kernel[a] - 1) + 1);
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

bool is_inside(const Index& at, const Shape& shape, const Shape& margins = {0, 0}) {
  for (std::size_t a = 2; a < at.size(); ++a) {
    if (at[a] < -margins[a - 2] || at[a] >= shape[a] + margins[a - 2]) return false;
  }
  return true;
}

/// Applies `f` to the input with a batch axis, which it need not have.
Array batched(const Call& call, std::int64_t axes, const std::function<Array(const Array&)>& f) {
  const Array x = call.input();
  specify_only_with_elements(x);
  require(x.rank() == axes + 1 || x.rank() == axes + 2, "window.rank", "{} must have rank {} or {}",
          x.type(), axes + 1, axes + 2);
  return x.rank() == axes + 2 ? f(x) : selected(f(unsqueezed(x, 0)), 0, 0);
}

/// y[n, o, p] = Σ x[n, c, p·stride - padding + k·dilation] · weight[o, c, k] + bias[o], over the
/// taps k and the channels c of o's group.
/// Libraries make a complex convolution of three real ones, the third on re + im. So each operand
/// is rounded, by up to u·(|re| + |im|) ≤ 2u·|z|, as are the derivatives that pass it.
Array with_parts_added(const Array& x) {
  if (!is_complex(x.dtype)) return x;
  const Scalar one = widened(x.constant(1), 2 * x.tape->worked(x.dtype).unit_roundoff);
  return map(x, [&](Scalar z) { return z * one; });
}

Array convolve(const Call& call, const Array& given) {
  const Array x = with_parts_added(given);
  const Array weight = with_parts_added(tensor_like(call, "weight", x));
  specify_only_with_elements(weight);
  require_dtype(x.dtype, Dtypes::numeric);
  // Derivatives are convolutions too, which multiply by zeros of their own padding.
  if (call.tape.assumptions().differentiates)
    std::ranges::for_each(std::array{x, weight}, specify_only_if_finite);
  const std::int64_t groups = call.integer("groups");
  if (weight.rank() != x.rank()) throw Unspecified("a weight of another rank");
  require(groups > 0 && weight.shape[0] % groups == 0 && x.shape[1] == weight.shape[1] * groups,
          "conv.channels", "{} and {} do not make {} groups", x.type(), weight.type(), groups);
  const std::size_t axes = x.shape.size() - 2;
  const Window window{{weight.shape.begin() + 2, weight.shape.end()},
                      per_axis(call, "stride", axes, 1),
                      per_axis(call, "padding", axes, 0),
                      per_axis(call, "dilation", axes, 1)};
  const Array bias = with_parts_added(weights_or(call, "bias", x, {weight.shape[0]}, 0));
  Shape shape = window.places_in(x.shape, false);
  shape[1] = weight.shape[0];
  const Scalar zero = x.constant(0);
  return tabulate(x, shape, [&](const Index& at) {
    Line terms{bias({at[1]})};
    for_each_index({weight.shape.begin() + 1, weight.shape.end()}, [&](Index in_weight) {
      Index in_x = window.source(at, {in_weight.begin() + 1, in_weight.end()});
      in_x[1] = at[1] / (weight.shape[0] / groups) * weight.shape[1] + in_weight[0];
      in_weight.insert(in_weight.begin(), at[1]);
      const Scalar w = weight(in_weight);
      // Some kernels skip the padding, and others multiply its zeros.
      terms.push_back(is_inside(in_x, x.shape) ? x(in_x) * w
                      : w.ball().is_finite()   ? zero * w
                                               : unknown(x.dtype, {&w, 1}));
    });
    return total(x, terms);
  });
}

/// `f` of the elements under the window, and of how many taps lie on the input or its padding.
Array pool(const Call& call, const Array& x, const Shape& dilation,
           const std::function<Scalar(Scalars, std::int64_t)>& f) {
  const Shape kernel = per_axis(call, "kernel_size", 2, 1);
  const Window window{kernel,
                      call.integers("stride").empty() ? kernel : per_axis(call, "stride", 2, 1),
                      per_axis(call, "padding", 2, 0), dilation};
  require(2 * window.padding[0] <= kernel[0] && 2 * window.padding[1] <= kernel[1], "pool.padding",
          "the padding is over half the kernel");
  return tabulate(x, window.places_in(x.shape, call.flag("ceil_mode")), [&](const Index& at) {
    Line elements;
    std::int64_t padded_count = 0;
    for_each_index(kernel, [&](const Index& tap) {
      const Index in_x = window.source(at, tap);
      if (is_inside(in_x, x.shape)) elements.push_back(x(in_x));
      if (is_inside(in_x, x.shape, window.padding)) ++padded_count;
    });
    if (elements.empty()) throw Unspecified("a window that holds only padding");
    return f(elements, padded_count);
  });
}

Array average_pool(const Call& call, const Array& x) {
  if (x.dtype == DType::i64) throw Unspecified("an average of integers");
  require_dtype(x.dtype, Dtypes::floating);
  const std::int64_t given = call.has("divisor_override") ? call.integer("divisor_override") : 1;
  if (given < 1 || given > (1 << 20))
    throw Unspecified("a divisor that is not positive, or is vast");
  return pool(call, x, {1, 1}, [&](Scalars elements, std::int64_t padded_count) {
    const std::int64_t count = call.flag("count_include_pad") ? padded_count : std::ssize(elements);
    return average(x, elements, call.has("divisor_override") ? given : count);
  });
}

Array max_pool(const Call& call, const Array& x) {
  require_dtype(x.dtype, Dtypes::real_numeric);
  return pool(call, x, per_axis(call, "dilation", 2, 1),
              [](Scalars elements, std::int64_t) { return largest(elements); });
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
          {"avg_pool2d", sliding(2, average_pool)},
          {"max_pool2d", sliding(2, max_pool)}};
}

}  // namespace assay::reference
