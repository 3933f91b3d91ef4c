// Each fault must be found among several operators, and shrink to its known minimum.

#include <gtest/gtest.h>

#include <algorithm>

#include "assay/core/notation.hpp"
#include "fuzz/spoiled_backend.hpp"

namespace assay::fuzz {
namespace {

Plan plan_of(std::int64_t cases, const std::vector<DType>& dtypes) {
  Plan plan{.scope = {.dtypes = dtypes, .modes = {"value", "vjp"}}, .seed = 1, .cases = cases};
  for (const char* op : {"exp", "add", "sum", "tanh", "transpose"})
    plan.scope.operators.push_back(find_signature(op));
  return plan;
}

Finding found(const Record& record, const std::string& id) {
  std::string ids;
  for (const Finding& finding : record.findings) {
    if (finding.id == id) return finding;
    ids += " " + finding.id;
  }
  throw std::runtime_error(id + " is not among:" + ids);
}

const Fault inexact_exp{.after = [](const Step& step, const auto&, Literal& result) {
  if (step.op->name != "exp" || result.dtype != DType::f32) return;
  rewrite(result, [](std::vector<Number>& values) {
    for (Number& value : values) {
      const auto x = static_cast<float>(as_double(value));
      if (std::isnormal(x)) value = x + 64 * std::ldexp(1.0, std::ilogb(x) - 23);
    }
  });
}};

TEST(Faults, AnExpOffBy64Ulps) {
  const Finding finding = found(campaign_on(inexact_exp, plan_of(200, {DType::f32})), "exp-wrong");
  EXPECT_EQ(finding.verdict, Verdict::imprecise);
  EXPECT_EQ(finding.program, "x: f32[] = 0\ny = exp(x)\nreturn y\n");
}

TEST(Faults, ADroppedVectorTail) {
  const Fault fault{.after = [](const Step& step, const auto&, Literal& result) {
    if (step.op->name != "tanh" || result.size() < 8) return;
    rewrite(result, [](std::vector<Number>& values) {
      std::fill(values.begin() + std::ssize(values) / 8 * 8, values.end(), 0.0);
    });
  }};
  const Finding finding = found(campaign_on(fault, plan_of(200, {DType::f32})), "tanh-wrong-long");
  EXPECT_EQ(finding.steps, 1);
  EXPECT_LE(finding.elements, 10);
}

TEST(Faults, IgnoredStrides) {
  const Fault fault{.before = [](Program& program) {
    for (Input& input : program.inputs) {
      Literal& literal = input.literal;
      literal.layout.strides = Layout::dense(literal.shape).strides;
      literal.storage.resize(literal.layout.extent(literal.shape) * byte_size(literal.dtype));
    }
  }};
  const Finding finding =
      found(campaign_on(fault, plan_of(100, {DType::f32})), "exp-wrong-strided");
  EXPECT_EQ(finding.steps, 1);
  EXPECT_LE(finding.elements, 4);
}

TEST(Faults, ABf16Accumulator) {
  const Fault fault{
      .after = [](const Step& step, const reference::Values& values, Literal& result) {
        if (step.op->name != "sum" || result.dtype != DType::bf16 || result.size() != 1) return;
        Number total = 0.0;
        for (const Number& term : values.at(step.operands().front()).values()) {
          total = nearest(DType::bf16, as_double(total) + as_double(term));
        }
        result = Literal::of(result.dtype, result.shape, {&total, 1});
      }};
  const Record record = campaign_on(fault, plan_of(500, {DType::bf16}));
  EXPECT_TRUE(std::ranges::any_of(record.findings, [](const Finding& finding) {
    return finding.id.starts_with("sum-wrong-16bit") && finding.steps == 1;
  }));
}

TEST(Faults, AGradientThatIgnoresItsCotangent) {
  const Fault fault{.before = [](Program& program) {
    if (!program.steps.back().is_derivative()) return;
    for (Input& input : program.inputs) {
      if (std::ranges::count(program.steps.back().argument("g").names(), input.name) == 0) continue;
      rewrite(input.literal, [](std::vector<Number>& values) { std::ranges::fill(values, 1.0); });
    }
  }};
  const Finding finding = found(campaign_on(fault, plan_of(100, {DType::f32})), "exp-vjp-wrong");
  EXPECT_EQ(finding.program,
            "x: f32[] = 0\ng: f32[] = 0\ny = exp(x)\ndx = vjp(y, x, g)\nreturn dx\n");
}

TEST(Campaigns, RepeatForAnyNumberOfJobs) {
  const auto trace = [](std::uint64_t seed, int jobs) {
    Plan plan = plan_of(500, {DType::f32, DType::i32});
    plan.seed = seed;
    plan.jobs = jobs;
    const Record record = campaign_on(inexact_exp, plan);
    std::string text = std::to_string(record.tally.verdicts[Verdict::ok]);
    for (const Finding& finding : record.findings)
      text += finding.id + std::to_string(record.tally.hits.at(finding.id)) + finding.program;
    return text;
  };
  EXPECT_EQ(trace(7, 1), trace(7, 3));
  EXPECT_NE(trace(7, 1), trace(8, 1));
}

TEST(Campaigns, FindNothingButFragilityInTheEngine) {
  const Record record = campaign_on({}, {.scope = properties::Scope::everything(), .cases = 10000});
  for (const Finding& finding : record.findings)
    EXPECT_EQ(finding.verdict, Verdict::fragile) << finding.program;
  for (const auto& [reason, count] : record.tally.unsupported)
    EXPECT_EQ(reason, "the engine only stores and casts 8-bit floats");
  EXPECT_LT(record.tally.verdicts[Verdict::undecided] * 20, record.tally.verdicts.total());
}

}  // namespace
}  // namespace assay::fuzz
