#include "assay/properties/generate/schedule.hpp"

#include <gtest/gtest.h>

#include "assay/core/notation.hpp"
#include "assay/core/storages.hpp"
#include "assay/properties/generate/calls.hpp"
#include "assay/properties/generate/pairs.hpp"
#include "assay/properties/shrink/shrink.hpp"

namespace assay::properties {
namespace {

/// With one call for each program, every case is a new one.
Scope compiler_scope(const std::vector<std::string>& names, std::int64_t calls = 1) {
  Scope scope = Scope::everything();
  if (!names.empty())
    std::erase_if(scope.operators,
                  [&](const Signature* op) { return std::ranges::count(names, op->name) == 0; });
  oracles::Declaration compiler{.dtypes = scope.dtypes,
                                .modes = {"value", "vjp"},
                                .conventions = {.hides_steps = true},
                                .fuses = true,
                                .capabilities = {oracles::writes},
                                .calls_per_program = calls};
  for (const Signature* op : scope.operators) compiler.operators.emplace_back(op->name);
  scope.max_steps = 12;
  return scope.within(compiler);
}

std::vector<Program> scheduled(const Scope& scope, std::int64_t count) {
  Schedule schedule(7, scope);
  std::vector<Program> programs;
  programs.reserve(count);
  for (std::int64_t number = 0; number < count; ++number)
    programs.push_back(schedule.draw(number).value());
  return programs;
}

/// Such as "subscript clone copy_".
std::string steps_of(const Program& program) {
  std::vector<std::string> names;
  names.reserve(program.steps.size());
  for (const Step& step : program.steps)
    names.push_back(std::string(step.op->name) + (step.is_in_place ? "_" : ""));
  return fmt::format("{}", fmt::join(names, " "));
}

TEST(Schedule, GivesValidCasesThatTurnOnTheirNumberAlone) {
  const Scope scope = compiler_scope({}, 128);
  const std::vector<Program> programs = scheduled(scope, 256);
  Schedule backwards(7, scope);
  for (std::int64_t number = 255; number >= 0; --number) {
    const std::string text = program_text(programs[number]);
    EXPECT_EQ(program_text(backwards.draw(number).value()), text);
    EXPECT_EQ(program_text(parse_program(text)), text);
    EXPECT_TRUE(is_well_formed(programs[number]) && runs(programs[number])) << text;
  }
}

TEST(Schedule, ReachesNineOperatorsInTenEarly) {
  std::set<const Signature*> drawn;
  for (const Program& program : scheduled(compiler_scope({}), 600)) {
    for (const Step& step : program.steps) drawn.insert(step.op);
  }
  const auto is_drawn = [&](const Signature& op) { return drawn.contains(&op); };
  EXPECT_GE(10 * std::ranges::count_if(operators(), is_drawn), 9 * std::ssize(operators()));
}

TEST(Schedule, FeedsAnOperatorToEachKindOfReader) {
  const Scope scope = compiler_scope(
      {"abs", "sum", "amin", "argmax", "var", "any", "cumsum", "reshape", "flip", "narrow", "to"});
  std::set<const ReaderKind*> readers;
  for (const Program& program : scheduled(scope, 500)) {
    if (program.steps.size() > 1 && program.steps[0].op->name == "abs")
      readers.insert(reader_kind_of(program.steps[1]));
  }
  for (const ReaderKind& kind : reader_kinds()) EXPECT_TRUE(readers.contains(&kind)) << kind.name;
}

TEST(Schedule, DrawsEachHazard) {
  std::set<std::string> drawn;
  bool has_moved_overlap = false;
  for (const Program& program :
       scheduled(compiler_scope({"sin", "mul", "subscript", "flip", "assign"}), 12000)) {
    drawn.insert(steps_of(program));
    has_moved_overlap |= !program.earlier_calls.empty() && uses_memory(Program{program.inputs}) &&
                         !uses_memory(Program{program.earlier_calls.front()});
  }
  EXPECT_TRUE(has_moved_overlap);
  for (const char* steps : {"sin mul_", "sin mul mul_ vjp", "mul_ flip sin", "flip sin copy_",
                            "subscript subscript clone copy_", "subscript subscript sin_",
                            "subscript subscript copy_ mul_", "sin subscript assign"})
    EXPECT_TRUE(drawn.contains(steps)) << steps;
}

TEST(Schedule, DrawsPatternsAndTheirNearMisses) {
  bool pads_a_pool = false, moves_no_axis = false, has_a_vector = false;
  for (const Program& program :
       scheduled(compiler_scope({"pad", "max_pool2d", "permute", "matmul", "add"}), 900)) {
    pads_a_pool |= steps_of(program) == "pad max_pool2d";
    if (!steps_of(program).ends_with("matmul add")) continue;
    const Step& first = program.steps.front();
    moves_no_axis |=
        first.op->name == "permute" && first.arguments[1] == Argument::integers({0, 1});
    has_a_vector |= program.inputs.front().literal.shape.size() == 1;
  }
  EXPECT_TRUE(pads_a_pool);
  EXPECT_TRUE(moves_no_axis);
  EXPECT_TRUE(has_a_vector);
}

TEST(Schedule, SpellsASquareWindowBothWays) {
  std::set<std::size_t> lengths;
  for (const Program& program : scheduled(compiler_scope({"avg_pool2d"}), 300)) {
    for (const Step& step : program.steps) {
      if (step.op->name != "avg_pool2d") continue;
      for (const Shape& square : {Shape{1}, Shape{1, 1}}) {
        if (step.argument("kernel_size") == Argument::integers(square))
          lengths.insert(square.size());
      }
    }
  }
  EXPECT_EQ(lengths.size(), 2);
}

TEST(Schedule, CallsAProgramOnIntegersOfOneSign) {
  const Program first = parse_program("x: i8[40] = 0\ny = amin(x)");
  std::set<std::pair<bool, bool>> signs;
  for (std::int64_t call = 1; call <= 6; ++call) {
    const auto values = with_other_values(first, 3, call, {}).inputs.front().literal.values();
    signs.emplace(std::ranges::all_of(values, [](const Number& x) { return as_double(x) > 0; }),
                  std::ranges::all_of(values, [](const Number& x) { return as_double(x) < 0; }));
  }
  EXPECT_TRUE(signs.contains({true, false}) && signs.contains({false, true}));
}

}  // namespace
}  // namespace assay::properties
