// A block is its scale and then its codes. Two codes of 4 bits share a byte: j low, and j + 16
// high.

#include <cstring>
#include <numeric>

#include "assay/oracles/ggml/operators.hpp"

namespace assay::oracles::ggml {
namespace {

ggml_type block_type(BlockFormat format) {
  return std::array{GGML_TYPE_Q8_0, GGML_TYPE_Q4_0,
                    GGML_TYPE_MXFP4}[static_cast<std::size_t>(format)];
}

Value packed(const Call& c) {
  const auto dense = [&](const char* parameter) {
    const Input* input = c.program.find_input(c.step.argument(parameter).as<Name>().text);
    support_only_if(input != nullptr, "codes or scales that are no inputs");
    return input->literal.dense();
  };
  const Literal codes = dense("codes"), scales = dense("scales");
  const std::int64_t width = byte_size(scales.dtype);
  const bool halves = format_of(c.step) != BlockFormat::q8_0;
  std::vector<std::byte> blocks;
  for (std::int64_t block = 0; block < scales.size(); ++block) {
    blocks.insert(blocks.end(), scales.storage.begin() + block * width,
                  scales.storage.begin() + (block + 1) * width);
    const std::byte* own = &codes.storage[block * block_length];
    for (std::int64_t j = 0; j < (halves ? 16 : 32); ++j)
      blocks.push_back(halves ? own[j] | own[j + 16] << 4 : own[j]);
  }
  return {c.graph.filled(block_type(format_of(c.step)), codes.shape, std::move(blocks)), DType::f32,
          std::ssize(codes.shape)};
}

Value quantize(const Call& c) {
  return c.first().with(c.graph.call(SPELLED(ggml_cast), c.graph.dense(c.first().tensor),
                                     block_type(format_of(c.step))));
}

/// As models read their embeddings.
Value dequantize(const Call& c) {
  const Value w = packed(c);
  std::vector<Number> rows(ggml_nrows(w.tensor));
  for (std::int64_t row = 0; row < std::ssize(rows); ++row) rows[row] = row;
  ggml_tensor* matrix = c.graph.reshaped(w, {std::ssize(rows), w.tensor->ne[0]}).tensor;
  ggml_tensor* all = c.graph.input(Literal::of(DType::i32, {std::ssize(rows)}, rows)).tensor;
  return c.graph.reshaped(w.with(c.graph.call(SPELLED(ggml_get_rows), matrix, all)), w.shape());
}

Value quantized_linear(const Call& c) {
  const Value x = c.first();
  return x.with(c.graph.product(packed(c).tensor, x.tensor));
}

}  // namespace

BlockFormat format_of(const Step& step) {
  return block_format_named(step.argument("format").as<std::string>());
}

std::vector<Literal> unpacked(BlockFormat format, const Shape& shape,
                              const std::vector<std::byte>& blocks) {
  Shape counts = shape;
  counts.back() /= block_length;
  Literal codes{facts_of(format).codes, shape, Layout::dense(shape)},
      scales{facts_of(format).scales, counts, Layout::dense(counts)};
  const std::int64_t width = byte_size(scales.dtype);
  const auto size = static_cast<std::int64_t>(ggml_type_size(block_type(format)));
  for (auto block = blocks.begin(); block != blocks.end(); block += size) {
    scales.storage.insert(scales.storage.end(), block, block + width);
    for (std::int64_t j = 0; j < block_length; ++j) {
      codes.storage.push_back(format == BlockFormat::q8_0
                                  ? block[width + j]
                                  : block[width + j % 16] >> (j / 16 * 4) & std::byte{15});
    }
  }
  return {codes, scales};
}

std::vector<Operator> block_operators() {
  return {{"quantize", quantize},
          {"dequantize", dequantize, {DType::f32, DType::f16}},
          {"quantized_linear", quantized_linear, {DType::f32, DType::f16}}};
}

}  // namespace assay::oracles::ggml
