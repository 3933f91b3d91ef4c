#pragma once

#include <nlohmann/json.hpp>

namespace assay::reports {

using Json = nlohmann::ordered_json;

/// One line. Text from a back end or a file need not be UTF-8.
inline std::string json_text(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace assay::reports
