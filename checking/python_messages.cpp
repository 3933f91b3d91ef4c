#include "assay/checking/python_messages.hpp"

#include <algorithm>

namespace assay::checking {
namespace {

/// The enumerator whose name this is.
template <class Kind, std::size_t count>
Kind kind_named(const json& word, const std::array<std::string_view, count>& names) {
  const auto found = std::ranges::find(names, word.get_ref<const std::string&>());
  if (found == names.end())
    throw std::runtime_error("Python broke the protocol with " + word.dump());
  return static_cast<Kind>(found - names.begin());
}

Key key_in(const json& pair) {
  return {kind_named<Key::Kind>(pair.at(0), key_kind_names), pair.at(1)};
}

/// JSON has no NaN.
json number_or_null(double x) { return std::isnan(x) ? json() : json(x); }

template <class Read>
void for_each_in(const json& message, const char* key, const Read& read) {
  if (const auto list = message.find(key); list != message.end())
    std::ranges::for_each(*list, read);
}

Launches launches_in(const json& message) {
  const auto hazard = [&](const char* key) -> std::optional<Hazard> {
    const auto found = message.find(key);
    if (found == message.end()) return std::nullopt;
    return Hazard{found->at("kind"), found->at("subject"), found->at("reason"), found->at("hints"),
                  found->at("sources")};
  };
  return {hazard("hazard"),    hazard("suspect"),
          message.at("count"), message.at("configurations"),
          message.at("taken"), message.at("spoiled")};
}

}  // namespace

json Messages::of(const Array& array) const {
  json message;
  message["dtype"] = array.type->name;
  message["shape"] = array.shape;
  message["at"] = memory.offset_of(array);
  return message;
}

json Messages::of(const Placed& placed) const {
  json message = of(placed.values);
  if (placed.room == 0) return message;
  std::array<std::uint64_t, 2> bits{};
  const std::array poison{placed.poison, placed.poison};
  Array{placed.values.type, {}, reinterpret_cast<std::byte*>(bits.data())}.write(
      0, std::span(poison).first(placed.values.type->parts()));
  message["strides"] = placed.layout.strides;
  message["offset"] = placed.layout.offset;
  message["room"] = placed.room;
  message["poison"] = bits.front();
  return message;
}

json Messages::of(const Directions& directions) const {
  json message;
  for (const std::optional<Placed>& each : directions.cotangents)
    message["cotangents"].push_back(each ? of(*each) : json());
  for (const Placed& each : directions.tangents) message["tangents"].push_back(of(each));
  return message;
}

json Messages::of(const Request& request) const {
  json message = of(request.directions);
  message["slot"] = request.slot;
  message["made"] = request.made;
  message["mode"] = request.mode;
  message["wrt"] = request.wrt;
  json& inputs = message["inputs"] = json::array();
  for (const Placed& each : request.inputs) inputs.push_back(of(each));
  if (!request.contents.empty()) message["contents"] = request.contents;
  if (!request.left_out.empty()) message["left_out"] = request.left_out;
  if (request.is_without_grad) message["no_grad"] = true;
  if (!request.reused.empty()) message["reused"] = request.reused;
  if (request.fresh_memory) message["fresh"] = number_or_null(*request.fresh_memory);
  if (request.most_recorded) message["record"] = *request.most_recorded;
  if (request.is_silent) message["silent"] = true;
  message["tuning"] = {request.tuning.number, request.tuning.lead, request.tuning.is_timed};
  return message;
}

json Messages::of(const oracles::SampleRequest& request, std::size_t argument,
                  const oracles::Arithmetic& arithmetic) const {
  constexpr std::array kinds{"rounded", "wide", "terms", "nudged", "reordered"};
  json message{
      {"sample", kinds[static_cast<std::size_t>(request.kind)]},
      {"seed", request.seed},
      {"width", request.kind == oracles::SampleRequest::Kind::wide ? oracles::sample_width : 1},
      {"working", of(arithmetic.working)},
      {"equal_terms", arithmetic.has_equal_terms},
      {"withdrawn", arithmetic.withdrawn}};
  if (arithmetic.narrow) message["narrow"] = of(*arithmetic.narrow);
  if (arithmetic.precision) message["precision"] = of(*arithmetic.precision);
  if (request.most > 0) message["most"] = request.most;
  if (!request.focus.empty()) {
    const Array focus = memory.allocate(Encoding::of(DType::u8), {std::ssize(request.focus)});
    std::ranges::copy(std::as_bytes(std::span(request.focus)), focus.data);
    message["focus"] = of(focus);
    message["argument"] = argument;
  }
  return message;
}

json Messages::of(const Sizes& sizes) {
  return std::map<std::string, std::int64_t>(sizes.begin(), sizes.end());
}

json Messages::of(const Key& key) {
  return json::array({key_kind_names[static_cast<std::size_t>(key.kind)], key.index});
}

json Messages::of(const FloatFormat& format) {
  return json::array({format.digits, format.min_exponent, format.largest()});
}

Array Messages::array(const json& message) const {
  return memory.array_at(message.at("at"),
                         Encoding::named(message.at("dtype").get_ref<const std::string&>()),
                         message.at("shape").get<Shape>());
}

std::vector<Array> Messages::arrays(const json& list) const {
  std::vector<Array> found;
  for (const json& each : list) found.push_back(array(each));
  return found;
}

std::vector<Argument> Messages::arguments(const json& list) const {
  constexpr auto roles = std::to_array<std::string_view>({"given", "parameter", "buffer", "lone"});
  std::vector<Argument> found;
  for (const json& each : list) {
    found.push_back({each.at("name"), each.value("aliases", Names{}), array(each),
                     each.value("strides", Shape{}),
                     kind_named<Argument::Role>(each.at("role"), roles), each.at("requires_grad"),
                     each.contains("optional"), each.value("companions", Shape{})});
  }
  return found;
}

std::vector<Key> Messages::keys(const json& list) {
  std::vector<Key> found;
  for (const json& each : list) found.push_back(key_in(each));
  return found;
}

Reply Messages::reply(const json& message) const {
  constexpr auto endings = std::to_array<std::string_view>(
      {"unsupported", "error", "mistake", "misuse", "memory", "device", "signal", "hang"});
  Reply reply{.is_waiting = message.contains("waits"),
              .compilations = message.value("compilations", 0)};
  for_each_in(message, "results", [&](const json& each) {
    reply.results.push_back({key_in(each.at("key")), array(each), each.value("path", ""),
                             each.value("label", ""), each.value("tracked", true),
                             each.contains("number")});
  });
  for_each_in(message, "writes", [&](const json& each) {
    reply.writes.push_back({key_in(each.at("key")), each.at("outside"), each.value("number", "")});
  });
  for_each_in(message, "changed", [&](const json& each) { reply.changed.push_back(key_in(each)); });
  for_each_in(message, "notes", [&](const json& each) { reply.notes.push_back(each); });
  if (const auto raised = message.find("raised"); raised != message.end()) {
    reply.raised = {kind_named<Raised::Kind>(raised->at("kind"), endings),
                    raised->value("backward", false), raised->value("line", ""), raised->at("text"),
                    raised->value("places", Names{})};
  }
  if (message.contains("launches")) reply.launches = launches_in(message["launches"]);
  if (const auto tape = message.find("recording"); tape != message.end()) {
    reply.recording = {arrays(tape->at("truth")), tape->at("work"), tape->at("sums"),
                       tape->at("products"), tape->at("rounded_factor")};
  }
  return reply;
}

}  // namespace assay::checking
