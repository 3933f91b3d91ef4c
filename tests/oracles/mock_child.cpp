// A back end in which each operator is one way to behave. A step that finishes returns its input.

#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>
#include <iostream>
#include <map>

#include "assay/oracles/wire/serve.hpp"

namespace assay::oracles {
namespace {

void misbehave(std::string_view op) {
  if (op == "exp") std::raise(SIGFPE);
  if (op == "sin") ::pause();
  if (op == "tanh") std::cout << "a stray print" << '\n' << std::flush;
  if (op == "log1p") std::cerr << std::string(std::size_t{1} << 20, '.');
  if (op != "abs") return;
  std::cerr << "last words\n";
  ::_exit(3);
}

Execution execute(const Program& program) {
  Execution execution;
  std::map<std::string, Literal> values;
  for (const Input& input : program.inputs) values[input.name] = input.literal;
  for (const Step& step : program.steps) {
    if (step.op->name == "relu") return {execution.results, Stop{Stop::Kind::refused, "no relu"}};
    misbehave(step.op->name);
    execution.results.push_back({values[step.results[0]] = values.at(step.operands()[0])});
  }
  return execution;
}

struct Mock final : Backend {
  const Declaration& declaration() const override { return declared; }

  std::vector<Execution> run_batch(std::span<const Program> programs) override {
    std::vector<Execution> executions;
    for (const Program& program : programs) executions.push_back(execute(program));
    return executions;
  }

  Declaration declared{.name = "mock",
                       .version = std::to_string(::getpid()),
                       .operators = {"neg", "to", "exp", "sin", "tanh", "log1p", "abs", "relu"},
                       .dtypes = {DType::f32},
                       .modes = {"value"}};
};

}  // namespace
}  // namespace assay::oracles

int main() {
  ::prctl(PR_SET_DUMPABLE, 0);
  assay::oracles::Mock mock;
  assay::oracles::wire::serve(mock, STDIN_FILENO, STDOUT_FILENO);
}
