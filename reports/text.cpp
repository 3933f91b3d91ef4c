#include "assay/reports/text.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <algorithm>

#include <filesystem>
#include "assay/reports/json_text.hpp"

namespace assay::reports {

std::string shell_word(const std::string& text) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 ||
           std::string_view("-_./:,+@").find(static_cast<char>(c)) != std::string_view::npos;
  };
  if (!text.empty() && std::ranges::all_of(text, is_plain)) return text;
  std::string word = "'";
  for (const char c : text) word += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return word + "'";
}

std::string one_line(std::string_view text) {
  std::string line;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    if (c == '\n') {
      line += " | ";
    } else {
      line += std::iscntrl(byte) != 0 ? fmt::format("\\x{:02x}", byte) : std::string(1, c);
    }
  }
  return line;
}

std::string markup_text(std::string_view text) {
  const std::string valid = Json::parse(json_text(text));
  std::string safe;
  for (std::string_view rest = valid; !rest.empty(); rest.remove_prefix(1)) {
    const char c = rest.front();
    // XML has no way to write these two, or a control character.
    if (rest.starts_with("\ufffe") || rest.starts_with("\uffff")) {
      safe += "\ufffd";
      rest.remove_prefix(2);
    } else if (std::string_view("<>&\"'").find(c) != std::string_view::npos) {
      safe += fmt::format("&#{};", static_cast<int>(c));
    } else {
      safe += c == '\n' ? "\n" : one_line({&c, 1});
    }
  }
  return safe;
}

std::string clipped(const std::string& line, std::size_t widest) {
  if (line.size() <= widest) return line;
  // The later bytes of a UTF-8 character are 10xxxxxx.
  while (widest > 0 && (static_cast<unsigned char>(line[widest]) & 0xc0) == 0x80) --widest;
  return line.substr(0, widest) + " ...";
}

std::string date_text(double seconds_since_1970) {
  return fmt::format("{:%F %R} UTC", fmt::gmtime(static_cast<std::time_t>(seconds_since_1970)));
}

std::string counted(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string from_anywhere(const std::string& path) {
  if (path.find('/') == std::string::npos) return path;
  std::filesystem::path whole;
  for (const auto& part : std::filesystem::absolute(path)) {
    if (part != ".") whole /= part;
  }
  return whole;
}

}  // namespace assay::reports
