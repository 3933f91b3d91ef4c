#include <gtest/gtest.h>

#include <cmath>

#include "assay/core/number.hpp"

namespace assay {
namespace {

TEST(ByteFloats, EveryPatternSurvivesDecoding) {
  for (const DType dtype : {DType::f8e4m3, DType::f8e5m2}) {
    for (int bits = 0; bits < 256; ++bits) {
      std::byte stored{static_cast<unsigned char>(bits)}, again{};
      const Number value = decode(dtype, &stored);
      encode(dtype, value, &again);
      EXPECT_TRUE(again == stored || std::isnan(as_double(value))) << name(dtype) << bits;
    }
  }
}

TEST(ByteFloats, EndWhereTheirSpecificationSays) {
  EXPECT_EQ(float_format(DType::f8e4m3).largest(), 448);
  EXPECT_EQ(float_format(DType::f8e4m3).smallest_subnormal(), 0x1p-9);
  EXPECT_EQ(float_format(DType::f8e5m2).largest(), 57344);
  EXPECT_EQ(as_double(nearest(DType::f8e4m3, 464.0)), 448);
  EXPECT_TRUE(std::isnan(as_double(nearest(DType::f8e4m3, 465.0))));
  EXPECT_TRUE(std::isinf(as_double(nearest(DType::f8e5m2, 61440.0))));
}

}  // namespace
}  // namespace assay
