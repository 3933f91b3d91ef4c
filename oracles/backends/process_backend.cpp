#include "assay/oracles/backends/process_backend.hpp"

#include <fmt/format.h>

#include <algorithm>

#include <utility>
#include "assay/oracles/judging/judge.hpp"
#include "assay/oracles/judging/prefix.hpp"
#include "assay/oracles/judging/restrictions.hpp"
#include "assay/oracles/judging/same_graph.hpp"
#include "assay/oracles/processes/greeting.hpp"
#include "assay/oracles/wire/frames.hpp"

namespace assay::oracles {
namespace {

/// Reading a request counts against its first program's time, and a death wastes the rest of it.
constexpr std::size_t request_bytes = std::size_t{1} << 18;
constexpr std::size_t request_programs = 64;

std::span<wire::Job> first_request(std::span<wire::Job> jobs) {
  std::size_t count = 0;
  std::size_t bytes = 0;
  while (count < std::min(jobs.size(), request_programs) && bytes < request_bytes) {
    for (const Input& input : jobs[count].program.inputs) bytes += input.literal.storage.size();
    ++count;
  }
  return jobs.first(count);
}

std::size_t calls_of_first(std::span<const wire::Job> jobs) {
  const auto is_a_call = [&](const wire::Job& job) {
    return is_the_same_graph(job.program, jobs.front().program);
  };
  return std::ranges::find_if_not(jobs, is_a_call) - jobs.begin();
}

class ProcessBackend final : public Backend {
 public:
  ProcessBackend(std::vector<std::string> command, const Limits& limits)
      : command_(std::move(command)), limits_(limits), declaration_(start()) {}

  const Declaration& declaration() const override { return declaration_; }
  bool needs_guard() const override { return false; }

  void renew() override {
    if (!child_ || names_descriptors(command_)) return;
    if (declaration_.capabilities.contains(renews)) {
      child_->send(wire::request_line({}, "renew"));
      if (std::holds_alternative<std::string_view>(child_->receive(limits_))) return;
    }
    child_.reset();
  }

  std::int64_t take_leaks() override { return std::exchange(leaks_, 0); }

  std::string python_of(const Program& program) override {
    if (!declaration_.exports || reconnect()) return "";
    const wire::Job job{next_id_++, program};
    child_->send(wire::request_line({&job, 1}, "export"));
    const auto answer = child_->receive(limits_);
    try {
      if (const auto* line = std::get_if<std::string_view>(&answer))
        return wire::read_script(*line);
    } catch (const wire::ProtocolError&) {  // NOLINT(bugprone-empty-catch): as if it had died.
    }
    child_.reset();
    return "";
  }

  std::vector<Execution> sketch(std::span<const Program> programs) {
    kind_ = "sketch";
    std::vector<Execution> executions = run_batch(programs);
    kind_ = "run";
    return executions;
  }

  std::vector<Execution> run_batch(std::span<const Program> programs) override {
    std::vector<Execution> executions(programs.size());
    std::vector<wire::Job> jobs;
    std::vector<Execution*> targets;
    for (std::size_t i = 0; i < programs.size(); ++i) {
      const auto input_named = [&](const std::string& name) {
        const Input* input = programs[i].find_input(name);
        return input == nullptr ? nullptr : &input->literal;
      };
      const std::size_t count =
          declared_steps(programs[i], programs[i].steps.size(), input_named, executions[i].stop);
      if (count == 0) continue;
      jobs.push_back({.program = prefix(programs[i], count)});
      targets.push_back(&executions[i]);
    }
    for (std::size_t done = 0, ready = 0; done < jobs.size();) {
      if (done >= ready) ready = done + prepare(std::span(jobs).subspan(done));
      for (Execution& answer :
           exchange(first_request(std::span(jobs).subspan(done, ready - done)))) {
        // What was prepared is lost. The program's other calls may end the next process too.
        if (declaration_.capabilities.contains(prepares) &&
            (wire::ends_request(answer) || answer.spoiled))
          ready = done + calls_of_first(std::span(jobs).subspan(done));
        // A library's caches grow too, so only what a fresh child uses is laid on the program.
        if (wire::ends_request(answer) && outgrew_) {
          answer = std::move(exchange({&jobs[done], 1}).front());
          if (!outgrew_) ++leaks_;
        }
        if (wire::ends_request(answer)) answer = locate_fault(jobs[done].program, *answer.stop);
        drop_undeclared(jobs[done].program, answer);
        if (!answer.stop) answer.stop = std::move(targets[done]->stop);
        *targets[done++] = std::move(answer);
      }
    }
    return executions;
  }

 private:
  /// Lets the back end compile the first so many together. No verdict comes from this: a program
  /// that ends the process here is blamed when it is run.
  std::size_t prepare(std::span<const wire::Job> jobs) {
    for (; declaration_.capabilities.contains(prepares); jobs = jobs.first(jobs.size() / 2)) {
      std::vector<wire::Job> distinct;
      for (std::size_t i = 0; i < jobs.size(); i += calls_of_first(jobs.subspan(i)))
        distinct.push_back(jobs[i]);
      if (distinct.size() < 2 || reconnect()) break;
      child_->send(wire::request_line(distinct, "prepare"));
      const auto answer = child_->receive(limits_);
      const auto* line = std::get_if<std::string_view>(&answer);
      if (line != nullptr && line->find(R"("prepared")") != std::string_view::npos) break;
      child_.reset();
    }
    return jobs.size();
  }

  /// How many of the first `most` steps are declared. `stop` gets the reason that the next is not.
  std::size_t declared_steps(const Program& program, std::size_t most,
                             const reference::Lookup& known, std::optional<Stop>& stop) const {
    for (std::size_t i = 0; i < most; ++i) {
      const std::string lack = undeclared(declaration_, program, i, known);
      if (lack.empty()) continue;
      stop = Stop{Stop::Kind::unsupported, declaration_.name + " does not declare " + lack};
      return i;
    }
    return most;
  }

  /// What a step's operands are is known only once the steps before it have run.
  void drop_undeclared(const Program& program, Execution& answer) const {
    if (declaration_.restrictions.empty()) return;
    const reference::Values values = values_of(program, answer);
    const std::size_t reached = answer.results.size() + (answer.stop ? 1 : 0);
    const std::size_t count =
        declared_steps(program, reached, reference::lookup_in(values), answer.stop);
    if (count >= answer.results.size()) return;
    const bool is_kept = has_declared_truth(program, count, values);
    answer.results.resize(count + (is_kept ? 1 : 0));
    if (answer.results.size() == program.steps.size()) answer.stop.reset();
  }

  /// If so, what lies outside the declaration is a wrong result, such as f64 for f32.
  bool has_declared_truth(const Program& program, std::size_t step,
                          reference::Values values) const {
    const auto is_declared = [&] {
      return undeclared(declaration_, program, step, reference::lookup_in(values)).empty();
    };
    for (const std::string& name : program.steps[step].results) values.erase(name);
    if (!is_declared()) return false;
    try {
      reference::advance(program, step, values, declaration_.conventions);
    } catch (const reference::Invalid&) {
      return false;
    } catch (const reference::Unspecified&) {
      return false;
    }
    return is_declared();
  }

  Declaration start() {
    Declaration declared;
    child_ = greet(command_, limits_.time,
                   [&](std::string_view line) { declared = wire::read_declaration(line); });
    return declared;
  }

  std::string discard_child(const std::string& cause) {
    std::string message = child_->with_error_output(cause);
    child_.reset();
    return message;
  }

  /// Says why there is no child, if there is none.
  std::optional<Stop> reconnect() {
    if (child_) return std::nullopt;
    if (names_descriptors(command_))
      return Stop{Stop::Kind::unsupported, "the connection was lost"};
    try {
      start();
      return std::nullopt;
    } catch (const StartError& error) {
      return Stop{Stop::Kind::died, error.what()};
    }
  }

  /// The replies to one request, as far as the first that ends it.
  std::vector<Execution> exchange(std::span<wire::Job> jobs) {
    outgrew_ = false;
    if (auto stop = reconnect()) return {{.stop = std::move(stop)}};
    for (wire::Job& job : jobs) job.id = next_id_++;
    const bool is_framed = kind_ == "run" && declaration_.capabilities.contains(wire::binary);
    child_->send(is_framed ? wire::request_frame(jobs) : wire::request_line(jobs, kind_));
    std::vector<Execution> replies;
    for (const wire::Job& job : jobs) {
      replies.push_back(receive_reply(job, jobs.size() - replies.size()));
      if (replies.back().spoiled) child_.reset();
      if (wire::ends_request(replies.back()) || !child_) break;
    }
    return replies;
  }

  Execution receive_reply(const wire::Job& job, std::size_t awaited) {
    const auto answer = child_->receive(limits_, awaited);
    if (const auto* stop = std::get_if<Stop>(&answer)) {
      outgrew_ = child_->outgrew();
      return {.stop = Stop{stop->kind, discard_child("the back end " + stop->message)}};
    }
    try {
      Execution reply =
          wire::read_reply(std::get<std::string_view>(answer), job, declaration_.fuses);
      if (wire::ends_request(reply)) {
        reply.stop->message = child_->with_error_output(reply.stop->message);
      }
      return reply;
    } catch (const wire::ProtocolError& error) {
      const std::string cause = fmt::format("the back end broke the protocol: {}", error.what());
      return {.stop = Stop{Stop::Kind::died, discard_child(cause)}};
    }
  }

  /// The shortest prefix that fails ends in the step at fault. Going up costs at most one more
  /// death or hang. A failure that no prefix repeats is laid on the last step.
  Execution locate_fault(const Program& program, Stop stop) {
    Execution finished;
    for (std::size_t count = 1; count < program.steps.size(); ++count) {
      wire::Job job{.program = prefix(program, count)};
      Execution attempt = std::move(exchange({&job, 1}).front());
      if (wire::ends_request(attempt)) stop = *attempt.stop;
      if (attempt.stop) break;
      finished = std::move(attempt);
    }
    finished.stop = std::move(stop);
    return finished;
  }

  std::vector<std::string> command_;
  Limits limits_;
  std::unique_ptr<ChildProcess> child_;
  std::string_view kind_ = "run";
  std::int64_t next_id_ = 0;
  bool outgrew_ = false;
  std::int64_t leaks_ = 0;
  Declaration declaration_;
};

class QuickStage final : public Backend {
 public:
  explicit QuickStage(ProcessBackend& whole) : whole_(whole), declaration_(whole.declaration()) {
    declaration_.capabilities.erase(prepares);
  }

  const Declaration& declaration() const override { return declaration_; }
  std::vector<Execution> run_batch(std::span<const Program> programs) override {
    return whole_.sketch(programs);
  }

 private:
  ProcessBackend& whole_;
  Declaration declaration_;
};

}  // namespace

std::unique_ptr<Backend> quick_stage_of(Backend& backend) {
  auto* whole = dynamic_cast<ProcessBackend*>(&backend);
  if (whole == nullptr || !backend.declaration().capabilities.contains("sketches")) return nullptr;
  return std::make_unique<QuickStage>(*whole);
}

std::unique_ptr<Backend> process_backend(std::vector<std::string> command, const Limits& limits) {
  return std::make_unique<ProcessBackend>(std::move(command), limits);
}

}  // namespace assay::oracles
