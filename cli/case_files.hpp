#pragma once

#include <string>
#include <variant>

#include "assay/cli/commands.hpp"
#include "assay/core/notation.hpp"
#include "assay/core/program.hpp"
#include "assay/oracles/judging/kept_truth.hpp"
#include "assay/properties/laws/law.hpp"

namespace assay::cli {

using Case = std::variant<Program, properties::SharedCase>;

/// Reads a case and draws the values that it leaves out. A program's steps must be valid, and a
/// law's case must be one that the law speaks of. A fault is a UsageError that shows the line.
/// `foresight` gets the truths that checking its steps took.
Case load_case(const std::string& file, std::uint64_t seed, const Conventions& conventions = {},
               oracles::Foresight* foresight = nullptr);

/// As assay prints it, with all its values.
std::string text_of(const Case& loaded);

std::string read_case_text(const std::string& file);
/// Writes beside the file and renames, so that what was there is never half overwritten.
void save_text(const std::filesystem::path& file, const std::string& text);
/// It names the place, and shows the line.
UsageError bad_case(const std::string& file, std::string_view text, const NotationError& error);

bool is_case_file(const std::filesystem::path& file);

/// The files that are named, and the case files under the folders.
std::vector<std::string> case_files_in(const std::vector<std::string>& places);

}  // namespace assay::cli
