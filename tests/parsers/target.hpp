#pragma once

#include <cstdint>
#include <cstdlib>
#include <string_view>

/// Reads the bytes, and lets only the parser's own error pass. Says whether they were accepted.
bool parse(std::string_view bytes);

inline void require(bool holds) {
  if (!holds) std::abort();
}
