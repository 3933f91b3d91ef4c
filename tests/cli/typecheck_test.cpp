#include <gmock/gmock.h>

#include "assay/engine/typecheck/rules.hpp"
#include "cli/command.hpp"

namespace assay::cli {
namespace {

using testing::HasSubstr;

class Typecheck : public Command {
 protected:
  Finished check(const std::string& text, const std::string& flags = "") {
    write("m.case", text);
    return assay("typecheck m.case " + flags);
  }
  nlohmann::json types(const std::string& text) { return check(text, "--json").json()["types"]; }
};

constexpr const char* steps = "c: f32[m]\np = matmul(a, b)\ny = add(p, c)\nreturn y\n";

TEST_F(Typecheck, PrintsEveryType) {
  const Finished run = check(std::string("a: f32[n,k]\nb: f32[k,m]\n") + steps);
  EXPECT_EQ(run.status, 0);
  EXPECT_EQ(run.out, "a: f32[n,k]\nb: f32[k,m]\nc: f32[m]\np: f32[n,m]\ny: f32[n,m]\n");
}

TEST_F(Typecheck, PointsAtAClashAndAtWhereItsSizesCameFrom) {
  const std::string text = std::string("a: f32[n,3]\r\nb: f32[4,m]\r\n") + steps;
  const Finished run = check(text);
  EXPECT_EQ(run.status, 1);
  EXPECT_THAT(run.out, testing::EndsWith(R"(y: unknown

m.case:4:5: error: matmul: the sizes 3 and 4 differ
  line 4 | p = matmul(a, b)
         |     ^
  a: f32[n,3]
  b: f32[4,m]
  axis 1 of f32[n,3] is 3, from line 1, column 10
  axis 0 of f32[4,m] is 4, from line 2, column 8
)"));
  const nlohmann::json error = check(text, "--json").json()["errors"][0];
  EXPECT_EQ(error["code"], "dim");
  EXPECT_EQ(error["line"], 4);
  EXPECT_EQ(error["clashes"][0]["right"],
            (nlohmann::json{{"size", 4}, {"line", 2}, {"column", 8}, {"axis", 0}}));
}

TEST_F(Typecheck, ReportsIndependentErrorsAndNoneThatFollowFromThem) {
  const auto errors =
      check("a: f32[2]\nb: f32[3]\nx = add(a, b)\ny = matmul(x, b)\nz = sum(a, dim=4)\n", "--json")
          .json()["errors"];
  ASSERT_EQ(errors.size(), 2);
  EXPECT_EQ(errors[0]["code"], "broadcast");
  EXPECT_EQ(errors[1]["line"], 5);
}

TEST_F(Typecheck, SizesFlowBackwardsAndThroughKeptChecks) {
  const std::string text =
      "a: f32[n,k]\nb: f32[3,m]\nv: f32[5]\nflat = reshape(a, [-1])\nboth = cat([a, a], dim=1)\n";
  EXPECT_EQ(types(text)["flat"], "f32[Any]");
  const auto late = types(text + "p = matmul(a, b)\nq = matmul(v, a)\n");
  EXPECT_EQ(late["a"], "f32[5,3]");
  EXPECT_EQ(late["flat"], "f32[15]");
  EXPECT_EQ(late["both"], "f32[5,6]");
  EXPECT_THAT(check("a: f32[n]\nv: f32[5]\nr = reshape(a, [2, 2])\nd = dot(a, v)\n").out,
              testing::AllOf(HasSubstr("m.case:3:5: error: reshape"), HasSubstr("5, from line 2"),
                             HasSubstr("line 4 settles")));
}

TEST_F(Typecheck, PromotesMasksAndDifferentiates) {
  const auto found = types(
      "x: f16[n,4000000000]\ni: i64[]\ng: f16[n]\nm = gt(x, i)\nk = x[m]\ny = sum(x, 1)\ndx = "
      "vjp(y, x, g)\nq = div(i, 2)\n");
  EXPECT_EQ(found["m"], "bool[n,4000000000]");
  EXPECT_EQ(found["k"], "f16[Any]");
  EXPECT_EQ(found["dx"], "f16[n,4000000000]");
  EXPECT_EQ(found["q"], "f32[]");
}

TEST_F(Typecheck, AnUnknownRankIsNoPassAndBadSyntaxIsBadInput) {
  EXPECT_EQ(check("x: f32[n]\ny = squeeze(x)\n").status, 3);
  const Finished run = check("x: f32[n] = [1]\n", "--json");
  EXPECT_EQ(run.status, 2);
  EXPECT_EQ(run.json()["errors"][0]["code"], "syntax");
  EXPECT_THAT(run.err, HasSubstr("m.case:1:11"));
}

TEST(TypeRules, CoverEveryOperator) {
  for (const Signature& op : operators())
    EXPECT_NE(engine::types::find_type_rule(op.name), nullptr) << op.name;
}

}  // namespace
}  // namespace assay::cli
