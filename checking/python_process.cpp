#include "assay/checking/python_process.hpp"

#include <algorithm>

#include "assay/checking/python_messages.hpp"
#include "assay/oracles/processes/greeting.hpp"

namespace assay::checking {

class PythonProcess::Function final : public Callee {
 public:
  Function(std::shared_ptr<PythonProcess> process, std::string role)
      : process_(std::move(process)), messages_{*process_->memory_}, role_(std::move(role)) {}

  Reply call(const Request& request) override {
    return messages_.reply(ask("call", messages_.of(request)));
  }

  Reply resume(Slot slot, const Directions& directions) override {
    json request = messages_.of(directions);
    request["slot"] = slot;
    return messages_.reply(ask("resume", std::move(request)));
  }

  std::vector<Key> changed() override { return messages_.reply(ask("look", {})).changed; }

  std::vector<Array> sample(const oracles::SampleRequest& request, std::size_t argument,
                            const oracles::Arithmetic& arithmetic) override {
    const json reply = ask("sample", messages_.of(request, argument, arithmetic));
    if (const auto raised = messages_.reply(reply).raised)
      throw Undecided("a sample of right roundings raised " +
                      raised->line.substr(0, raised->line.find(':')));
    return messages_.arrays(reply.at("sample"));
  }

  bool renew() override {
    if (oracles::names_descriptors(process_->command_)) return false;
    process_->child_.reset();
    return true;
  }

 private:
  json ask(const char* kind, json request) {
    request["kind"] = kind;
    request["of"] = role_;
    return process_->ask(std::move(request), role_ == "kernel");
  }

  std::shared_ptr<PythonProcess> process_;
  Messages messages_;
  std::string role_;
};

PythonProcess::PythonProcess(std::vector<std::string> command, const oracles::Limits& limits,
                             std::shared_ptr<SharedMemory> memory)
    : command_(std::move(command)), limits_(limits), memory_(std::move(memory)) {
  start();
}

void PythonProcess::start() {
  child_ = oracles::greet(command_, std::chrono::minutes(10), [&](std::string_view line) {
    const json greeting = json::parse(line);
    has_example_ = greeting.at("example");
    for (const auto& [name, size] : greeting.at("defaults").items())
      facts_.defaults = facts_.defaults.with(name, size);
  });
  ask({{"kind", "map"}, {"file", memory_->path()}});
  const SharedMemory::Scope scope(*memory_);
  if (!opening_.empty()) ask(json::parse(opening_));
}

json PythonProcess::ask(json request, bool may_stop) {
  if (is_lost_) throw Undecided("the kernel has ended the process that called it");
  if (!child_) start();
  oracles::Limits limits{std::chrono::hours(24), INT64_MAX};
  const bool is_the_caller = oracles::names_descriptors(command_);
  // The copies of the tensors that are made for the kernel are not its own either.
  if (may_stop && !is_the_caller)
    limits = {limits_.time,
              limits_.memory + child_->memory() + static_cast<std::int64_t>(memory_->top())};
  request["top"] = memory_->top();
  child_->send(request.dump(-1, ' ', true, json::error_handler_t::replace));
  const auto answer = child_->receive(limits);
  if (const auto* stop = std::get_if<oracles::Stop>(&answer)) {
    is_lost_ = may_stop && is_the_caller;
    const std::string cause =
        is_lost_ ? "ended the process that called it"
                 : child_->with_error_output(
                       child_->outgrew() ? limits_.overrun({}, INT64_MAX)->message : stop->message);
    if (!may_stop) throw std::runtime_error("outside the kernel, Python " + cause);
    child_.reset();
    return {
        {"raised",
         {{"kind", stop->kind == oracles::Stop::Kind::hung ? "hang" : "signal"}, {"text", cause}}}};
  }
  json reply = json::parse(std::get<std::string_view>(answer));
  if (reply.contains("error")) throw std::runtime_error(reply["error"].get<std::string>());
  memory_->set_top(reply.at("top"));
  return reply;
}

std::vector<std::pair<std::string, Array>> PythonProcess::load(const std::string& file,
                                                               const std::string& name) {
  if (name.empty()) whole_files_.push_back(file);
  std::vector<std::pair<std::string, Array>> arrays;
  const json reply = ask({{"kind", "load"}, {"file", file}, {"name", name}});
  for (const json& each : reply.at("arrays"))
    arrays.emplace_back(each.at("name"), Messages{*memory_}.array(each));
  return arrays;
}

std::vector<Argument> PythonProcess::open(const Sizes& sizes, std::uint64_t seed,
                                          std::vector<Argument> described) {
  json request{
      {"kind", "open"}, {"sizes", Messages::of(sizes)}, {"seed", seed}, {"files", whole_files_}};
  for (const Argument& each : described) request["names"].push_back(each.name);
  const json reply = ask(request);
  opening_ = request.dump(-1, ' ', true, json::error_handler_t::replace);
  facts_ = {reply.at("name"),           reply.at("version"),
            reply.at("identity"),       reply.at("strides"),
            reply.at("derivatives"),    reply.at("compiles_each_shape"),
            reply.at("own_backward"),   reply.at("borrows_backward"),
            reply.at("finest_nudge"),   facts_.defaults,
            reply.at("notes"),          reply.at("reserves"),
            reply.at("no_grad"),        !reply.at("own_backward").get<bool>(),
            reply.at("own_parameters"), reply.at("modules"),
            reply.at("layers")};
  std::ranges::move(Messages{*memory_}.arguments(reply.at("arguments")),
                    std::back_inserter(described));
  return described;
}

std::vector<Argument> PythonProcess::make(const Sizes& sizes, std::uint64_t seed, Slot slot) {
  const Messages messages{*memory_};
  const json reply =
      ask({{"kind", "make"}, {"sizes", Messages::of(sizes)}, {"seed", seed}, {"slot", slot}});
  if (const auto raised = messages.reply(reply).raised)
    throw Undecided("the maker of the inputs raised " +
                    raised->line.substr(0, raised->line.find(':')));
  return messages.arguments(reply.at("arguments"));
}

Array PythonProcess::confine(const std::string& root, const Array& values) {
  const Messages messages{*memory_};
  return messages.array(
      ask({{"kind", "confine"}, {"name", root}, {"tensor", messages.of(values)}}).at("tensor"));
}

LayerCalls PythonProcess::run_layers(const Request& kernel, const Request& reference,
                                     bool enters_compiled) {
  const Messages messages{*memory_};
  const json reply = ask({{"kind", "layers"},
                          {"kernel", messages.of(kernel)},
                          {"reference", messages.of(reference)},
                          {"enters", enters_compiled}},
                         true);
  LayerCalls found{.is_compiled = reply.value("compiled", false)};
  if (reply.contains("raised_in")) found.raised_in = reply["raised_in"];
  for (const json& each : reply.value("calls", json::array())) {
    found.calls.push_back({each.at("name"), each.at("number"), std::nullopt, each.at("cut_out"),
                           each.at("compiled")});
    if (each.contains("parent")) found.calls.back().parent = each["parent"];
  }
  if (reply.contains("autocast") && facts_.autocast == nullptr) {
    facts_.autocast = &Encoding::named(reply["autocast"].at(1).get<std::string>());
    ask({{"kind", "autocast"}, {"autocast", reply["autocast"]}});
    json opening = json::parse(opening_);
    opening["autocast"] = reply["autocast"];
    opening_ = opening.dump(-1, ' ', true);
  }
  return found;
}

EnteredLayer PythonProcess::enter_layer(std::size_t call, bool is_cut, bool may_narrow) {
  const Messages messages{*memory_};
  const json reply =
      ask({{"kind", "layer"}, {"call", call}, {"cut", is_cut}, {"narrow", may_narrow}});
  if (!reply.contains("arguments")) throw Undecided("the process that had run the layers ended");
  EnteredLayer layer{messages.arguments(reply["arguments"]),
                     reply.at("state"),
                     {},
                     reply.at("kind"),
                     reply.at("autocast"),
                     reply.at("moved_weights")};
  for (const json& each : reply.at("cotangents"))
    layer.cotangents.push_back(each.is_null() ? std::nullopt : std::optional(messages.array(each)));
  return layer;
}

void PythonProcess::leave_layer() {
  if (child_) ask({{"kind", "layer"}});
}

std::shared_ptr<Callee> PythonProcess::callee(const std::string& role) {
  return std::make_shared<Function>(shared_from_this(), role);
}

std::string PythonProcess::script(const KernelCalls& calls, const Expectation& expected,
                                  const Failure& failure, const std::string& data_file) {
  const Messages messages{*memory_};
  const oracles::Misfit& misfit = failure.misfit;
  json request{
      {"kind", "script"},
      {"file", data_file},
      {"this", messages.of(calls.main)},
      {"failure", name(failure.kind)},
      {"key", Messages::of(failure.key)},
      {"reason", failure.reason},
      {"test", std::array{"each", "spread", "bias"}[static_cast<std::size_t>(misfit.test)]},
      {"index", misfit.index},
      {"limits", {misfit.allowance, misfit.limits.root_mean_square, misfit.limits.bias}},
      {"tuning", {failure.tuning.number, failure.tuning.lead, failure.tuning.is_timed}},
      {"sources", failure.sources},
      {"labels", json::array()}};
  if (calls.earlier) request["earlier"] = messages.of(*calls.earlier);
  if (calls.alone) request["alone"] = messages.of(*calls.alone);
  if (calls.later) request["later"] = messages.of(*calls.later);
  for (const Expected& each : expected.results) {
    if (each.result.key.kind == Key::Kind::output) request["labels"].push_back(each.result.label);
    if (each.result.key != failure.key) continue;
    request["truth"] = messages.of(each.truth);
    request["dtype"] = each.types.front()->name;
  }
  return ask(std::move(request)).at("script");
}

}  // namespace assay::checking
