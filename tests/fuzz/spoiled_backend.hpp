#pragma once

#include <functional>

#include "assay/fuzz/search/campaign.hpp"
#include "assay/oracles/backends/engine_backend.hpp"

namespace assay::fuzz {

/// A fault changes a program before the engine runs it, or a step's result afterwards.
struct Fault {
  std::function<void(Program&)> before = [](Program&) {};
  std::function<void(const Step&, const reference::Values&, Literal&)> after = [](auto&&...) {};
};

class SpoiledBackend : public oracles::Backend {
 public:
  explicit SpoiledBackend(Fault fault) : fault_(std::move(fault)) {}

  const oracles::Declaration& declaration() const override { return engine_->declaration(); }

  std::vector<oracles::Execution> run_batch(std::span<const Program> programs) override {
    std::vector<oracles::Execution> executions;
    for (Program program : programs) {
      fault_.before(program);
      oracles::Execution& execution = executions.emplace_back(engine_->run(program));
      const reference::Values values = oracles::values_of(program, execution);
      for (std::size_t step = 0; step < execution.results.size(); ++step) {
        fault_.after(program.steps[step], values, execution.results[step].front());
      }
    }
    return executions;
  }

 private:
  Fault fault_;
  std::unique_ptr<oracles::Backend> engine_ = oracles::engine_backend();
};

inline Record campaign_on(const Fault& fault, const Plan& plan) {
  return run_campaign(plan, [&] { return BackendSet{std::make_unique<SpoiledBackend>(fault)}; })
      .records.front();
}

inline void rewrite(Literal& literal, const std::function<void(std::vector<Number>&)>& edit) {
  std::vector<Number> values = literal.values();
  edit(values);
  literal = Literal::of(literal.dtype, literal.shape, values);
}

}  // namespace assay::fuzz
