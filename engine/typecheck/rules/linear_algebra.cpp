#include "assay/engine/solver/relations.hpp"
#include "assay/engine/typecheck/rules.hpp"

namespace assay::engine::types {
namespace {

Shaped square(Inference& in) {
  Shaped a = in.first();
  require_dtype(a.dtype, Dtypes::inexact);
  require(!is_16_bit_float(part_dtype(a.dtype)), "it takes no 16-bit numbers");
  require_rank(a, 2);
  in.equal(a, a.rank() - 2, a, a.rank() - 1);
  return a;
}

Shaped without_last(Shaped x, std::int64_t axes) {
  x.dims.erase(x.dims.end() - axes, x.dims.end());
  return x;
}

Results quotient(Inference& in) {
  const Shaped a = square(in);
  const Shaped b = in.operand("B");
  require_same_dtype(a, b);
  require_rank(b, 2);
  in.equal(a, a.rank() - 1, b, b.rank() - (in.flag("left") ? 2 : 1));
  Dims dims = in.broadcast({without_last(a, 2), without_last(b, 2)});
  dims.insert(dims.end(), b.dims.end() - 2, b.dims.end());
  return {a.dtype, dims};
}

/// B is a batch of vectors if it has the shape of A without its last axis.
Results solve(Inference& in) {
  const Shaped a = square(in);
  const Shaped b = in.operand("B");
  const Shaped vectors = without_last(a, 1);
  if (b.rank() != 1 && b.dims != vectors.dims) {
    if (b.rank() == vectors.rank() && !(constants_of(b.dims) && constants_of(vectors.dims)))
      throw Undetermined();
    return quotient(in);
  }
  require_same_dtype(a, b);
  require(in.flag("left"), "a vector must be on the right of the matrix");
  in.equal(a, a.rank() - 1, b, b.rank() - 1);
  return vectors;
}

}  // namespace

void add_linear_algebra_rules(TypeRules& rules) {
  add_rows(rules, {{{"inv", "cholesky"}, square},
                   {{"det"}, [](Inference& in) { return without_last(square(in), 2); }},
                   {{"solve"}, solve},
                   {{"solve_triangular"}, quotient}});
}

}  // namespace assay::engine::types
