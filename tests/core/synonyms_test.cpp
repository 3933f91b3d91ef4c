#include <gtest/gtest.h>

#include "assay/core/notation.hpp"

namespace assay {
namespace {

TEST(Synonyms, ReadAsTheCallThatHasASignature) {
  const auto read = [](const std::string& step) {
    return program_text(parse_program("x: f32[1,2,2] = 1\n" + step));
  };
  for (const auto& [typed, meant] : std::vector<std::pair<std::string, std::string>>{
           {"y = var(x, unbiased=False)", "y = var(x, correction=0)"},
           {"y = std(x, False)", "y = std(x, correction=0)"},
           {"y = var(x, 0, False, True)", "y = var(x, 0, 0, true)"},
           {"y = var(x, 0, correction=None)", "y = var(x, 0)"},
           {"y = max(x, x)", "y = maximum(x, x)"},
           {"y = min(x, other=x)", "y = minimum(x, x)"},
           {"y = conv1d(x, x, padding=\"valid\")", "y = conv1d(x, x)"},
           {"y = max_pool2d(x, 2, return_indices=False)", "y = max_pool2d(x, 2)"},
           {"y, i = max_pool2d(x, 2, return_indices=True)",
            "y, i = max_pool2d_with_indices(x, 2)"}})
    EXPECT_EQ(read(typed), read(meant));
  EXPECT_NE(read("y = conv1d(x, x, padding=\"same\")").find("padding=\"same\""), std::string::npos);
  EXPECT_THROW(read("y = conv1d(x, x, padding=\"full\")"), NotationError);
}

}  // namespace
}  // namespace assay
