#include "assay/mutants/kernels/subjects.hpp"

namespace assay::mutants {
namespace {

/// It is never renewed, since the process serves the other subjects too.
class PlantedKernel final : public checking::Callee {
 public:
  PlantedKernel(const checking::Problem& problem, PlantedError error)
      : kernel_(problem.kernel), memory_(problem.memory), error_(std::move(error)) {}

  checking::Reply call(const checking::Request& request) override {
    return planted(kernel_->call(request));
  }
  checking::Reply resume(checking::Slot slot, const checking::Directions& directions) override {
    return planted(kernel_->resume(slot, directions));
  }
  std::vector<checking::Key> changed() override { return kernel_->changed(); }

 private:
  checking::Reply planted(checking::Reply reply) const {
    for (checking::Result& result : reply.results) {
      if (!error_.change || result.key != error_.key || result.values.count() == 0) continue;
      std::vector<double> values = result.values.numbers();
      error_.change(values);
      // Python keeps the first array, to see whether a later call changes the result.
      result.values = memory_->allocate(*result.values.type, result.values.shape);
      result.values.write(0, values);
    }
    return reply;
  }

  std::shared_ptr<Callee> kernel_;
  std::shared_ptr<checking::SharedMemory> memory_;
  PlantedError error_;
};

}  // namespace

KernelSubjects::KernelSubjects(checking::Names command, const oracles::Limits& limits,
                               std::uint64_t seed)
    : python_(std::make_shared<checking::PythonProcess>(std::move(command), limits, memory_)),
      bottom_(memory_->top()),
      seed_(seed) {}

checking::Problem KernelSubjects::open(std::string_view name, int bits) {
  // The maker takes only sizes, so the subject goes as one: its name, with its bits.
  const auto named = [name = std::string(name), bits](const checking::Sizes& sizes) {
    return sizes.with(name, bits);
  };
  memory_->set_top(bottom_);
  checking::Problem problem{
      .memory = memory_,
      .kernel = python_->callee("kernel"),
      .reference = python_->callee("reference"),
      .maker = [python = python_, named](
                   const checking::Sizes& sizes, std::uint64_t seed,
                   checking::Slot slot) { return python->make(named(sizes), seed, slot); },
      .options = {.sizes = {{"n", 1, 32}, {"d", 1, 512}}, .seed = seed_}};
  problem.plain = python_->open(named(problem.usual_sizes()), seed_, {});
  problem.facts = python_->facts();
  problem.facts.name = name;
  problem.apply_options(problem.plain);
  return with_error(std::move(problem), {});
}

checking::Problem with_error(checking::Problem problem, PlantedError error) {
  problem.kernel = std::make_shared<PlantedKernel>(problem, std::move(error));
  return problem;
}

}  // namespace assay::mutants
