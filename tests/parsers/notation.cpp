#include "assay/core/notation.hpp"

#include "target.hpp"

/// What is accepted must also print as text that reads back the same.
bool parse(std::string_view bytes) {
  // The case would name a file of the machine that fuzzes.
  if (bytes.find("load") != std::string_view::npos) return false;
  assay::Program program;
  try {
    program = assay::parse_program(bytes);
  } catch (const assay::NotationError&) {
    return false;
  }
  for (const assay::Input& input : program.inputs) {
    if (input.literal.size() > 1000 || input.literal.storage.size() > 10000) return true;
  }
  const std::string text = assay::program_text(program);
  require(assay::program_text(assay::parse_program(text)) == text);
  return true;
}
