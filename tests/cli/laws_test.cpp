#include <gmock/gmock.h>

#include "assay/properties/laws/catalogue.hpp"
#include "cli/command.hpp"

namespace assay::cli {
namespace {

using testing::HasSubstr;

std::set<std::string> laws_covered(const nlohmann::json& record) {
  std::set<std::string> names;
  for (const nlohmann::json& cell : record["coverage"]) {
    if (!cell["law"].is_null()) names.insert(cell["law"].get<std::string>());
  }
  return names;
}

TEST_F(Command, LawsListsOneNameALineAndEachIsDocumented) {
  const Finished listed = assay("laws");
  EXPECT_EQ(std::ranges::count(listed.out, '\n'), properties::laws().size());
  EXPECT_TRUE(listed.out.starts_with("roundtrip/scalar "));
  const std::string manual = text_of(ASSAY_SOURCE_DIR "/docs/laws.md");
  const nlohmann::json laws = assay("laws --json").json()["laws"];
  EXPECT_EQ(laws.size(), properties::laws().size());
  for (const nlohmann::json& law : laws)
    EXPECT_THAT(manual, HasSubstr("`" + law["name"].get<std::string>() + "`"));
}

TEST_F(Command, PrefixesChooseLawsWhichRunOnTheOracleToo) {
  const Finished fuzz =
      assay("fuzz --laws algebra/v,refusal/dim --ops transpose --cases 50 --json");
  EXPECT_EQ(fuzz.status, 0);
  const std::set<std::string> chosen{"algebra/views-invert", "refusal/dim"};
  EXPECT_EQ(laws_covered(fuzz.json()), chosen);
  EXPECT_EQ(laws_covered(fuzz.json()["oracle"]), chosen);
  EXPECT_EQ(fuzz.json()["verdicts"]["ok"], 50);
  EXPECT_EQ(assay("fuzz --laws index,nope").status, 2);
}

TEST_F(Command, LawsAreMixedInUnlessAFilterAsksForPrograms) {
  const auto covered = [&](const std::string& filter) {
    return laws_covered(assay("fuzz --oracle none --cases 60 --json " + filter).json()).size();
  };
  EXPECT_GT(covered(""), 0);
  EXPECT_EQ(covered("--ops add"), 0);
  EXPECT_EQ(covered("--modes value"), 0);
}

TEST_F(Command, ALawThatABackEndCannotExpressIsNoPass) {
  EXPECT_EQ(assay("fuzz --backend reference --oracle none --laws roundtrip/npy --cases 5").status,
            3);
}

TEST_F(Command, AnInvalidStepRunsUnderRefusal) {
  write("a.case",
        "\xef\xbb\xbf# why\r\n\r\n law : refusal/dtype # c\r\nx: f32[2]\r\ny = bitwise_not(x)");
  const Finished run = assay("run a.case --json");
  EXPECT_EQ(run.status, 0);
  EXPECT_EQ(run.json()["verdicts"]["ok"], 1);
  EXPECT_EQ(run.json()["oracle"]["verdicts"]["ok"], 1);
}

TEST_F(Command, AnInputMayBeCalledLaw) {
  write("a.case", "law: f32[2] = 1\ny = neg(law)");
  EXPECT_EQ(assay("run a.case --oracle none").status, 0);
}

TEST_F(Command, ABadLawCaseGetsItsPlaceAndCause) {
  for (const auto& [text, message] : std::vector<std::pair<std::string, std::string>>{
           {"# a\nlaw: index/nope\n", "a.case:2:6: unknown law 'index/nope'"},
           {"# a\nlaw: index/reading\n", "a.case:2:6: the case is empty"},
           {"# a\nlaw: index/reading\nx: f32[2]\ny = sine(x)", "a.case:4:5: unknown operator"},
           {"law: index/reading\nx: f32[2]",
            "a.case:1:6: a case of index/reading must be one valid"},
           {"law: refusal/dim\nx: f32[2]\ny = sum(x, 0)", "a.case:3:5: a case of refusal/dim"}}) {
    write("a.case", text);
    const Finished run = assay("run a.case");
    EXPECT_EQ(run.status, 2);
    EXPECT_THAT(run.err, HasSubstr(message));
  }
}

TEST_F(Command, ABrokenLawIsSavedAndItsReplayFailsAgain) {
  const Finished fuzz = assay(
      "fuzz --backend torch-1.13 --oracle engine --laws layout/strides --ops gelu --modes vjp "
      "--dtypes f32 --cases 300 --json");
  EXPECT_EQ(fuzz.status, 1);
  const nlohmann::json finding = fuzz.json()["findings"].at(0);
  EXPECT_EQ(finding["law"], "layout/strides");
  EXPECT_THAT(finding["id"].get<std::string>(), HasSubstr("layout-strides-gelu-vjp-wrong"));
  EXPECT_TRUE(finding["allowance"].is_null());
  EXPECT_EQ(finding["answers"]["engine"], "the law holds (ok)");
  EXPECT_THAT(text_of(folder / finding["case_file"].get<std::string>()),
              HasSubstr("\nlaw: layout/strides\n"));
  EXPECT_EQ(shell(finding["replay"]).status, 1);
}

}  // namespace
}  // namespace assay::cli
