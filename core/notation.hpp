#pragma once

// The case notation, read and printed. docs/notation.md defines it.

#include <filesystem>
#include <stdexcept>
#include <string>
#include <string_view>

#include "assay/core/program.hpp"

namespace assay {

/// Saved findings name it in their first line. Every later release reads every earlier format.
inline constexpr int case_format_version = 1;

/// A fault in a case. `what()` is the cause alone.
struct NotationError : std::runtime_error {
  NotationError(Position where, const std::string& cause)
      : std::runtime_error(cause), position(where) {}
  Position position;
};

/// Checks syntax, names and the kind of each argument. Whether shapes fit is not its job.
/// Files that the case loads are relative to `folder`.
Program parse_program(std::string_view text, const std::filesystem::path& folder = {});

/// Text that `parse_program` reads back as an equal program. Defaults are left out.
std::string program_text(const Program& program);
std::string step_text(const Step& step);
std::string argument_text(const Argument& argument);

}  // namespace assay
