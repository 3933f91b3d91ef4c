#pragma once

// What the protocol's messages are made of. Every reader throws ProtocolError.

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "assay/oracles/wire/messages.hpp"

namespace assay::oracles::wire {

using nlohmann::json;

template <class... Values>
void require(bool holds, fmt::format_string<Values...> cause, Values&&... values) {
  if (!holds) throw ProtocolError(fmt::format(cause, std::forward<Values>(values)...));
}

template <class Read>
auto read_message(std::string_view line, const Read& read) {
  const json message = json::parse(line, nullptr, false);
  require(message.is_object(), "a line is not a JSON object: {:?}", line.substr(0, 80));
  try {
    return read(message);
  } catch (const json::exception& error) {
    const std::string_view cause = error.what();
    throw ProtocolError(std::string(cause.substr(cause.find(' ') + 1)));
  }
}

template <class Read>
auto read_list(const json& list, const Read& read) {
  require(list.is_array(), "a list is wanted in place of a JSON {}", list.type_name());
  std::vector<decltype(read(list))> items;
  items.reserve(list.size());
  for (const json& item : list) items.push_back(read(item));
  return items;
}

/// An optional member may be absent or null.
inline const json* member(const json& object, const char* key) {
  const auto found = object.find(key);
  return found == object.end() || found->is_null() ? nullptr : &*found;
}

inline std::string read_text(const json& text) { return text.get<std::string>(); }

inline std::int64_t read_integer(const json& number) {
  require(number.is_number_integer(), "a size, stride, offset or id is not an integer");
  return number.get<std::int64_t>();
}

inline std::int64_t read_count(const json& number) {
  const std::int64_t count = read_integer(number);
  require(count >= 0, "a size, stride or offset is negative: {}", count);
  return count;
}

inline DType read_dtype(const json& text) {
  const std::optional<DType> dtype = dtype_named(read_text(text));
  require(dtype.has_value(), "unknown dtype {:?}", read_text(text).substr(0, 40));
  return *dtype;
}

inline void check_version(const json& greeting) {
  const std::int64_t version = read_integer(greeting.at("protocol"));
  require(version == protocol_version, "it speaks protocol version {}, and assay speaks {}",
          version, protocol_version);
}

Stop read_stop(const json& object);
/// All but the storage.
Literal read_tensor_type(const json& tensor);
Literal read_tensor(const json& tensor);
Argument read_argument(const json& value);

json tensor_json(const Literal& literal);
json argument_json(const Argument& argument);
std::string line_of(const json& message);

}  // namespace assay::oracles::wire
