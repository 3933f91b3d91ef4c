#pragma once

// Text from back ends and files, made safe for where it goes.

#include <cstdint>
#include <string>
#include <string_view>

namespace assay::reports {

/// A word for a POSIX shell that stands for exactly this text.
std::string shell_word(const std::string& text);
/// One line, with control characters made visible.
std::string one_line(std::string_view text);
/// For an element or a quoted attribute of HTML or XML.
std::string markup_text(std::string_view text);

std::string clipped(const std::string& line, std::size_t widest = 240);
std::string date_text(double seconds_since_1970);

/// "1 case", "2 cases"
std::string counted(std::int64_t count, std::string_view noun);

/// A path made absolute. A bare name stays, since the shell looks it up.
std::string from_anywhere(const std::string& path);

}  // namespace assay::reports
