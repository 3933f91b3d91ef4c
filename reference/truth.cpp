#include "assay/reference/truth.hpp"

namespace assay::reference {

Number TrueElement::nearest(DType dtype) const {
  if (category(dtype) == Category::integer) return static_cast<std::int64_t>(value.real());
  return assay::nearest(dtype, std::complex<double>(value));
}

Literal TrueTensor::nearest() const {
  std::vector<Number> values;
  values.reserve(elements.size());
  for (const TrueElement& element : elements) values.push_back(element.nearest(dtype));
  return Literal::of(dtype, shape, values);
}

}  // namespace assay::reference
