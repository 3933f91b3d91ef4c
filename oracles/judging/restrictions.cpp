#include "assay/oracles/judging/restrictions.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "assay/core/storages.hpp"

namespace assay::oracles {
namespace {

bool among(const auto& items, const auto& item) { return std::ranges::count(items, item) > 0; }

bool is_finite_number(const Number& number) {
  const std::complex<double> z = as_complex(number);
  return std::isfinite(z.real()) && std::isfinite(z.imag());
}

/// A reply may claim any size for an axis whose stride is 0.
Literal without_repeats(Literal x) {
  for (std::size_t axis = 0; axis < x.shape.size(); ++axis) {
    if (x.layout.strides[axis] == 0) x.shape[axis] = std::min<std::int64_t>(x.shape[axis], 1);
  }
  return x;
}

/// What is known of a step's tensors.
struct Tensors {
  std::vector<const Literal*> operands, inputs, results;
  /// The operands but for masks and indices.
  std::vector<const Literal*> computed;
};

Tensors tensors_of(const Program& program, const Step& step, const reference::Lookup& known) {
  Tensors found;
  for (std::size_t i = 0; i < step.arguments.size(); ++i) {
    for (const std::string& name : step.arguments[i].names()) {
      const Literal* tensor = known(name);
      if (tensor == nullptr) continue;
      found.operands.push_back(tensor);
      if (program.find_input(name) != nullptr) found.inputs.push_back(tensor);
      if (!step.op->parameters[i].selects(tensor->dtype)) found.computed.push_back(tensor);
    }
  }
  for (const std::string& name : step.results) {
    if (const Literal* tensor = known(name)) found.results.push_back(tensor);
  }
  return found;
}

bool differ(const std::vector<const Literal*>& tensors, const auto& part) {
  return std::ranges::adjacent_find(tensors, std::ranges::not_equal_to{}, part) != tensors.end();
}

bool broadcasts(const Step& step, const Tensors& tensors) {
  const Signature& op = *step.op;
  const auto batch_of = [](const Literal* x) {
    return Shape(x->shape.begin(),
                 x->shape.end() - std::min<std::ptrdiff_t>(2, std::ssize(x->shape)));
  };
  if (op.name == "matmul") return differ(tensors.operands, batch_of);
  if (op.name == "scaled_dot_product_attention" && !step.argument("enable_gqa").as_flag() &&
      tensors.operands.size() >= 3) {
    return differ({tensors.operands.begin(), tensors.operands.begin() + 3}, batch_of);
  }
  if (op.family == Family::products && op.position_of("beta")) {
    return tensors.operands.size() == 3 && !tensors.results.empty() &&
           tensors.operands.front()->shape != tensors.results.front()->shape;
  }
  return op.traits.elementwise && differ(tensors.operands, &Literal::shape);
}

std::string excluded_argument(const Restriction& restriction, const Parameter& parameter,
                              const Argument& argument) {
  const auto listed = restriction.options.find(parameter.name);
  const bool is_allowed =
      listed != restriction.options.end()
          ? listed->second.empty() || among(listed->second, argument)
          : restriction.other_options || !is_option(parameter) || argument == *parameter.fallback;
  if (!is_allowed) return fmt::format("this value of {}", parameter.name);
  if (!argument.is<Number>()) return {};
  if (!restriction.numbers && parameter.takes == Takes::operand) return "numbers as operands";
  return restriction.non_finite || is_finite_number(argument.as<Number>()) ? ""
                                                                           : "non-finite inputs";
}

std::string excluded_tensors(const Restriction& restriction, const Step& step,
                             const Tensors& tensors) {
  using std::ranges::all_of, std::ranges::any_of;
  for (const Literal* x : tensors.computed) {
    if (restriction.dtypes && !among(*restriction.dtypes, x->dtype))
      return fmt::format("the dtype {}", name(x->dtype));
    if (std::ssize(x->shape) < restriction.min_rank || std::ssize(x->shape) > restriction.max_rank)
      return fmt::format("rank {}", x->shape.size());
    if (!restriction.non_finite && !all_of(without_repeats(*x).values(), is_finite_number))
      return "non-finite inputs";
  }
  const auto is_empty = [](const Literal* x) { return x->size() == 0; };
  if (!restriction.empty &&
      (any_of(tensors.operands, is_empty) || any_of(tensors.results, is_empty)))
    return "empty tensors";
  if (!restriction.strided && !all_of(tensors.inputs, &Literal::is_dense)) return "strided inputs";
  if (!restriction.mixed_dtypes && !step.is_derivative() &&
      differ(tensors.computed, &Literal::dtype))
    return "mixed dtypes";
  return !restriction.broadcasting && broadcasts(step, tensors) ? "broadcasting" : "";
}

std::string excluded(const Restriction& restriction, const Step& step, const Tensors& tensors) {
  for (std::size_t i = 0; i < step.arguments.size(); ++i) {
    std::string lack = excluded_argument(restriction, step.op->parameters[i], step.arguments[i]);
    if (!lack.empty()) return lack;
  }
  return excluded_tensors(restriction, step, tensors);
}

std::string undeclared_mode(const Declaration& declaration, const Program& program,
                            std::size_t step) {
  const std::string mode = mode_of(program, step);
  if (!among(declaration.modes, mode)) return "the mode " + mode;
  for (const Signature* op : operators_of(program, step)) {
    const auto& modes = restriction_of(declaration, *op).modes;
    if (modes && !among(*modes, mode)) return fmt::format("the mode {} for {}", mode, op->name);
  }
  return {};
}

std::vector<DType> stated_dtypes(const Step& step, const Tensors& tensors) {
  std::vector<DType> dtypes;
  for (const auto* group : {&tensors.operands, &tensors.results}) {
    for (const Literal* tensor : *group) dtypes.push_back(tensor->dtype);
  }
  for (const Argument& argument : step.arguments) {
    if (argument.is<DType>()) dtypes.push_back(argument.as<DType>());
  }
  return dtypes;
}

}  // namespace

const Restriction& restriction_of(const Declaration& declaration, const Signature& op) {
  static const Restriction none;
  for (const std::string_view key : {op.name, std::string_view("*")}) {
    const auto found = declaration.restrictions.find(key);
    if (found != declaration.restrictions.end()) return found->second;
  }
  return none;
}

bool needs_writes(const Program& program, const Step& step) {
  return uses_memory(step) || (step.is_derivative() && program.writes());
}

std::string undeclared(const Declaration& declaration, const Program& program, std::size_t index,
                       const reference::Lookup& known) {
  const Step& step = program.steps[index];
  if (!declaration.capabilities.contains(writes) && needs_writes(program, step)) return "writes";
  if (!step.is_derivative() && !among(declaration.operators, step.op->name) &&
      !uses_memory(Step{.op = step.op}))
    return fmt::format("the operator {}", step.op->name);
  if (std::string lack = undeclared_mode(declaration, program, index); !lack.empty()) return lack;
  if (step.op->position_of("padding") && step.argument("padding").is<std::string>() &&
      !declaration.capabilities.contains(same_padding))
    return "padding=\"same\"";
  const Tensors tensors = tensors_of(program, step, known);
  for (const DType dtype : stated_dtypes(step, tensors)) {
    if (!among(declaration.dtypes, dtype)) return fmt::format("the dtype {}", name(dtype));
  }
  const std::string lack = excluded(restriction_of(declaration, *step.op), step, tensors);
  return lack.empty() ? lack : fmt::format("{} for {}", lack, step.op->name);
}

}  // namespace assay::oracles
