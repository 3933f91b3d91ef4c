#include "assay/oracles/backends/reference_backend.hpp"

#include "assay/reference/evaluate.hpp"

namespace assay::oracles {
namespace {

Execution execute(const Program& program) {
  Execution execution;
  reference::Values values = reference::inputs_of(program);
  try {
    for (std::size_t step = 0; step < program.steps.size(); ++step) {
      reference::advance(program, step, values);
      std::vector<Literal>& results = execution.results.emplace_back();
      for (const std::string& name : program.steps[step].results)
        results.push_back(values.at(name));
    }
  } catch (const reference::Invalid& invalid) {
    execution.stop = Stop{Stop::Kind::refused, invalid.what()};
  } catch (const reference::Unspecified& unspecified) {
    execution.stop = Stop{Stop::Kind::unsupported, unspecified.what()};
  }
  return execution;
}

class ReferenceBackend : public Backend {
 public:
  ReferenceBackend() {
    for (const Signature& op : operators()) declaration_.operators.emplace_back(op.name);
  }

  const Declaration& declaration() const override { return declaration_; }
  /// It is slow on purpose, and a time limit would call that a hang.
  bool needs_guard() const override { return false; }

  std::vector<Execution> run_batch(std::span<const Program> programs) override {
    std::vector<Execution> executions;
    for (const Program& program : programs) executions.push_back(execute(program));
    return executions;
  }

 private:
  Declaration declaration_{.name = "reference",
                           .version = "built in",
                           .dtypes = {stored_dtypes.begin(), stored_dtypes.end()},
                           .modes = {all_modes.begin(), all_modes.end()},
                           .capabilities = {same_padding}};
};

}  // namespace

std::unique_ptr<Backend> reference_backend() { return std::make_unique<ReferenceBackend>(); }

}  // namespace assay::oracles
