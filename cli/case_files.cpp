#include "assay/cli/case_files.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <sstream>

#include "assay/cli/commands.hpp"
#include "assay/core/notation.hpp"
#include "assay/properties/laws/catalogue.hpp"
#include "assay/properties/programs.hpp"
#include "assay/reference/evaluate.hpp"
#include "assay/reports/summary.hpp"

namespace assay::cli {
namespace {

constexpr std::uintmax_t largest_file = std::uintmax_t{1} << 28;

std::string read_text(const std::string& file) {
  if (std::filesystem::is_regular_file(file) && std::filesystem::file_size(file) > largest_file) {
    throw UsageError(
        fmt::format("{}: a case file may have at most {} MiB", file, largest_file >> 20));
  }
  std::ifstream in(file, std::ios::binary);
  if (!in) throw UsageError(fmt::format("cannot read {}: {}", file, std::strerror(errno)));
  return {std::istreambuf_iterator<char>(in), {}};
}

/// The line with a caret under the column, or nothing if it is too long to show.
std::string excerpt(const std::string& text, Position position) {
  std::istringstream lines(text);
  std::string line;
  for (int number = 0; number < position.line; ++number) std::getline(lines, line);
  if (line.ends_with('\r')) line.pop_back();
  std::ranges::replace(line, '\t', ' ');
  if (line.empty() || line.size() > 200) return "";
  return fmt::format("\n  {}\n  {:>{}}", reports::one_line(line), '^',
                     std::max(position.column, 1));
}

void check_steps(const Program& program) {
  reference::Values values = reference::inputs_of(program);
  for (std::size_t index = 0; index < program.steps.size(); ++index) {
    const Step& step = program.steps[index];
    try {
      reference::advance(program, index, values);
    } catch (const reference::Invalid& invalid) {
      throw NotationError(step.position, fmt::format("{}: {}", step.op->name, invalid.what()));
    } catch (const reference::Unspecified&) {
      return;  // The judge calls the step undecided, and takes the rest as the back end has it.
    }
  }
}

}  // namespace

Case load_case(const std::string& file, std::uint64_t seed) {
  const std::string text = read_text(file);
  try {
    const std::filesystem::path folder = std::filesystem::path(file).parent_path();
    if (auto law_case = properties::parse_law_case(text, {folder, seed})) return law_case;
    Program program = parse_program(text, folder);
    properties::draw_missing_values(program, seed);
    check_steps(program);
    return program;
  } catch (const NotationError& error) {
    throw UsageError(fmt::format("{}:{}:{}: {}{}", file, error.position.line, error.position.column,
                                 reports::one_line(error.what()), excerpt(text, error.position)));
  }
}

}  // namespace assay::cli
