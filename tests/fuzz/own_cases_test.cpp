// A law whose case is not a program goes through the same campaign.

#include <gtest/gtest.h>
#include <rapidcheck/shrink/Shrink.h>
#include <rapidcheck/shrinkable/Create.h>

#include "assay/properties/laws/law_of.hpp"
#include "fuzz/spoiled_backend.hpp"

namespace assay::fuzz {
namespace {

using properties::Random;
using properties::Scope;

properties::Law below_a_hundred() {
  return erased(properties::LawOf<std::int64_t>{
      .name = "toy/small",
      .statement = "Every number is below 100",
      .draw = [](Random& random, const Scope&) { return random.between(0, 1000); },
      .shrinkable =
          [](std::int64_t n) {
            return rc::shrinkable::shrinkRecur(
                n, [](std::int64_t m) { return rc::shrink::towards<std::int64_t>(m, 0); });
          },
      .print = [](std::int64_t n) { return std::to_string(n); },
      .parse = [](std::string_view body, const auto&) { return std::stol(std::string(body)); },
      .check =
          [](const Subject&, std::int64_t n) {
            return oracles::Judgement{n < 100 ? Verdict::ok : Verdict::wrong};
          },
      .features = [](std::int64_t n) { return std::set<std::string>{n > 99 ? "big" : "small"}; }});
}

TEST(OwnCases, AreShrunkNamedAndReadBack) {
  const properties::Law law = below_a_hundred();
  const Record record = campaign_on({}, {.cases = 50, .laws = {&law}, .only_laws = true});
  ASSERT_EQ(record.findings.size(), 1);
  const Finding& finding = record.findings.front();
  EXPECT_EQ(finding.id, "toy-small-wrong-big");
  EXPECT_EQ(finding.program, "law: toy/small\n100");
  EXPECT_FALSE(finding.steps);
  EXPECT_EQ(record.tally.hits.at(finding.id), record.tally.laws.at("toy/small")[Verdict::wrong]);
  EXPECT_EQ(law.parse("100", {})->body(), "100");
}

}  // namespace
}  // namespace assay::fuzz
