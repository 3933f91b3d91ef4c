// Products of 8-bit floats, and the block formats.

#include <algorithm>

#include "assay/core/blocks.hpp"
#include "assay/reference/allowances/hooks.hpp"
#include "assay/reference/array/axes.hpp"
#include "assay/reference/array/broadcast.hpp"
#include "assay/reference/array/promotion.hpp"
#include "assay/reference/ops/families.hpp"
#include "assay/reference/ops/settings.hpp"
#include "assay/reference/scalar/arithmetic.hpp"
#include "assay/reference/scalar/casts.hpp"
#include "assay/reference/scalar/functions.hpp"

namespace assay::reference {
namespace {

/// y[i, j] = Σₖ (a[i, k]·scale_a[i]) · (b[k, j]·scale_b[j]), in f32. One scale may serve all.
Array scaled_mm(const Call& call) {
  const Array a = call.input(), b = call.array("mat2");
  require(a.rank() == 2 && b.rank() == 2 && a.shape[1] == b.shape[0], "matmul.inner",
          "the sizes of {} and {} differ", a.type(), b.type());
  const Array left = call.array("scale_a"), right = call.array("scale_b");
  const DType dtype = call.step.argument("out_dtype").as<DType>();
  const bool are_single = left.elements.size() == 1 && right.elements.size() == 1 &&
                          left.rank() <= 2 && right.rank() <= 2;
  if (!is_8_bit_float(a.dtype) || !is_8_bit_float(b.dtype) || left.dtype != DType::f32 ||
      right.dtype != DType::f32 || (dtype != DType::f32 && !is_16_bit_float(dtype)) ||
      !(are_single || (left.shape == Shape{a.shape[0], 1} && right.shape == Shape{1, b.shape[1]})))
    throw NotModelled(
        "other than 8-bit factors, f32 scales for all or by row and column, and a wider result");
  std::ranges::for_each(std::array{left, right}, specify_only_if_finite);
  const Array x = cast(a, DType::f32), w = cast(b, DType::f32);
  return tabulate({a.tape, dtype}, {a.shape[0], b.shape[1]}, [&](const Index& at) {
    const Scalar s = left.elements[are_single ? 0 : at[0]],
                 t = right.elements[are_single ? 0 : at[1]];
    Line terms;
    for (std::int64_t k = 0; k < a.shape[1]; ++k)
      terms.push_back((x({at[0], k}) * s) * (w({k, at[1]}) * t));
    return as_worked_in(total(x, terms), dtype);
  });
}

BlockFormat format_of(const Call& call) { return block_format_named(call.choice("format")); }

/// The shape of the scales of `x`.
Shape blocks_of(const Array& x) {
  require(x.rank() > 0 && x.shape.back() % block_length == 0, "blocks.size",
          "the last axis of {} is no multiple of {}", x.type(), block_length);
  Shape shape = x.shape;
  shape.back() /= block_length;
  return shape;
}

/// The whole number that is nearest to `x`. It is free where the ball holds a half.
Scalar nearest_code(Scalar x, DType dtype, const IntegerRange& range) {
  const auto code_of = [&](Width at) { return std::clamp<Width>(at, range.lowest, range.highest); };
  const Width reach = x.ball().allowance();
  const Width low = code_of(std::ceil(x.centre() - reach - 0.5L)),
              high = code_of(std::floor(x.centre() + reach + 0.5L));
  Ball code(Real::wide((low + high) / 2));
  code.slack = (high - low) / 2;
  return Scalar(&x.tape().record_unrounded(code, dtype));
}

/// The code of the e2m1 number that is nearest to `x`. At a tie, the back end's stands.
Real e2m1_code(Width x, std::optional<std::int64_t> claim) {
  const auto gap = [&](std::int64_t code) {
    return std::abs(x - e2m1_numbers[code % 8] * (code < 8 ? 1 : -1));
  };
  std::int64_t best = 0;
  for (std::int64_t code = 1; code < 16; ++code) best = gap(code) < gap(best) ? code : best;
  return Real::integer(claim && *claim >= 0 && *claim < 16 && gap(*claim) == gap(best) ? *claim
                                                                                       : best);
}

/// With m the first element of a block whose magnitude is the largest, the scale is |m|/127 in
/// q8_0, m/-8 in q4_0, and 2^(⌊log₂|m|⌋ - 2) in mxfp4. Codes are rounded before the scale is.
Results quantize(const Call& call) {
  const Array x = map(call.input(), fixed);
  require(x.dtype == DType::f32, "dtype", "it takes f32, not {}", name(x.dtype));
  specify_only_if_finite(x);
  const BlockFormat format = format_of(call);
  const BlockFacts& facts = facts_of(format);
  Array codes{x.tape, facts.codes, x.shape}, scales{x.tape, facts.scales, blocks_of(x)};
  const Literal* claimed = call.claimed(0);
  const std::vector<Number> claims =
      claimed != nullptr && claimed->dtype == codes.dtype && claimed->shape == x.shape
          ? claimed->values()
          : std::vector<Number>{};
  for (std::size_t first = 0; first < x.elements.size(); first += block_length) {
    const Scalars block = Scalars(x.elements).subspan(first, block_length);
    const Scalar m =
        std::ranges::max(block, {}, [](Scalar each) { return each.ball().magnitude(); });
    if (!m.ball().is_zero() && m.ball().magnitude() < 0x1p-118)
      throw NotModelled("a block whose scale has no inverse in f32");
    if (format == BlockFormat::mxfp4) {
      const int power = m.ball().is_zero() ? -127 : std::ilogb(m.centre()) - 2;
      scales.elements.push_back(scales.constant(power + 127));
      for (const Scalar each : block) {
        const auto claim =
            claims.empty() ? std::nullopt
                           : std::optional(std::get<std::int64_t>(claims[codes.elements.size()]));
        codes.elements.push_back(
            codes.constant(e2m1_code(std::ldexp(each.centre(), -power), claim)));
      }
      continue;
    }
    const Scalar d = format == BlockFormat::q8_0 ? abs(m) / 127.0 : -0.125 * m;
    scales.elements.push_back(cast(d, DType::f16));
    for (const Scalar each : block) {
      const Scalar steps = m.ball().is_zero() ? each : each / d;
      codes.elements.push_back(nearest_code(format == BlockFormat::q4_0 ? steps + 8.0 : steps,
                                            codes.dtype, facts.code_range));
    }
  }
  return std::vector{codes, scales};
}

Array dequantize(const Call& call) {
  const Array codes = call.array("codes"), scales = call.array("scales"),
              like{codes.tape, DType::f32};
  const BlockFormat format = format_of(call);
  const BlockFacts& facts = facts_of(format);
  require(codes.dtype == facts.codes && scales.dtype == facts.scales &&
              scales.shape == blocks_of(codes),
          "blocks.type", "{} has codes in {} and a scale in {} for each {} of them, not {} and {}",
          facts.name, name(facts.codes), name(facts.scales), block_length, codes.type(),
          scales.type());
  specify_only_if_finite(scales);
  std::size_t next = 0;
  return map(codes, DType::f32, [&](Scalar each) {
    const std::int64_t code = each.integer();
    const Scalar scale = scales.elements[next++ / block_length];
    if (code < facts.code_range.lowest || code > facts.code_range.highest ||
        (format == BlockFormat::mxfp4 && scale.integer() == 255))
      throw Undefined("a code or a scale that the format does not use");
    if (format != BlockFormat::mxfp4)
      return Real::integer(format == BlockFormat::q4_0 ? code - 8 : code) * cast(scale, DType::f32);
    return like.constant(Real(e2m1_numbers[code % 8] * (code < 8 ? 1 : -1))
                             .times_power_of_two(scale.integer() - 127));
  });
}

/// y[..., o] = Σₖ x[..., k] · w[o, k], where w is what the codes and scales stand for.
Array quantized_linear(const Call& call) {
  const Array x = call.input(), w = dequantize(call);
  require(x.dtype == DType::f32, "dtype", "it takes f32, not {}", name(x.dtype));
  require(x.rank() > 0 && w.rank() == 2 && x.shape.back() == w.shape[1], "matmul.inner",
          "the sizes of {} and {} differ", x.type(), w.type());
  Shape shape = x.shape;
  shape.back() = w.shape[0];
  return tabulate(x, shape, [&](const Index& at) {
    Line terms;
    Index in_x = at;
    for (in_x.back() = 0; in_x.back() < w.shape[1]; ++in_x.back())
      terms.push_back(x(in_x) * w({at.back(), in_x.back()}));
    return total(x, terms);
  });
}

}  // namespace

std::vector<Definition> narrow_operators() {
  return {{"scaled_mm", scaled_mm},
          {"quantize", quantize},
          {"dequantize", dequantize},
          {"quantized_linear", quantized_linear}};
}

}  // namespace assay::reference
