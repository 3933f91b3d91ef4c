#include "assay/oracles/restriction_flags.hpp"
#include "assay/oracles/wire/json.hpp"

namespace assay::oracles::wire {
namespace {

std::string hex(std::span<const std::byte> bytes) {
  constexpr std::string_view digits = "0123456789abcdef";
  std::string text(2 * bytes.size(), '0');
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    text[2 * i] = digits[std::to_integer<int>(bytes[i]) >> 4];
    text[2 * i + 1] = digits[std::to_integer<int>(bytes[i]) & 15];
  }
  return text;
}

json tagged(const char* tag, json value) {
  json object;
  object[tag] = std::move(value);
  return object;
}

/// Floats go as text, since JSON has no infinity and many readers confuse 2.0 with 2.
json number_json(const Number& number) {
  const std::complex<double> z = as_complex(number);
  switch (category(number)) {
    case Category::boolean: return std::get<bool>(number);
    case Category::integer: return std::get<std::int64_t>(number);
    case Category::floating: return tagged("float", number_text(number));
    default: return tagged("complex", json::array({number_text(z.real()), number_text(z.imag())}));
  }
}

json slice_json(const Slice& slice) {
  json bounds;
  for (const auto& bound : {slice.start, slice.stop, slice.step}) {
    bounds.push_back(bound ? json(*bound) : json());
  }
  return tagged("slice", std::move(bounds));
}

json step_json(const Program& program, std::size_t index) {
  const Step& step = program.steps[index];
  json object;
  object["op"] = step.op->name;
  object["results"] = step.results;
  for (std::size_t i = 0; i < step.arguments.size(); ++i) {
    object["args"][std::string(step.op->parameters[i].name)] = argument_json(step.arguments[i]);
  }
  json& positional = object["positional"] = json::array();
  for (const Parameter& parameter : step.op->parameters) {
    if (!is_option(parameter)) positional.push_back(parameter.name);
  }
  if (step.is_derivative()) object["through"] = differentiated_steps(program, index);
  return object;
}

json job_json(const Job& job) {
  json object;
  object["id"] = job.id;
  json& inputs = object["inputs"] = json::array();
  for (const Input& input : job.program.inputs) {
    inputs.emplace_back(tensor_json(input.literal))["name"] = input.name;
  }
  json& steps = object["steps"] = json::array();
  for (std::size_t i = 0; i < job.program.steps.size(); ++i) {
    steps.push_back(step_json(job.program, i));
  }
  object["outputs"] = job.program.outputs;
  return object;
}

}  // namespace

/// A library's error message need not be UTF-8.
std::string line_of(const json& message) {
  return message.dump(-1, ' ', false, json::error_handler_t::replace);
}

json tensor_json(const Literal& literal) {
  json tensor;
  tensor["dtype"] = name(literal.dtype);
  tensor["shape"] = literal.shape;
  tensor["strides"] = literal.layout.strides;
  tensor["offset"] = literal.layout.offset;
  tensor["data"] = hex(literal.storage);
  return tensor;
}

json argument_json(const Argument& argument) {
  if (argument.is<None>()) return nullptr;
  if (argument.is<Name>()) return tagged("tensor", argument.as<Name>().text);
  if (argument.is<Number>()) return number_json(argument.as<Number>());
  if (argument.is<std::string>()) return argument.as<std::string>();
  if (argument.is<DType>()) return tagged("dtype", name(argument.as<DType>()));
  if (argument.is<Slice>()) return slice_json(argument.as<Slice>());
  if (argument.is<Ellipsis>()) return tagged("ellipsis", true);
  json items = json::array();
  for (const Argument& item : argument.as<Argument::List>()) items.push_back(argument_json(item));
  return items;
}

std::string request_line(std::span<const Job> jobs, std::string_view kind) {
  json message = tagged("kind", kind);
  json& programs = message["programs"] = json::array();
  for (const Job& job : jobs) programs.push_back(job_json(job));
  return line_of(message);
}

std::string reply_line(std::int64_t id, const Execution& execution) {
  json message = tagged("id", id);
  json& results = message["results"] = json::array();
  for (const std::vector<Literal>& step : execution.results) {
    json& tensors = results.emplace_back(json::array());
    for (const Literal& literal : step) tensors.push_back(tensor_json(literal));
  }
  if (execution.stop) {
    message["stop"]["kind"] = stop_names[static_cast<std::size_t>(execution.stop->kind)];
    message["stop"]["message"] = execution.stop->message;
  }
  if (!execution.modified_inputs.empty()) message["modified_inputs"] = execution.modified_inputs;
  return line_of(message);
}

}  // namespace assay::oracles::wire
