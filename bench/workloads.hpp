#pragma once

// The work on which the engine and libtorch are timed. Both have PyTorch's names, and `Library`
// gives what they spell differently.

#include <benchmark/benchmark.h>
#include <malloc.h>

#include <cmath>
#include <fstream>
#include <functional>
#include <numeric>
#include <random>
#include <string>
#include <vector>

namespace assay::bench {

using Sizes = std::vector<std::int64_t>;

/// In KiB, from a line of /proc/self/status.
inline double memory(const std::string& key) {
  std::ifstream status("/proc/self/status");
  std::string word;
  while (status >> word && word != key) continue;
  double kibibytes = 0;
  status >> kibibytes;
  return kibibytes;
}

template <class Library>
class Workloads {
 public:
  Workloads() {
    time("small/graph", 1, [] { return small_graph(); });
    for (const int threads : {1, 2}) {
      for (const std::string dtype : {"f32", "f64", "bf16"}) add_large(dtype, threads);
      time("step/mlp/" + std::to_string(threads), threads, mlp_step);
      time("step/attention/" + std::to_string(threads), threads, attention_step);
    }
    weigh("memory/mlp", mlp_step);
    weigh("memory/attention", attention_step);
  }

 private:
  using Tensor = typename Library::Tensor;
  using Tensors = std::vector<Tensor>;
  using Work = std::function<void()>;
  using In = const Tensor&;

  static std::int64_t count_of(const Sizes& sizes) {
    return std::reduce(sizes.begin(), sizes.end(), std::int64_t{1}, std::multiplies{});
  }

  static Tensor normal(const Sizes& sizes, const std::string& dtype = "f32", double scale = 1) {
    static std::mt19937 random(0);
    std::vector<double> values(count_of(sizes));
    for (double& value : values) value = std::normal_distribution(0.0, scale)(random);
    return reshape(Library::floats(values, dtype), sizes);
  }

  static Tensor positions(const Sizes& sizes) {
    std::mt19937 random(0);
    Sizes values(count_of(sizes));
    for (std::int64_t& value : values) value = static_cast<std::int64_t>(random() % sizes.back());
    return reshape(Library::integers(values), sizes);
  }

  static void time(const std::string& name, int threads, const std::function<Work()>& prepare) {
    benchmark::RegisterBenchmark(name.c_str(), [=, work = Work()](benchmark::State& state) mutable {
      Library::use_threads(threads);
      if (!work) (work = prepare())();
      while (state.KeepRunning()) work();
    })->UseRealTime();
  }

  /// How far one run raises the resident memory, when every tensor has pages of its own.
  static void weigh(const std::string& name, const std::function<Work()>& prepare) {
    benchmark::RegisterBenchmark(name.c_str(), [=](benchmark::State& state) {
      Library::use_threads(1);
      ::mallopt(M_MMAP_THRESHOLD, 4096);
      const Work work = prepare();
      work();
      ::malloc_trim(0);
      std::ofstream("/proc/self/clear_refs") << "5";
      const double before = memory("VmRSS:");
      while (state.KeepRunning()) work();
      state.counters["KiB"] = memory("VmHWM:") - before;
      state.counters["process KiB"] = memory("VmHWM:");
    })->Iterations(1);
  }

  static void add_large(const std::string& dtype, int threads) {
    const Sizes square{1024, 1024};
    const auto add = [&](const std::string& name, const Sizes& first, const Sizes& second, auto f) {
      time("large/" + name + "/" + dtype + "/" + std::to_string(threads), threads, [=]() -> Work {
        const Tensor b = name == "gather" ? positions(second) : normal(second, dtype);
        return [f, a = normal(first, dtype), b] { f(a, b); };
      });
    };
    add("add", square, square, [](In a, In b) { return a + b; });
    add("exp", square, {}, [](In a, In) { return exp(a); });
    add("tanh", square, {}, [](In a, In) { return tanh(a); });
    add("gelu", square, {}, [](In a, In) { return gelu(a); });
    add("broadcast row", square, {1024}, [](In a, In b) { return a * b; });
    add("broadcast column", square, {1024, 1}, [](In a, In b) { return a * b; });
    add("transposed", square, square, [](In a, In b) { return a + transpose(b, 0, 1); });
    add("sum", square, {}, [](In a, In) { return sum(a); });
    for (const std::int64_t axis : {0, 1, 2}) {
      add("sum axis " + std::to_string(axis), {64, 128, 128}, {},
          [axis](In a, In) { return sum(a, Sizes{axis}); });
    }
    add("amax", square, {}, [](In a, In) { return amax(a, Sizes{1}); });
    add("softmax", square, {}, [](In a, In) { return softmax(a, -1); });
    add("layer_norm", square, {1024}, [](In a, In b) { return layer_norm(a, Sizes{1024}, b, b); });
    add("gather", square, square, [](In a, In b) { return gather(a, 1, b); });
    add("sort", {256, 1024}, {}, [](In a, In) { return sort(a, -1); });
    add("matmul", {512, 512}, {512, 512}, [](In a, In b) { return matmul(a, b); });
    add("conv2d", {8, 32, 32, 32}, {64, 32, 3, 3},
        [](In a, In b) { return conv2d(a, b, {}, Sizes{1}, Sizes{1}); });
  }

  static Work small_graph() {
    return [x = Library::variables({normal({3, 4}), normal({3, 4}), normal({3, 4})})] {
      Library::gradients(sum(tanh(x[0] * x[1] + x[2])), x);
    };
  }

  /// The weights and biases of layers with these widths.
  static Tensors layers(const std::vector<Sizes>& widths) {
    Tensors parameters;
    for (const Sizes& each : widths) {
      parameters.push_back(normal({each[1], each[0]}, "f32", 1 / std::sqrt(each[0])));
      parameters.push_back(normal({each[1]}, "f32", 0.1));
    }
    return parameters;
  }

  /// One step of gradient descent on the mean squared error.
  template <class Model>
  static Work descent(const Tensors& parameters, In target, Model model) {
    return [=, current = Library::variables(parameters)]() mutable {
      Tensors gradients = Library::gradients(mean(square(model(current) - target)), current);
      Library::descend(current, std::move(gradients), 0.01);
    };
  }

  static Work mlp_step() {
    const auto model = [x = normal({128, 784})](const Tensors& p) {
      return linear(relu(linear(relu(linear(x, p[0], p[1])), p[2], p[3])), p[4], p[5]);
    };
    return descent(layers({{784, 256}, {256, 256}, {256, 10}}), normal({128, 10}), model);
  }

  /// Layer norm, four heads and a residual connection, on 8 sequences of 64.
  static Work attention_step() {
    const Sizes shape{8, 64, 256};
    const auto model = [shape, x = normal(shape)](const Tensors& p) {
      const Tensor normalised = layer_norm(x, Sizes{256}, p[8], p[9]);
      const auto heads = [&](std::size_t i) {
        return transpose(reshape(linear(normalised, p[i], p[i + 1]), Sizes{8, 64, 4, 64}), 1, 2);
      };
      const Tensor mixed = Library::attention(heads(0), heads(2), heads(4));
      return x + linear(reshape(transpose(mixed, 1, 2), shape), p[6], p[7]);
    };
    Tensors parameters = layers({{256, 256}, {256, 256}, {256, 256}, {256, 256}});
    parameters.insert(parameters.end(), {normal({256}), normal({256})});
    return descent(parameters, normal(shape), model);
  }
};

}  // namespace assay::bench
