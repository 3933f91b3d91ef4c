#include "engine/refusals.hpp"
#include "engine/tensors.hpp"

namespace assay::engine {
namespace {

Nested value(const std::string& text) { return parse_nested(text); }

void expect_value(const Nested& actual, const std::string& expected) {
  EXPECT_EQ(to_string(actual), to_string(value(expected)));
}

void expect_unwinds(const std::string& nested, const std::string& flat) {
  expect_value(unwind(value(nested)), flat);
  expect_value(wind(erased(value(nested).kind()), value(flat)), nested);
}

TEST(EngineNested, KindsAreEqualOnlyIfBuiltAlike) {
  const std::vector<std::string> kinds{
      "f32",       "R0(f32)", "S[](f32)",  "X[](f32)",          "S[2](f32)",
      "X[2](f32)", "R1(f32)", "X[_](f32)", "((f32, f32), f32)", "(f32, (f32, f32))"};
  for (const std::string& a : kinds) {
    EXPECT_EQ(to_string(parse_kind(a)), a);
    for (const std::string& b : kinds) EXPECT_EQ(parse_kind(a) == parse_kind(b), a == b);
  }
}

TEST(EngineNested, EachPairOfFlavoursJoins) {
  const std::pair<const char*, const char*> rows[] = {
      {"R1(R2(f32))", "R3(f32)"},           {"R1(S[2](f32))", "X[_,2](f32)"},
      {"R1(X[2,_](f32))", "X[_,2,_](f32)"}, {"S[3](R1(f32))", "X[3,_](f32)"},
      {"S[3](S[2](f32))", "S[3,2](f32)"},   {"S[3](X[2](f32))", "X[3,2](f32)"},
      {"X[_](R1(f32))", "X[_,_](f32)"},     {"X[3](S[2](f32))", "X[3,2](f32)"},
      {"X[3](X[_](f32))", "X[3,_](f32)"},   {"X[_]((i8, unit))", "(X[_](i8), X[_](unit))"}};
  for (const auto& [kind, normal] : rows) EXPECT_EQ(to_string(unwind(parse_kind(kind))), normal);
}

TEST(EngineNested, RankedInRanked) {
  const std::string flat = "R[~2,~3](f64) = [[1,2,3],[4,5,6]]";
  expect_unwinds("R[~2](R[~3](f64)) = [[1,2,3],[4,5,6]]", flat);
  const Nested cells = wind(parse_kind("R2(R0(f64))"), value(flat));
  EXPECT_EQ(to_string(cells.kind()), "R[~2,~3](R0(f64))");
  expect_value(element_at(cells, {1, 0}), "R0(f64) = 4");
}

TEST(EngineNested, ThreeFlavours) {
  const std::string nested = "S[2](R[~1](S[2](i32))) = [[[1,2]],[[3,4]]]";
  EXPECT_EQ(to_string(unnest(value(nested)).kind()), "X[2,~1](S[2](i32))");
  expect_unwinds(nested, "X[2,~1,2](i32) = [[[1,2]],[[3,4]]]");
  EXPECT_EQ(to_string(erased(unwind(value(nested)).kind())), "X[2,_,2](i32)");
}

TEST(EngineNested, ArraysOfPairs) {
  expect_unwinds("S[3]((f32, i64)) = [(0.5,7),(1.5,8),(2.5,9)]",
                 "(S[3](f32), S[3](i64)) = ([0.5,1.5,2.5], [7,8,9])");
  const std::string nested =
      "R[~2]((S[2](f64), (bool, R[~1](f32)))) = [([1,2],(true,[5])), ([3,4],(false,[6]))]";
  expect_unwinds(
      nested,
      "(X[~2,2](f64), (R[~2](bool), R[~2,~1](f32))) = ([[1,2],[3,4]], ([true,false], [[5],[6]]))");
  const Nested uneven = value(
      "(X[~2,2](f64), (R[~3](bool), R[~2,~1](f32))) = ([[1,2],[3,4]], ([true,false,true], "
      "[[5],[6]]))");
  EXPECT_THROW(wind(erased(value(nested).kind()), uneven), Error);
}

TEST(EngineNested, EmptyAxesKeepTheSizesInsideThem) {
  expect_unwinds("R[~0](R[~3](f32)) = []", "R[~0,~3](f32) = []");
  EXPECT_NE(value("R[~0](R[~3](f32)) = []").kind(), value("R[~0](R[~4](f32)) = []").kind());
  expect_unwinds("S[2](S[0](f32)) = [[],[]]", "S[2,0](f32) = [[],[]]");
  expect_value(element_at(value("S[2](S[0](f32)) = [[],[]]"), {1}), "S[0](f32) = []");
  const std::string pairs = "R[~0]((R[~3](f32), S[2](i8))) = []";
  expect_unwinds(pairs, "(R[~0,~3](f32), X[~0,2](i8)) = ([], [])");
  expect_value(to_ad(value(pairs)), "R[~0]((R[~3](f32), S[2](unit))) = []");
}

TEST(EngineNested, RankZeroAffectsTheFlavour) {
  expect_unwinds("R0(S[2](f32)) = [1,2]", "X[2](f32) = [1,2]");
  expect_unwinds("S[](S[](f64)) = 1", "S[](f64) = 1");
  expect_unwinds("R0((f32, i32)) = (1, 2)", "(R0(f32), R0(i32)) = (1, 2)");
}

TEST(EngineNested, ToTheAdKindAndBack) {
  const Nested v = value("(S[2]((f64, i32)), bool) = ([(1.5,7),(-2,9)], true)");
  expect_value(to_ad(v), "(S[2]((f64, unit)), unit) = ([(1.5,u),(-2,u)], u)");
  expect_value(from_ad(v.kind(), to_ad(v)), "(S[2]((f64, i32)), bool) = ([(1.5,0),(-2,0)], false)");
  EXPECT_EQ(to_string(unwind(ad(v.kind()))), "((S[2](f64), S[2](unit)), unit)");
  EXPECT_EQ(unwind(ad(v.kind())), ad(unwind(v.kind())));
  EXPECT_THROW(to_ad(parse_kind("R[~3](f32)"), value("R[~2](f32) = [1,2]")), Error);
  EXPECT_TRUE(std::signbit(reals(to_ad(value("(f64, i8) = (-0.0, 1)")).tensor()).front()));
}

TEST(EngineNested, RefusesWhatDoesNotFit) {
  EXPECT_THROW(zip(value("R[~2](unit) = [u,u]"), value("R[~1](unit) = [u]")), Error);
  EXPECT_THROW(zip(value("S[1](f32) = [1]"), value("X[1](f32) = [1]")), Error);
  EXPECT_THROW(nest(value("S[1,1](f32) = [[1]]"), {1, Flavour::ranked, Flavour::shaped}), Error);
  EXPECT_THROW(array_of(Flavour::ranked, {ranked_leaf(row({1})), ranked_leaf(row({1, 2}))}), Error);
  EXPECT_THROW(value("bool = true") + value("bool = true"), Error);
}

TEST(EngineNested, ArithmeticGoesLeafByLeaf) {
  const Nested v = value("(S[2]((f32, i32)), (c64, unit)) = ([(1,7),(2,9)], (1+2j, u))");
  expect_value(v + v, "(S[2]((f32, i32)), (c64, unit)) = ([(2,14),(4,18)], (2+4j, u))");
  expect_values(nested_sum(v), {6});
  expect_values(nested_dot(v, v), {10});
}

class Transcript : public Target<std::string> {
  using Text = std::string;
  Text scalar(const Nested& x) override { return "scalar(" + to_string(x) + ")"; }
  Text shaped(const Nested& x) override { return "shaped(" + to_string(x) + ")"; }
  Text ranked_from(const Text& x) override { return "ranked_from(" + x + ")"; }
  Text mixed_from(const Layer& layer, const Text& x) override {
    return "mixed_from(" + to_string(layer) + ", " + x + ")";
  }
  Text nest(const Text& x, const LayerSplit& split) override {
    EXPECT_TRUE(split.outer == Flavour::ranked && split.inner == Flavour::shaped);
    return "nest(" + std::to_string(split.outer_rank) + ", " + x + ")";
  }
  Text zip(const Text& a, const Text& b) override { return "zip(" + a + ", " + b + ")"; }
  Text pair(const Text& a, const Text& b) override { return "pair(" + a + ", " + b + ")"; }
};

TEST(EngineNested, ConvertsToTargets) {
  const std::string text = "(f32, R[~2]((f64, S[1](i32)))) = (3, [(1,[7]),(2,[8])])";
  Transcript transcript;
  EXPECT_EQ(convert(transcript, value(text)),
            "pair(scalar(f32 = 3), zip(ranked_from(shaped(S[2](f64) = [1,2])), "
            "nest(1, mixed_from(X[~2,1], shaped(S[2,1](i32) = [[7],[8]])))))");
  ProgramTarget builder;
  expect_value(builder.evaluate(convert(builder, value(text))), text);

  TapeTarget target;
  const auto variables = convert(target, value(text));
  const auto [tape, loss] = target.tape().apply(square, variables.first().tensor());
  expect_value(gradient_of(tape.backward(loss), variables),
               "(f32, R[~2]((f64, S[1](unit)))) = (6, [(0,[u]),(0,[u])])");
}

TEST(EngineNested, AGradientHasItsArgumentsStructure) {
  const auto f = [](const Nested& x) {
    const auto [weights, counts] = unpair(unzip(x));
    return sum(square(weights.tensor()) * counts.tensor());
  };
  expect_value(grad(f, value("S[2]((f64, i32)) = [(1.5,2),(-2,3)]")),
               "S[2]((f64, unit)) = [(6,u),(-12,u)]");
}

}  // namespace
}  // namespace assay::engine
