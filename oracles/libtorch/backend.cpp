// Runs programs on libtorch: steps, derivatives and errors.

#include "assay/oracles/libtorch/backend.hpp"

#include <ATen/Parallel.h>
#include <ATen/ops/_make_dual.h>
#include <ATen/ops/_unpack_dual.h>
#include <c10/util/Logging.h>
#include <sys/mman.h>
#include <torch/csrc/api/include/torch/version.h>
#include <torch/csrc/autograd/autograd.h>
#include <unistd.h>

#include "assay/core/storages.hpp"
#include "assay/oracles/libtorch/memory.hpp"
#include "assay/oracles/libtorch/operators.hpp"

namespace assay::oracles::libtorch {
namespace {

namespace autograd = torch::autograd;

/// Whether an enclosing vjp needs a graph. libtorch takes other backward paths when it records.
enum class Graph { unrecorded, recorded };

struct DualLevel {
  DualLevel() = default;
  DualLevel(const DualLevel&) = delete;
  DualLevel& operator=(const DualLevel&) = delete;
  ~DualLevel() { autograd::forward_ad::exit_dual_level(index); }

  std::int64_t index = static_cast<std::int64_t>(autograd::forward_ad::enter_dual_level());
};

Tensors run_step(const Program& program, std::size_t index, Values& values, Graph graph);

Tensors tensors_of(const Step& step, std::string_view parameter, const Values& values) {
  Tensors tensors;
  for (const std::string& name : step.argument(parameter).names()) {
    tensors.push_back(values.at(name));
  }
  return tensors;
}

/// The y of a derivative step, computed afresh with `xs` in place of its x.
Tensors replay(const Program& program, std::size_t derivative, const Tensors& xs, Values values,
               Graph graph) {
  const Step& step = program.steps[derivative];
  const std::vector<std::string> names = step.argument("x").names();
  if (program.writes()) values = inputs_of(program);
  for (std::size_t i = 0; i < xs.size(); ++i) {
    // Autograd lets no step write a leaf.
    const bool needs_a_copy = program.writes() && !may_overlap(values[names[i]]);
    values[names[i]] = needs_a_copy ? values[names[i]].copy_(xs[i]) : xs[i];
  }
  for (const std::size_t index : differentiated_steps(program, derivative)) {
    run_step(program, index, values, graph);
  }
  return tensors_of(step, "y", values);
}

at::Tensor or_zeros(const at::Tensor& derivative, const at::Tensor& like) {
  return derivative.defined() ? derivative : like.new_zeros(like.sizes());
}

/// Python makes this check before it calls autograd, which would broadcast.
void check_shape(const at::Tensor& vector, const at::Tensor& primal) {
  TORCH_CHECK(vector.sizes() == primal.sizes(), "a cotangent or tangent has shape ", vector.sizes(),
              " in place of ", primal.sizes());
}

/// An alias is a node of its own. So this derivative stops at it, and an enclosing one goes on.
Tensors vjp(const Program& program, std::size_t index, const Values& values, Graph graph) {
  Tensors xs =
      tensors_of(program.steps[index], "x", program.writes() ? inputs_of(program) : values);
  for (at::Tensor& x : xs) x = x.requires_grad() ? x.alias() : x.alias().requires_grad_();
  const Tensors ys = replay(program, index, xs, values, Graph::recorded);
  const Tensors gs = tensors_of(program.steps[index], "g", values);
  Tensors roots;
  Tensors cotangents;
  for (std::size_t i = 0; i < ys.size(); ++i) {
    check_shape(gs.at(i), ys[i]);
    if (!ys[i].requires_grad()) continue;
    roots.push_back(ys[i]);
    cotangents.push_back(gs[i]);
  }
  const bool records = graph == Graph::recorded;
  Tensors gradients = roots.empty() ? Tensors(xs.size())
                                    : autograd::grad(roots, xs, cotangents, records, records,
                                                     /*allow_unused=*/true);
  for (std::size_t i = 0; i < xs.size(); ++i) gradients[i] = or_zeros(gradients[i], xs[i]);
  return gradients;
}

Tensors jvp(const Program& program, std::size_t index, const Values& values, Graph graph) {
  const DualLevel level;
  Tensors xs =
      tensors_of(program.steps[index], "x", program.writes() ? inputs_of(program) : values);
  const Tensors ts = tensors_of(program.steps[index], "t", values);
  for (std::size_t i = 0; i < xs.size(); ++i) {
    check_shape(ts.at(i), xs[i]);
    // libtorch copies a tangent into its primal's layout, which must have room for each element.
    xs[i] = at::_make_dual(may_overlap(xs[i]) ? xs[i].contiguous() : xs[i], ts[i], level.index);
  }
  Tensors ys = replay(program, index, xs, values, graph);
  for (at::Tensor& y : ys) y = or_zeros(std::get<1>(at::_unpack_dual(y, level.index)), y);
  return ys;
}

Tensors run_step(const Program& program, std::size_t index, Values& values, Graph graph) {
  const Step& step = program.steps[index];
  Tensors results = step.op == &vjp_signature()   ? vjp(program, index, values, graph)
                    : step.op == &jvp_signature() ? jvp(program, index, values, graph)
                                                  : call_operator(step, values);
  TORCH_CHECK(results.size() == step.results.size(), "the step names ", step.results.size(),
              " results, but there are ", results.size());
  for (std::size_t i = 0; i < results.size(); ++i) values[step.results[i]] = results[i];
  return results;
}

/// How libtorch words the limits that it reports as plain errors: a missing kernel or derivative,
/// and in 1.13 i32 indices, complex logsumexp, and circular padding without a batch axis.
constexpr std::array limits{"not implemented",
                            "does not support automatic differentiation",
                            "Autograd not support dtype",
                            "not differentiable",
                            "backward is unsupported",
                            "tensors used as indices must be long, byte or bool",
                            "Expected dtype int64 for index",
                            "Expected floating point type for result tensor",
                            "Invalid padding size, expected"};

/// Autograd may refuse a derivative through a write, and so says.
constexpr std::array write_limits{"modified by an inplace operation", "modified inplace",
                                  "don't support automatic differentiation",
                                  "triggered with a negative slope"};

Stop stop_for(const std::exception& error, const Program& program) {
  const auto* own = dynamic_cast<const c10::Error*>(&error);
  const std::string message = own != nullptr ? own->what_without_backtrace() : error.what();
  const auto says = [&](const char* words) { return message.find(words) != std::string::npos; };
  const bool is_missing = dynamic_cast<const c10::NotImplementedError*>(&error) != nullptr ||
                          std::ranges::any_of(limits, says) ||
                          (program.writes() && std::ranges::any_of(write_limits, says));
  return {is_missing ? Stop::Kind::unsupported : Stop::Kind::refused, message};
}

Execution execute(const Program& program) {
  Execution execution;
  Values values = inputs_of(program);
  try {
    for (std::size_t i = 0; i < program.steps.size(); ++i) {
      const Tensors results = run_step(program, i, values, Graph::unrecorded);
      std::vector<Literal> literals(results.size());
      std::ranges::transform(results, literals.begin(), to_literal);
      execution.results.push_back(std::move(literals));
    }
  } catch (const std::exception& error) {
    execution.stop = stop_for(error, program);
  }
  if (uses_memory(program)) {
    if (!execution.stop) execution.aftermath = aftermath_of(program, values);
    return execution;
  }
  const auto is_training = [](const Step& step) {
    const std::string_view flag = step.op->traits.writes_if;
    return !flag.empty() && step.argument(flag).as_flag() &&
           !step.argument("running_mean").is<None>();
  };
  if (!execution.stop && std::ranges::any_of(program.steps, is_training))
    execution.aftermath = aftermath_of(program, values);
  for (const Input& input : program.inputs) {
    if (!has_storage_of(values.at(input.name), input.literal)) {
      execution.modified_inputs.push_back(input.name);
    }
  }
  return execution;
}

struct IgnoreWarnings final : c10::WarningHandler {
#if TORCH_VERSION_MAJOR >= 2
  void process(const c10::Warning& /*warning*/) override {}
#else
  void process(const c10::SourceLocation& /*where*/, const std::string& /*message*/,
               bool /*verbatim*/) override {}
#endif
};

#if TORCH_VERSION_MAJOR >= 2
using c10::WarningUtils::WarningHandlerGuard;
#else
using c10::Warning::WarningHandlerGuard;
#endif

class TorchBackend final : public Backend {
 public:
  explicit TorchBackend(Declaration declaration) : declaration_(std::move(declaration)) {}

  const Declaration& declaration() const override { return declaration_; }

  std::vector<Execution> run_batch(std::span<const Program> programs) override {
    IgnoreWarnings handler;
    const WarningHandlerGuard guard(&handler);
    std::vector<Execution> executions(programs.size());
    std::ranges::transform(programs, executions.begin(), execute);
    return executions;
  }

 private:
  Declaration declaration_;
};

}  // namespace

std::unique_ptr<Backend> make_backend(std::string name, const std::string& remark) {
  // Errors are frequent, and a backtrace costs more than most programs.
  c10::SetStackTraceFetcher([] { return std::string(); });
  Declaration declaration{.name = std::move(name),
                          .version = TORCH_VERSION + remark,
                          .dtypes = known_dtypes(),
                          .modes = {"value", "vjp", "jvp", "vjp.vjp", "vjp.jvp"},
                          .capabilities = {same_padding, writes}};
  for (const Signature& op : operators()) {
    if (has_operator(op)) declaration.operators.emplace_back(op.name);
  }
  return std::make_unique<TorchBackend>(std::move(declaration));
}

void start_threads() {
  at::set_num_threads(2);
  // LLVM's OpenMP runtime has just made this file, which a killed worker would leave behind.
  ::shm_unlink(c10::str("/__KMP_REGISTERED_LIB_", ::getpid(), "_", ::getuid()).c_str());
}

}  // namespace assay::oracles::libtorch
