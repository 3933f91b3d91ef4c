#pragma once

#include <cstdint>
#include <span>
#include <stdexcept>
#include <string_view>
#include <vector>

namespace assay {

/// What einsum's text says, with a label for every axis. A letter is its own code. The axes under
/// "..." are -1, -2 and so on, from the last.
struct Equation {
  using Labels = std::vector<int>;
  std::vector<Labels> operands;
  Labels result;
};

struct BadEquation : std::invalid_argument {
  using std::invalid_argument::invalid_argument;
};

/// For operands of these ranks. Without "->", the result has "..." and then the letters that stand
/// once, in order. Throws BadEquation.
Equation parse_equation(std::string_view text, std::span<const std::int64_t> ranks);

}  // namespace assay
