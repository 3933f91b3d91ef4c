#pragma once

// Tensors to and from plain numbers, for tests.

#include <gmock/gmock.h>

#include <limits>
#include <string>
#include <vector>

#include "assay/engine/engine.hpp"

namespace assay::engine {

using Reals = std::vector<double>;

inline constexpr double inf = std::numeric_limits<double>::infinity();
inline constexpr double nan = std::numeric_limits<double>::quiet_NaN();

inline Tensor tensor(const Shape& shape, const Reals& values, DType dtype = DType::f64) {
  return from_literal(Literal::of(dtype, shape, std::vector<Number>(values.begin(), values.end())));
}

inline Tensor row(const Reals& values, DType dtype = DType::f64) {
  return tensor({std::ssize(values)}, values, dtype);
}

inline Reals reals(const Tensor& x) {
  Reals values;
  for (const Number& number : to_literal(x).values()) values.push_back(as_double(number));
  return values;
}

inline std::string type(const Tensor& x) { return type_text(x.dtype(), x.shape()); }

inline void expect_values(const Tensor& x, const Reals& expected) {
  EXPECT_THAT(reals(x), testing::Pointwise(testing::NanSensitiveDoubleEq(), expected));
}

}  // namespace assay::engine
