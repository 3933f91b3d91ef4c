#include "assay/fuzz/kernels/kernel.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "assay/oracles/processes/greeting.hpp"

namespace assay::fuzz {
namespace {

using nlohmann::json;

std::string line_of(const json& request) {
  return request.dump(-1, ' ', true, json::error_handler_t::replace);
}

KernelFault read_fault(const json& fault) {
  return {fault.at("kind"),    fault.at("subject"), fault.at("excess"), fault.at("error"),
          fault.at("element"), fault.at("given"),   fault.at("true"),   fault.at("allowance"),
          fault.at("count"),   fault.at("hints")};
}

}  // namespace

struct Kernel::Reply {
  json message = json::object();
  /// What ended the process while the kernel ran.
  std::optional<oracles::Stop> stop;
};

Kernel::Kernel(std::vector<std::string> command, const oracles::Limits& limits)
    : command_(std::move(command)), limits_(limits) {
  start();
}

void Kernel::start() {
  child_ = oracles::greet(command_, std::chrono::minutes(10), [&](std::string_view line) {
    const json greeting = json::parse(line);
    greeting_ = {greeting.at("name"),  greeting.at("version"), greeting.at("dtype"),
                 greeting.at("modes"), greeting.at("notes"),   greeting.at("roundoff")};
  });
}

bool Kernel::renew() {
  if (oracles::names_descriptors(command_)) return false;
  child_.reset();
  return true;
}

Kernel::Reply Kernel::ask(const std::string& request) {
  constexpr oracles::Limits unlimited{std::chrono::hours(24), INT64_MAX};
  if (!child_) start();
  child_->send(request);
  for (bool is_calling = false;;) {
    const bool is_limited = is_calling && !oracles::names_descriptors(command_);
    const auto answer = child_->receive(is_limited ? limits_ : unlimited);
    if (const auto* stop = std::get_if<oracles::Stop>(&answer)) {
      const std::string cause = child_->with_error_output(stop->message);
      if (!is_limited) throw std::runtime_error("outside the kernel, Python " + cause);
      child_.reset();
      return {.stop = oracles::Stop{stop->kind, "the kernel " + cause}};
    }
    json message = json::parse(std::get<std::string_view>(answer));
    if (message.contains("error")) throw std::runtime_error(message["error"].get<std::string>());
    if (!message.contains("calling")) return {std::move(message)};
    is_calling = message["calling"];
  }
}

DrawnTrial Kernel::draw(std::int64_t number) {
  const json reply = ask(line_of({{"kind", "draw"}, {"number", number}})).message;
  return {reply.at("case"), reply.at("is_large"), reply.at("is_as_made")};
}

TrialResult Kernel::run(const std::string& trial, Hearing hearing) {
  const auto [reply, stop] = ask(line_of({{"kind", "try"},
                                          {"case", trial},
                                          {"is_quick", hearing == Hearing::quick},
                                          {"measures", hearing == Hearing::measuring}}));
  if (stop)
    return {Verdict::crash, stop->message,
            KernelFault{stop->kind == oracles::Stop::Kind::hung ? "hang" : "signal", "the kernel"}};
  const std::string word = reply.at("verdict");
  return {*std::ranges::find_if(all_verdicts, [&](Verdict each) { return name(each) == word; }),
          reply.at("reason"),
          reply.contains("fault") ? std::optional(read_fault(reply["fault"])) : std::nullopt,
          reply.value("work", 0.0),
          reply.value("sensitivities", std::map<std::string, double>{}),
          reply.value("is_final", false),
          reply.value("fallback", ""),
          reply.value("with_first_call", "")};
}

std::vector<std::string> Kernel::simpler(const std::string& trial) {
  return ask(line_of({{"kind", "simpler"}, {"case", trial}}))
      .message.value("cases", std::vector<std::string>{});
}

TrialTraits Kernel::traits(const std::string& trial) {
  const json reply = ask(line_of({{"kind", "traits"}, {"case", trial}})).message;
  return {reply.value("mode", "value"), reply.value("needs", std::vector<std::string>{}),
          reply.value("features", std::set<std::string>{})};
}

std::string Kernel::script(const std::string& trial, const std::string& folder) {
  return ask(line_of({{"kind", "script"}, {"case", trial}, {"folder", folder}}))
      .message.value("script", "");
}

}  // namespace assay::fuzz
