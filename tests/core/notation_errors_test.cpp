#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include "assay/core/notation.hpp"

namespace assay {
namespace {

using Faults = std::vector<std::pair<std::string, std::string>>;

std::string error_of(const std::string& text) {
  try {
    return "accepted: " + program_text(parse_program(text));
  } catch (const NotationError& error) {
    return fmt::format("{}:{}: {}", error.position.line, error.position.column, error.what());
  }
}

void expect_errors(const std::string& prelude, const Faults& faults) {
  for (const auto& [text, error] : faults) {
    EXPECT_THAT(error_of(prelude + text), testing::StartsWith(error)) << text;
  }
}

TEST(NotationError, Syntax) {
  expect_errors(
      "", {{"# nothing\n", "1:1: the case is empty"},
           {"x: f32[2] = [1, 2", "1:13: this '[' is never closed"},
           {"x: f32[2] = [1, 2\ny = exp(x)", "2:1: expected ',' or ']', but found 'y'; the '['"},
           {"x: f32[] = 1 2", "1:14: expected the end of the line"},
           {"x: f32[] = 1.2.3", "1:12: '1.2.3' is not a decimal number"},
           {"x: f32[] = 1+2", "1:12: numbers cannot be added"},
           {"x: f32[] = $", "1:12: unexpected character '$'"},
           {"\xff\xfex", "1:1: the file is in UTF-16"},
           {"y = gelu(x, 'tanh)\n", "1:13: this string is never closed"},
           {"law: index/fill", "1:1: a 'law:' line must open the file"}});
}

TEST(NotationError, Inputs) {
  expect_errors("x: ", {{"real[2]", "1:4: unknown dtype 'real'"},
                        {"f32[n]", "1:8: only typecheck takes symbolic sizes"},
                        {"f32[-1]", "1:8: a size cannot be negative"},
                        {"f32[1] = load(\"x.npy\")", "1:18: x.npy: cannot read it"},
                        {"f32[2,2] = [[1, 2], [3]]", "1:24: ragged list"},
                        {"f32[2,1] = [[1], 2]", "1:21: ragged list"},
                        {"f32[2] = [1, [2]]", "1:17: ragged list"},
                        {"f32[2,0] = [[], [1]]", "1:20: ragged list"},
                        {"f32[3] = [1, 2]", "1:13: the list has shape [2], but the declared"},
                        {"u8[] = 256", "1:11: 256 does not fit u8"},
                        {"i32[] = 1.5", "1:12: 1.5 does not fit i32"},
                        {"i32[] = nan", "1:12: nan does not fit i32"},
                        {"bool[] = 2", "1:13: 2 does not fit bool"},
                        {"i64[] = 9223372036854775808", "1:12: '9223372036854775808' does not fit"},
                        {"f32[] = 1+2j", "1:12: 1+2j does not fit f32"},
                        {"f32[2] strides(-1)", "1:19: a stride cannot be negative"},
                        {"f32[2] strides(1,1)", "1:11: shape [2] needs one stride for each axis"},
                        {"f32[2] strides(0) = [1, 2]", "1:24: conflicting values"}});
}

TEST(NotationError, Limits) {
  const std::string axes = fmt::format("f32[{}]", fmt::join(Shape(33, 1), ","));
  expect_errors("x: ", {{"f32[4097,4096] = 1", "1:7: this shape is over the limit of 16777216"},
                        {"f32[0,65536,65536,65536,65536]", "1:7: this shape is over the limit"},
                        {"f32[2] strides(9223372036854775807)", "1:19: a stride of"},
                        {"f32[2] offset(16777215)", "1:11: this layout spans 16777217"},
                        {axes, "1:7: this shape is over the limit of 32 axes"},
                        {"f32[] = " + std::string(100000, '['), "1:76: brackets nest over 64"}});
}

TEST(NotationError, Steps) {
  expect_errors("x: f32[2]\n",
                {{"y = sofmax(x, 0)", "2:5: unknown operator 'sofmax'; did you mean 'softmax'?"},
                 {"y = frobnicate(x)", "2:5: unknown operator 'frobnicate'; 'assay ops'"},
                 {"y = add(x, z)", "2:12: undefined name 'z'"},
                 {"y = exp(y)", "2:9: undefined name 'y'"},
                 {"y = exp(f32)", "2:9: undefined name 'f32'"},
                 {"x = exp(x)", "2:1: 'x' is already defined on line 1"},
                 {"None = exp(x)", "2:1: 'None' is a reserved word"},
                 {"y = exp(sin(x))", "2:9: calls and subscripts do not nest"},
                 {"y = x[1.5:]", "2:7: a slice bound must be an integer"},
                 {"y = assign(x, x)", "2:13: expected a subscript"},
                 {"return z", "2:8: undefined name 'z'"},
                 {"return x\ny = exp(x)", "3:1: nothing can follow 'return'"}});
}

TEST(NotationError, Arguments) {
  expect_errors("x: f32[2]\ny = ",
                {{"exp(x, x)", "2:12: too many arguments in exp(input)"},
                 {"add(x)", "2:5: missing argument 'other'"},
                 {"sum(x, axis=0)", "2:12: no parameter 'axis' in sum(input, dim=None"},
                 {"sum(x, 0, dim=0)", "2:15: 'dim' is given twice"},
                 {"sum(dim=0, x)", "2:16: a positional argument cannot follow"},
                 {"sum(x, 1.0)", "2:12: 'dim' of sum takes an integer or a list of them, not 1.0"},
                 {"sum(x, keepdim=1)", "2:12: 'keepdim' of sum takes true or false"},
                 {"exp(None)", "2:9: 'input' of exp takes a tensor's name, not None"},
                 {"to(x, real)", "2:11: unknown dtype 'real'"},
                 {"gelu(x, 'erf')", R"(2:13: 'approximate' of gelu takes "none" or "tanh")"}});
}

TEST(NotationError, Derivatives) {
  expect_errors("x: f32[2]\ny = exp(x)\n",
                {{"d = vjp(y, y, x)", "3:5: x of vjp must be an input"},
                 {"d, e = vjp(y, [x, x], x)", "3:8: x of vjp names 'x' twice"},
                 {"d = vjp([], x, [])", "3:5: y of vjp cannot be empty"},
                 {"d = vjp(y, x, [x, x])", "3:5: vjp needs one g for each y, but has 2 for 1"},
                 {"d, e = vjp(y, x, x)", "3:8: vjp needs one result for each x"},
                 {"d = jvp(y, x, [x, x])", "3:5: jvp needs one t for each x"},
                 {"d = jvp([x, y], x, x)", "3:5: jvp needs one result for each y"}});
}

}  // namespace
}  // namespace assay
