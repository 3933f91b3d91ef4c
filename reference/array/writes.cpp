#include "assay/reference/array/writes.hpp"

#include "assay/reference/array/promotion.hpp"
#include "assay/reference/scalar/arithmetic.hpp"

namespace assay::reference {

Array positions_of(const Array& x) {
  std::int64_t next = 0;
  return map(x, DType::i64,
             [&](Scalar) { return x.tape->constant(DType::i64, Real::integer(next++)); });
}

Array written(const Array& x, const Array& positions, const Array& values, const Merge& merge) {
  std::vector<std::vector<Scalar>> sent(x.elements.size());
  for_each_index(positions.shape,
                 [&](const Index& at) { sent[positions(at).integer()].push_back(values(at)); });
  Array y = x;
  for (std::size_t i = 0; i < sent.size(); ++i) {
    if (!sent[i].empty()) y.elements[i] = merge(x.elements[i], sent[i]);
  }
  return y;
}

Scalar overwrite(Scalar, Scalars sent) {
  if (sent.size() > 1) throw Undefined("two writes to one position");
  return sent.front();
}

Scalar add_to(Scalar old, Scalars sent) {
  require_dtype(old.dtype(), Dtypes::any);
  std::vector<Scalar> terms(sent.begin(), sent.end());
  terms.push_back(old);
  return sum(terms);
}

}  // namespace assay::reference
