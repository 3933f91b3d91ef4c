#include "assay/engine/ops/narrow.hpp"

#include "assay/engine/host/values.hpp"
#include "assay/engine/ops/binary.hpp"
#include "assay/engine/ops/casts.hpp"
#include "assay/engine/ops/indexing.hpp"
#include "assay/engine/ops/layers.hpp"
#include "assay/engine/ops/logic.hpp"
#include "assay/engine/ops/products.hpp"
#include "assay/engine/ops/reductions.hpp"
#include "assay/engine/ops/scans.hpp"
#include "assay/engine/ops/shape.hpp"
#include "assay/engine/ops/ternary.hpp"
#include "assay/engine/ops/unary.hpp"

namespace assay::engine {
namespace {

/// [..., blocks, 32]
Tensor in_blocks(const Call& call, const Tensor& x) {
  call.require(x.rank() > 0 && x.shape().back() % block_length == 0,
               "the last axis is no multiple of 32");
  Shape shape = x.shape();
  shape.back() /= block_length;
  shape.push_back(block_length);
  return reshape(x, shape);
}

Tensor e2m1_table() { return from_host(std::vector(e2m1_numbers.begin(), e2m1_numbers.end())); }

}  // namespace

Tensor scaled_mm(const Tensor& a, const Tensor& b, const Tensor& scale_a, const Tensor& scale_b,
                 DType out_dtype) {
  const Call call{"scaled_mm", {a, b, scale_a, scale_b}};
  call.require(
      a.rank() == 2 && b.rank() == 2 && is_8_bit_float(a.dtype()) && is_8_bit_float(b.dtype()),
      "it multiplies two matrices of 8-bit floats");
  const Tensor product = matmul(to(a, DType::f64), to(b, DType::f64));
  return to(
      product * expand(widest(scale_a), product.shape()) * expand(widest(scale_b), product.shape()),
      out_dtype);
}

std::vector<Tensor> quantize(const Tensor& x, BlockFormat format) {
  const Call call{"quantize", {x}};
  call.require_defined(x.dtype() == DType::f32, x.dtype());
  const Tensor blocks = widest(in_blocks(call, x.detached()));
  const Tensor peak = take_along_dim(blocks, argmax(abs(blocks), -1, true), -1);
  const auto results = [&](const Tensor& codes, const Tensor& scales) {
    const BlockFacts& facts = facts_of(format);
    return std::vector{
        to(reshape(clamp(codes, facts.code_range.lowest, facts.code_range.highest), x.shape()),
           facts.codes),
        to(select(scales, -1, 0), facts.scales)};
  };
  if (format == BlockFormat::mxfp4) {
    const Tensor power = maximum(floor(log2(abs(peak))) - 2, -127), table = e2m1_table();
    const Tensor halfway = (narrow(table, 0, 0, 7) + narrow(table, 0, 1, 7)) / 2;
    const Tensor size = abs(blocks) / exp2(power), low = searchsorted(halfway, size);
    // At a tie, the even code.
    const Tensor code = where(eq(low % 2, 0), low, searchsorted(halfway, size, false, true));
    return results(code + 8 * (blocks < 0), power + 127);
  }
  const Tensor scale = format == BlockFormat::q8_0 ? abs(peak) / 127 : peak / -8;
  const Tensor steps = blocks / where(eq(scale, 0), 1, scale);
  return results(format == BlockFormat::q8_0 ? round(steps) : floor(steps + 8.5), scale);
}

Tensor dequantize(const Tensor& codes, const Tensor& scales, BlockFormat format) {
  const Call call{"dequantize", {codes, scales}};
  const Tensor blocks = to(in_blocks(call, codes), DType::i64),
               each = unsqueeze(widest(scales), -1);
  call.require(codes.dtype() == facts_of(format).codes && scales.dtype() == facts_of(format).scales,
               "the dtypes are not the format's");
  call.require(scales.shape() == Shape(blocks.shape().begin(), blocks.shape().end() - 1),
               "it needs one scale for each block");
  const Tensor values = format == BlockFormat::mxfp4
                            ? e2m1_table()[blocks % 8] * where(blocks < 8, 1, -1) * exp2(each - 127)
                            : (blocks - (format == BlockFormat::q4_0 ? 8 : 0)) * each;
  return to(reshape(values, codes.shape()), DType::f32);
}

Tensor quantized_linear(const Tensor& x, const Tensor& codes, const Tensor& scales,
                        BlockFormat format) {
  return linear(x, dequantize(codes, scales, format));
}

}  // namespace assay::engine
