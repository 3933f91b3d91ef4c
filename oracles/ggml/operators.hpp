#pragma once

#include <functional>

#include "assay/core/blocks.hpp"
#include "assay/oracles/ggml/graph.hpp"

namespace assay::oracles::ggml {

/// A step, as the function that builds its nodes sees it.
struct Call {
  Graph& graph;
  const Program& program;
  const Step& step;
  std::map<std::string, Value>& values;

  bool has(std::string_view parameter) const { return !step.argument(parameter).is<None>(); }
  Value named(const std::string& name) const;
  Value operator[](std::string_view parameter) const {
    return named(step.argument(parameter).as<Name>().text);
  }
  Value first() const { return (*this)[step.op->parameters.front().name]; }
  float real(std::string_view parameter) const {
    return static_cast<float>(as_double(step.argument(parameter).as<Number>()));
  }
  std::int64_t integer(std::string_view parameter) const {
    return step.argument(parameter).as_integer();
  }
  /// The value for one of ggml's axes, of a list that may have one for all.
  int along(std::string_view parameter, std::size_t axis) const;
  bool chose(std::string_view parameter, const char* word) const {
    return step.argument(parameter) == Argument{std::string(word)};
  }
};

struct Operator {
  std::string_view name;
  std::function<Value(const Call&)> build;
  std::vector<DType> dtypes{DType::f32};
  /// Those that may leave their defaults, each with the values that it may have, or with none for
  /// any.
  std::map<std::string, std::vector<Argument>, std::less<>> options;
};

const std::vector<Operator>& operator_table();
std::vector<Operator> layer_operators();
std::vector<Operator> block_operators();

/// The codes and the scales in the bytes of a quantised tensor.
std::vector<Literal> unpacked(BlockFormat format, const Shape& shape,
                              const std::vector<std::byte>& blocks);
BlockFormat format_of(const Step& step);

Declaration declaration_for(ggml_backend_dev_t device);

/// C that builds and runs the graph on this device, in `compute()`. Then `result(0, i)` gives an
/// element of `y`.
std::string c_text(const Graph& graph, ggml_tensor* y, const char* device);

}  // namespace assay::oracles::ggml
