#include "assay/core/notation.hpp"
#include "assay/oracles/wire/messages.hpp"
#include "target.hpp"

namespace {

namespace wire = assay::oracles::wire;

/// Every element of an accepted tensor must lie in its storage.
void touch(const assay::Literal& literal) {
  if (literal.size() < 10000) require(std::ssize(literal.values()) == literal.size());
}

void read_declaration(std::string_view line) {
  wire::read_declaration(wire::declaration_line(wire::read_declaration(line)));
}

void read_request(std::string_view line) {
  for (const wire::Job& job : wire::read_request(line)) {
    for (const assay::Input& input : job.program.inputs) touch(input.literal);
  }
}

void read_reply(std::string_view line) {
  static const wire::Job job{0, assay::parse_program("x: f32[2] = 1\ny = neg(x)\nz = abs(y)")};
  for (const auto& results : wire::read_reply(line, job, true).results) {
    for (const assay::Literal& literal : results) touch(literal);
  }
}

}  // namespace

bool parse(std::string_view bytes) {
  // The tensor would name a file of the machine that fuzzes.
  if (bytes.find("file") != std::string_view::npos) return false;
  bool accepted = false;
  for (const auto read : {read_declaration, read_request, read_reply}) {
    try {
      read(bytes);
      accepted = true;
    } catch (const wire::ProtocolError&) {
      continue;
    }
  }
  return accepted;
}
