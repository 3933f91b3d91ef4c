// usage: draw_cases COUNT OP,OP,... [FOLDER]
// Draws programs of those operators from the default mix, and saves them if a folder is named.
// bench/run also compiles it against the first release, so it uses only what that has.

#include <algorithm>
#include <fstream>
#include <iostream>

#include "assay/core/notation.hpp"
#include "assay/properties/generate/programs.hpp"

int main(int count, char** words) {
  const std::vector<std::string> arguments(words + 1, words + count);
  const std::string names = "," + arguments.at(1) + ",";
  auto scope = assay::properties::Scope::everything();
  std::erase_if(scope.operators, [&](const assay::Signature* op) {
    return names.find("," + std::string(op->name) + ",") == std::string::npos;
  });
  std::int64_t elements = 0;
  for (std::uint64_t seed = 0, left = std::stoull(arguments.at(0)); left > 0; ++seed) {
    const auto program = assay::properties::draw_program(seed, scope);
    if (!program) continue;
    --left;
    for (const assay::Input& input : program->inputs) elements += input.literal.size();
    if (arguments.size() > 2)
      std::ofstream(arguments[2] + "/" + std::to_string(seed) + ".case") << program_text(*program);
  }
  std::cout << elements << "\n";
}
