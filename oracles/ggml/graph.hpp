#pragma once

// One ggml graph. Every call that builds it is also written down as C.

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <ggml-backend.h>
#include <ggml-cpp.h>

#include <map>

#include "assay/oracles/backend.hpp"

/// A function of ggml, and its name.
#define SPELLED(function) #function, function

namespace assay::oracles::ggml {

struct Unsupported : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// An assertion that failed while the graph was built.
struct Refused : std::runtime_error {
  using std::runtime_error::runtime_error;
};

inline void support_only_if(bool holds, const char* otherwise) {
  if (!holds) throw Unsupported(otherwise);
}

/// ggml counts axes from the last, and has four in every tensor.
struct Value {
  ggml_tensor* tensor;
  DType dtype;
  std::int64_t rank;

  Shape shape() const {
    return {std::make_reverse_iterator(tensor->ne + rank), std::make_reverse_iterator(tensor->ne)};
  }
  /// ggml's axis for a dim.
  int axis(std::int64_t dim) const {
    return rank == 0 ? 0 : static_cast<int>(dim < 0 ? -1 - dim : rank - 1 - dim);
  }
  Value with(ggml_tensor* other) const { return {other, dtype, rank}; }
};

/// Indices are i32 in ggml.
ggml_type type_of(DType dtype);

/// A device's buffers, by size. They last from graph to graph, as a model's do. Mesa 22's software
/// driver writes to a buffer that an earlier graph has freed, which would break innocent cases.
using Buffers = std::map<std::size_t, ggml_backend_buffer_ptr>;

class Graph {
 public:
  explicit Graph(ggml_backend_t backend);

  template <class... Parameters>
  ggml_tensor* call(std::string_view name, ggml_tensor* (*function)(ggml_context*, Parameters...),
                    std::type_identity_t<Parameters>... arguments) {
    ggml_tensor* result = function(context_.get(), arguments...);
    const std::array<std::string, sizeof...(arguments)> words{word_for(arguments)...};
    lines += fmt::format("  struct ggml_tensor* t{} = {}(ctx, {});\n", made_.size(), name,
                         fmt::join(words, ", "));
    return made_.emplace_back(result);
  }

  /// A tensor of these sizes, which holds these bytes when the graph runs.
  ggml_tensor* filled(ggml_type type, const Shape& shape, std::vector<std::byte> bytes);
  /// With its own strides.
  Value input(const Literal& literal);
  /// Kernels check strides that ggml_is_contiguous does not, such as those of an axis of size 1.
  ggml_tensor* dense(ggml_tensor* x) {
    return ggml_is_contiguous(x) && !ggml_is_permuted(x) && x->nb[0] == ggml_type_size(x->type)
               ? x
               : call(SPELLED(ggml_cont), x);
  }
  /// Most kernels take any strides between rows, and none within one.
  ggml_tensor* in_rows(ggml_tensor* x) {
    return x->nb[0] == ggml_type_size(x->type) ? x : call(SPELLED(ggml_cont), x);
  }
  Value reshaped(const Value& x, const Shape& shape);
  /// With ggml's axes `a` and `b` exchanged.
  ggml_tensor* exchanged(ggml_tensor* x, int a, int b);
  /// A product that adds up in f32, as ggml does only when asked.
  ggml_tensor* product(ggml_tensor* a, ggml_tensor* b);

  /// Adds a dense copy of `y` to the graph. Throws Unsupported if the device lacks a node on the
  /// way.
  ggml_tensor* output(ggml_tensor* y);
  void run(Buffers& buffers);
  static std::vector<std::byte> bytes_of(const ggml_tensor* dense);

  std::string word_for(ggml_tensor* x) const;
  static std::string word_for(float x);
  /// The calls so far, and the tensors that are filled before it runs.
  std::string lines;
  std::vector<std::pair<ggml_tensor*, std::vector<std::byte>>> contents;

 private:
  void place_tensors(Buffers& buffers);
  static std::string word_for(ggml_type type);
  template <class Whole>
  static std::string word_for(Whole x) {
    return std::to_string(static_cast<std::int64_t>(x));
  }

  ggml_backend_t backend_;
  ggml_context_ptr context_;
  ggml_cgraph* graph_;
  std::vector<ggml_tensor*> made_;
  std::size_t checked_ = 0;
};

}  // namespace assay::oracles::ggml
