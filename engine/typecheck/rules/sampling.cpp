#include <cmath>

#include "assay/engine/typecheck/rules.hpp"

namespace assay::engine::types {
namespace {

Results interpolate(Inference& in) {
  Shaped y = in.first();
  require_dtype(y.dtype, Dtypes::floating);
  require_rank(y, 3, 5);
  const std::string& mode = in.step.argument("mode").as<std::string>();
  const std::int64_t rank = mode.starts_with("nearest") ? y.rank()
                            : mode == "linear"          ? 3
                            : mode == "trilinear"       ? 5
                                                        : 4;
  require_rank(y, rank, rank);
  const Shape sizes = in.integers("size");
  require(in.has("size") != in.has("scale_factor"), "it takes a size, or else a scale_factor");
  require(!in.has("size") || sizes.size() == 1 || std::ssize(sizes) == rank - 2,
          "a list has the wrong length");
  for (std::int64_t axis = 2; axis < rank; ++axis) {
    if (in.has("size")) {
      y.dims[axis] = in.size(sizes[(axis - 2) % std::ssize(sizes)]);
      continue;
    }
    const auto scaled = [factor =
                             as_double(in.step.argument("scale_factor").as<Number>())](Sizes n) {
      const double size = std::floor(static_cast<double>(n[0]) * factor);
      return size >= 1 && size < 0x1p62 ? static_cast<Wide>(size) : -1;
    };
    y.dims[axis] = in.derived({y.dims[axis]}, scaled, "a size is out of range");
  }
  return y;
}

Results grid_sample(Inference& in) {
  const Shaped x = in.first();
  Shaped y = in.operand("grid");
  require_dtype(x.dtype, Dtypes::floating);
  require_same_dtype(x, y);
  require_rank(x, 4, 5);
  require_rank(y, x.rank(), x.rank());
  in.equal(x, 0, y, 0);
  in.equal(y.dims.back(), in.size(x.rank() - 2));
  y.dims.pop_back();
  y.dims.insert(y.dims.begin() + 1, x.dims[1]);
  return y;
}

}  // namespace

void add_sampling_rules(TypeRules& rules) {
  rules.insert({{"interpolate", interpolate}, {"grid_sample", grid_sample}});
}

}  // namespace assay::engine::types
