#include "assay/reference/work.hpp"

#include <gtest/gtest.h>

#include "assay/core/notation.hpp"

namespace assay::reference {
namespace {

/// Works out the last step, and gives the work that this was counted as.
std::int64_t work_counted(const std::string& text) {
  const Program program = parse_program(text);
  const Values values = inputs_of(program);
  const std::int64_t before = total_work();
  try {
    evaluate(program, program.steps.size() - 1, lookup_in(values), {});
  } catch (const TooMuchWork&) {
    return total_work() - before;
  }
  return total_work() - before;
}

TEST(Work, PastTheLimitIsRefusedBeforeAnyIsDone) {
  for (const std::string steps :
       {R"(y = einsum("ij,jk", [a, a]))", "y = inv(a)", "y = solve(a, a)", "y = cholesky(a)",
        "y = fft(a)", "k: f32[900,900,3] = 1\ny = conv1d(a, k, padding=\"same\")",
        "y = avg_pool1d(a, [400], stride=[1])", "y = matmul(b, b)\nd = vjp(y, b, b)",
        "y = matmul(b, b)\nd = jvp(y, b, b)"})
    EXPECT_EQ(work_counted("a: f32[900,900] = 1\nb: f32[220,220] = 1\n" + steps), 0) << steps;
}

TEST(Work, CountsTheTermsOfSumsAndStepsThatFail) {
  EXPECT_GE(work_counted("a: f32[1,200] = 1\ny = avg_pool1d(a, [100], stride=[1])"), 101 * 100);
  const std::int64_t before = total_work();
  EXPECT_THROW(work_counted("a: f32[8,8] = 1\ny = inv(a)"), NotModelled);
  EXPECT_GT(total_work(), before);
}

}  // namespace
}  // namespace assay::reference
