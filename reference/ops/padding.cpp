#include <algorithm>

#include "assay/reference/array/promotion.hpp"
#include "assay/reference/ops/families.hpp"

namespace assay::reference {
namespace {

/// The position that a coordinate outside [0, n) reads. In constant mode it stays outside.
std::int64_t source_of(std::int64_t i, std::int64_t n, std::string_view mode) {
  if (mode == "reflect") return i < 0 ? -i : i >= n ? 2 * (n - 1) - i : i;
  if (mode == "replicate") return std::clamp<std::int64_t>(i, 0, n - 1);
  return mode == "circular" && n > 0 ? (i + n) % n : i;
}

/// A negative amount crops.
void check_amounts(std::int64_t before, std::int64_t after, std::int64_t n, std::string_view mode) {
  const std::int64_t most = mode == "reflect" ? n - 1 : mode == "circular" ? n : INT32_MAX;
  const bool fits = std::max(before, after) <= most && std::min(before, after) >= -INT32_MAX &&
                    n + before + after >= 0;
  require(fits, "pad.amount", "an axis of {} cannot be padded by {} and {} in mode {}", n, before,
          after, mode);
  const std::int64_t kept =
      n + std::min<std::int64_t>(before, 0) + std::min<std::int64_t>(after, 0);
  if (mode == "constant" ? kept < 0 : kept <= 0 || (mode == "circular" && kept < n)) {
    throw NotModelled("padding around an axis that is empty or cropped");
  }
}

/// The other modes take one to three axes, after a channel axis and perhaps a batch axis.
void check_image(const Call& call, const Array& x, std::int64_t axes) {
  require(axes >= 1 && axes <= 3 && (x.rank() == axes + 1 || x.rank() == axes + 2), "pad.rank",
          "{} axes of {} cannot be padded in this mode", axes, x.type());
  require(!call.has("value") || call.array("value").elements.front().ball().is_zero(), "pad.value",
          "only constant mode takes a value");
  if (call.choice("mode") == "circular") return;
  require_dtype(x.dtype, Dtypes::numeric);
  require(x.shape[x.rank() - axes - 1] > 0, "pad.rank", "{} has no channels", x.type());
}

/// PyTorch passes the value as a double.
Scalar filler(const Call& call, const Array& x) {
  if (!call.has("value")) return x.constant(0);
  const Array value = call.array("value");
  if (is_complex(value.dtype) || !value.elements.front().ball().re.fits(float_format(DType::f64)))
    throw NotModelled("a pad value that is no double");
  return fill_value(value, x.dtype);
}

/// The amounts come in pairs, from the last axis backwards.
Array pad(const Call& call) {
  const Array x = call.input();
  const Shape amounts = call.integers("pad");
  const std::string_view mode = call.choice("mode");
  const std::int64_t axes = std::ssize(amounts) / 2;
  require(amounts.size() % 2 == 0 && axes <= x.rank(), "pad.rank", "{} is no list of pairs for {}",
          shape_text(amounts), x.type());
  if (mode != "constant") check_image(call, x, axes);
  Shape shape = x.shape;
  for (std::int64_t k = 0; k < axes; ++k) {
    check_amounts(amounts[2 * k], amounts[2 * k + 1], shape.end()[-1 - k], mode);
    shape.end()[-1 - k] += amounts[2 * k] + amounts[2 * k + 1];
  }
  const Scalar value = filler(call, x);
  return tabulate(x, shape, [&](Index at) {
    for (std::int64_t k = 0; k < axes; ++k) {
      const std::int64_t axis = x.rank() - 1 - k;
      at[axis] = source_of(at[axis] - amounts[2 * k], x.shape[axis], mode);
      if (at[axis] < 0 || at[axis] >= x.shape[axis]) return value;
    }
    return x(at);
  });
}

}  // namespace

std::vector<Definition> padding_operators() { return {{"pad", pad}}; }

}  // namespace assay::reference
