#include "assay/reports/scripts/reproduction.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "assay/core/notation.hpp"
#include "assay/oracles/judging/prefix.hpp"
#include "assay/properties/laws/catalogue.hpp"
#include "assay/properties/shrink/names.hpp"
#include "assay/reports/json_text.hpp"
#include "assay/reports/phrases.hpp"

namespace assay::reports::scripts {
namespace {

bool is_one_of(const Signature& op, std::initializer_list<std::string_view> names) {
  return std::ranges::count(names, op.name) > 0;
}

bool has_bare_keepdim(const Step& step) {
  return is_one_of(*step.op, {"max", "min", "median", "prod", "any", "all"}) &&
         step.argument("dim").is<None>();
}

/// A law makes further programs of its own one and compares them, and a script does neither.
bool fails_in_own_program(const fuzz::Finding& finding, const Program& program) {
  const auto is_blamed = [&](const Step& step) {
    return finding.reason.find(" " + step_text(step) + ": ") != std::string::npos;
  };
  return must_be_refused(finding) ||
         (finding.verdict == Verdict::crash && std::ranges::any_of(program.steps, is_blamed));
}

}  // namespace

bool is_in_pytorchs_words(const fuzz::Finding& finding) {
  if (!finding.python.empty()) return finding.python.ends_with(steps_follow);
  const std::string& name = finding.origin.backend;
  const auto says = [&](const char* words) {
    return finding.origin.backend_version.find(words) != std::string::npos;
  };
  // A user's file may have any name, and its version says which library it is on.
  if (says(", on ")) return false;
  return name == "torch" || name == "torch-1.13" ||
         (name == "pytorch" &&
          std::ranges::any_of(std::array{", cpu", ", cuda", ", mps", ", xpu"}, says));
}

bool is_compiled_pytorch(const fuzz::Finding& finding) {
  return is_in_pytorchs_words(finding) && finding.origin.backend_version.ends_with("compiled");
}

std::optional<Reproduced> reproduced(const fuzz::Finding& finding) {
  if (finding.step_text.empty()) return std::nullopt;
  try {
    const properties::SharedCase law_case = properties::parse_law_case(finding.program);
    if (law_case && law_case->program() == nullptr) return std::nullopt;
    const Program program = law_case ? *law_case->program() : parse_program(finding.program);
    if (finding.step >= program.steps.size()) return std::nullopt;
    if (law_case && !fails_in_own_program(finding, program)) return std::nullopt;
    // What a compiler does with a step turns on the steps after it too.
    const Program part =
        is_compiled_pytorch(finding) ? program : oracles::prefix(program, finding.step + 1);
    return Reproduced{properties::with_plain_names(part), properties::plain_names(part)};
  } catch (const NotationError&) {
    return std::nullopt;
  }
}

std::optional<Program> program_of(const fuzz::Finding& finding) {
  const std::optional<Reproduced> found = reproduced(finding);
  return found ? std::optional(found->program) : std::nullopt;
}

/// The full stop keeps a last backslash from joining the next line to the comment.
std::string comment_on(const fuzz::Finding& finding, std::string_view mark) {
  std::string text = fmt::format("{} Found by assay.\n{}\n", mark, mark);
  Rows rows = evidence(finding);
  rows.insert(rows.begin(),
              {std::string(name(finding.verdict)),
               one_line(fmt::format("{}, on {} {}", finding.id, finding.origin.backend,
                                    finding.origin.backend_version))});
  for (const auto& [label, value] : rows)
    text += fmt::format("{} {}.\n", mark, clipped(fmt::format("{}: {}", label, value), 1000));
  return Json::parse(json_text(text));
}

std::vector<Number> storage_of(const Literal& literal) {
  const Shape length{std::ssize(literal.storage) / byte_size(literal.dtype)};
  return Literal{literal.dtype, length, Layout::dense(length), literal.storage}.values();
}

bool is_uniform(const std::vector<Number>& values) {
  return !values.empty() && std::ranges::all_of(values, [&](const Number& each) {
    return identical(each, values.front());
  });
}

std::vector<std::size_t> written_arguments(const Step& step) {
  std::vector<std::size_t> places;
  for (std::size_t i = 0; i < step.arguments.size(); ++i) {
    const std::string_view parameter = step.op->parameters[i].name;
    if (!has_bare_keepdim(step) || (parameter != "dim" && parameter != "keepdim"))
      places.push_back(i);
  }
  const std::size_t least = step.op->name == "batch_norm" ? 3 : 0;
  while (places.size() > least &&
         step.op->parameters[places.back()].fallback == step.arguments[places.back()])
    places.pop_back();
  return places;
}

bool lost_keepdim(const Step& step) {
  return has_bare_keepdim(step) && step.argument("keepdim").as_flag();
}

std::vector<TrueType> true_types(const fuzz::Finding& finding) {
  std::vector<TrueType> types;
  for (const std::string& text : finding.true_types) {
    const Literal literal = parse_program("x: " + text + "\nreturn x").inputs.at(0).literal;
    types.push_back({literal.dtype, literal.shape});
  }
  return types;
}

Number expected_value(const fuzz::WorstElement& worst) {
  return parse_program("y = full([], " + worst.expected + ")")
      .steps.at(0)
      .arguments.at(1)
      .as<Number>();
}

bool must_be_refused(const fuzz::Finding& finding) {
  return finding.law.starts_with("refusal/") ||
         finding.reason.starts_with("it accepted an invalid step");
}

bool has_modified_an_input(const fuzz::Finding& finding) {
  return finding.reason == "it modified an input";
}

}  // namespace assay::reports::scripts
