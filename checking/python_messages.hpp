// The messages of docs/protocol.md, "Checks in Python". Their tensors lie in shared memory.
#pragma once

#include <nlohmann/json.hpp>

#include "assay/checking/observation.hpp"

namespace assay::checking {

using nlohmann::json;

struct Messages {
  SharedMemory& memory;

  json of(const Array& array) const;
  json of(const Placed& placed) const;
  json of(const Directions& directions) const;
  json of(const Request& request) const;
  json of(const oracles::SampleRequest& request, std::size_t argument,
          const oracles::Arithmetic& arithmetic) const;
  static json of(const Sizes& sizes);
  static json of(const Key& key);
  static json of(const FloatFormat& format);

  Array array(const json& message) const;
  std::vector<Array> arrays(const json& list) const;
  std::vector<Argument> arguments(const json& list) const;
  Reply reply(const json& message) const;
  static std::vector<Key> keys(const json& list);
};

}  // namespace assay::checking
