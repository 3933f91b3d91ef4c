#pragma once

#include <string>

namespace assay::cli {

/// Writes to standard output, and throws if that fails. A reader that has left, as `head` does, has
/// all that it wants, so that is no failure.
void print_out(const std::string& text);
/// Writes a line to standard error, if anyone listens.
void print_note(const std::string& line);

}  // namespace assay::cli
