// Padding with a constant, or with the tensor's own elements.

#include <algorithm>

#include "assay/engine/ops/casts.hpp"
#include "assay/engine/ops/creation.hpp"
#include "assay/engine/ops/indexing/places.hpp"
#include "assay/engine/ops/shape/windows.hpp"
#include "assay/engine/tensor/tabulate.hpp"

namespace assay::engine {
namespace {

/// The padding of one axis.
struct Margins {
  std::size_t axis;
  std::int64_t size, before, after, padded;

  std::int64_t first_kept() const { return -std::min<std::int64_t>(before, 0); }
  bool crops_too_much() const {
    return before < -size || after < -size ||
           first_kept() > size + std::min<std::int64_t>(after, 0);
  }
  std::int64_t kept() const { return size - first_kept() + std::min<std::int64_t>(after, 0); }
};

std::vector<Margins> margins_of(const Call& call, const Shape& shape, const Shape& widths) {
  call.require(widths.size() % 2 == 0 && widths.size() / 2 <= shape.size(),
               "it takes two widths for each padded axis");
  std::vector<Margins> all;
  for (std::size_t pair = 0; pair < widths.size() / 2; ++pair) {
    const std::size_t axis = shape.size() - 1 - pair;
    Margins m{axis, shape[axis], widths[2 * pair], widths[2 * pair + 1], 0};
    call.require(!__builtin_add_overflow(m.before, m.after, &m.padded) &&
                     !__builtin_add_overflow(m.padded, m.size, &m.padded),
                 "a size overflows");
    call.require(m.padded >= 0, "it crops more than there is");
    all.push_back(m);
  }
  return all;
}

Tensor constant_padded(const Call& call, Tensor x, const std::vector<Margins>& margins,
                       const Operand& value) {
  for (const Margins& m : margins) {
    call.require(!m.crops_too_much(), "it crops more than there is");
    x = sliced(x, m.axis, m.first_kept(), m.kept());
  }
  for (const Margins& m : margins) {
    if (m.before <= 0 && m.after <= 0) continue;
    require_fits(call, value, x.dtype());
    const auto border = [&](std::int64_t width) {
      Shape shape = x.shape();
      shape[m.axis] = std::max<std::int64_t>(width, 0);
      return broadcast_view(to(value.tensor(), x.dtype()), shape);
    };
    x = cat({border(m.before), x, border(m.after)}, static_cast<std::int64_t>(m.axis));
  }
  return x;
}

void check_margins(const Call& call, const Margins& m, Padding mode, bool is_only) {
  const std::int64_t widest = std::max(m.before, m.after);
  if (mode == Padding::reflect) call.require(widest < m.size, "a width must be below the size");
  if (mode == Padding::replicate || (mode == Padding::reflect && is_only)) {
    call.require(m.padded > 0, "it crops everything");
  }
  if (mode == Padding::circular) call.require(widest <= m.size, "a width cannot exceed the size");
}

/// Where position `i` of the padded axis comes from. Only a circle is cropped before it is padded.
std::int64_t origin(const Margins& m, Padding mode, std::int64_t i) {
  const std::int64_t last = m.size - 1;
  std::int64_t at = 0;
  if (__builtin_sub_overflow(i, m.before, &at)) return last;
  if (mode == Padding::replicate) return std::clamp<std::int64_t>(at, 0, last);
  if (mode == Padding::reflect) return at > last ? last - (at - last) : std::abs(at);
  return m.first_kept() + (at - m.first_kept() + m.kept()) % m.kept();
}

Tensor self_padded(const Call& call, const Tensor& x, const std::vector<Margins>& margins,
                   Padding mode) {
  const std::size_t unpadded = x.rank() - margins.size();
  call.require(!margins.empty() && margins.size() <= 3 && (unpadded == 1 || unpadded == 2),
               "this mode pads one to three axes, after one or two others");
  if (mode != Padding::circular) {
    call.require_defined(x.dtype() != DType::boolean, x.dtype());
    call.require(std::count(x.shape().begin() + (unpadded == 2 ? 1 : 0), x.shape().end(), 0) == 0,
                 "only the batch axis can be empty");
  }
  Shape shape = x.shape();
  for (const Margins& m : margins) {
    check_margins(call, m, mode, margins.size() == 1);
    shape[m.axis] = m.padded;
  }
  Places places = Places::corner(shape);
  if (places.is_empty()) return zeros(shape, x.dtype());
  for (const Margins& m : margins) {
    call.require(mode != Padding::circular ||
                     (!m.crops_too_much() && std::max(m.before, m.after) <= m.kept()),
                 "it would wrap around more than once");
    const auto position = [&](std::int64_t i) { return origin(m, mode, i); };
    places.redirect(m.axis, tabulate_positions(m.padded, position));
  }
  return read_at(x, places);
}

}  // namespace

Tensor pad(const Tensor& x, const Shape& widths, Padding mode, const std::optional<Number>& value) {
  const Call call{"pad", {x}};
  const std::vector<Margins> margins = margins_of(call, x.shape(), widths);
  // PyTorch passes the value as a double, whatever the dtype.
  call.require(!value || as_complex(*value).imag() == 0, "the value must be real");
  const double fill = value ? as_double(*value) : 0.0;
  if (mode == Padding::constant) return constant_padded(call, x, margins, fill);
  call.require(fill == 0, "only constant padding takes a value");
  return self_padded(call, x, margins, mode);
}

}  // namespace assay::engine
