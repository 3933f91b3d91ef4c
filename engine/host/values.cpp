#include "assay/engine/host/values.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "assay/engine/ops/shape.hpp"
#include "assay/engine/tensor/error.hpp"
#include "assay/engine/tensor/size_limit.hpp"

namespace assay::engine {
namespace {

Number only_element(const Call& call, const Tensor& x) {
  call.require(x.size() == 1, "it needs exactly one element");
  return decode(x.dtype(), x.data());
}

}  // namespace

void host::refuse_ragged(std::int64_t first_length, std::int64_t length) {
  throw Error(fmt::format("from_host: ragged lists, of lengths {} and {}", first_length, length));
}

Tensor host::readable(const Tensor& x, DType dtype, std::size_t rank) {
  const Call call{"to_host", {x}};
  if (x.dtype() != dtype) {
    call.refuse(
        fmt::format("{} cannot be read as {}; cast it first", name(x.dtype()), name(dtype)));
  }
  if (x.rank() != rank) {
    call.refuse(fmt::format("rank {} cannot be read as a value of rank {}", x.rank(), rank));
  }
  // An empty tensor can still be a great many empty vectors.
  const std::int64_t leaves = element_count({x.shape().begin(), std::ranges::find(x.shape(), 0)});
  const std::int64_t leaf_bytes = x.size() == 0 ? std::int64_t{sizeof(Shape)} : byte_size(dtype);
  if (leaves > size_limit() / leaf_bytes) refuse_size(type_text(dtype, x.shape()));
  return contiguous(x.detached());
}

Number item(const Tensor& x) { return only_element({"item", {x}}, x); }

double to_double(const Tensor& x) {
  const Call call{"to_double", {x}};
  call.require_defined(!is_complex(x.dtype()), x.dtype());
  return as_double(only_element(call, x));
}

}  // namespace assay::engine
