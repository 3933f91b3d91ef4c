// Faults in how a kernel walks over memory.

#include <algorithm>

#include "assay/engine/engine.hpp"
#include "assay/mutants/faults/kinds.hpp"
#include "assay/mutants/rows.hpp"

namespace assay::mutants {
namespace {

using namespace engine;

/// Each element's place in row-major order.
Tensor places_of(const Tensor& x) { return reshape(arange(x.size()), x.shape()); }

/// Zero after the last whole vector, where there is one.
Map without_tail(std::int64_t width) {
  return [=](const Tensor& x) {
    return x.size() < width ? x : where(places_of(x) < x.size() / width * width, x, 0);
  };
}

Fold without_tail(std::size_t width, const Fold& fold) {
  return [=](Row row, Round round) {
    if (row.size() > width) row.resize(row.size() / width * width);
    return fold(row, round);
  };
}

Map without_column_tail(std::int64_t width) {
  return [=](const Tensor& x) {
    const std::int64_t columns = x.rank() == 0 ? 1 : x.shape().back();
    return columns < width ? x : where(arange(columns) < columns / width * width, x, 0);
  };
}

void ignore_strides(Literal& x) { x.layout.strides = Layout::dense(x.shape).strides; }

void ignore_offset(Literal& x) { x.layout.offset = 0; }

void assume_unit_inner_stride(Literal& x) {
  if (!x.shape.empty()) x.layout.strides.back() = 1;
}

void ignore_order_where_there_are_no_gaps(Literal& x) {
  if (x.layout.extent(x.shape) - x.layout.offset == x.size()) ignore_strides(x);
}

void ignore_expansion(Literal& x) {
  if (std::ranges::count(x.layout.strides, 0) > 0) ignore_strides(x);
}

void assume_packed_rows(Literal& x) {
  if (x.shape.size() == 2 && x.layout.strides[1] == 1) ignore_strides(x);
}

void ignore_channels_last(Literal& x) {
  if (x.shape.size() == 4 && x.layout.strides[1] == 1) ignore_strides(x);
}

Row restart_every_256(Row row, Round round) {
  for (std::size_t i = 1; i < row.size(); ++i) {
    if (i % 256 != 0) row[i] = round(row[i - 1] + row[i]);
  }
  return row;
}

Tensor first_block_again(const Tensor& y, std::int64_t block) {
  return y.size() <= block ? y : flatten(y)[places_of(y) % block];
}

Tensor softmax_by_blocks(const Call& call) {
  const auto dim = call.get<std::int64_t>("dim");
  Tensors blocks = split(call.x(), 1024, dim);
  for (Tensor& block : blocks) block = softmax(block, dim);
  return cat(blocks, dim);
}

}  // namespace

Mutants dropped_tails() {
  return {
      {"exp", "tail-of-8", with_result(without_tail(8))},
      {"add", "tail-of-16", with_result(without_tail(16))},
      {"mul", "tail-of-64", with_result(without_tail(64))},
      {"sigmoid", "gradient-tail-of-16", with_gradient(without_tail(16))},
      {"sum", "tail-of-32", folded(without_tail(32, sequential_sum))},
      {"amax", "tail-of-16", folded(without_tail(16, largest))},
      {"dot", "tail-of-8", with_operands(without_tail(8))},
      {"matmul", "column-tail-of-16", with_result(without_column_tail(16))},
      {"layer_norm", "column-tail-of-8", with_result(without_column_tail(8))},
  };
}

Mutants misread_layouts() {
  return {
      {.place = "neg", .change = "ignores-strides", .misread = ignore_strides},
      {.place = "gather", .change = "ignores-strides", .misread = ignore_strides},
      {.place = "tanh", .change = "ignores-offset", .misread = ignore_offset},
      {.place = "cat", .change = "ignores-offset", .misread = ignore_offset},
      {.place = "cumsum", .change = "unit-inner-stride", .misread = assume_unit_inner_stride},
      {.place = "softmax",
       .change = "transposed-as-dense",
       .misread = ignore_order_where_there_are_no_gaps},
      {.place = "sub", .change = "expanded-as-dense", .misread = ignore_expansion},
      {.place = "addmm", .change = "leading-dimension", .misread = assume_packed_rows},
      {.place = "conv2d", .change = "channels-last", .misread = ignore_channels_last},
      {.place = "group_norm", .change = "channels-last", .misread = ignore_channels_last},
  };
}

Mutants faults_above_a_size() {
  return {
      {"cumsum", "carry-lost-at-256", scanned(restart_every_256)},
      {"softmax", "blocks-of-1024", valued_as(softmax_by_blocks)},
      {"sin", "16-bit-index",
       with_result([](const Tensor& y) { return first_block_again(y, 32768); })},
      {"relu", "gradient-grid-of-4096",
       with_gradient([](const Tensor& g) { return first_block_again(g, 4096); })},
      {"mean", "count-in-8-bits", folded([](const Row& row, Round round) {
         return sequential_sum(row, round) /
                static_cast<double>(std::min<std::size_t>(row.size(), 255));
       })},
      {"argmax", "index-in-8-bits", [](const Call& call) { return Tensors{call.y() % 256}; }},
  };
}

}  // namespace assay::mutants
