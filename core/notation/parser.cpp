// Statements, and the names that they define and read.

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <functional>
#include <unordered_map>
#include <unordered_set>

#include "assay/core/notation.hpp"
#include "assay/core/notation/advice.hpp"
#include "assay/core/notation/binding.hpp"
#include "assay/core/notation/inputs.hpp"
#include "assay/core/notation/synonyms.hpp"
#include "assay/core/storages.hpp"

namespace assay {
namespace notation {
namespace {

using Kind = Token::Kind;

constexpr std::array<std::string_view, 7> reserved_words{"None",  "true",     "false", "True",
                                                         "False", "Ellipsis", "return"};

Call read_subscript(Lexer& lexer, const Token& input) {
  const WrittenArgument name{{}, input.position, {Name{std::string(input.text)}}, {input}};
  return {"subscript", {name, read_index(lexer)}};
}

/// "(x[index], value)"
Call read_assignment(Lexer& lexer, std::string_view op) {
  lexer.expect("(");
  Call call = read_subscript(lexer, lexer.expect(Kind::word, "a tensor's name"));
  call.op = op;
  lexer.expect(",");
  call.arguments.push_back(read_argument(lexer));
  lexer.take_if(",");
  lexer.expect(")");
  return call;
}

Call read_call(Lexer& lexer) {
  const Token head = lexer.expect(Kind::word, "an operator or a subscript");
  if (lexer.at("[")) return read_subscript(lexer, head);
  if (head.text == "assign" || head.text == "assign_") return read_assignment(lexer, head.text);
  if (!lexer.at("(")) lexer.fail_expecting("'(' or '['");
  Call call{head.text};
  lexer.each_item([&] { call.arguments.push_back(read_argument(lexer)); });
  return call;
}

/// Moves a last "_" and an `out=` from the call to the step.
void take_writing_form(Call& call, Step& step) {
  step.is_in_place =
      call.op.ends_with('_') && find_signature(call.op.substr(0, call.op.size() - 1)) != nullptr;
  if (step.is_in_place) call.op.remove_suffix(1);
  const auto out = std::ranges::find(call.arguments, "out", &WrittenArgument::keyword);
  if (out == call.arguments.end()) return;
  if (!out->argument.is<Name>()) throw NotationError(out->position, "out takes a tensor's name");
  step.out = out->argument.as<Name>().text;
  call.arguments.erase(out);
}

void check_writing_form(const Step& step) {
  const auto require = [&](bool holds, std::string_view cause) {
    if (!holds) throw NotationError(step.position, fmt::format("{} {}", step.op->name, cause));
  };
  require(!step.is_in_place || step.op->traits.has_in_place, "has no in-place form");
  require(!step.is_in_place || step.arguments.front().is<Name>(), "cannot write into a number");
  require(step.out.empty() || (step.op->traits.has_out && !step.is_in_place), "takes no out here");
  require(step.is_in_place || (step.op->name != "copy" && step.op->name != "fill"),
          "only works in place: end its name with '_'");
  require(!step.is_in_place || step.results.size() == 1, "gives one result where it writes");
}

/// A vjp takes a vector for each y and gives a result for each x. A jvp does the opposite.
void check_derivative(const std::unordered_set<std::string_view>& inputs, const Step& step) {
  const auto fail = [&](const std::string& cause) { throw NotationError(step.position, cause); };
  std::unordered_set<std::string> seen;
  for (const std::string& x : step.argument("x").names()) {
    if (!inputs.contains(x)) {
      fail(fmt::format("x of {} must be an input, but '{}' is a step's result", step.op->name, x));
    }
    if (!seen.insert(x).second) fail(fmt::format("x of {} names '{}' twice", step.op->name, x));
  }
  const auto require_one_each = [&](std::string_view what, std::size_t count, const char* of) {
    const std::size_t wanted = step.argument(of).names().size();
    if (wanted == 0) fail(fmt::format("{} of {} cannot be empty", of, step.op->name));
    if (count == wanted) return;
    fail(fmt::format("{} needs one {} for each {}, but has {} for {}", step.op->name, what, of,
                     count, wanted));
  };
  const bool is_reverse = step.op == &vjp_signature();
  require_one_each(step.op->parameters.back().name, step.arguments.back().names().size(),
                   is_reverse ? "y" : "x");
  require_one_each("result", step.results.size(), is_reverse ? "x" : "y");
}

class Parser {
 public:
  /// Reads what follows "name:". The program that `parse` gives has no inputs.
  using InputReader = std::function<void(Lexer&, const Token& name)>;

  /// Is told that the inputs so far were those of an earlier call.
  using CallEnder = std::function<void(Position)>;

  /// An error on a line that is written in Python's way says how to write it here.
  static Program read(std::string_view text, InputReader read_input, CallEnder end_call) {
    try {
      return Parser(text, std::move(read_input), std::move(end_call)).parse();
    } catch (const NotationError& error) {
      throw with_advice(error, text);
    }
  }

 private:
  Parser(std::string_view text, InputReader read_input, CallEnder end_call)
      : lexer_(text), read_input_(std::move(read_input)), end_call_(std::move(end_call)) {}

  Program parse() && {
    while (!lexer_.at(Kind::file_end)) {
      if (!lexer_.at(Kind::line_end)) read_statement();
      if (!lexer_.at_line_end()) lexer_.fail_expecting("the end of the line");
      lexer_.take();
    }
    if (defining_lines_.empty()) throw NotationError({1, 1}, "the case is empty");
    if (program_.outputs.empty() && !program_.steps.empty()) {
      program_.outputs = program_.steps.back().results;
    }
    return std::move(program_);
  }

  void read_statement() {
    if (!program_.outputs.empty()) {
      throw NotationError(lexer_.peek().position, "nothing can follow 'return'");
    }
    if (!lexer_.at(Kind::word)) lexer_.fail_expecting("an input, a step or 'return'");
    if (lexer_.take_if("return")) return read_outputs();
    if (lexer_.peek_second().text == ":") return read_declaration();
    if (lexer_.at("again") && lexer_.peek_second().kind == Kind::line_end) return read_again();
    read_step();
  }

  void read_again() {
    const Position where = lexer_.take().position;
    if (input_names_.empty() || !program_.steps.empty())
      throw NotationError(where, "'again' stands between two sets of inputs, before the steps");
    end_call_(where);
    input_names_.clear();
    defining_lines_.clear();
  }

  std::vector<Token> read_names() {
    std::vector<Token> names;
    do {
      names.push_back(lexer_.expect(Kind::word, "a name"));
    } while (lexer_.take_if(",") && !lexer_.at("=") && !lexer_.at_line_end());
    return names;
  }

  void read_outputs() {
    for (const Token& name : read_names()) {
      require_defined(name);
      program_.outputs.emplace_back(name.text);
    }
  }

  void read_declaration() {
    const Token name = lexer_.take();
    lexer_.expect(":");
    if (name.text == "law" && !dtype_spelled(lexer_.peek().text)) {
      throw NotationError(name.position,
                          "a 'law:' line must open the file, and is not part of a program");
    }
    define(name);
    input_names_.insert(name.text);
    read_input_(lexer_, name);
  }

  void read_step() {
    const std::vector<Token> results = read_names();
    if (!lexer_.take_if("=")) lexer_.fail_expecting("'=' for a step or ':' for an input");
    Step step{.position = lexer_.peek().position};
    const Call written = read_call(lexer_);
    Call call = written;
    take_writing_form(call, step);
    call = without_synonyms(std::move(call));
    step.op = &known_signature(call.op, step.position);
    step.arguments = bind_arguments(*step.op, call.arguments, step.position);
    require_operands(step, written);
    for (const Token& result : results) {
      define(result);
      step.results.emplace_back(result.text);
    }
    check_writing_form(step);
    if (step.is_derivative()) check_derivative(input_names_, step);
    program_.steps.push_back(std::move(step));
  }

  /// A mention that binding turned into a dtype is no operand.
  void require_operands(const Step& step, const Call& call) const {
    const std::vector<std::string> operands = step.operands();
    for (const WrittenArgument& written : call.arguments) {
      for (const Token& name : written.mentions) {
        if (!dtype_spelled(name.text) || std::ranges::count(operands, name.text) > 0) {
          require_defined(name);
        }
      }
    }
  }

  void require_defined(const Token& name) const {
    if (defining_lines_.contains(name.text)) return;
    throw NotationError(name.position, "undefined name " + in_quotes(name.text));
  }

  void define(const Token& name) {
    if (std::ranges::count(reserved_words, name.text) > 0) {
      throw NotationError(name.position, in_quotes(name.text) + " is a reserved word");
    }
    const auto [earlier, is_new] = defining_lines_.emplace(name.text, name.position.line);
    if (is_new) return;
    throw NotationError(name.position, fmt::format("{} is already defined on line {}",
                                                   in_quotes(name.text), earlier->second));
  }

  Lexer lexer_;
  InputReader read_input_;
  CallEnder end_call_;
  std::unordered_set<std::string_view> input_names_;
  Program program_;
  std::unordered_map<std::string_view, int> defining_lines_;
};

}  // namespace
}  // namespace notation

Program parse_program(std::string_view text, const std::filesystem::path& folder) {
  std::vector<std::vector<Input>> calls(1);
  Position last_again;
  Program program = notation::Parser::read(
      text,
      [&](notation::Lexer& lexer, const notation::Token& name) {
        notation::add_input(calls.back(), read_input(lexer, std::string(name.text), folder),
                            name.position);
      },
      [&](Position where) {
        calls.emplace_back();
        last_again = where;
      });
  program.inputs = std::move(calls.back());
  calls.pop_back();
  for (const std::vector<Input>& call : calls) {
    if (!std::ranges::equal(call, program.inputs, {}, &Input::name, &Input::name))
      throw NotationError(last_again, "every call must have the same inputs, in the same order");
  }
  program.earlier_calls = std::move(calls);
  return program;
}

Outline parse_outline(std::string_view text, const std::filesystem::path& folder) {
  std::vector<DeclaredInput> inputs;
  Program program = notation::Parser::read(
      text,
      [&](notation::Lexer& lexer, const notation::Token& name) {
        inputs.push_back(read_input_type(lexer, name, folder));
      },
      [&](Position) { inputs.clear(); });
  for (const Step& step : program.steps) {
    if (uses_memory(step))
      throw NotationError(step.position, "types are inferred only where nothing is written");
  }
  return {std::move(inputs), std::move(program.steps), std::move(program.outputs)};
}

}  // namespace assay
