#include "assay/fuzz/causes/related.hpp"

#include <gmock/gmock.h>
#include <sstream>
#include "assay/fuzz/causes/profile.hpp"

namespace assay::fuzz {
namespace {

/// Its features are the words of its id after the verdict.
Finding finding(std::string id, std::string op, std::string mode = "value", std::string law = "") {
  Finding made{
      .id = std::move(id), .law = std::move(law), .op = std::move(op), .mode = std::move(mode)};
  made.features.emplace();
  std::istringstream words(made.id.substr(made.id.find("wrong") + 5));
  for (std::string word; std::getline(words, word, '-');) {
    if (!word.empty()) made.features->insert(word);
  }
  made.profile = profile_of(made);
  return made;
}

std::vector<std::string> listed(std::vector<Finding> findings) {
  Record record{.findings = std::move(findings)};
  gather_related(record);
  std::vector<std::string> lines;
  for (const Finding& each : record.findings) {
    lines.push_back(each.id);
    for (const Finding& relative : each.related) lines.back() += " " + relative.id;
  }
  return lines;
}

TEST(Related, LeftOverOptionsWidthsStepsAndLawsGoUnderTheSimplestCase) {
  EXPECT_THAT(listed({finding("add-neg-vjp-wrong", "add+neg", "vjp"),
                      finding("add-vjp-wrong", "add", "vjp"),
                      finding("add-vjp-wrong-alpha-f64-long", "add", "vjp"),
                      finding("autograd-adjoint-add-vjp-wrong", "add", "vjp", "autograd/adjoint")}),
              testing::ElementsAre("add-vjp-wrong add-vjp-wrong-alpha-f64-long add-neg-vjp-wrong "
                                   "autograd-adjoint-add-vjp-wrong"));
}

TEST(Related, AnotherModeLayoutOrKindOfDtypeStaysApart) {
  EXPECT_THAT(listed({finding("sum-vjp-wrong", "sum", "vjp"), finding("sum-wrong", "sum"),
                      finding("sum-wrong-16bit", "sum"), finding("sum-wrong-strided", "sum"),
                      finding("refusal-dim-sum-wrong-dim.range", "sum", "value", "refusal/dim")}),
              testing::SizeIs(5));
}

TEST(Related, TheGravestLeadsThoughItIsNotTheSimplest) {
  Finding mild = finding("exp-wrong-f64", "exp"), grave = finding("exp-wrong-long", "exp");
  mild.profile.far_off.reset();
  mild.profile.tier = Tier::slight;
  grave.profile.far_off = grave.profile.reach = Reach::extreme;
  grave.profile.tier = Tier::extreme;
  grave.complexity = {1};
  EXPECT_THAT(listed({mild, grave}), testing::ElementsAre("exp-wrong-long exp-wrong-f64"));
}

TEST(Related, AKnownDefectHidesNoOther) {
  Finding known = finding("exp-wrong", "exp");
  known.known = KnownDefect{.name = "torch/exp"};
  EXPECT_THAT(listed({known, finding("exp-wrong-long", "exp")}), testing::SizeIs(2));
}

TEST(Related, AnAcceptedFindingHidesNoOther) {
  Finding accepted = finding("exp-wrong", "exp");
  accepted.accepted = "Known.";
  EXPECT_THAT(listed({accepted, finding("exp-wrong-long", "exp")}), testing::SizeIs(2));
}

TEST(Related, AcceptedFindingsJoinOnlyUnderOneReason) {
  std::vector all{finding("exp-wrong", "exp"), finding("exp-wrong-f64", "exp"),
                  finding("exp-wrong-long", "exp")};
  all[0].accepted = all[1].accepted = "Fast.";
  all[2].accepted = "Not yet explained.";
  EXPECT_THAT(listed(all), testing::ElementsAre("exp-wrong exp-wrong-f64", "exp-wrong-long"));
}

}  // namespace
}  // namespace assay::fuzz
