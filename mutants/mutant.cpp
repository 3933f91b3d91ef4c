#include "assay/mutants/mutant.hpp"

#include <algorithm>

#include "assay/oracles/backends/engine_backend.hpp"

namespace assay::mutants {
namespace {

class MutantBackend final : public oracles::Backend {
 public:
  explicit MutantBackend(Mutant mutant) : mutant_(std::move(mutant)) {}

  const oracles::Declaration& declaration() const override { return engine_->declaration(); }

  std::vector<oracles::Execution> run_batch(std::span<const Program> programs) override {
    if (!mutant_.misread) return engine_->run_batch(programs);
    std::vector<Program> misread(programs.begin(), programs.end());
    for (Program& program : misread) {
      for (Input& input : program.inputs) {
        if (!reads(program, input.name)) continue;
        Literal& x = input.literal;
        mutant_.misread(x);
        x.storage.resize(x.layout.extent(x.shape) * byte_size(x.dtype));
      }
    }
    return engine_->run_batch(misread);
  }

 private:
  bool reads(const Program& program, const std::string& name) const {
    return std::ranges::any_of(program.steps, [&](const Step& step) {
      return step.op->name == mutant_.place && std::ranges::count(step.operands(), name) > 0;
    });
  }

  Tensors run_operator(const Step& step, const engine::Scope& scope) const {
    const bool is_replaced = mutant_.implementation && step.op->name == mutant_.place;
    return is_replaced ? mutant_.implementation({step, scope, mutant_.beneath})
                       : engine::run_operator(step, scope);
  }

  Mutant mutant_;
  std::unique_ptr<Backend> engine_ =
      oracles::engine_backend(std::bind_front(&MutantBackend::run_operator, this));
};

}  // namespace

fuzz::BackendSet Mutant::backend_set() const {
  return {.subject = std::make_unique<MutantBackend>(*this),
          .equip = [replace = replace_part](oracles::Backend& backend) {
            properties::Subject subject = properties::engine_subject(backend);
            if (replace) replace(subject);
            return subject;
          }};
}

}  // namespace assay::mutants
