#include "assay/gradcheck/callees.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "assay/gradcheck/components.hpp"

namespace assay::gradcheck {
namespace {

using checking::Key;
using checking::Placed;
using checking::Raised;
using checking::Reply;
using oracles::Array;
using StopKind = oracles::Stop::Kind;

Literal literal_of(const Placed& placed) {
  Literal dense = placed.values.literal();
  if (placed.room == 0 || placed.layout == dense.layout) return dense;
  return Literal::of(dense.dtype, dense.shape, dense.values(), placed.layout);
}

Raised raised_by(const oracles::Stop& stop, bool is_backward) {
  constexpr std::array kinds{Raised::Kind::unsupported, Raised::Kind::error, Raised::Kind::signal,
                             Raised::Kind::hang};
  return {kinds[static_cast<std::size_t>(stop.kind)], is_backward,
          stop.message.substr(0, stop.message.find('\n')), stop.message};
}

/// It keeps nothing between a forward pass and its backward pass, so that one runs both.
class FunctionCallee final : public checking::Callee {
 public:
  FunctionCallee(Function function, const checking::Problem& problem)
      : function_(std::move(function)), problem_(problem) {}

  Reply call(const checking::Request& request) override {
    Waiting& waiting = waiting_[request.slot] = {request};
    for (std::size_t i = 0; i < request.inputs.size(); ++i) {
      waiting.inputs.push_back({problem_.plain.at(i).name, literal_of(request.inputs[i]),
                                std::ranges::count(request.wrt, i) > 0});
    }
    const Answer answer =
        function_({.mode = "value", .inputs = waiting.inputs, .describe = true, .wants_all = true});
    if (answer.stop) return {.raised = raised_by(*answer.stop, false)};
    Reply reply;
    for (std::size_t i = 0; i < answer.outputs.size(); ++i) {
      const Array y = waiting.outputs.emplace_back(problem_.memory->copy(answer.outputs[i]));
      reply.results.push_back(
          {{Key::Kind::output, i},
           y,
           answer.outputs.size() == 1 ? "output" : fmt::format("output[{}]", i)});
    }
    waiting.modified = answer.modified_inputs;
    reply.is_waiting = request.mode.starts_with("vjp");
    if (reply.is_waiting) return reply;
    Reply rest = resume(request.slot, request.directions);
    rest.results.insert(rest.results.begin(), reply.results.begin(), reply.results.end());
    return rest;
  }

  Reply resume(checking::Slot slot, const checking::Directions& directions) override {
    const Waiting& waiting = waiting_.at(slot);
    const std::string& mode = waiting.request.mode;
    Reply reply;
    for (const std::size_t place : waiting.modified)
      reply.writes.push_back({{Key::Kind::contents, place}});
    if (mode == "value") return reply;
    Tensors cotangents, tangents;
    for (const auto& each : directions.cotangents) {
      if (each) cotangents.push_back(literal_of(*each));
    }
    std::ranges::transform(directions.tangents, std::back_inserter(tangents), literal_of);
    const auto add = [&](const Call& call, const std::vector<Key>& keys) {
      const Answer answer = reply.raised ? Answer{} : function_(call);
      if (answer.stop) reply.raised = raised_by(*answer.stop, mode != "jvp");
      for (std::size_t i = 0; i < std::min(keys.size(), answer.derivatives.size()); ++i)
        reply.results.push_back({keys[i], problem_.memory->copy(answer.derivatives[i])});
    };
    const auto of_inputs = [&](Key::Kind kind) {
      std::vector<Key> keys;
      for (const std::size_t place : waiting.request.wrt) keys.push_back({kind, place});
      return keys;
    };
    const auto of_outputs = [&](Key::Kind kind, std::vector<Key> keys) {
      for (std::size_t i = 0; i < waiting.outputs.size(); ++i) {
        if (waiting.outputs[i].type->is_inexact()) keys.push_back({kind, i});
      }
      return keys;
    };
    if (mode == "jvp") add({"jvp", waiting.inputs, tangents}, of_outputs(Key::Kind::tangent, {}));
    if (mode != "jvp") add({"vjp", waiting.inputs, cotangents}, of_inputs(Key::Kind::gradient));
    if (mode == "vjp.vjp")
      add({"vjp.vjp", waiting.inputs, tangents, cotangents},
          of_outputs(Key::Kind::of_cotangent, of_inputs(Key::Kind::second)));
    return reply;
  }

 private:
  struct Waiting {
    checking::Request request;
    Leaves inputs;
    std::vector<Array> outputs;
    std::vector<std::size_t> modified;
  };

  Function function_;
  const checking::Problem& problem_;
  std::map<checking::Slot, Waiting> waiting_;
};

Answer answer_of(const checking::Problem& problem, const Reply& reply, const Call& call) {
  if (const auto& raised = reply.raised) {
    return {.stop = oracles::Stop{
                raised->kind == Raised::Kind::unsupported ? StopKind::unsupported
                : raised->kind == Raised::Kind::hang      ? StopKind::hung
                : raised->kind == Raised::Kind::signal    ? StopKind::died
                                                          : StopKind::refused,
                raised->kind == Raised::Kind::unsupported ? raised->line : raised->text}};
  }
  Answer answer;
  const auto note_write = [&](const Key& key) {
    // A module may update its own buffers.
    if (key.kind == Key::Kind::contents && problem.plain.at(key.index).is_given())
      answer.modified_inputs.push_back(key.index);
  };
  for (const checking::Write& write : reply.writes) note_write(write.key);
  for (const checking::Result& result : reply.results) {
    note_write(result.key);
    const bool is_output =
        result.key.kind == (call.mode == "vjp.vjp" ? Key::Kind::gradient : Key::Kind::output);
    if (is_output && result.values.type->is_inexact() && !result.is_number) {
      answer.outputs.push_back(result.values.literal());
      answer.names.push_back(result.path);
    } else if (!is_output && result.key.is_derivative()) {
      answer.derivatives.push_back(result.values.literal());
    }
  }
  return answer;
}

}  // namespace

std::shared_ptr<checking::Callee> as_callee(Function function, const checking::Problem& problem) {
  return std::make_shared<FunctionCallee>(std::move(function), problem);
}

/// Which outputs take a cotangent is known from the latest call.
Function as_function(const checking::Problem& problem) {
  return [&problem, takes = std::make_shared<std::vector<bool>>()](const Call& call) {
    checking::SharedMemory& memory = *problem.memory;
    const checking::SharedMemory::Scope scope(memory);
    const auto placed = [&](const Literal& tensor) -> Placed {
      if (tensor.is_dense() || !problem.facts.has_strides) return {memory.copy(tensor)};
      return {memory.copy(tensor), tensor.layout, tensor.layout.extent(tensor.shape),
              is_inexact(tensor.dtype) ? NAN : 0};
    };
    checking::Request request{.mode = std::string(call.mode), .wrt = chosen_places(call.inputs)};
    for (const Leaf& leaf : call.inputs) request.inputs.push_back(placed(leaf.value));
    const Tensors& cotangents = call.mode == "vjp" ? call.directions : call.cotangents;
    for (std::size_t next = 0; const bool is_taken : *takes) {
      auto& cotangent = request.directions.cotangents.emplace_back();
      if (is_taken && next < cotangents.size()) cotangent = placed(cotangents[next++]);
    }
    if (call.mode != "vjp")
      std::ranges::transform(call.directions, std::back_inserter(request.directions.tangents),
                             placed);
    const Reply reply = call_to_the_end(*problem.kernel, memory, request);
    if (call.mode == "value" && !reply.raised) {
      takes->clear();
      for (const checking::Result& each : reply.results) {
        if (each.key.kind == Key::Kind::output)
          takes->push_back(each.values.type->is_inexact() && !each.is_number);
      }
    }
    return answer_of(problem, reply, call);
  };
}

}  // namespace assay::gradcheck
