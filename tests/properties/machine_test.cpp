// The engine's threads and vector paths, on generated programs that are large enough to reach them.

#include <gtest/gtest.h>

#include "assay/core/notation.hpp"
#include "assay/engine/machine/threads.hpp"
#include "assay/engine/machine/vectors.hpp"
#include "assay/oracles/backends/engine_backend.hpp"
#include "assay/oracles/judging/judge.hpp"
#include "assay/properties/generate/stress.hpp"

namespace assay::properties {
namespace {

std::vector<Program> one_for_each_operator(std::int64_t elements, const std::string& mode) {
  std::vector<Program> programs;
  Scope scope = Scope::everything();
  std::uint64_t seed = 0;
  for (const Signature* op : Scope::everything().operators) {
    scope.operators = {op};
    if (auto program = draw_large_program(++seed, scope, elements, mode))
      programs.push_back(std::move(*program));
  }
  EXPECT_GT(programs.size(), 100);
  return programs;
}

TEST(Machine, NoResultDependsOnTheThreads) {
  const auto backend = oracles::engine_backend();
  const int usual = engine::thread_count();
  for (const Program& program : one_for_each_operator(50000, "vjp")) {
    engine::set_thread_count(1);
    const oracles::Execution alone = backend->run(program);
    engine::set_thread_count(3);
    EXPECT_TRUE(backend->run(program).results == alone.results) << program.steps.front().op->name;
  }
  engine::set_thread_count(usual);
}

TEST(Machine, EveryWidthOfVectorIsRight) {
  const auto backend = oracles::engine_backend();
  for (const char* mode : {"value", "vjp"}) {
    for (const Program& program : one_for_each_operator(300, mode)) {
      oracles::Judge judge(program);
      for (const int bytes : {16, 32, 64}) {
        engine::limit_vector_bytes(bytes);
        for (const auto& judgement : judge(backend->run(program), backend->declaration())) {
          EXPECT_TRUE(!is_finding(judgement.verdict) || judgement.verdict == Verdict::fragile)
              << bytes << " bytes: " << judgement.reason << "\n"
              << program_text(program);
        }
      }
    }
  }
}

}  // namespace
}  // namespace assay::properties
