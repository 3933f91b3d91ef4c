#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "assay/core/notation.hpp"

namespace assay {
namespace {

using List = Argument::List;

std::string items_text(const List& items) {
  std::vector<std::string> texts(items.size());
  std::ranges::transform(items, texts.begin(), argument_text);
  return fmt::format("{}", fmt::join(texts, ", "));
}

std::string slice_text(const Slice& slice) {
  const auto bound = [](std::optional<std::int64_t> at) { return at ? std::to_string(*at) : ""; };
  return bound(slice.start) + ":" + bound(slice.stop) + (slice.step ? ":" : "") + bound(slice.step);
}

std::string subscript_text(const Step& step) {
  const List& index = step.argument("index").as<List>();
  return fmt::format("{}[{}]", argument_text(step.argument("input")),
                     index.empty() ? "()" : items_text(index));
}

std::string bound_text(Takes takes, const Argument& argument) {
  const bool is_bare = (takes == Takes::dims || takes == Takes::tensors) && argument.is<List>() &&
                       argument.as<List>().size() == 1;
  return argument_text(is_bare ? argument.as<List>().front() : argument);
}

bool is_required_operand(const Parameter& parameter) {
  const Takes takes = parameter.takes;
  return !parameter.fallback && (takes == Takes::tensor || takes == Takes::mask ||
                                 takes == Takes::operand || takes == Takes::tensors);
}

/// The leading operands go by position, and all else by keyword.
std::string call_text(const Step& step) {
  if (step.op->name == "subscript") return subscript_text(step);
  const std::string name = std::string(step.op->name) + (step.is_in_place ? "_" : "");
  if (step.op->name == "assign") {
    return fmt::format("{}({}, {})", name, subscript_text(step),
                       argument_text(step.argument("value")));
  }
  std::vector<std::string> texts;
  bool by_position = true;
  for (std::size_t i = 0; i < step.arguments.size(); ++i) {
    const Parameter& parameter = step.op->parameters[i];
    by_position = by_position && is_required_operand(parameter);
    if (parameter.fallback && *parameter.fallback == step.arguments[i]) continue;
    const std::string text = bound_text(parameter.takes, step.arguments[i]);
    texts.push_back(by_position ? text : fmt::format("{}={}", parameter.name, text));
  }
  if (!step.out.empty()) texts.push_back("out=" + step.out);
  return fmt::format("{}({})", name, fmt::join(texts, ", "));
}

void append_nested(std::string& text, DType dtype, std::span<const std::int64_t> shape,
                   std::span<const Number> values) {
  if (shape.empty()) {
    text += element_text(dtype, values.front());
    return;
  }
  const std::size_t row = values.size() / shape.front();
  for (std::size_t first = 0; first < values.size(); first += row) {
    text += first == 0 ? "[" : ", ";
    append_nested(text, dtype, shape.subspan(1), values.subspan(first, row));
  }
  text += ']';
}

std::string values_text(const Literal& literal) {
  const std::vector<Number> values = literal.values();
  if (values.empty()) return "[]";
  const auto is_fill = [&](const Number& value) { return identical(value, values.front()); };
  if (std::ranges::all_of(values, is_fill)) return element_text(literal.dtype, values.front());
  std::string text;
  append_nested(text, literal.dtype, literal.shape, values);
  return text;
}

std::string input_text(const Input& input) {
  const Literal& literal = input.literal;
  std::string text = input.name + ": " + type_text(literal.dtype, literal.shape);
  if (literal.layout.strides != Layout::dense(literal.shape).strides) {
    text += fmt::format(" strides({})", fmt::join(literal.layout.strides, ","));
  }
  if (literal.layout.offset != 0) text += fmt::format(" offset({})", literal.layout.offset);
  if (!input.shares.empty()) text += fmt::format(" shares({})", input.shares);
  return input.awaits_values ? text : text + " = " + values_text(literal);
}

}  // namespace

std::string argument_text(const Argument& argument) {
  if (argument.is<None>()) return "None";
  if (argument.is<Name>()) return argument.as<Name>().text;
  if (argument.is<Number>()) return number_text(argument.as<Number>());
  if (argument.is<std::string>()) return '"' + argument.as<std::string>() + '"';
  if (argument.is<DType>()) return std::string(name(argument.as<DType>()));
  if (argument.is<List>()) return '[' + items_text(argument.as<List>()) + ']';
  return argument.is<Slice>() ? slice_text(argument.as<Slice>()) : "...";
}

std::string step_text(const Step& step) {
  return fmt::format("{} = {}", fmt::join(step.results, ", "), call_text(step));
}

std::string program_text(const Program& program) {
  std::string text;
  for (const std::vector<Input>& call : program.earlier_calls) {
    for (const Input& input : call) text += input_text(input) + '\n';
    text += "again\n";
  }
  for (const Input& input : program.inputs) text += input_text(input) + '\n';
  for (const Step& step : program.steps) text += step_text(step) + '\n';
  if (program.outputs.empty()) return text;
  return text + fmt::format("return {}\n", fmt::join(program.outputs, ", "));
}

}  // namespace assay
