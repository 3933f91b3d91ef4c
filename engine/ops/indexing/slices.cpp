// Operators that pick whole slices by a vector of positions.

#include <utility>

#include "assay/engine/ops/binary.hpp"
#include "assay/engine/ops/casts.hpp"
#include "assay/engine/ops/indexing.hpp"
#include "assay/engine/ops/indexing/places.hpp"
#include "assay/engine/ops/shape.hpp"
#include "assay/engine/ops/shape/windows.hpp"
#include "assay/engine/tensor/reader.hpp"

namespace assay::engine {
namespace {

/// PyTorch does not always check positions whose slices are empty.
enum class Checked { always, if_used };

/// Places in `at_least_vector(x)`.
Places slices(const Call& call, const Tensor& x, std::int64_t dim, const Tensor& index,
              Negatives negatives, Checked checked) {
  const std::size_t axis = axis_of(call, dim, x.rank());
  require_positions_dtype(call, index);
  call.require(index.rank() <= 1, "the index must be a vector");
  Shape shape = at_least_vector(x).shape();
  const std::int64_t size = std::exchange(shape[axis], index.size());
  Places places = Places::corner(shape);
  if (checked == Checked::always || !places.is_empty()) {
    places.redirect(axis, checked_positions(call, flatten(index), size, negatives));
  }
  return places;
}

}  // namespace

Tensor index_select(const Tensor& x, std::int64_t dim, const Tensor& index) {
  const Call call{"index_select", {x, index}};
  const Places places = slices(call, x, dim, index, Negatives::refused, Checked::always);
  if (x.rank() > 0) return read_at(x, places);
  call.require(index.size() == 1, "rank 0 takes exactly one position");
  return x;
}

Tensor index_add(const Tensor& x, std::int64_t dim, const Tensor& index, const Tensor& source,
                 const Number& alpha) {
  const Call call{"index_add", {x, index, source}};
  const Places places = slices(call, x, dim, index, Negatives::refused, Checked::if_used);
  call.require(source.dtype() == x.dtype(), "the source must have the input's dtype");
  call.require(source.rank() == x.rank() && at_least_vector(source).shape() == places.shape,
               "the source must have one of the input's slices for each position");
  const Operand factor = alpha;
  require_fits(call, factor, x.dtype());
  const DType wide = accumulating_dtype(x.dtype());
  const Tensor terms = as_complex(alpha) == 1.0
                           ? source
                           : to(source, wide) * to(to(factor.tensor(), x.dtype()), wide);
  return reshape(add_at(at_least_vector(x), places, terms), x.shape());
}

Tensor index_fill(const Tensor& x, std::int64_t dim, const Tensor& index, const Operand& value) {
  const Call call{"index_fill", {x, index, value}};
  call.require(index.dtype() == DType::i64, "positions must be i64");
  call.require(value.tensor().rank() == 0, "the value must have rank 0");
  call.require(is_complex(x.dtype()) || !is_complex(value.dtype()),
               "a complex value needs a complex input");
  require_fits(call, decode(value.dtype(), value.tensor().data()), x.dtype());
  const Places places = slices(call, x, dim, index, Negatives::wrapped, Checked::if_used);
  return reshape(write_at(at_least_vector(x), places, value), x.shape());
}

}  // namespace assay::engine
