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

std::string backend_flag(const std::string& program, const std::string& environment = "") {
  return " --backend " + reports::shell_word("exec:" + environment +
                                             reports::shell_word(ASSAY_BIN_DIR "/" + program));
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
