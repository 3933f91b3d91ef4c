#include "assay/engine/ops/shape.hpp"

#include "assay/engine/program/tables.hpp"

namespace assay::engine {
namespace {

Tensor squeeze_step(const Tensor& x, const std::optional<Shape>& dims) {
  return dims ? squeeze(x, *dims) : squeeze(x);
}

std::vector<Tensor> split_step(const Tensor& x, const Argument& lengths, std::int64_t dim) {
  if (lengths.is_integer()) return split(x, lengths.as_integer(), dim);
  return split_with_sizes(x, lengths.as_integers(), dim);
}

}  // namespace

Bindings shape_table() {
  return {
      {"reshape", reshape},
      {"permute", permute},
      {"flip", flip},
      {"transpose", transpose},
      {"squeeze", squeeze_step},
      {"unsqueeze", unsqueeze},
      {"expand", expand},
      {"flatten", flatten},
      {"narrow", narrow},
      {"select", select},
      {"diagonal", diagonal},
      {"unfold", unfold},
      {"roll", roll},
      {"repeat", repeat},
      {"cat", cat},
      {"stack", stack},
      {"split", split_step},
      {"pad", pad},
      {"tril", tril},
      {"triu", triu},
      {"contiguous", contiguous},
      {"pixel_shuffle", pixel_shuffle},
  };
}

}  // namespace assay::engine
