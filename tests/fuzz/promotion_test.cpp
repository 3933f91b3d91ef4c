// algebra/promotion on every pair of operands, where the generator would only sample them.

#include <fmt/format.h>
#include <gtest/gtest.h>

#include "assay/fuzz/tally.hpp"
#include "assay/oracles/engine_backend.hpp"
#include "assay/oracles/process_backend.hpp"
#include "assay/properties/laws/catalogue.hpp"

namespace assay::fuzz {
namespace {

std::vector<std::string> every_pair() {
  std::vector<std::string> types;
  for (const DType dtype : all_dtypes) {
    for (const Shape& shape : {Shape{1}, Shape{}}) types.push_back(type_text(dtype, shape));
  }
  std::vector<std::string> bodies;
  for (const std::string& left : types) {
    for (const std::string& right : types)
      bodies.push_back(fmt::format("a: {}\nb: {}\ny = mul(a, b)", left, right));
    for (const char* number : {"true", "1", "1.0", "1j"})
      bodies.push_back(fmt::format("a: {}\ny = mul(a, {})", left, number));
  }
  return bodies;
}

Counts verdicts_on(oracles::Backend& backend) {
  Counts counts;
  for (const std::string& body : every_pair()) {
    const oracles::Judgement judgement =
        properties::parse_law_case("law: algebra/promotion\n" + body)->check({&backend});
    EXPECT_FALSE(is_finding(judgement.verdict)) << body << "\n" << judgement.reason;
    ++counts[judgement.verdict];
  }
  return counts;
}

TEST(Promotion, HoldsForEveryPairOnTheEngine) {
  EXPECT_EQ(verdicts_on(*oracles::engine_backend())[Verdict::ok], 26 * 30);
}

TEST(Promotion, HoldsForEveryPairOnLibtorch) {
  const auto torch =
      oracles::process_backend({ASSAY_BIN_DIR "/assay-torch"}, std::chrono::minutes(1));
  EXPECT_EQ(verdicts_on(*torch)[Verdict::ok], 26 * 30);
}

}  // namespace
}  // namespace assay::fuzz
