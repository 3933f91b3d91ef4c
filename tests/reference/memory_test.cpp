#include <gmock/gmock.h>

#include "assay/core/notation.hpp"
#include "assay/reference/evaluate.hpp"

namespace assay::reference {
namespace {

/// The first output, after every step has been worked out in turn.
std::vector<double> output_of(const std::string& text) {
  const Program program = parse_program(text);
  Values values = inputs_of(program);
  for (std::size_t step = 0; step < program.steps.size(); ++step) advance(program, step, values);
  std::vector<double> elements;
  for (const Number& value : values.at(program.outputs.front()).values())
    elements.push_back(as_double(value));
  return elements;
}

const std::string five = "x: f32[5] = [1, 2, 3, 4, 5]\n";

TEST(Memory, AWriteThroughAViewReachesItsBaseAndNothingElse) {
  EXPECT_THAT(output_of(five + "w = unfold(x, 0, 2, 3)\nv = mul_(w, 2)\ny = clone(x)"),
              testing::ElementsAre(2, 4, 3, 8, 10));
}

TEST(Memory, AnEarlierViewSeesALaterWriteAndACloneDoesNot) {
  const std::string steps = five + "v = x[3:]\nc = clone(v)\nz = fill_(x, 9)\n";
  EXPECT_THAT(output_of(steps + "y = neg(v)"), testing::ElementsAre(-9, -9));
  EXPECT_THAT(output_of(steps + "y = neg(c)"), testing::ElementsAre(-4, -5));
}

TEST(Memory, InputsShareAStorage) {
  EXPECT_THAT(
      output_of(five + "b: f32[2] offset(4) shares(x) = [5, 6]\nz = mul_(x, 2)\ny = add(b, 1)"),
      testing::ElementsAre(11, 7));
}

TEST(Memory, StridesReadTheStorage) {
  EXPECT_THAT(output_of(five + "v = x[1:]\nz = neg(x, out=x)\ny = as_strided(v, [2, 2], [1, 2])"),
              testing::ElementsAre(-2, -4, -3, -5));
}

TEST(Memory, ADerivativePassesThroughWrites) {
  // y = (3 x0)^2, and the other elements are overwritten.
  EXPECT_THAT(output_of(five + "g: f32[5] = 1\nv = x[1:]\nf = fill_(v, 0)\nt = mul_(x, 3)\n"
                               "y = mul(x, x)\ndx = vjp(y, x, g)"),
              testing::ElementsAre(18, 0, 0, 0, 0));
}

TEST(Memory, OverlapsAreUndefinedAndMisfitsInvalid) {
  EXPECT_THROW(output_of(five + "a = x[1:]\nb = x[:4]\ny = copy_(a, b)"), Undefined);
  EXPECT_THROW(output_of("x: f32[2] strides(0) = 1\ny = neg_(x)"), Undefined);
  EXPECT_THROW(output_of("x: i32[2] = 1\ny = mul_(x, 0.5)"), Invalid);
  EXPECT_THROW(output_of(five + "a: f32[1] = 1\ny = add_(a, x)"), Invalid);
  EXPECT_THROW(output_of(five + "a = neg(x)\nb = reshape(a, [5, 1])\ny = neg_(b)"), NotModelled);
  EXPECT_THROW(output_of(five + "a = einsum('i->i', [x])\nb = neg_(a)\ny = abs(x)"), NotModelled);
  EXPECT_THROW(output_of("x: f32[2] strides(0) = 1\ng: f32[1] = 1\na = x[:1]\nb = neg_(a)\n"
                         "y = vjp(a, x, g)"),
               NotModelled);
}

TEST(Memory, AnIndexOfHiddenValuesIsDecidedOnlyWhereTheyLieApart) {
  const auto index_of = [](const std::string& values) {
    const Program program = parse_program("x: f32[2] = " + values + "\ne = exp(x)\ny = argmax(e)");
    const Values inputs = inputs_of(program);
    return evaluate(program, 1, lookup_in(inputs), {{.hides_steps = true}})
        .front()
        .elements.front();
  };
  EXPECT_FALSE(index_of("[1, 2]").is_unknown());
  EXPECT_EQ(index_of("[1, 2]").value.real(), 1);
  EXPECT_TRUE(index_of("[1, 1.0000001]").is_unknown());
}

TEST(Memory, AHiddenNanOrSignOfZeroIsOpen) {
  for (const char* text : {"x: f32[2] = [-1e19, -1.5]\ns = sum(x)\ny = pow(s, s)",
                           "x: f64[2] = [inf, 1]\ns = log_softmax(x, 0)\ny = neg(s)",
                           "x: c64[] = 0\ns = sub(x, x)\ny = angle(s)",
                           "x: f32[] = 0\ns = mul(x, -1)\ny = reciprocal(s)"}) {
    const Program program = parse_program(text);
    const Values inputs = inputs_of(program);
    const Truth truth = evaluate(program, 1, lookup_in(inputs),
                                 {.conventions = {.hides_steps = true}, .is_precise = true});
    EXPECT_TRUE(truth.front().elements.back().is_unknown()) << text;
  }
}

TEST(Memory, AFoldedNormRoundsTheWeightsOnceMore) {
  const Program program = parse_program(
      "x: f32[1,1] = 3\nw: f32[1,1] = 1\nb: f32[1] = -3\nm: f32[1] = 0\nv: f32[1] = 1\n"
      "a = linear(x, w, b)\ny = batch_norm(a, m, v)");
  const Values inputs = inputs_of(program);
  const auto radius_of = [&](std::size_t step) {
    const Truth truth = evaluate(program, step, lookup_in(inputs), {{.hides_steps = true}});
    return static_cast<double>(truth.front().elements.front().radius) / 0x1p-24;
  };
  EXPECT_EQ(radius_of(0), 0);
  // Each term is 3: the weight's rounding, the product's and the bias's.
  EXPECT_NEAR(radius_of(1), 9, 0.01);
}

TEST(Memory, TheNotationRoundTrips) {
  const std::string text =
      "a: f32[2] = 1\nb: f32[2] = 1\nagain\na: f32[2] = [1, 2]\n"
      "b: f32[2] offset(1) shares(a) = [2, 3]\nc = mul_(a, 2)\nd = neg(c, out=a)\n"
      "e = assign_(b[0], 1)\nreturn e\n";
  EXPECT_EQ(program_text(parse_program(text)), text);
}

TEST(Memory, TheNotationNamesEachMistake) {
  for (const auto& [text, cause] : std::vector<std::pair<std::string, std::string>>{
           {five + "b: f32[2] shares(x) = 7", "other values where they overlap"},
           {five + "b: i32[2] shares(x)", "another dtype"},
           {five + "b: f32[2] shares(c)", "not an earlier input"},
           {five + "y = sum_(x)", "no in-place form"},
           {five + "y = flip(x, 0, out=x)", "takes no out"},
           {five + "y = neg(x, out=z)", "undefined name"},
           {five + "y = copy(x, x)", "only works in place"},
           {five + "again\nz: f32[1]\ny = neg(z)", "the same inputs"}}) {
    EXPECT_THAT([&] { parse_program(text); },
                testing::ThrowsMessage<NotationError>(testing::HasSubstr(cause)));
  }
}

}  // namespace
}  // namespace assay::reference
