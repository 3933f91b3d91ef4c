#include <algorithm>

#include "assay/engine/tensor/promotion.hpp"
#include "assay/engine/typecheck/rules.hpp"

namespace assay::engine::types {
namespace {

Shaped batch_of(const Shaped& x) {
  return {x.dtype, {x.dims.begin(), x.dims.end() - std::min<std::int64_t>(x.rank(), 2)}};
}

/// A vector is a row on the left and a column on the right, and that axis is dropped.
Shaped product_of(Inference& in, const Shaped& a, const Shaped& b) {
  require_rank(a, 1);
  require_rank(b, 1);
  require_same_dtype(a, b);
  require_dtype(a.dtype, Dtypes::numeric);
  in.equal(a, a.rank() - 1, b, std::max<std::int64_t>(b.rank() - 2, 0));
  Shaped c{a.dtype, in.broadcast({batch_of(a), batch_of(b)})};
  if (a.rank() > 1) c.dims.push_back(a.dims[a.rank() - 2]);
  if (b.rank() > 1) c.dims.push_back(b.dims.back());
  return c;
}

Shaped of_rank(const Inference& in, std::size_t parameter, std::int64_t rank) {
  Shaped x = in.of(in.step.arguments[parameter]);
  require_rank(x, rank, rank);
  return x;
}

Results matmul(Inference& in) { return product_of(in, in.first(), in.operand("other")); }
Results dot(Inference& in) { return product_of(in, of_rank(in, 0, 1), of_rank(in, 1, 1)); }

Results outer(Inference& in) {
  const Shaped a = of_rank(in, 0, 1);
  const Shaped b = of_rank(in, 1, 1);
  return {promote(a.dtype, b.dtype), {a.dims.front(), b.dims.front()}};
}

/// The batches of these do not broadcast.
TypeRule added_product(std::int64_t left_rank, std::int64_t right_rank) {
  return [=](Inference& in) -> Results {
    const Shaped a = of_rank(in, 1, left_rank);
    Shaped b = of_rank(in, 2, right_rank);
    if (left_rank == 3) {
      in.equal(a, 0, b, 0);
      b.dims.front() = a.dims.front();
    }
    const Shaped c = product_of(in, a, b);
    require_same_dtype(in.first(), c);
    in.broadcast_to(in.first(), c);
    return c;
  };
}

Results trace(Inference& in) {
  require_dtype(of_rank(in, 0, 2).dtype, Dtypes::numeric);
  return {as_total(in.first().dtype), {}};
}

}  // namespace

void add_product_rules(TypeRules& rules) {
  rules.insert({{"matmul", matmul},
                {"dot", dot},
                {"outer", outer},
                {"addmm", added_product(2, 2)},
                {"addmv", added_product(2, 1)},
                {"baddbmm", added_product(3, 3)},
                {"trace", trace}});
}

}  // namespace assay::engine::types
