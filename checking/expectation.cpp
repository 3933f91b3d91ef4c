#include "assay/checking/expectation.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "assay/checking/opaque_samples.hpp"
#include "assay/properties/generate/variations.hpp"

namespace assay::checking {
namespace {

/// Where they cannot be seen, a call is taken to have this many operators, each with a fixed cost.
constexpr double usual_operators = 30, cost_of_an_operator = 8000;
/// The directions of the arguments are numbered after those of the outputs.
constexpr std::size_t first_tangent = 1 << 16;

/// A reference that gives f64 for narrower inputs says nothing of the kernel's dtype.
std::vector<const Encoding*> right_types(const Problem& problem, const Call& call,
                                         const Result& result) {
  const Names& declared = problem.options.dtypes;
  const Encoding* found = result.values.type;
  const auto [kind, index] = result.key;
  if (kind == Key::Kind::gradient || kind == Key::Kind::second || kind == Key::Kind::contents)
    return {call.arguments.at(index).values.type};
  if (declared.size() > 1)
    return {index < declared.size() ? &Encoding::named(declared[index]) : found};
  if (!declared.empty() && found->is_inexact()) return {&Encoding::named(declared.front())};
  if (const Encoding* narrow = problem.facts.autocast;
      narrow != nullptr && found->category == narrow->category && found->bytes < 8)
    return {narrow, found, &Encoding::of(DType::f32)};
  if (!found->is_inexact() || found->bytes < 8) return {found};
  std::vector<const Encoding*> types;
  for (const Argument& each : call.arguments) {
    if (each.values.type == found) return {found};
    if (each.values.type->category == found->category) types.push_back(each.values.type);
  }
  types.insert(types.end(), {&Encoding::of(found->parts() == 2 ? DType::c64 : DType::f32), found});
  return types;
}

std::string name_of(const Key& key, const Call& call, const std::vector<Result>& results) {
  const auto output = [&] { return results.at(key.index).path; };
  const auto argument = [&] { return call.arguments.at(key.index).name; };
  switch (key.kind) {
    case Key::Kind::output: return output();
    case Key::Kind::tangent: return "the tangent of " + output();
    case Key::Kind::gradient: return "the gradient of " + argument();
    case Key::Kind::second: return "the second derivative by " + argument();
    case Key::Kind::of_cotangent: return "the second derivative by the cotangent of " + output();
    default: return "what is written to " + argument();
  }
}

oracles::Arithmetic arithmetic_of(const Problem& problem, const Call& call,
                                  const std::vector<Expected>& results) {
  const Trial& trial = call.trial;
  const bool has_overlaps = std::ranges::any_of(
      trial.layouts, [](const auto& each) { return properties::overlaps(each.second); });
  const std::set<std::string> features = trial.features();
  oracles::Arithmetic arithmetic{.working = float_format(DType::f64),
                                 .has_ordinary_values = trial.is_as_made() && !has_overlaps,
                                 .has_equal_terms = has_overlaps || features.contains("ties"),
                                 .strictness = oracles::drawn_again,
                                 .withdrawn = problem.options.withdrawn};
  const auto note = [&](const Encoding& type) {
    if (!type.is_inexact() || type.bytes == 8) return;
    arithmetic.working = float_format(DType::f32);
    if (type.bytes == 2 &&
        type.format.digits < arithmetic.narrow.value_or(arithmetic.working).digits)
      arithmetic.narrow = type.format;
  };
  for (const Argument& each : call.arguments) note(*each.values.type);
  for (const Expected& each : results) note(*each.types.front());
  if (!problem.options.precision.empty())
    arithmetic.precision = precisions().at(problem.options.precision);
  return arithmetic;
}

bool have_same_types(const std::vector<Result>& a, const std::vector<Result>& b) {
  return std::ranges::equal(a, b, [](const Result& x, const Result& y) {
    return x.values.type == y.values.type && x.values.shape == y.values.shape &&
           x.is_tracked == y.is_tracked;
  });
}

}  // namespace

const Expected* Expectation::find(const Key& key) const {
  const auto found =
      std::ranges::find(results, key, [](const Expected& each) { return each.result.key; });
  return found == results.end() ? nullptr : &*found;
}

ReferenceFailed::ReferenceFailed(const Raised& raised)
    : Undecided(raised.kind == Raised::Kind::unsupported
                    ? raised.line
                    : "the reference raised " + raised.line.substr(0, raised.line.find(':'))),
      text(raised.text) {}

/// Each is drawn in the coarser of the two dtypes that it is given in, so that both get the same.
Directions Reference::directions_for(const Call& call, const std::vector<Result>& outputs) const {
  SharedMemory& memory = *problem_.memory;
  Directions directions;
  for (const Result& output : outputs) {
    const Encoding &own = *output.values.type,
                   &right = *right_types(problem_, call, output).front();
    auto& cotangent = directions.cotangents.emplace_back();
    if (!own.is_inexact() || own.category != right.category || !output.is_tracked ||
        call.trial.unused.contains(output.key.index))
      continue;
    const Encoding& coarser = own.format.digits < right.format.digits ? own : right;
    const std::optional<Array> real =
        problem_.cotangent ? problem_.cotangent(output.key.index, call.trial.seed) : std::nullopt;
    cotangent = Placed{memory.converted(
        real && real->shape == output.values.shape
            ? memory.converted(*real, coarser)
            : call.direction(memory, output.key.index, coarser, output.values.shape),
        right)};
  }
  for (const std::size_t place : call.trial.mode == "vjp" ? Places{} : call.wrt()) {
    const Array& x = call.arguments[place].values;
    directions.tangents.push_back(
        {call.direction(memory, first_tangent + place, *x.type, x.shape)});
  }
  return directions;
}

Reply Reference::run(const Call& call, Request request, bool is_wide, Directions& directions) {
  SharedMemory& memory = *problem_.memory;
  const auto widen = [&](Placed& each) {
    if (is_wide) each.values = memory.converted(each.values, each.values.type->widened());
  };
  const auto taken = [&](const std::vector<Result>& outputs) {
    Directions own = directions = directions_for(call, outputs);
    for (const Result& output : outputs) {
      if (auto& each = own.cotangents[output.key.index])
        each->values = memory.converted(each->values, *output.values.type);
    }
    std::ranges::for_each(own.tangents, widen);
    return own;
  };
  const bool is_reverse = request.mode.starts_with("vjp");
  if (is_wide || latest_sizes_ != call.trial.sizes) latest_outputs_.clear();
  std::ranges::for_each(request.inputs, widen);
  request.directions = taken(is_reverse ? latest_outputs_ : std::vector<Result>{});
  Reply reply = problem_.reference->call(request);
  if (!is_reverse || reply.raised) return reply;
  std::vector<Result> outputs = reply.results;
  std::erase_if(outputs, [](const Result& each) { return each.key.kind != Key::Kind::output; });
  const bool were_foreseen = have_same_types(outputs, latest_outputs_);
  latest_sizes_ = call.trial.sizes;
  latest_outputs_ = outputs;
  if (!reply.is_waiting) return were_foreseen ? reply : run(call, request, is_wide, directions);
  Reply rest = problem_.reference->resume(request.slot, taken(outputs));
  rest.results.insert(rest.results.begin(), outputs.begin(), outputs.end());
  rest.notes.insert(rest.notes.begin(), reply.notes.begin(), reply.notes.end());
  return rest;
}

std::vector<Result> Reference::results_of(const Call& call) {
  Request request = call.dense_request({});
  request.slot = Slot::scratch;
  Directions unused;
  const Reply reply = run(call, request, false, unused);
  if (reply.raised) throw ReferenceFailed(*reply.raised);
  return reply.results;
}

Directions Reference::directions_of(const Call& call) {
  if (call.trial.mode != "vjp") return directions_for(call, {});
  Request request = call.dense_request({});
  request.slot = Slot::scratch;
  const Reply reply = problem_.reference->call(request);
  if (reply.raised) throw ReferenceFailed(*reply.raised);
  return directions_for(call, reply.results);
}

Expectation Reference::expect(const Call& call, double most_elements) {
  Expectation expected;
  Request request = call.dense_request({});
  for (std::size_t place = 0; place < call.arguments.size(); ++place) {
    if (problem_.written.contains(call.arguments[place].name)) request.contents.push_back(place);
  }
  request.most_recorded = most_elements;
  Reply reply = run(call, request, false, expected.directions);
  if (const std::optional<Raised> raised = reply.raised) {
    if (raised->kind == Raised::Kind::memory) throw Undecided(raised->line);
    request.most_recorded.reset();
    reply = run(call, request, true, expected.directions);
    if (reply.raised) throw ReferenceFailed(*raised);
    expected.is_native = false;
  }
  double elements = 0;
  for (const Result& result : reply.results) {
    if (result.key.kind == Key::Kind::contents &&
        call.arguments.at(result.key.index).role == Argument::Role::lone)
      continue;
    expected.results.push_back({result, name_of(result.key, call, reply.results),
                                reply.recording
                                    ? reply.recording->truth.at(&result - reply.results.data())
                                    : result.values,
                                right_types(problem_, call, result)});
    elements = std::max(elements, static_cast<double>(result.values.count()));
  }
  expected.arithmetic = arithmetic_of(problem_, call, expected.results);
  expected.notes = reply.notes;
  if (const auto& recording = reply.recording) {
    expected.is_recorded = true;
    expected.work = recording->work;
    expected.has_products = recording->has_products;
    expected.arithmetic.has_sums = recording->has_sums;
    expected.arithmetic.has_rounded_factor = recording->has_rounded_factor;
  } else {
    for (const Argument& each : call.arguments)
      elements = std::max(elements, static_cast<double>(each.values.count()));
    expected.work = usual_operators * (cost_of_an_operator + elements);
    const std::vector<Array> truth = results_in_f64(problem_, call, expected, nullptr);
    for (std::size_t i = 0; i < truth.size(); ++i) expected.results[i].truth = truth[i];
  }
  expected.arithmetic.has_rounded_factor |= problem_.options.precision == "tf32";
  return expected;
}

oracles::Sampler Reference::sampler(const Call& call, const Expectation& expected) const {
  return [&, top = std::optional<std::size_t>(),
          end = std::size_t{0}](const oracles::SampleRequest& request) mutable {
    SharedMemory& memory = *problem_.memory;
    // The last sample makes room, unless something was put on top of it.
    if (top && memory.top() == end) memory.set_top(*top);
    top = memory.top();
    const Key& key = expected.results.at(request.claim).result.key;
    std::vector<Array> sample;
    if (request.focus.empty() || key.kind == Key::Kind::gradient || key.kind == Key::Kind::second) {
      sample = expected.is_recorded
                   ? problem_.reference->sample(request, key.index, expected.arithmetic)
                   : opaque_sample(problem_, call, expected, request);
    }
    end = memory.top();
    // The contents of lone buffers come last, and are not judged.
    sample.resize(std::min(sample.size(), expected.results.size()));
    return sample;
  };
}

std::vector<Array> results_in_f64(const Problem& problem, const Call& call,
                                  const Expectation& expected, const Change& change) {
  SharedMemory& memory = *problem.memory;
  const auto moved = [&](const Array& array, std::optional<std::size_t> place) -> Placed {
    if (!change || !array.type->is_inexact())
      return {memory.converted(array, array.type->widened())};
    std::vector<double> values = array.numbers();
    change(values, *array.type, place);
    const Array result = memory.allocate(array.type->widened(), array.shape);
    result.write(0, values);
    return {result};
  };
  Request request = call.dense_request(
      mapped(expected.directions, [&](const Array& array) { return moved(array, std::nullopt); }));
  request.slot = Slot::scratch;
  for (std::size_t i = 0; i < request.inputs.size(); ++i)
    request.inputs[i] = moved(request.inputs[i].values, i);
  for (const Expected& each : expected.results) {
    if (each.result.key.kind == Key::Kind::contents)
      request.contents.push_back(each.result.key.index);
  }
  const Reply reply = call_to_the_end(*problem.reference, memory, request);
  if (reply.raised) throw ReferenceFailed(*reply.raised);
  std::vector<Array> arrays;
  for (const Expected& each : expected.results) {
    const auto found = std::ranges::find(reply.results, each.result.key, &Result::key);
    if (found == reply.results.end() ||
        found->values.part_shape() != each.result.values.part_shape())
      throw Undecided("rounding changes the shape of a result");
    arrays.push_back(found->values);
  }
  return arrays;
}

}  // namespace assay::checking
