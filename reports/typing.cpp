#include "assay/reports/typing.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "assay/engine/solver/notation.hpp"
#include "assay/engine/typecheck/checker.hpp"
#include "assay/reports/excerpt.hpp"
#include "assay/reports/json_text.hpp"
#include "assay/reports/text.hpp"

namespace assay::reports {
namespace {

namespace types = engine::types;

bool is_known(const Typing::Tensor& tensor) { return !tensor.type.has_hole(); }

std::string tensor_text(const Typing::Tensor& tensor) {
  return fmt::format("{}: {}\n", tensor.name,
                     is_known(tensor) ? type_text(tensor.type) : "unknown");
}

std::string size_text(const types::Dim& size) {
  const types::Span& origin = size.origin;
  if (origin.first_line == 0) return size.text();
  return fmt::format("{}, from line {}, column {}", size.text(), origin.first_line,
                     origin.first_column);
}

std::string error_text(const Typing& typing, const Typing::Error& error,
                       std::span<const std::string_view> lines) {
  const types::Diagnostic& fault = error.diagnostic;
  const Position at{fault.span.first_line, fault.span.first_column};
  std::string text = fmt::format("{}:{}:{}: error: {}: {}{}\n", one_line(typing.file), at.line,
                                 at.column, error.op, fault.message, excerpt(lines, at));
  for (const Typing::Tensor& operand : error.operands) text += "  " + tensor_text(operand);
  for (const types::Clash& clash : fault.clashes) {
    text += fmt::format("  axis {} of {} is {}\n", clash.left_axis, type_text(fault.left),
                        size_text(clash.left));
    text += fmt::format("  axis {} of {} is {}\n", clash.right_axis, type_text(fault.right),
                        size_text(clash.right));
  }
  for (const types::Dim& size : fault.sizes)
    text += fmt::format("  a size is {}\n", size_text(size));
  if (error.noticed_on != 0)
    text += fmt::format("  line {} settles these sizes\n", error.noticed_on);
  return text;
}

Json type_json(const types::Type& type) {
  return type && !type.has_hole() ? Json(type_text(type)) : Json();
}

Json dim_json(const types::Dim& size) {
  return size.is_constant() ? Json(size.value) : Json(size.text());
}

Json size_json(const types::Dim& size) {
  const types::Span& origin = size.origin;
  if (origin.first_line == 0)
    return {{"size", dim_json(size)}, {"line", nullptr}, {"column", nullptr}};
  return {{"size", dim_json(size)}, {"line", origin.first_line}, {"column", origin.first_column}};
}

Json tensor_json(const Typing::Tensor& tensor) {
  Json shape = is_known(tensor) ? Json::array() : Json();
  for (const types::Dim& size : tensor.type.dims()) shape.push_back(dim_json(size));
  return {{"name", tensor.name},
          {"line", tensor.position.line},
          {"input", tensor.is_input},
          {"type", type_json(tensor.type)},
          {"dtype", is_known(tensor) ? Json(name(tensor.type.dtype())) : Json()},
          {"shape", shape}};
}

Json error_json(const Typing::Error& error) {
  const types::Diagnostic& fault = error.diagnostic;
  Json clashes = Json::array();
  for (const types::Clash& clash : fault.clashes) {
    Json& entry = clashes.emplace_back(
        Json{{"left", size_json(clash.left)}, {"right", size_json(clash.right)}});
    entry["left"]["axis"] = clash.left_axis;
    entry["right"]["axis"] = clash.right_axis;
  }
  Json sizes = Json::array();
  for (const types::Dim& size : fault.sizes) sizes.push_back(size_json(size));
  Json operands = Json::array();
  for (const Typing::Tensor& operand : error.operands) operands.push_back(tensor_json(operand));
  return {{"code", name(fault.code)},
          {"message", fault.message},
          {"op", error.op.empty() ? Json() : Json(error.op)},
          {"line", fault.span.first_line},
          {"column", fault.span.first_column},
          {"end_column", fault.span.last_column},
          {"left", type_json(fault.left)},
          {"right", type_json(fault.right)},
          {"clashes", clashes},
          {"sizes", sizes},
          {"operands", operands}};
}

}  // namespace

Typing Typing::of(const Outline& outline, const std::string& file) {
  types::ProgramChecker checker;
  checker.add_outline(outline);
  Typing typing{file};
  std::unordered_map<std::string_view, std::size_t> places;
  const auto add = [&](const std::string& name, Position position, bool is_input) {
    places[name] = typing.tensors.size();
    typing.tensors.push_back({name, position, is_input, checker.type_of(name)});
  };
  for (const DeclaredInput& input : outline.inputs) add(input.name, input.position, true);
  for (const Step& step : outline.steps) {
    for (const std::string& result : step.results) add(result, step.position, false);
  }
  for (const auto& [step, noticed_at, diagnostic] : checker.faults()) {
    Error& error = typing.errors.emplace_back(Error{std::string(step->op->name), diagnostic});
    for (const std::string& operand : step->operands())
      error.operands.push_back(typing.tensors[places.at(operand)]);
    if (noticed_at != step) error.noticed_on = noticed_at->position.line;
  }
  std::ranges::stable_sort(typing.tensors, {},
                           [](const Tensor& tensor) { return tensor.position.line; });
  return typing;
}

int Typing::exit_status() const {
  return !errors.empty() ? 1 : std::ranges::all_of(tensors, is_known) ? 0 : 3;
}

std::string typing_text(const Typing& typing, std::string_view source) {
  std::string text;
  for (const Typing::Tensor& tensor : typing.tensors) text += tensor_text(tensor);
  const std::vector<std::string_view> lines = lines_of(source);
  for (const Typing::Error& error : typing.errors) text += "\n" + error_text(typing, error, lines);
  if (typing.exit_status() != 3) return text;
  const Typing::Tensor& first = *std::ranges::find_if_not(typing.tensors, is_known);
  return text + fmt::format(
                    "\nThe rank of {} on line {} depends on whether an unknown size is 1, so not "
                    "every step was checked.\n",
                    first.name, first.position.line);
}

std::string typing_json(const Typing& typing) {
  Json json{{"file", typing.file},
            {"types", Json::object()},
            {"tensors", Json::array()},
            {"errors", Json::array()}};
  // Names are unique, and an ordered object would look for each among all the others.
  auto& types = json["types"].get_ref<Json::object_t&>();
  for (const Typing::Tensor& tensor : typing.tensors) {
    types.push_back({tensor.name, type_json(tensor.type)});
    json["tensors"].push_back(tensor_json(tensor));
  }
  for (const Typing::Error& error : typing.errors) json["errors"].push_back(error_json(error));
  return json_text(json);
}

}  // namespace assay::reports
