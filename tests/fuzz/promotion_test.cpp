// algebra/promotion on every pair of operands, where the generator would only sample them.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "assay/oracles/backends/engine_backend.hpp"
#include "assay/oracles/backends/process_backend.hpp"
#include "assay/properties/laws/catalogue.hpp"

namespace assay::fuzz {
namespace {

/// `where` takes every dtype, as no arithmetic does.
std::vector<std::string> every_pair() {
  std::vector<std::string> types;
  for (const DType dtype : all_dtypes) {
    for (const Shape& shape : {Shape{1}, Shape{}}) types.push_back(type_text(dtype, shape));
  }
  std::vector<std::string> bodies;
  for (const std::string& left : types) {
    for (const std::string& right : types)
      bodies.push_back(fmt::format("a: {} = 1\nb: {} = 1\ny = where(m, a, b)", left, right));
    for (const char* number : {"true", "1", "1.0", "1j"})
      bodies.push_back(fmt::format("a: {} = 1\ny = where(m, a, {})", left, number));
  }
  return bodies;
}

/// Each pair that is not `ok`, with the verdict and its reason.
std::vector<std::string> exceptions_on(oracles::Backend& backend) {
  std::vector<std::string> found;
  for (const std::string& body : every_pair()) {
    const oracles::Judgement judgement =
        properties::parse_law_case("law: algebra/promotion\nm: bool[1]\n" + body)
            ->check({&backend});
    if (judgement.verdict != Verdict::ok)
      found.push_back(fmt::format("{}\n{}: {}", body, name(judgement.verdict), judgement.reason));
  }
  return found;
}

TEST(Promotion, HoldsForEveryPairOnTheEngine) {
  EXPECT_THAT(exceptions_on(*oracles::engine_backend()), testing::IsEmpty());
}

TEST(Promotion, HoldsForEveryPairOnLibtorch) {
  const auto torch =
      oracles::process_backend({ASSAY_BIN_DIR "/assay-torch"}, {std::chrono::minutes(1)});
  // A bf16 that meets a complex number becomes libtorch's complex bf16, which is no dtype here.
  EXPECT_THAT(exceptions_on(*torch),
              testing::Each(testing::HasSubstr("unsupported: assay has no dtype for BComplex32")));
}

}  // namespace
}  // namespace assay::fuzz
