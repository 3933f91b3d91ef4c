#include "assay/engine/ops/reductions.hpp"

#include <numeric>

#include "assay/engine/program/tables.hpp"

namespace assay::engine {
namespace {

/// Without `dim` there is one result, and with it there are two.
template <Tensor (*whole)(const Tensor&), Selection (*along)(const Tensor&, std::int64_t, bool)>
std::vector<Tensor> choose(const Tensor& x, std::optional<std::int64_t> dim, bool keepdim) {
  if (dim) return along(x, *dim, keepdim);
  if (keepdim) throw Error("keepdim needs a dim");
  return {whole(x)};
}

/// None means every axis, and an empty list means none.
template <Tensor (*over)(const Tensor&, const Shape&, bool)>
Tensor quantify(const Tensor& x, const std::optional<Shape>& dims, bool keepdim) {
  Shape every(x.rank());
  std::iota(every.begin(), every.end(), 0);
  return over(x, dims.value_or(every), keepdim);
}

}  // namespace

Bindings reductions_table() {
  return {
      {"sum", sum},
      {"mean", mean},
      {"prod", prod},
      {"amax", amax},
      {"amin", amin},
      {"max", choose<max, max>},
      {"min", choose<min, min>},
      {"median", choose<median, median>},
      {"argmax", argmax},
      {"argmin", argmin},
      {"any", quantify<any>},
      {"all", quantify<all>},
      {"var", var},
      {"std", stddev},
      {"vector_norm", vector_norm},
      {"logsumexp", logsumexp},
      {"nansum", nansum},
      {"nanmean", nanmean},
  };
}

}  // namespace assay::engine
