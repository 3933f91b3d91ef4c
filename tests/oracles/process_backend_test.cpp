#include "assay/oracles/backends/process_backend.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <csignal>
#include <thread>

#include "assay/core/notation.hpp"
#include "assay/oracles/processes/child_process.hpp"

namespace assay::oracles {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;
using testing::ThrowsMessage;

std::unique_ptr<Backend> mock(std::chrono::milliseconds time_limit = 5min) {
  return process_backend({ASSAY_BIN_DIR "/mock_child"}, {time_limit});
}

/// mock_child.cpp says what `op` does.
Program with_second_step(std::string_view op) {
  return parse_program(fmt::format("x: f32[2] = [1, 2]\na = neg(x)\nb = {}(a)\nc = neg(b)", op));
}

void expect_stop(const Execution& execution, Stop::Kind kind, const std::string& message) {
  ASSERT_TRUE(execution.stop) << message;
  EXPECT_EQ(execution.stop->kind, kind) << message;
  EXPECT_THAT(execution.stop->message, HasSubstr(message));
  EXPECT_EQ(execution.results.size(), 1U) << message;
}

void expect_fault_in_batch(Backend& backend, std::string_view op, Stop::Kind kind,
                           const std::string& message) {
  const std::vector programs{with_second_step("neg"), with_second_step(op),
                             with_second_step("neg")};
  const std::vector<Execution> executions = backend.run_batch(programs);
  EXPECT_EQ(executions[0].results.size(), 3U);
  expect_stop(executions[1], kind, message);
  EXPECT_EQ(executions[2].results.size(), 3U);
}

void expect_start_error(const std::vector<std::string>& command, const std::string& message) {
  EXPECT_THAT([&] { process_backend(command, {5min}); },
              ThrowsMessage<StartError>(HasSubstr(message)));
}

TEST(ProcessBackend, LaysEachFaultOnItsProgramAndStep) {
  const auto backend = mock();
  expect_fault_in_batch(*backend, "relu", Stop::Kind::refused, "no relu");
  expect_fault_in_batch(*backend, "exp", Stop::Kind::died, "killed by SIGFPE");
  expect_fault_in_batch(*backend, "abs", Stop::Kind::died, "exited with status 3\nlast words");
  expect_fault_in_batch(*backend, "tanh", Stop::Kind::died, "a stray print");
}

TEST(ProcessBackend, KillsAChildThatHangs) {
  const auto backend = mock(2s);
  expect_fault_in_batch(*backend, "sin", Stop::Kind::hung, "no answer in 2 s");
  EXPECT_EQ(::kill(std::stoi(backend->declaration().version), 0), -1);
}

TEST(ProcessBackend, ReapsItsChildOnDestruction) {
  const int child = std::stoi(mock()->declaration().version);
  EXPECT_EQ(::kill(child, 0), -1);
}

TEST(ProcessBackend, DoesNotSendWhatIsUndeclared) {
  const auto backend = mock();
  const auto run = [&](const std::string& step) {
    return backend->run(parse_program("x: f32[]\nz: f64[]\na = neg(x)\n" + step + "\nc = exp(a)"));
  };
  expect_stop(run("b = gelu(a)"), Stop::Kind::unsupported, "the operator gelu");
  expect_stop(run("b = exp(z)"), Stop::Kind::unsupported, "the dtype f64");
  expect_stop(run("b = to(a, i8)"), Stop::Kind::unsupported, "the dtype i8");
  expect_stop(run("b = vjp(a, x, x)"), Stop::Kind::unsupported, "the mode vjp");
}

TEST(ProcessBackend, MovesMoreThanPipesHoldOnEveryStream) {
  std::vector<Program> programs{with_second_step("log1p")};
  for (int i = 0; i < 100; ++i) {
    programs.push_back(parse_program(fmt::format("x: f32[9000] strides(2) = {}\ny = neg(x)", i)));
  }
  const std::vector<Execution> executions = mock()->run_batch(programs);
  for (std::size_t i = 0; i < programs.size(); ++i) {
    EXPECT_TRUE(executions[i].results.at(0).at(0) == programs[i].inputs[0].literal) << i;
  }
}

TEST(ProcessBackend, SurvivesAChildThatNeverReads) {
  const std::string declaration =
      R"({"protocol":1,"name":"n","operators":["neg"],"dtypes":["f32"],"modes":["value"]})";
  const auto backend = process_backend({"echo", declaration}, {5min});
  const Execution execution = backend->run(parse_program("x: f32[100000] = 1\ny = neg(x)"));
  EXPECT_EQ(execution.stop.value().message, "the back end exited with status 0");
}

TEST(ProcessBackend, ThreadsDoNotHoldEachOthersPipes) {
  std::vector<std::jthread> threads(4);
  for (std::jthread& thread : threads) {
    thread = std::jthread([] {
      const auto backend = mock();
      for (int i = 0; i < 5; ++i) expect_fault_in_batch(*backend, "exp", Stop::Kind::died, "FPE");
    });
  }
}

TEST(ProcessBackend, SaysWhyAChildDidNotStart) {
  expect_start_error({}, "no command");
  expect_start_error({ASSAY_BIN_DIR "/absent"}, "No such file");
  expect_start_error({"sh", "-c", "echo no module >&2; exit 1"}, "status 1\nno module");
  expect_start_error({"echo", "hello"}, "not a JSON object: \"hello\"");
  expect_start_error({"echo", R"({"protocol":99})"}, "protocol version 99");
}

TEST(ChildProcess, BoundsTheLengthOfALine) {
  ChildProcess child({"cat", "/dev/zero"}, 100000);
  EXPECT_EQ(std::get<Stop>(child.receive({5min})).message, "wrote a line of over 100000 bytes");
}

}  // namespace
}  // namespace assay::oracles
