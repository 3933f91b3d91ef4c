#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include "assay/oracles/wire/frames.hpp"
#include "assay/oracles/wire/json.hpp"
#include "assay/oracles/wire/line_buffer.hpp"

namespace assay::oracles::wire {
namespace {

/// With strides of 0, a few bytes could claim more elements than the judge can hold.
constexpr std::int64_t max_elements = std::int64_t{1} << 28;

/// Without a branch, which random digits would mislead.
std::vector<std::byte> read_hex(std::string_view text) {
  bool is_hex = true;
  const auto value = [&](unsigned char digit) {
    is_hex &= (static_cast<unsigned>(digit - '0') < 10) |
              (static_cast<unsigned>((digit | 0x20) - 'a') < 6);
    return (digit & 15) + 9 * (digit >> 6);
  };
  std::vector<std::byte> bytes(text.size() / 2);
  for (std::size_t i = 0; i < bytes.size(); ++i)
    bytes[i] = static_cast<std::byte>(16 * value(text[2 * i]) + value(text[2 * i + 1]));
  require(is_hex, "a tensor's data is not hexadecimal");
  return bytes;
}

/// It bounds its sums and products in floating point, where they cannot overflow.
void check_shape(const Shape& shape) {
  double product = 1;
  for (const std::int64_t size : shape) {
    require(size >= 0, "a size is negative: {}", size);
    product *= std::max(static_cast<double>(size), 1.0);
  }
  require(product < 0x1p62 && element_count(shape) <= max_elements, "a tensor has over {} elements",
          max_elements);
}

void check_layout(const Layout& layout, const Shape& shape) {
  require(layout.strides.size() == shape.size(), "a tensor of rank {} has {} strides", shape.size(),
          layout.strides.size());
  require(layout.offset >= 0 && std::ranges::all_of(layout.strides, [](auto n) { return n >= 0; }),
          "a stride or offset is negative");
  auto last = static_cast<double>(layout.offset);
  const std::size_t spanning_axes = element_count(shape) == 0 ? 0 : shape.size();
  for (std::size_t axis = 0; axis < spanning_axes; ++axis) {
    last += static_cast<double>(shape[axis] - 1) * static_cast<double>(layout.strides[axis]);
  }
  require(last < 0x1p53, "a tensor's strides reach past any storage");
}

/// Checks a tensor of a frame as `read_tensor` does one of a line, and trims it likewise.
void settle(Literal& tensor) {
  check_shape(tensor.shape);
  check_layout(tensor.layout, tensor.shape);
  const std::size_t bytes = tensor.layout.extent(tensor.shape) * byte_size(tensor.dtype);
  if (tensor.storage.size() < bytes)
    throw ProtocolError(fmt::format("a tensor {} needs {} bytes of data, but has {}",
                                    type_text(tensor.dtype, tensor.shape), bytes,
                                    tensor.storage.size()));
  tensor.storage.resize(bytes);
}

double read_float(const json& text) { return std::strtod(read_text(text).c_str(), nullptr); }

std::optional<std::int64_t> read_bound(const json& bound) {
  return bound.is_null() ? std::nullopt : std::optional(read_integer(bound));
}

Step read_step(const json& object) {
  const std::string op = read_text(object.at("op"));
  Step step{read_list(object.at("results"), read_text), find_signature(op)};
  require(step.op != nullptr, "unknown operator '{}'", op);
  for (const Parameter& parameter : step.op->parameters) {
    step.arguments.push_back(read_argument(object.at("args").at(std::string(parameter.name))));
  }
  step.is_in_place = object.value("in_place", false);
  step.out = object.value("out", "");
  require(!step.is_in_place || step.arguments.front().is<Name>(), "{} has nothing to write", op);
  return step;
}

Input read_input(const json& tensor) {
  return {read_text(tensor.at("name")), read_tensor(tensor), false, tensor.value("shares", "")};
}

Aftermath read_aftermath(const json& message) {
  Aftermath left{.aliases = message.at("aliases")};
  for (const auto& [name, tensor] : message.at("finals").items())
    left.finals[name] = read_tensor(tensor);
  return left;
}

Job read_job(const json& object) {
  return {read_integer(object.at("id")),
          {read_list(object.at("inputs"), read_input), read_list(object.at("steps"), read_step),
           read_list(object.at("outputs"), read_text)}};
}

void check_answers(std::int64_t id, const Execution& execution, const Job& job, bool may_fuse) {
  require(id == job.id, "the reply to program {} has id {}", job.id, id);
  const Program& program = job.program;
  for (const Input& input : program.inputs) {
    require(!execution.aftermath || execution.aftermath->finals.contains(input.owner()) ||
                input.literal.storage.empty(),
            "the finals lack the storage of {}", input.name);
  }
  const std::size_t finished = execution.results.size();
  require(execution.stop ? finished < program.steps.size() : finished == program.steps.size(),
          "a reply {} a stop has results for {} of {} steps", execution.stop ? "with" : "without",
          finished, program.steps.size());
  for (std::size_t i = 0; i < finished; ++i) {
    const Step& step = program.steps[i];
    if (may_fuse && execution.results[i].empty()) continue;
    require(execution.results[i].size() == step.results.size(), "{} has {} results in place of {}",
            step.op->name, execution.results[i].size(), step.results.size());
  }
  for (const std::string& name : execution.modified_inputs) {
    require(program.find_input(name) != nullptr, "{:?} is not an input", name.substr(0, 40));
  }
}

}  // namespace

Stop read_stop(const json& object) {
  const std::string kind = read_text(object.at("kind"));
  const auto* found = std::ranges::find(stop_names, kind);
  require(found != stop_names.end(), "unknown kind of stop {:?}", kind.substr(0, 40));
  return {static_cast<Stop::Kind>(found - stop_names.begin()), read_text(object.at("message"))};
}

Literal read_tensor_type(const json& tensor) {
  Literal literal{read_dtype(tensor.at("dtype")), read_list(tensor.at("shape"), read_count)};
  check_shape(literal.shape);
  Layout& layout = literal.layout = Layout::dense(literal.shape);
  if (const json* strides = member(tensor, "strides"))
    layout.strides = read_list(*strides, read_count);
  if (const json* offset = member(tensor, "offset")) layout.offset = read_count(*offset);
  check_layout(layout, literal.shape);
  return literal;
}

/// A view may come with all of its base's storage. The part past its last element is dropped.
Literal read_tensor(const json& tensor) {
  Literal literal = read_tensor_type(tensor);
  const std::string_view data = tensor.at("data").get_ref<const std::string&>();
  const std::size_t digits = 2 * literal.layout.extent(literal.shape) * byte_size(literal.dtype);
  require(member(tensor, "strides") != nullptr ? data.size() >= digits : data.size() == digits,
          "a tensor {} needs {} hex digits of data, but has {}",
          type_text(literal.dtype, literal.shape), digits, data.size());
  literal.storage = read_hex(data.substr(0, digits));
  return literal;
}

Argument read_argument(const json& value) {
  if (value.is_null()) return {None{}};
  if (value.is_boolean()) return {Number{value.get<bool>()}};
  if (value.is_number_float()) return {Number{value.get<double>()}};
  if (value.is_number()) return Argument::integer(read_integer(value));
  if (value.is_string()) return {read_text(value)};
  if (value.is_array()) return {read_list(value, read_argument)};
  if (const json* name = member(value, "tensor")) return {Name{read_text(*name)}};
  if (const json* real = member(value, "float")) return {Number{read_float(*real)}};
  if (const json* dtype = member(value, "dtype")) return {read_dtype(*dtype)};
  if (const json* parts = member(value, "complex")) {
    return {Number{std::complex(read_float(parts->at(0)), read_float(parts->at(1)))}};
  }
  if (value.contains("ellipsis")) return {Ellipsis{}};
  const json& bounds = value.at("slice");
  return {Slice{read_bound(bounds.at(0)), read_bound(bounds.at(1)), read_bound(bounds.at(2))}};
}

std::vector<Job> read_request(std::string_view line, bool* is_export) {
  if (is_frame(line)) {
    std::vector<Job> jobs = read_request_frame(line);
    for (Job& job : jobs) {
      for (Input& input : job.program.inputs) settle(input.literal);
    }
    return jobs;
  }
  return read_message(line, [&](const json& message) {
    const std::string kind = read_text(message.at("kind"));
    if (is_export != nullptr) *is_export = kind == "export";
    require(kind == "run" || (is_export != nullptr && *is_export), "unknown kind of request '{}'",
            kind);
    return read_list(message.at("programs"), read_job);
  });
}

std::string read_script(std::string_view line) {
  return read_message(line, [](const json& message) { return message.value("script", ""); });
}

Execution read_reply(std::string_view line, const Job& job, bool may_fuse) {
  if (is_frame(line)) {
    auto [id, execution] = read_reply_frame(line);
    for (std::vector<Literal>& step : execution.results) std::ranges::for_each(step, settle);
    if (execution.aftermath) {
      for (auto& [name, tensor] : execution.aftermath->finals) settle(tensor);
    }
    check_answers(id, execution, job, may_fuse);
    return std::move(execution);
  }
  return read_message(line, [&](const json& message) {
    Execution execution;
    if (const json* stop = member(message, "stop")) execution.stop = read_stop(*stop);
    if (ends_request(execution)) return execution;
    const std::int64_t id = read_integer(message.at("id"));
    execution.results = read_list(message.at("results"),
                                  [](const json& step) { return read_list(step, read_tensor); });
    if (const json* modified = member(message, "modified_inputs")) {
      execution.modified_inputs = read_list(*modified, read_text);
    }
    if (message.contains("finals")) execution.aftermath = read_aftermath(message);
    execution.spoiled = message.value("spoiled", false);
    check_answers(id, execution, job, may_fuse);
    return execution;
  });
}

}  // namespace assay::oracles::wire
