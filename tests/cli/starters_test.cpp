#include <gmock/gmock.h>

#include "cli/command.hpp"

namespace assay::cli {
namespace {

struct Example {
  std::string language;
  std::string faulty_operator;
  int elements;
};

void PrintTo(const Example& example, std::ostream* out) { *out << example.language; }

std::string backend_flag(const std::string& program, const std::string& environment = "",
                         const std::string& arguments = "") {
  return " --backend " +
         reports::shell_word("exec:" + environment +
                             reports::shell_word(ASSAY_BIN_DIR "/" + program) + arguments);
}

class Starter : public Command, public testing::WithParamInterface<Example> {};

INSTANTIATE_TEST_SUITE_P(Examples, Starter,
                         testing::Values(Example{"c", "add", 5}, Example{"cpp", "expm1", 1},
                                         Example{"rust", "relu", 1}));

TEST_P(Starter, PassesAsItIsAndFailsWithItsBug) {
  const std::string program = "kernels-" + GetParam().language;
  if (!std::filesystem::exists(ASSAY_BIN_DIR "/" + program))
    GTEST_SKIP() << "there is no compiler for it";
  const std::string fuzz = "fuzz --json --oracle none --cases 400 --max-elements 100";
  EXPECT_EQ(assay("backend check" + backend_flag(program)).status, 0);
  EXPECT_EQ(assay(fuzz + backend_flag(program)).status, 0);
  const Finished spoiled = assay(fuzz + " --modes value" + backend_flag(program, "BUG=1 "));
  EXPECT_EQ(spoiled.status, 1);
  const nlohmann::json findings = spoiled.json()["findings"];
  const auto found =
      std::ranges::find_if(findings, [](const auto& each) { return each["verdict"] != "fragile"; });
  ASSERT_NE(found, findings.end());
  EXPECT_EQ((*found)["op"], GetParam().faulty_operator);
  EXPECT_EQ((*found)["steps"], 1);
  EXPECT_EQ((*found)["elements"], GetParam().elements);
}

TEST_F(Command, GradcheckTakesAFunctionInAnyLanguage) {
  const std::string gradcheck = "gradcheck --input 'x=f32[3,4]'";
  EXPECT_EQ(assay(gradcheck + backend_flag("swish")).status, 0);
  const Finished spoiled = assay(gradcheck + backend_flag("swish", "BUG=1 "));
  EXPECT_EQ(spoiled.status, 1);
  EXPECT_THAT(spoiled.out, testing::ContainsRegex("at +x.[0-2],[0-3]., the derivative of output"));
}

TEST_F(Command, AFunctionInCIsHeldToItsTwin) {
  const std::string gradcheck =
      "gradcheck --input 'x=f32[3,11]' --reference " +
      reports::shell_word(ASSAY_SOURCE_DIR "/examples/kernels/row_sum.case");
  EXPECT_EQ(assay(gradcheck + backend_flag("row-sum")).status, 0);
  EXPECT_EQ(assay(gradcheck + backend_flag("row-sum", "BUG=1 ")).status, 1);
}

TEST_F(Command, AFunctionInCSaysWhatItDoesNotTake) {
  const std::pair<std::string, std::string> lacks[] = {
      {"--input 'x=f32[3]'", "it takes one matrix"},
      {"--input 'x=f64[3,2]'", "its first input must be f32"},
      {"--input 'x=f32[3,2]' --input 'y=f8e4m3[2]'", "a dtype that the starter lacks"},
      {"--input 'x=f32[3,2]' --modes jvp", "it has no forward mode"},
      {"--input 'x=f32[3,2]' --reference served", "--reference is FILE.case or FILE.py:FUNCTION"}};
  for (const auto& [flags, words] : lacks) {
    const Finished done = assay("gradcheck " + flags + backend_flag("row-sum"));
    EXPECT_GE(done.status, 2) << flags;
    EXPECT_THAT(done.out + done.err, testing::HasSubstr(words));
  }
}

TEST_F(Command, AFunctionInCGivesTheGradientsThatAreAskedFor) {
  const std::string gradcheck =
      "gradcheck --input 'x=f32[30]' --input 'at=i64[]' --input 'w=f32[4]'";
  for (const char* wrt : {"", " --wrt x", " --wrt w"})
    EXPECT_EQ(assay(gradcheck + wrt + backend_flag("scaled-pick")).status, 0) << wrt;
  const Finished none = assay(gradcheck + backend_flag("scaled-pick", "", " none"));
  EXPECT_EQ(none.status, 3);
  EXPECT_THAT(none.out, testing::HasSubstr("it has no backward pass"));
  const Finished too_few = assay(gradcheck + backend_flag("scaled-pick", "", " short"));
  EXPECT_EQ(too_few.status, 1);
  EXPECT_THAT(too_few.out, testing::HasSubstr("gave 1 gradients for 2 inexact inputs"));
}

TEST_F(Command, AFunctionInRustGivesTheGradientsThatAreAskedFor) {
  if (!std::filesystem::exists(ASSAY_BIN_DIR "/gate"))
    GTEST_SKIP() << "there is no compiler for it";
  const std::string gradcheck = "gradcheck --input 'x=f32[5]' --input 'w=f32[5]'";
  EXPECT_EQ(assay(gradcheck + backend_flag("gate")).status, 0);
  EXPECT_EQ(assay(gradcheck + " --wrt x" + backend_flag("gate", "BUG=1 ")).status, 0);
  EXPECT_EQ(assay(gradcheck + " --wrt w" + backend_flag("gate", "BUG=1 ")).status, 1);
  EXPECT_THAT(assay("gradcheck --input 'x=f32[5]' --input 'w=f32[4]'" + backend_flag("gate")).err,
              testing::HasSubstr("it takes two tensors of one shape"));
  EXPECT_THAT(assay("gradcheck --input 'x=f32[5]' --input 'w=f64[5]'" + backend_flag("gate")).err,
              testing::HasSubstr("it takes f32 alone"));
}

TEST_F(Command, GradcheckTakesACaseFileWithOrWithoutDerivativeSteps) {
  write(
      "plain.case",
      "x: f32[2,3]\ni: i64[] = 1\nw: f32[3]\np = matmul(x, w)\ny, k = max(p, 0)\nreturn y, k, p\n");
  const Finished plain = assay("gradcheck plain.case --modes vjp,jvp --order 2 --json");
  EXPECT_EQ(plain.status, 0) << plain.out << plain.err;
  EXPECT_EQ(plain.json()["checks"].size(), 7);
  const std::string defect =
      "gradcheck " +
      reports::shell_word(ASSAY_SOURCE_DIR "/corpus/libtorch/gelu-transposed-cotangent.case");
  EXPECT_EQ(assay(defect).status, 0);
  const Finished old = assay(defect + " --backend torch-1.13");
  EXPECT_EQ(old.status, 1);
  EXPECT_THAT(old.out, testing::HasSubstr("only where the cotangent is not contiguous"));
}

TEST_F(Command, GradcheckKeepsANameAsTextInItsPage) {
  write("<b>.case", "x: f64[2]\ny = sin(x)\n");
  EXPECT_EQ(assay("gradcheck '<b>.case' --html page.html").status, 0);
  EXPECT_THAT(text_of(folder / "page.html"), testing::HasSubstr("<h1>gradcheck: &#60;b&#62;.case"));
}

}  // namespace
}  // namespace assay::cli
