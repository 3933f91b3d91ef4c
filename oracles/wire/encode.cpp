// Requests and replies are written as text, since a JSON tree costs more than a small case does.

#include <algorithm>

#include "assay/core/storages.hpp"
#include "assay/oracles/judging/restriction_flags.hpp"
#include "assay/oracles/wire/json.hpp"

namespace assay::oracles::wire {
namespace {

/// JSON syntax, or a word of assay's own that needs no escapes.
using Syntax = std::string_view;

class Writer {
 public:
  template <class... Parts>
  static std::string text_of(const Parts&... parts) {
    Writer writer;
    writer.write(parts...);
    return std::move(writer.text_);
  }

 private:
  template <class... Parts>
  void write(const Parts&... parts) {
    (put(parts), ...);
  }

  void put(const char* syntax) { text_ += syntax; }
  void put(Syntax syntax) { text_ += syntax; }
  void put(bool flag) { put(flag ? "true" : "false"); }
  void put(std::integral auto number) { text_ += std::to_string(number); }
  void put(const std::optional<std::int64_t>& bound) { bound ? put(*bound) : put("null"); }

  void put(const std::string& text) {
    const auto is_plain = [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; };
    if (std::ranges::all_of(text, is_plain)) return write("\"", Syntax(text), "\"");
    text_ += line_of(text);
  }

  template <class Item>
  void put(std::span<const Item> items) {
    put("[");
    for (const Item& item : items) write(&item == items.data() ? "" : ",", item);
    put("]");
  }
  template <class Item>
  void put(const std::vector<Item>& items) {
    put(std::span(items));
  }

  void put_hex(std::span<const std::byte> bytes) {
    constexpr std::string_view digits = "0123456789abcdef";
    text_.append(2 * bytes.size(), '0');
    char* next = text_.data() + text_.size() - 2 * bytes.size();
    for (const std::byte byte : bytes) {
      *next++ = digits[std::to_integer<int>(byte) >> 4];
      *next++ = digits[std::to_integer<int>(byte) & 15];
    }
  }

  template <class Item>
  void put(const std::map<std::string, Item>& items) {
    put("{");
    for (const auto& [key, item] : items)
      write(&key == &items.begin()->first ? "" : ",", key, ":", item);
    put("}");
  }

  void put(const Literal& literal, const Input* input = nullptr) {
    put(R"({"data":")");
    put_hex(literal.storage);
    write(R"(","dtype":")", name(literal.dtype), "\"");
    if (input != nullptr) write(R"(,"name":)", input->name);
    if (input != nullptr && !input->shares.empty()) write(R"(,"shares":)", input->shares);
    write(R"(,"offset":)", literal.layout.offset, R"(,"shape":)", literal.shape, R"(,"strides":)",
          literal.layout.strides, "}");
  }
  void put(const Input& input) { put(input.literal, &input); }

  /// Floats go as text, since JSON has no infinity and many readers confuse 2.0 with 2.
  void put_number(const Number& number) {
    const std::complex<double> z = as_complex(number);
    switch (category(number)) {
      case Category::boolean: return put(std::get<bool>(number));
      case Category::integer: return put(std::get<std::int64_t>(number));
      case Category::floating: return write(R"({"float":)", number_text(number), "}");
      default: write(R"({"complex":[)", number_text(z.real()), ",", number_text(z.imag()), "]}");
    }
  }

  void put(const Argument& argument) {
    if (argument.is<None>()) return put("null");
    if (argument.is<Name>()) return write(R"({"tensor":)", argument.as<Name>().text, "}");
    if (argument.is<Number>()) return put_number(argument.as<Number>());
    if (argument.is<std::string>()) return put(argument.as<std::string>());
    if (argument.is<DType>()) return write(R"({"dtype":")", name(argument.as<DType>()), "\"}");
    if (argument.is<Ellipsis>()) return put(R"({"ellipsis":true})");
    if (!argument.is<Slice>()) return put(argument.as<Argument::List>());
    const auto& slice = argument.as<Slice>();
    write(R"({"slice":[)", slice.start, ",", slice.stop, ",", slice.step, "]}");
  }

  void put_step(const Program& program, std::size_t index) {
    const Step& step = program.steps[index];
    std::vector<std::string> positional;
    put(R"({"args":{)");
    for (std::size_t i = 0; i < step.arguments.size(); ++i) {
      const Parameter& parameter = step.op->parameters[i];
      write(i == 0 ? "\"" : ",\"", parameter.name, "\":", step.arguments[i]);
      if (!is_option(parameter)) positional.emplace_back(parameter.name);
    }
    write(R"(},"op":")", step.op->name, R"(","positional":)", positional, R"(,"results":)",
          step.results);
    if (step.is_in_place) put(R"(,"in_place":true)");
    if (!step.out.empty()) write(R"(,"out":)", step.out);
    if (step.is_derivative()) write(R"(,"through":)", differentiated_steps(program, index));
    put("}");
  }

  void put(const Job& job) {
    write(R"({"id":)", job.id);
    if (!job.program.earlier_calls.empty())
      write(R"(,"earlier_calls":)", job.program.earlier_calls);
    if (uses_memory(job.program)) put(R"(,"uses_memory":true)");
    write(R"(,"inputs":)", job.program.inputs, R"(,"outputs":)", job.program.outputs,
          R"(,"steps":[)");
    for (std::size_t i = 0; i < job.program.steps.size(); ++i) {
      if (i > 0) put(",");
      put_step(job.program, i);
    }
    put("]}");
  }

  void put(const Execution& execution) {
    if (!execution.modified_inputs.empty())
      write(R"(,"modified_inputs":)", execution.modified_inputs);
    if (const auto& left = execution.aftermath)
      write(R"(,"aliases":)", left->aliases, R"(,"finals":)", left->finals);
    write(R"(,"results":)", execution.results);
    if (!execution.stop) return;
    write(R"(,"stop":{"kind":")", stop_names[static_cast<std::size_t>(execution.stop->kind)],
          R"(","message":)", execution.stop->message, "}");
  }

  std::string text_;
};

}  // namespace

/// A library's error message need not be UTF-8.
std::string line_of(const json& message) {
  return message.dump(-1, ' ', false, json::error_handler_t::replace);
}

json tensor_json(const Literal& literal) { return json::parse(Writer::text_of(literal)); }

json argument_json(const Argument& argument) { return json::parse(Writer::text_of(argument)); }

std::string request_line(std::span<const Job> jobs, std::string_view kind) {
  return Writer::text_of(R"({"kind":")", kind, R"(","programs":)", jobs, "}");
}

std::string script_line(std::int64_t id, const std::string& script) {
  return line_of({{"id", id}, {"script", script}});
}

std::string reply_line(std::int64_t id, const Execution& execution) {
  return Writer::text_of(R"({"id":)", id, execution, "}");
}

}  // namespace assay::oracles::wire
