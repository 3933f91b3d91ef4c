#include <gtest/gtest.h>

#include "assay/engine/engine.hpp"
#include "assay/laws/laws.hpp"

namespace {

using namespace assay;

/// Put your own library here. This one runs the engine, and may forget its inputs' offsets.
class Library : public oracles::Backend {
 public:
  explicit Library(bool forgets_offsets = false) : forgets_offsets_(forgets_offsets) {}

  const oracles::Declaration& declaration() const override { return laws::engine().declaration(); }

  std::vector<oracles::Execution> run_batch(std::span<const Program> programs) override {
    std::vector<oracles::Execution> executions;
    for (Program program : programs) {
      for (Input& input : program.inputs) input.literal.layout.offset *= forgets_offsets_ ? 0 : 1;
      executions.push_back(laws::engine().run(program));
    }
    return executions;
  }

 private:
  bool forgets_offsets_;
};

TEST(Library, KeepsTheIndexingLaws) {
  Library library;
  for (const std::string& law : laws::names("index/")) {
    const laws::Result result = laws::check(law, library, {.cases = 50});
    EXPECT_TRUE(result) << result.report;
  }
}

TEST(Library, ABugComesWithItsSmallestCase) {
  Library library(true);
  const laws::Result result = laws::check_operator("neg", library);
  EXPECT_FALSE(result);
  EXPECT_NE(result.report.find("offset("), std::string::npos) << result.report;
}

TEST(Engine, IsALibraryOfItsOwn) {
  EXPECT_EQ(as_double(engine::item(engine::sum(engine::eye(3)))), 3);
}

}  // namespace
