#include "assay/reports/excerpt.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "assay/reports/text.hpp"

namespace assay::reports {

std::vector<std::string_view> lines_of(std::string_view source) {
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  if (source.starts_with(byte_order_mark)) source.remove_prefix(byte_order_mark.size());
  std::vector<std::string_view> lines;
  while (!source.empty()) {
    source.remove_prefix(lines.emplace_back(source.substr(0, source.find_first_of("\r\n"))).size());
    source.remove_prefix(source.starts_with("\r\n") ? 2 : std::min<std::size_t>(source.size(), 1));
  }
  return lines;
}

std::string excerpt(std::span<const std::string_view> lines, Position position) {
  if (position.line < 1 || position.line > std::ssize(lines)) return "";
  std::string line(lines[position.line - 1]);
  std::ranges::replace(line, '\t', ' ');
  // A zero byte means UTF-16, or no text at all.
  if (line.empty() || line.size() > 200 || line.find('\0') != std::string::npos) return "";
  const std::string gutter = fmt::format("line {}", position.line);
  return fmt::format("\n  {} | {}\n  {:{}} | {:>{}}", gutter, one_line(line), "", gutter.size(),
                     '^', std::max(position.column, 1));
}

}  // namespace assay::reports
