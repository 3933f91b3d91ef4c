#include "assay/oracles/samples/comparison.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <deque>
#include <random>

namespace assay::oracles {
namespace {

/// The truth is e^x on a range, and a right answer is off by a few roundings of f32.
class LoneComparison : public testing::Test {
 protected:
  LoneComparison() {
    for (int i = 0; i < 200; ++i) truth_.push_back(std::exp(i / 5.0 - 20));
  }

  std::vector<double> rounded(int seed, double width = 1) const {
    std::mt19937 random(seed);
    std::vector<double> values = truth_;
    for (double& x : values)
      x *= 1 + width * 0x1p-22 * (static_cast<double>(random()) / 0x1p31 - 1);
    return values;
  }

  Array array_of(DType dtype, const std::vector<double>& values) {
    std::vector<double>& room = memory_.emplace_back(values.size());
    Array array{
        &Encoding::of(dtype), {std::ssize(values)}, reinterpret_cast<std::byte*>(room.data())};
    array.write(0, values);
    return array;
  }

  Comparison comparison_of(const std::vector<double>& given, const Sampler& sampler = nullptr) {
    const Sampler roundings = [this](const SampleRequest& request) -> std::vector<Array> {
      ++drawn_;
      using enum SampleRequest::Kind;
      if (request.kind != rounded && request.kind != wide) return {};
      const double width = request.kind == wide ? sample_width : 1;
      return {array_of(DType::f64, this->rounded(request.seed, width))};
    };
    return {{{"y", array_of(DType::f32, given), array_of(DType::f64, truth_)}},
            sampler ? sampler : roundings,
            {.has_sums = false}};
  }

  std::vector<double> truth_;
  std::deque<std::vector<double>> memory_;
  int drawn_ = 0;
};

TEST_F(LoneComparison, TheRoundedTruthNeedsNoSample) {
  EXPECT_FALSE(comparison_of(truth_).verdict());
  EXPECT_EQ(drawn_, 0);
}

TEST_F(LoneComparison, AnotherRoundingIsRight) {
  for (int seed = 100; seed < 120; ++seed) EXPECT_FALSE(comparison_of(rounded(seed)).verdict());
}

TEST_F(LoneComparison, HugeElementsDoNotExcuseASmallOne) {
  std::vector<double> given = rounded(100);
  given[3] = 0;
  const std::optional<WrongClaim> wrong = comparison_of(given).verdict();
  ASSERT_TRUE(wrong);
  EXPECT_EQ(wrong->misfit.index, 3U);
  EXPECT_EQ(wrong->misfit.count, 1U);
}

TEST_F(LoneComparison, TheErrorThatWouldHaveShownDoesShow) {
  std::vector<double> given = rounded(100);
  const double scale = comparison_of(given).sensitivities(8).at("y").scale;
  EXPECT_LT(scale, 1e-5);
  for (double& x : given) x *= 1 + scale;
  EXPECT_TRUE(comparison_of(given).verdict());
}

TEST_F(LoneComparison, ASampleThatCannotBeDrawnDecidesNothing) {
  const Sampler broken = [](const SampleRequest&) -> std::vector<Array> {
    throw Undecided("none");
  };
  EXPECT_THROW(comparison_of(rounded(100, 1000), broken).verdict(), Undecided);
}

}  // namespace
}  // namespace assay::oracles
