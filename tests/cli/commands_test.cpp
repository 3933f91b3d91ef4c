#include <gmock/gmock.h>

#include "assay/core/signature.hpp"
#include "cli/command.hpp"

namespace assay::cli {
namespace {

using testing::HasSubstr;

TEST_F(Command, RunPrintsOutputsAsJson) {
  write("a.case", "x: f32[3] = [1, inf, nan]\ny = neg(x)\nreturn y\n");
  const Finished run = assay("run a.case --json");
  EXPECT_EQ(run.status, 0);
  EXPECT_EQ(run.json()["cases"], 1);
  EXPECT_EQ(run.json()["verdicts"]["ok"], 1);
  EXPECT_EQ(run.json()["oracle"]["verdicts"]["ok"], 1);
  EXPECT_EQ(run.json()["outputs"]["y"].dump(),
            R"({"dtype":"f32","shape":[3],"values":[-1.0,"-inf","nan"]})");
}

TEST_F(Command, MissingValuesComeFromTheSeed) {
  write("a.case", "x: f32[3]\ny = neg(x)\n");
  const auto outputs = [&](const std::string& seed) {
    return assay("run a.case --oracle none --json --seed " + seed).json()["outputs"];
  };
  EXPECT_EQ(outputs("1"), outputs("1"));
  EXPECT_NE(outputs("1"), outputs("2"));
}

TEST_F(Command, ABadCaseGetsItsPlaceAndCause) {
  for (const auto& [text, message] : std::vector<std::pair<std::string, std::string>>{
           {"x: f32[2] = 1\ny = sine(x)", "a.case:2:5: unknown operator"},
           {"x: f32[2,2] = [[1, 2], [3]]", "a.case:1:"},
           {"a: f32[2] = 1\nb: f32[3] = 1\ny = add(a, b)",
            "a.case:3:5: add: shapes [2] and [3] do not broadcast"}}) {
    write("a.case", text);
    const Finished run = assay("run a.case");
    EXPECT_EQ(run.status, 2);
    EXPECT_THAT(run.err, HasSubstr(message));
  }
}

TEST_F(Command, BadUsageExitsWithTwo) {
  for (const char* arguments :
       {"", "run", "run missing.case", "fuzz --ops nope", "fuzz --dtypes f33", "fuzz --modes vpj",
        "fuzz --backend nope", "fuzz --jobs 0", "fuzz --cases -1", "fuzz --out /dev/null/x"}) {
    EXPECT_EQ(assay(arguments).status, 2) << arguments;
  }
}

TEST_F(Command, ABackEndThatCannotStartShowsItsErrorOutput) {
  const Finished run = assay("fuzz --cases 1 --backend 'exec:echo no such library >&2; exit 1'");
  EXPECT_EQ(run.status, 2);
  EXPECT_THAT(run.err, HasSubstr("no such library"));
}

TEST_F(Command, JudgingNothingIsNoPass) {
  write("a.case", "x: f32[] = nan\ny = to(x, i32)");
  EXPECT_EQ(assay("run a.case --oracle none").status, 3);
  EXPECT_EQ(assay("fuzz --cases 0 --oracle none").status, 3);
  EXPECT_EQ(assay("fuzz --cases 10 --ops gelu --dtypes i32 --oracle none").status, 3);
}

TEST_F(Command, FragileFailsOnlyWhenStrict) {
  write("a.case", "x: f16[2] = 49984\ny = mean(x)");
  EXPECT_EQ(assay("run a.case --backend torch-1.13 --oracle none").status, 0);
  EXPECT_EQ(assay("run a.case --backend torch-1.13 --oracle none --strict").status, 1);
}

TEST_F(Command, AFindingIsSavedAndItsReplayFailsAgain) {
  const Finished fuzz = assay(
      "fuzz --backend torch-1.13 --oracle none --ops remainder --dtypes i64 --cases 1500 --json "
      "--out \"it's \\$here\"");
  EXPECT_EQ(fuzz.status, 1);
  const nlohmann::json finding = fuzz.json()["findings"].at(0);
  EXPECT_EQ(finding["id"], "remainder-crash-i64");
  EXPECT_EQ(finding["steps"], 1);
  EXPECT_EQ(finding["elements"], 1);
  const Finished replay = shell(finding["replay"]);
  EXPECT_EQ(replay.status, 1);
  EXPECT_THAT(replay.out, HasSubstr("-9223372036854775808"));
}

TEST_F(Command, OpsListsOneNameALine) {
  const Finished ops = assay("ops");
  EXPECT_EQ(std::ranges::count(ops.out, '\n'), operators().size());
  EXPECT_TRUE(ops.out.starts_with("abs "));
}

TEST_F(Command, ThePythonPackageHasTheSignaturesSpellings) {
  const nlohmann::json listing = assay("ops --json").json();
  nlohmann::json spellings;
  for (const nlohmann::json& op : listing["operators"]) spellings[op["name"]] = op["pytorch"];
  EXPECT_EQ(spellings["gelu"]["function"], "torch.nn.functional.gelu");
  EXPECT_EQ(nlohmann::json::parse(text_of(ASSAY_SOURCE_DIR "/python/assay/backends/pytorch.json")),
            spellings)
      << "run scripts/write-spellings";
}

}  // namespace
}  // namespace assay::cli
