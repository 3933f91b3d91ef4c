#include "assay/oracles/backends/engine_backend.hpp"
#include <algorithm>
#include "assay/oracles/judging/prefix.hpp"
#include "assay/oracles/judging/restrictions.hpp"

namespace assay::oracles {
namespace {

Declaration engine_declaration() {
  Declaration declaration{.name = "engine",
                          .version = std::string(engine::version()),
                          .dtypes = {stored_dtypes.begin(), stored_dtypes.end()},
                          .modes = {"value", "vjp", "jvp", "vjp.vjp", "vjp.jvp"},
                          .capabilities = {same_padding}};
  for (const Signature& op : operators()) {
    if (engine::has_operator(op.name)) declaration.operators.emplace_back(op.name);
  }
  return declaration;
}

/// Tensors are immutable, so no input is ever reported as modified.
Execution execute(const Program& program, const engine::Dispatch& dispatch) {
  const auto writer = std::ranges::find_if(
      program.steps, [&](const Step& step) { return needs_writes(program, step); });
  if (writer != program.steps.end()) {
    const std::size_t count = writer - program.steps.begin();
    Execution execution = count == 0 ? Execution{} : execute(prefix(program, count), dispatch);
    if (!execution.stop)
      execution.stop = {Stop::Kind::unsupported, "the engine's tensors are immutable"};
    return execution;
  }
  auto [results, failure] = engine::run_program(program, dispatch);
  Execution execution{.results = std::move(results)};
  if (failure) {
    execution.stop = {failure->unsupported ? Stop::Kind::unsupported : Stop::Kind::refused,
                      std::move(failure->message)};
  }
  return execution;
}

class EngineBackend final : public Backend {
 public:
  explicit EngineBackend(engine::Dispatch dispatch) : dispatch_(std::move(dispatch)) {}

  const Declaration& declaration() const override { return declaration_; }

  std::vector<Execution> run_batch(std::span<const Program> programs) override {
    std::vector<Execution> executions;
    executions.reserve(programs.size());
    for (const Program& program : programs) executions.push_back(execute(program, dispatch_));
    return executions;
  }

 private:
  engine::Dispatch dispatch_;
  Declaration declaration_ = engine_declaration();
};

}  // namespace

std::unique_ptr<Backend> engine_backend(engine::Dispatch dispatch) {
  return std::make_unique<EngineBackend>(std::move(dispatch));
}

}  // namespace assay::oracles
