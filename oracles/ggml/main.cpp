// The back end `ggml`. Its one argument names the device.

#include <fmt/ranges.h>

#include <unistd.h>

#include <algorithm>
#include <numeric>

#include "assay/oracles/ggml/operators.hpp"
#include "assay/oracles/wire/serve.hpp"

namespace assay::oracles::ggml {
namespace {

/// "vulkan" is the first device whose name starts so.
ggml_backend_dev_t device_named(const std::string& wanted) {
  std::vector<std::string> names;
  for (std::size_t i = 0; i < ggml_backend_dev_count(); ++i) {
    names.emplace_back(ggml_backend_dev_name(ggml_backend_dev_get(i)));
    if (strncasecmp(names.back().c_str(), wanted.c_str(), wanted.size()) == 0)
      return ggml_backend_dev_get(i);
  }
  throw std::runtime_error(
      fmt::format("ggml has no device {}, only {}. Without a GPU, GGML_VK_VISIBLE_DEVICES=0 runs "
                  "Vulkan on the CPU.",
                  wanted, fmt::join(names, ", ")));
}

std::vector<Literal> results_of(const Step& step, const Value& y) {
  std::vector<std::byte> bytes = Graph::bytes_of(y.tensor);
  if (ggml_is_quantized(y.tensor->type)) return unpacked(format_of(step), y.shape(), bytes);
  const Literal stored{y.dtype == DType::i64 ? DType::i32 : y.dtype, y.shape(),
                       Layout::dense(y.shape()), std::move(bytes)};
  return {y.dtype == DType::i64 ? Literal::of(y.dtype, stored.shape, stored.values()) : stored};
}

/// ggml's argmax takes any of the elements that tie, and assay's the first.
Literal first_of_ties(const Step& step, const Literal& indices, const Value& searched) {
  const Argument& dim = step.argument("dim");
  const int axis = dim.is<None>() ? 0 : searched.axis(dim.as_integer());
  const std::vector<Number> x =
      Literal{DType::f32, searched.shape(), Layout::dense(searched.shape()),
              Graph::bytes_of(searched.tensor)}
          .values();
  const auto* sizes = searched.tensor->ne;
  const std::int64_t length = dim.is<None>() ? std::ssize(x) : sizes[axis];
  const std::int64_t stride = std::accumulate(sizes, sizes + axis, 1L, std::multiplies());
  std::vector<Number> places = indices.values();
  for (std::int64_t i = 0; i < std::ssize(places); ++i) {
    auto& place = std::get<std::int64_t>(places[i]);
    const auto at = [&](std::int64_t j) {
      return x[(i / stride * length + j) * stride + i % stride];
    };
    for (std::int64_t j = 0; j < place && place < length; ++j) {
      if (at(j) == at(place)) place = j;
    }
  }
  return Literal::of(indices.dtype, indices.shape, places);
}

class GgmlBackend final : public Backend {
 public:
  explicit GgmlBackend(ggml_backend_dev_t device)
      : device_(device),
        backend_(ggml_backend_dev_init(device, nullptr)),
        declaration_(declaration_for(device)) {
    void* setter = ggml_backend_reg_get_proc_address(ggml_backend_dev_backend_reg(device),
                                                     "ggml_backend_set_n_threads");
    if (setter != nullptr)
      reinterpret_cast<ggml_backend_set_n_threads_t>(setter)(backend_.get(), 2);
  }

  const Declaration& declaration() const override { return declaration_; }

  std::vector<Execution> run_batch(std::span<const Program> programs) override {
    std::vector<Execution> executions(programs.size());
    for (std::size_t i = 0; i < programs.size(); ++i) {
      Graph graph(backend_.get());
      const std::vector<Built> built = build(graph, programs[i], executions[i].stop);
      if (!built.empty()) graph.run(buffers_);
      for (const auto& [step, result, searched] : built) {
        auto& results = executions[i].results.emplace_back(results_of(*step, result));
        if (searched) results.front() = first_of_ties(*step, results.front(), *searched);
      }
    }
    return executions;
  }

  std::string python_of(const Program& program) override {
    Graph graph(backend_.get());
    std::optional<Stop> stop;
    const std::vector<Built> built = build(graph, program, stop);
    return stop ? "" : c_text(graph, built.back().result.tensor, ggml_backend_dev_name(device_));
  }

 private:
  struct Built {
    const Step* step;
    Value result;
    /// The input of an argmax.
    std::optional<Value> searched;
  };

  /// Each step, as far as the first that is unsupported.
  std::vector<Built> build(Graph& graph, const Program& program, std::optional<Stop>& stop) const {
    std::map<std::string, Value> values;
    std::vector<Built> results;
    ggml_set_abort_callback([](const char* message) { throw Refused(message); });
    try {
      for (const Step& step : program.steps) {
        const Operator& op = *std::ranges::find(operator_table(), step.op->name, &Operator::name);
        const Call call{graph, program, step, values};
        // The harness learns the dtypes of earlier results only from the reply.
        for (const std::string& name : step.operands()) {
          support_only_if(!values.contains(name) || program.find_input(name) != nullptr ||
                              std::ranges::count(op.dtypes, values.at(name).dtype) > 0,
                          "this dtype of an earlier result");
        }
        const Value y = op.build(call);
        results.push_back({&step, y.with(graph.output(y.tensor))});
        if (op.name == "argmax")
          results.back().searched = call.first().with(graph.output(call.first().tensor));
        if (!ggml_is_quantized(y.tensor->type)) values[step.results.front()] = y;
      }
    } catch (const Unsupported& lack) {
      stop = Stop{Stop::Kind::unsupported, lack.what()};
    } catch (const Refused& refusal) {
      stop = Stop{Stop::Kind::refused, refusal.what()};
    }
    ggml_set_abort_callback(nullptr);
    return results;
  }

  ggml_backend_dev_t device_;
  ggml_backend_ptr backend_;
  Buffers buffers_;
  Declaration declaration_;
};

/// OpenMP reads its settings as it loads, so the process starts again with idle threads at rest.
/// An abort should not call a debugger either.
void restart_quietly(char** arguments) {
  if (std::getenv("GGML_NO_BACKTRACE") != nullptr && std::getenv("OMP_WAIT_POLICY") != nullptr)
    return;
  ::setenv("GGML_NO_BACKTRACE", "1", 0);
  ::setenv("OMP_WAIT_POLICY", "passive", 0);
  ::execv("/proc/self/exe", arguments);
}

}  // namespace
}  // namespace assay::oracles::ggml

int main(int count, char** arguments) try {
  namespace ggml = assay::oracles::ggml;
  ggml::restart_quietly(arguments);
  // What ggml prints joins the error output, and stays out of the protocol.
  const int out = ::dup(STDOUT_FILENO);
  ::dup2(STDERR_FILENO, STDOUT_FILENO);
  ggml_log_set(
      [](ggml_log_level level, const char* text, void*) {
        if (level == GGML_LOG_LEVEL_ERROR) std::fputs(text, stderr);
      },
      nullptr);
  ggml_backend_load_all();
  ggml::GgmlBackend backend(ggml::device_named(count > 1 ? arguments[1] : "CPU"));
  assay::oracles::wire::serve(backend, STDIN_FILENO, out);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
