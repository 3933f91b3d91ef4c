#include "assay/properties/generate/programs.hpp"

#include <gtest/gtest.h>
#include <rapidcheck/Random.h>

#include <algorithm>
#include <map>
#include <set>

#include "assay/core/notation.hpp"
#include "assay/properties/shrink/complexity.hpp"
#include "assay/properties/shrink/shrink.hpp"

namespace assay::properties {
namespace {

std::vector<Program> sample(int count, const Scope& scope = Scope::everything()) {
  std::vector<Program> programs;
  programs.reserve(count);
  for (int seed = 0; seed < count; ++seed) programs.push_back(draw_program(seed, scope).value());
  return programs;
}

void note_features(std::set<std::string>& seen, const Literal& literal) {
  const auto note = [&](bool present, const char* feature) {
    if (present) seen.insert(feature);
  };
  note(literal.shape.empty(), "rank 0");
  note(literal.size() == 0, "empty");
  note(std::ranges::count(literal.shape, 67) > 0, "67");
  note(std::ranges::any_of(literal.shape, [](auto size) { return size > 2048; }), "past 2048");
  note(literal.layout.offset > 0, "offset");
  note(literal.size() > 1 && std::ranges::count(literal.layout.strides, 0) > 0, "stride 0");
  note(!std::ranges::is_sorted(literal.layout.strides, std::greater{}), "transposed");
  if (literal.dtype == DType::i64)
    note(std::ranges::count(literal.values(), Number{INT64_MIN}) > 0, "lowest");
  if (literal.dtype != DType::f32) return;
  for (const Number& value : literal.values()) {
    const double x = as_double(value);
    note(std::isnan(x), "nan");
    note(std::isinf(x), "inf");
    note(x == 0 && std::signbit(x), "-0");
    note(x != 0 && std::abs(x) < 0x1p-126, "subnormal");
    note(std::isfinite(x) && x > 1e38, "near max");
  }
}

TEST(Programs, AreValidRepeatableAndReadBack) {
  const std::vector<Program> programs = sample(500);
  EXPECT_EQ(programs, sample(500));
  int unspecified = 0;
  for (const Program& program : programs) {
    ASSERT_TRUE(is_well_formed(program)) << program_text(program);
    reference::Values values = reference::inputs_of(program);
    for (std::size_t step = 0; step < program.steps.size(); ++step) {
      try {
        reference::advance(program, step, values);
      } catch (const reference::Unspecified&) {
        EXPECT_TRUE(program.steps[step].is_derivative()) << program_text(program);
        ++unspecified;
        break;
      }
    }
    ASSERT_EQ(program_text(parse_program(program_text(program))), program_text(program));
  }
  EXPECT_LE(unspecified, std::ssize(programs) / 50);
}

TEST(Programs, CoverEveryOperatorLayoutSizeAndValue) {
  std::set<std::string> features;
  std::map<const Signature*, int> uses;
  for (const Program& program : sample(9000)) {
    for (const Input& input : program.inputs) note_features(features, input.literal);
    for (const Step& step : program.steps) ++uses[step.op];
  }
  EXPECT_EQ(features, (std::set<std::string>{"rank 0", "empty", "67", "past 2048", "offset",
                                             "stride 0", "transposed", "lowest", "nan", "inf", "-0",
                                             "subnormal", "near max"}));
  for (const Signature& op : operators()) EXPECT_GE(uses[&op], 10) << op.name;
}

TEST(Programs, StayInTheirScope) {
  const Scope scope{
      {find_signature("matmul"), find_signature("expand")}, {DType::f64}, {"vjp"}, 2, 24};
  for (const Program& program : sample(300, scope)) {
    ASSERT_LE(program.steps.size(), 3);
    ASSERT_EQ(mode_of(program, program.steps.size() - 1), "vjp");
    for (const Input& input : program.inputs) {
      ASSERT_EQ(input.literal.dtype, DType::f64);
      ASSERT_LE(input.literal.size(), 24);
    }
  }
}

TEST(Programs, AreNotDrawnFromAnImpossibleScope) {
  EXPECT_FALSE(draw_program(0, {{find_signature("gelu")}, {DType::i32}, {"value"}}));
}

TEST(Programs, ShrinkUnderRapidCheckToOneStepOnOneElement) {
  const rc::Gen<Program> generator = programs(
      {{find_signature("tanh"), find_signature("mul")}, {DType::f64}, {"value", "vjp"}, 4, 80});
  const auto has_tanh = [](const Program& program) {
    return std::ranges::count(program.steps, find_signature("tanh"), &Step::op) > 0;
  };
  int shrunk = 0;
  for (std::uint64_t seed = 0; seed < 30; ++seed) {
    const rc::Shrinkable<Program> tree = generator(rc::Random(seed), 100);
    if (!has_tanh(tree.value())) continue;
    const Program least =
        local_minimum(tree, 1000, [&](const Program& program, std::int64_t& budget) {
          --budget;
          return has_tanh(program);
        });
    EXPECT_EQ(least.steps.size(), 1) << program_text(least);
    EXPECT_EQ(least.inputs.at(0).literal, Literal::of(DType::f32, {}, std::vector<Number>{0.0}))
        << program_text(least);
    ++shrunk;
  }
  EXPECT_GT(shrunk, 10);
}

}  // namespace
}  // namespace assay::properties
