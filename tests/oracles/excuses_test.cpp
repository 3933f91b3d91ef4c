#include <gmock/gmock.h>

#include <filesystem>
#include <fstream>

#include "assay/properties/generate/programs.hpp"
#include "verdicts.hpp"

namespace assay::oracles {
namespace {

using enum Verdict;
using testing::HasSubstr;

struct Answered {
  std::string text, answer;
  Verdict expected;
};

void expect_verdicts(const std::vector<Answered>& table) {
  for (const auto& [text, answer, expected] : table)
    EXPECT_EQ(name(verdict(text, answer)), name(expected)) << text << "\n" << answer;
}

Program drawn(const std::string& text) {
  Program program = parse_program(text);
  properties::draw_missing_values(program, 1);
  return program;
}

Judgement scaled(const Program& program, double factor) {
  return judged_with(program, [=](double x) { return x * factor; });
}

TEST(Excuses, AnOverflowExplainsOnlyWhatItGives) {
  const std::string mean = "x: f32[2] = 3e38\ny = mean(x)";
  const std::string hidden =
      "q: f32[1,1] = 1e10\nv: f32[2,1] = 3\ny = scaled_dot_product_attention(q, k, v, "
      "is_causal=true)";
  const std::string unscaled = "\ny = scaled_dot_product_attention(x, x, x, scale=0.0)";
  expect_verdicts(
      {{mean, "f32[] = inf", fragile},
       {mean, "f32[] = nan", fragile},
       {mean, "f32[] = 3.4028235e38", fragile},
       {mean, "f32[] = -inf", wrong},
       {mean, "f32[] = 1e38", wrong},
       {"x: f32[2] = 1e38\ny = mean(x)", "f32[] = inf", wrong},
       {"x: f32[2] = 3e38\ny = amax(x)", "f32[] = inf", wrong},
       {"x: f32[] = 100\ny = exp(x)", "f32[] = nan", wrong},
       {"x: f32[] = 1e30\ny = asinh(x)", "f32[] = inf", wrong},
       {"x: f32[] = 89\ny = cosh(x)", "f32[] = inf", fragile},
       {"x: f32[2,2] = 1.3835058e19\ny = addmm(x, x, x, alpha=0)", "f32[2,2] = nan", fragile},
       {"k: f32[2,1] = [[0], [1e30]]\n" + hidden, "f32[1,1] = nan", fragile},
       {"k: f32[2,1] = [[0], [1e10]]\n" + hidden, "f32[1,1] = nan", wrong},
       {"x: f32[1,2] = 1.34e19" + unscaled, "f32[1,2] = nan", fragile},
       {"x: f32[1,2] = 1e19" + unscaled, "f32[1,2] = nan", wrong}});
}

TEST(Excuses, AProductMayScaleEitherFactorFirst) {
  const auto scaled = [](const std::string& a, const std::string& b, const std::string& alpha) {
    return "c: f32[1,1] = 0\na: f32[1,1] = " + a + "\nb: f32[1,1] = " + b +
           "\ny = addmm(c, a, b, alpha=" + alpha + ")";
  };
  expect_verdicts({{scaled("1e-27", "1e9", "1e-19"), "f32[1,1] = 0", fragile},
                   {scaled("1e9", "1e-27", "1e-19"), "f32[1,1] = 0", fragile},
                   {scaled("1e-27", "1e9", "1e-19"), "f32[1,1] = 1e-30", wrong},
                   {scaled("1e-9", "1e-9", "1e-19"), "f32[1,1] = 0", wrong},
                   {scaled("1e30", "1e-9", "1e10"), "f32[1,1] = inf", fragile},
                   {scaled("1e30", "1e-9", "1e10"), "f32[1,1] = -inf", wrong},
                   {scaled("1e20", "1", "1e10"), "f32[1,1] = inf", wrong}});
}

TEST(Excuses, ANormMayOverflowInItsVarianceAloneOrWhenFolded) {
  const std::string spread = "x: f32[1,1,2] = [[[1e38, 3e38]]]\ny = instance_norm(x)";
  const auto folded = [](const std::string& mean) {
    return "x: f32[1,1] = 3e37\nm: f32[1] = " + mean +
           "\nv: f32[1] = 0.01\ny = batch_norm(x, m, v)";
  };
  expect_verdicts({{spread, "f32[1,1,2] = 0", fragile},
                   {spread, "f32[1,1,2] = 0.5", wrong},
                   {folded("5e37"), "f32[1,1] = -inf", fragile},
                   {folded("5e37"), "f32[1,1] = inf", wrong},
                   {folded("5e37"), "f32[1,1] = 0", wrong},
                   {folded("2e37"), "f32[1,1] = inf", wrong}});
}

TEST(Excuses, ADerivativeMayOverflowInALibrarysOrder) {
  const auto product = [](const std::string& t) {
    return "x: f16[1] = 0.0001\nt: f16[1] = " + t + "\ny = cumprod(x, 0)\nd = jvp(y, x, t)";
  };
  const auto second = [](const std::string& u) {
    return "x: f16[1] = 12\ng: f16[] = 0\nu: f16[1] = " + u +
           "\ny = vector_norm(x, ord=-2.0)\nd = vjp(y, x, g)\nh = vjp(d, g, u)";
  };
  const auto gated = [](const std::string& u) {
    return "x: f32[2] = 2e38\ng: f32[1] = 0\nu: f32[2] = " + u +
           "\ny = glu(x)\nd = vjp(y, x, g)\nh = vjp(d, x, u)";
  };
  expect_verdicts({{product("8"), "f16[1] = inf", fragile},
                   {product("8"), "f16[1] = -inf", wrong},
                   {product("8"), "f16[1] = 16", wrong},
                   {product("4"), "f16[1] = inf", wrong},
                   {second("42"), "f16[] = inf", fragile},
                   {second("42"), "f16[] = 84", wrong},
                   {second("4"), "f16[] = inf", wrong},
                   {gated("2"), "f32[2] = [0, nan]", fragile},
                   {gated("2"), "f32[2] = [0, 1]", wrong},
                   {gated("1"), "f32[2] = [0, nan]", wrong}});
}

/// The judgement of a back end that shows only the last step.
Judgement when_hidden(const std::string& text, const std::string& answer,
                      Declaration backend = {}) {
  const Program program = parse_program(text);
  Execution execution;
  execution.results.resize(program.steps.size());
  execution.results.back() = {parse_program("r: " + answer).inputs.front().literal};
  backend.conventions.hides_steps = true;
  return Judge(program)(execution, backend).back();
}

TEST(Excuses, AFoldedWeightMayOverflow) {
  const auto folded = [](const std::string& variance, const std::string& answer) {
    return when_hidden("x: f32[1,1] = 1e-10\nw: f32[1,1] = 3e38\nm: f32[1] = 0\nv: f32[1] = " +
                           variance + "\na = linear(x, w)\ny = batch_norm(a, m, v)",
                       "f32[1,1] = " + answer)
        .verdict;
  };
  EXPECT_EQ(folded("0.01", "inf"), fragile);
  EXPECT_EQ(folded("0.01", "1e30"), wrong);
  EXPECT_EQ(folded("4", "inf"), wrong);
}

TEST(Excuses, WhatReadsAHiddenValueAdmitsWhatThatCouldBe) {
  const std::string tied = "x: f32[3] = 0\na = argsort(x";
  const std::string joined = "x: f32[] = 0.1\nw: f32[] = inf\na = sub(x, 1)\ny = complex(a, w)";
  const std::string rest = "x: f16[] = 2\ny = fmod(x, 1.405652386804157)";
  const auto normed = [](const std::string& x) {
    return "x: f32[1] = " + x + "\na = rms_norm(x, [1])\ny = any(a)";
  };
  const auto logarithm = [](const std::string& x) {
    return "x: f32[2] = [0, " + x + "]\nw: f32[] = -1\na = log_softmax(x, 0)\ny = xlogy(a, w)";
  };
  const std::vector<Answered> table{
      {tied + ")\ny = argmax(a)", "i64[] = 0", undecided},
      {tied + ", stable=true)\ny = argmax(a)", "i64[] = 0", wrong},
      {"x: f32[3] = [1, 2, 3]\na = argsort(x)\ny = argmax(a)", "i64[] = 0", wrong},
      {joined, "c64[] = -0.9+infj", undecided},
      {joined, "c64[] = -0.91+infj", wrong},
      {joined, "c64[] = -0.9+1j", wrong},
      {"x: c64[] = 0\na = log2(x)\ny = pow(a, 1)", "c64[] = -inf+0j", undecided},
      {"x: c64[] = 0\ny = pow(x, 1)", "c64[] = -inf+0j", wrong},
      {logarithm("64"), "f32[2] = [nan, 0]", ok},
      {logarithm("64"), "f32[2] = [nan, 1]", wrong},
      {logarithm("1"), "f32[2] = [nan, 0]", wrong},
      {rest, "f16[] = 0.594", ok},
      {rest, "f16[] = 0.597", imprecise},
      {normed("2e19"), "bool[] = false", fragile},
      {normed("2"), "bool[] = false", wrong}};
  for (const auto& [text, answer, expected] : table)
    EXPECT_EQ(name(when_hidden(text, answer).verdict), name(expected)) << text << "\n" << answer;
}

TEST(Excuses, AHiddenValueMayLieOnEitherSideOfACut) {
  const auto third = [](const std::string& answer) {
    const std::string first = "c64[8] = [2.7686594+0j, ", same = "0+1.5707964j, ";
    return when_hidden("x: f32[8] = 1\na = fft(x)\ny = acosh(a)",
                       first + same + same + answer + ", " + same + same + same + "0+1.5707964j]");
  };
  EXPECT_FALSE(is_finding(third("0+1.5707964j").verdict));
  EXPECT_FALSE(is_finding(third("0-1.5707964j").verdict));
  EXPECT_EQ(third("0+9j").verdict, wrong);
}

TEST(Excuses, AnUndeclaredHiddenOperandOpensOnlyWhatTurnsOnIt) {
  Declaration backend = reference_backend()->declaration();
  const std::string text = "x: f32[2] = [-1, 4]\na = sqrt(x)\nb = sign(a)\ny = neg(b)";
  backend.restrictions["sign"].non_finite = false;
  const Judgement open = when_hidden(text, "f32[2] = [1, -1]", backend);
  EXPECT_EQ(open.verdict, undecided);
  EXPECT_THAT(open.reason, HasSubstr("does not declare non-finite inputs for sign"));
  EXPECT_EQ(when_hidden(text, "f32[2] = [1, 5]", backend).verdict, wrong);
}

TEST(Excuses, AnUnderflowExplainsOnlyWhatFlushingGives) {
  const std::string product = "x: f32[] = 1e-40\ny = mul(x, 1e30)";
  expect_verdicts({{product, "f32[] = 0", fragile},
                   {product, "f32[] = -1e-10", wrong},
                   {product, "f32[] = 1", wrong},
                   {product, "f32[] = nan", wrong},
                   {"x: f32[3] = [1e-30, 1e30, 1e-30]\ny = prod(x)", "f32[] = 0", fragile},
                   {"x: f32[3] = [1, 2, 1e-40]\ny = sum(x)", "f32[] = 3.01", wrong}});
}

TEST(Excuses, SixteenBitStepsExplainOnlyTheirOwnError) {
  const std::string text = "x: bf16[2] = [0, -5.5]\ny = log_softmax(x, 0)";
  expect_verdicts({{text, "bf16[2] = [0, -5.5]", fragile}, {text, "bf16[2] = [0.5, -5.5]", wrong}});
}

TEST(Excuses, AFormThatCancelsIsNotRight) {
  const std::string second = "\ng: f32[] = 1\nd = vjp(y, x, g)\nh = vjp(d, x, g)";
  expect_verdicts({{"x: f32[] = 16\ny = logsigmoid(x)" + second, "f32[] = -1.19209275e-07", wrong},
                   {"x: f32[] = -14\nt: f32[] = 0\ny = binary_cross_entropy_with_logits(x, t)",
                    "f32[] = 9.536743e-07", wrong}});
}

TEST(Excuses, EveryLieIsAFinding) {
  int count = 0;
  for (const auto& entry :
       std::filesystem::directory_iterator(ASSAY_SOURCE_DIR "/tests/fixtures/lies")) {
    std::ifstream in(entry.path());
    const std::string text(std::istreambuf_iterator<char>(in), {});
    const std::string lie = text.substr(7, text.find('\n') - 7);
    const Program program = parse_program(text);
    ++count;
    EXPECT_EQ(scaled(program, 1).verdict, ok) << entry.path();
    const auto lying = [&](double x) { return lie == "thousand" ? 1000 : x * std::stod(lie); };
    EXPECT_THAT(
        lie == "die" ? verdict(text, Stop::Kind::died) : judged_with(program, lying).verdict,
        testing::AnyOf(wrong, crash))
        << entry.path();
  }
  EXPECT_GT(count, 10);
}

TEST(Masks, AreJudgedInValuesAndGradients) {
  for (const auto& [dtype, lowest] :
       {std::pair("f32", "-3.4028235e38"), {"f16", "-65504"}, {"bf16", "-3.3895314e38"}}) {
    for (const char* mask : {"-30000", lowest, "-inf"}) {
      for (const auto& [step, shape] : {std::pair("softmax(x, 1)", "1,4"),
                                        {"log_softmax(x, 1)", "1,4"},
                                        {"logsumexp(x, 1)", "1"},
                                        {"cross_entropy(x, t)", ""},
                                        {"cross_entropy(x, p)", ""},
                                        {"scaled_dot_product_attention(q, k, k, x)", "1,1"}}) {
        const std::string value = fmt::format(
            "x: {0}[1,4] = [[0, 1, {1}, 0.5]]\nt: i64[1] = 1\np: {0}[1,4] = [[0.75, 0.25, 0, 0]]\n"
            "q: {0}[1,1] = 0.5\nk: {0}[4,1] = [[0.25], [2], [3], [-1]]\ng: {0}[{2}] = {3}\ny = "
            "{4}\n",
            dtype, mask, shape, std::string_view(shape) == "1,4" ? "[[1, -2, 0, 3]]" : "1", step);
        for (const std::string& text : {value, value + "d = vjp(y, x, g)"}) {
          EXPECT_EQ(scaled(parse_program(text), 1).verdict, ok) << text;
          EXPECT_EQ(scaled(parse_program(text), 1.5).verdict, wrong) << text;
        }
      }
    }
  }
}

TEST(Together, ABiasInsideEveryElementsAllowanceIsSeen) {
  const Program gradient =
      drawn("x: bf16[8,256]\ng: bf16[8,256]\ny = layer_norm(x, [256])\nd = vjp(y, x, g)");
  EXPECT_EQ(scaled(gradient, 1.004).verdict, ok);
  const Judgement biased = scaled(gradient, 1.04);
  EXPECT_TRUE(is_finding(biased.verdict));
  EXPECT_THAT(biased.reason, HasSubstr("on the whole"));
  const Mismatch& at = biased.mismatch.value();
  EXPECT_GT(std::abs(as_double(at.actual) - at.truth.value.real()), at.truth.allowance());
}

TEST(Together, AnErrorThatARowSharesIsNoBias) {
  const Program gradient =
      drawn("x: f32[256]\ng: f32[] = 1\nz = add(x, 5000.0)\ny = logsumexp(z, 0)\nd = vjp(y, x, g)");
  EXPECT_EQ(scaled(gradient, 1 + 0x1p-12).verdict, ok);
}

TEST(Together, EqualValuesAreNoEvidence) {
  const Program equal = parse_program("x: f32[256] = 0.7\ny = exp(x)");
  EXPECT_EQ(scaled(equal, 1 + 28 * 0x1p-24).verdict, ok);
}

TEST(LongSums, OfOneSignAreJudgedToAFewHundredUlps) {
  const Program program = drawn("x: f32[4096]\na = abs(x)\ny = sum(a)");
  EXPECT_EQ(scaled(program, 1.00001).verdict, ok);
  EXPECT_EQ(scaled(program, 1.0001).verdict, imprecise);
}

TEST(LongSums, AllowWhatTheTermsLastBitsAddUpTo) {
  for (const auto term :
       {+[](int) { return 0.1F; }, +[](int i) { return static_cast<float>(i % 64) + 0.1F; },
        +[](int i) { return i == 0 ? 1e8F : 1 + static_cast<float>(i) * 1e-5F; }}) {
    Program program = parse_program("x: f32[1] = 0\ny = sum(x)");
    std::vector<Number> terms;
    float total = 0;
    for (int i = 0; i < 60000; ++i) {
      terms.emplace_back(double{term(i)});
      total += term(i);
    }
    program.inputs.front().literal = Literal::of(DType::f32, {60000}, terms);
    EXPECT_EQ(judged_with(program, [=](double) { return total; }).verdict, ok);
  }
}

TEST(Undecided, NeedsMostElementsDecided) {
  const std::string gradient = "\ng: f32[3] = 1\ny = sqrt(x)\nz = sin(y)\nd = vjp(z, x, g)";
  EXPECT_EQ(scaled(parse_program("x: f32[3] = [1, -1, -1]" + gradient), 1).verdict, undecided);
  EXPECT_EQ(scaled(parse_program("x: f32[3] = [1, 1, -1]" + gradient), 1).verdict, ok);
}

TEST(Undecided, OnlyAnUndefinedStepMayCrash) {
  const auto ending = [](const std::string& text, Stop::Kind kind) {
    const Program program = parse_program(text);
    return Judge(program)({.stop = Stop{kind, "why"}}, {}).back();
  };
  const std::string gap = "x: c32[1] = 1\ny = exp(x)", undefined = "x: i32[] = 1\ny = fmod(x, 0)";
  EXPECT_EQ(ending(gap, Stop::Kind::died).verdict, crash);
  EXPECT_EQ(ending(gap, Stop::Kind::hung).verdict, crash);
  EXPECT_EQ(ending(gap, Stop::Kind::refused).reason, "not modelled: arithmetic in c32");
  EXPECT_EQ(ending(undefined, Stop::Kind::died).verdict, undecided);
  EXPECT_EQ(ending(undefined, Stop::Kind::died).reason,
            "undefined: an integer division by zero, on which the back end crashed");
}

TEST(RunningStatistics, MayBeWrittenOnlyInTraining) {
  const auto writing = [](const std::string& flag, const std::string& input) {
    const Program program = drawn(
        "x: f32[4,2]\nm: f32[2] = 0\nv: f32[2] = 1\ny = batch_norm(x, m, v, training=" + flag +
        ")");
    Execution execution = reference_backend()->run(program);
    execution.modified_inputs = {input};
    return Judge(program)(execution, {}).back().verdict;
  };
  EXPECT_EQ(writing("true", "m"), ok);
  EXPECT_EQ(writing("true", "x"), wrong);
  EXPECT_EQ(writing("false", "m"), wrong);
}

}  // namespace
}  // namespace assay::oracles
