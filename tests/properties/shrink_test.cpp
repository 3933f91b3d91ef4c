#include <gtest/gtest.h>

#include "assay/core/notation.hpp"
#include "assay/properties/shrink/passes.hpp"

namespace assay::properties {
namespace {

/// The strides of `view` where it becomes an input, once the back end gave it `stride`.
Shape strides_as_an_input(std::int64_t stride) {
  const Program program =
      parse_program("x: f32[1] = 1\nview = contiguous(x)\ny = neg(view)\nreturn y");
  Literal view = program.inputs.front().literal;
  view.layout.strides = {stride};
  for (const Program& candidate : fewer_steps({program, {{"view", view}}, 1})) {
    if (const Input* input = candidate.find_input("view")) return input->literal.layout.strides;
  }
  return {};
}

TEST(Shrinking, AResultKeepsOnlyALayoutThatACaseFileCanState) {
  EXPECT_EQ(strides_as_an_input(3), Shape{3});
  EXPECT_EQ(strides_as_an_input(-2), Shape{1});
  EXPECT_EQ(strides_as_an_input(INT64_MAX), Shape{1});
}

}  // namespace
}  // namespace assay::properties
