#include "assay/reports/summary.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace assay::reports {

int Summary::exit_status() const {
  const fuzz::Counts& verdicts = outcome.records.front().tally.verdicts;
  for (const Verdict verdict : all_verdicts) {
    if (is_finding(verdict) && verdicts[verdict] > 0 && (strict || verdict != Verdict::fragile))
      return 1;
  }
  return verdicts.decided() > 0 ? 0 : 3;
}

std::string Summary::replay_command(std::size_t side, const fuzz::Finding& finding) const {
  std::vector<std::string> words{
      program, "run", (finding.case_file.starts_with('-') ? "./" : "") + finding.case_file};
  words.insert(words.end(), backend_flags.at(side).begin(), backend_flags.at(side).end());
  if (finding.verdict() == Verdict::fragile) words.emplace_back("--strict");
  std::ranges::transform(words, words.begin(), shell_word);
  return fmt::format("{}", fmt::join(words, " "));
}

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

}  // namespace assay::reports
