#pragma once

// A program without its values, whose sizes may be symbols.

#include <filesystem>
#include <string_view>
#include <variant>

#include "assay/core/program.hpp"

namespace assay {

struct DeclaredSize {
  /// A number, a symbol, or "Any".
  std::variant<std::int64_t, std::string> value;
  Position position;
};

struct DeclaredInput {
  std::string name;
  DType dtype = DType::f32;
  std::vector<DeclaredSize> sizes;
  Position position;
};

struct Outline {
  std::vector<DeclaredInput> inputs;
  std::vector<Step> steps;
  std::vector<std::string> outputs;

  static Outline of(const Program& program);
};

/// Reads what `parse_program` reads. An input without values may also have symbolic sizes, and
/// any number of elements. Throws NotationError.
Outline parse_outline(std::string_view text, const std::filesystem::path& folder = {});

}  // namespace assay
