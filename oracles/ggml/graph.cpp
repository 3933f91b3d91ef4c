#include "assay/oracles/ggml/graph.hpp"

#include <ggml-alloc.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

namespace assay::oracles::ggml {
namespace {

std::array<std::int64_t, 4> four_sizes(const Shape& shape) {
  support_only_if(shape.size() <= 4, "ggml has four axes");
  std::array<std::int64_t, 4> sizes{1, 1, 1, 1};
  std::ranges::reverse_copy(shape, sizes.begin());
  return sizes;
}

}  // namespace

ggml_type type_of(DType dtype) {
  switch (dtype) {
    case DType::f32: return GGML_TYPE_F32;
    case DType::f16: return GGML_TYPE_F16;
    case DType::bf16: return GGML_TYPE_BF16;
    case DType::i32:
    case DType::i64: return GGML_TYPE_I32;
    default: throw Unsupported(fmt::format("ggml computes with no {}", name(dtype)));
  }
}

Graph::Graph(ggml_backend_t backend)
    : backend_(backend),
      context_(ggml_init({.mem_size = 1 << 20, .no_alloc = true})),
      graph_(ggml_new_graph(context_.get())) {}

std::string Graph::word_for(ggml_tensor* x) const {
  return x == nullptr ? "NULL" : fmt::format("t{}", std::ranges::find(made_, x) - made_.begin());
}

std::string Graph::word_for(float x) {
  if (std::isfinite(x)) return fmt::format("{:#}f", x);
  return std::isnan(x) ? "NAN" : x < 0 ? "-INFINITY" : "INFINITY";
}

std::string Graph::word_for(ggml_type type) {
  std::string word = fmt::format("GGML_TYPE_{}", ggml_type_name(type));
  std::ranges::transform(word, word.begin(), ::toupper);
  return word;
}

ggml_tensor* Graph::filled(ggml_type type, const Shape& shape, std::vector<std::byte> bytes) {
  const auto ne = four_sizes(shape);
  return contents
      .emplace_back(call(SPELLED(ggml_new_tensor_4d), type, ne[0], ne[1], ne[2], ne[3]),
                    std::move(bytes))
      .first;
}

Value Graph::input(const Literal& given) {
  const Literal x =
      given.dtype == DType::i64 ? Literal::of(DType::i32, given.shape, given.values()) : given;
  const ggml_type type = type_of(x.dtype);
  const std::int64_t bytes = byte_size(x.dtype), rank = std::ssize(x.shape);
  if (x.is_dense())
    return {filled(type, x.shape, {x.storage.begin(), x.storage.begin() + x.size() * bytes}),
            given.dtype, rank};
  // A view must have room for its elements as if they were dense.
  std::vector<std::byte> storage = x.storage;
  storage.resize(std::max<std::size_t>(storage.size(), (x.layout.offset + x.size()) * bytes),
                 std::byte{0xff});
  const auto ne = four_sizes(x.shape);
  std::array<std::size_t, 4> nb{};
  for (std::int64_t axis = 0; axis < 4; ++axis) {
    const std::size_t continued = axis == 0 ? bytes : nb[axis - 1] * ne[axis - 1];
    nb[axis] = ne[axis] == 1 ? continued : x.layout.strides[rank - 1 - axis] * bytes;
    support_only_if(nb[axis] > 0, "ggml has no stride of 0");
  }
  const std::int64_t length = std::ssize(storage) / bytes;
  ggml_tensor* view = call(SPELLED(ggml_view_4d), filled(type, {length}, std::move(storage)), ne[0],
                           ne[1], ne[2], ne[3], nb[1], nb[2], nb[3], x.layout.offset * bytes);
  if (std::exchange(view->nb[0], nb[0]) != nb[0])
    lines += fmt::format("  {}->nb[0] = {};\n", word_for(view), nb[0]);
  return {view, given.dtype, rank};
}

Value Graph::reshaped(const Value& x, const Shape& shape) {
  const auto ne = four_sizes(shape);
  return {call(SPELLED(ggml_reshape_4d), dense(x.tensor), ne[0], ne[1], ne[2], ne[3]), x.dtype,
          std::ssize(shape)};
}

ggml_tensor* Graph::exchanged(ggml_tensor* x, int a, int b) {
  std::array order{0, 1, 2, 3};
  std::swap(order.at(a), order.at(b));
  return a == b ? x : call(SPELLED(ggml_permute), x, order[0], order[1], order[2], order[3]);
}

ggml_tensor* Graph::product(ggml_tensor* a, ggml_tensor* b) {
  ggml_tensor* left = ggml_is_transposed(a) ? dense(a) : in_rows(a);
  // Models give it activations in f32 or f16.
  ggml_tensor* right =
      b->type == GGML_TYPE_BF16 ? call(SPELLED(ggml_cast), b, GGML_TYPE_F32) : in_rows(b);
  ggml_tensor* y = call(SPELLED(ggml_mul_mat), left, right);
  ggml_mul_mat_set_prec(y, GGML_PREC_F32);
  lines += fmt::format("  ggml_mul_mat_set_prec({}, GGML_PREC_F32);\n", word_for(y));
  return y;
}

ggml_tensor* Graph::output(ggml_tensor* y) {
  y = dense(y);
  for (; checked_ < made_.size(); ++checked_) {
    const ggml_tensor* node = made_[checked_];
    if (node->op != GGML_OP_NONE && !ggml_backend_supports_op(backend_, node))
      throw Unsupported(fmt::format("the device has no {} for these {} tensors", ggml_op_desc(node),
                                    ggml_type_name(node->src[0]->type)));
  }
  // A device may fuse a node away unless it is an output.
  ggml_set_output(y);
  ggml_build_forward_expand(graph_, y);
  lines += fmt::format("  ggml_set_output({0});\n  ggml_build_forward_expand(graph, {0});\n",
                       word_for(y));
  return y;
}

void Graph::place_tensors(Buffers& buffers) {
  const std::size_t size = std::bit_ceil(ggml_backend_alloc_ctx_tensors_from_buft_size(
      context_.get(), ggml_backend_get_default_buffer_type(backend_)));
  ggml_backend_buffer_ptr& buffer = buffers[size];
  if (!buffer) buffer.reset(ggml_backend_alloc_buffer(backend_, size));
  if (!buffer) throw std::runtime_error("ggml could not allocate the tensors");
  // What a kernel leaves unwritten is NaN. Vulkan's way to clear a buffer sets one byte in four.
  const std::vector<std::byte> unwritten(size, std::byte{0xff});
  ggml_tallocr room = ggml_tallocr_new(buffer.get());
  for (ggml_tensor* x = ggml_get_first_tensor(context_.get()); x != nullptr;
       x = ggml_get_next_tensor(context_.get(), x)) {
    if (x->view_src != nullptr) {
      ggml_backend_view_init(x);
    } else {
      ggml_tallocr_alloc(&room, x);
      ggml_backend_tensor_set(x, unwritten.data(), 0, ggml_nbytes(x));
    }
  }
}

void Graph::run(Buffers& buffers) {
  // A kernel that writes past its result would otherwise break some later case.
  const std::vector<std::byte> unwritten(1 << 16, std::byte{0xff});
  ggml_tensor* guard = ggml_new_tensor_1d(context_.get(), GGML_TYPE_I8, std::ssize(unwritten));
  place_tensors(buffers);
  for (const auto& [tensor, bytes] : contents)
    ggml_backend_tensor_set(tensor, bytes.data(), 0, bytes.size());
  if (const ggml_status status = ggml_backend_graph_compute(backend_, graph_);
      status != GGML_STATUS_SUCCESS)
    throw std::runtime_error(ggml_status_to_string(status));
  if (bytes_of(guard) != unwritten) throw std::runtime_error("a kernel wrote past the last tensor");
}

std::vector<std::byte> Graph::bytes_of(const ggml_tensor* dense) {
  std::vector<std::byte> bytes(ggml_row_size(dense->type, ggml_nelements(dense)));
  ggml_backend_tensor_get(dense, bytes.data(), 0, bytes.size());
  return bytes;
}

}  // namespace assay::oracles::ggml
