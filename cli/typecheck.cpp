#include <fmt/format.h>

#include "assay/cli/case_files.hpp"
#include "assay/cli/commands.hpp"
#include "assay/cli/printing.hpp"
#include "assay/reports/typing.hpp"

namespace assay::cli {

int typecheck_command(const CommonOptions& common, const std::string& file) {
  const std::string text = read_case_text(file);
  try {
    const auto typing =
        reports::Typing::of(parse_outline(text, std::filesystem::path(file).parent_path()), file);
    print_out(common.json ? typing_json(typing) : typing_text(typing, text));
    return typing.exit_status();
  } catch (const NotationError& error) {
    const auto [line, column] = error.position;
    const engine::types::Diagnostic syntax{
        engine::types::Code::syntax, error.what(), {file, line, column, line, column}};
    if (common.json) print_out(reports::typing_json({.file = file, .errors = {{"", syntax}}}));
    throw bad_case(file, text, error);
  }
}

}  // namespace assay::cli
