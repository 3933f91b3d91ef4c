// The laws under roundtrip/: what goes out comes back the same.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "assay/core/notation.hpp"
#include "assay/properties/generate/programs.hpp"
#include "assay/properties/laws/carriers.hpp"
#include "assay/properties/laws/catalogue.hpp"
#include "assay/properties/laws/derivation.hpp"
#include "assay/properties/laws/program_law.hpp"
#include "assay/properties/shrink/shrink.hpp"

namespace assay::properties {
namespace {

using oracles::Judgement;

bool has_carriers(const Subject& subject) { return subject.carriers != nullptr; }

/// The notation has one NaN, so a check gives each its own sign and payload before it starts.
Literal with_marked_nans(Literal x) {
  if (!is_inexact(x.dtype)) return x;
  const DType part = part_dtype(x.dtype);
  const std::size_t width = byte_size(part);
  for (std::size_t at = 0; at < x.storage.size(); at += width) {
    if (!std::isnan(as_double(decode(part, &x.storage[at])))) continue;
    x.storage[at] |= static_cast<std::byte>(1 + at / width % 31);
    if (at / width % 2 == 0) x.storage[at + width - 1] |= std::byte{0x80};
  }
  return x;
}

Program with_marked_nans(Program program) {
  for (Input& input : program.inputs) input.literal = with_marked_nans(input.literal);
  return program;
}

Judgement same_bits(std::string_view what, const Literal& actual, const Literal& expected) {
  Judgement elements = same_elements(what, actual, expected);
  if (elements.verdict != Verdict::ok || actual.dense() == expected.dense()) return elements;
  return {Verdict::wrong, fmt::format("a NaN in {} lost its sign or payload", what)};
}

/// Stops at the first judgement that is not `ok`. An exception on valid data is a crash.
Judgement all_hold(std::initializer_list<std::function<Judgement()>> checks) {
  try {
    for (const auto& check : checks) {
      if (Judgement judgement = check(); judgement.verdict != Verdict::ok) return judgement;
    }
  } catch (const std::exception& error) {
    return {Verdict::crash, error.what()};
  }
  return {};
}

std::function<Judgement()> arrives(std::string_view what, const Carriers::OfTensor& carry,
                                   const Program& program) {
  return [what, &carry, x = with_marked_nans(program.inputs.at(0).literal)] {
    return same_bits(what, carry(x), x);
  };
}

using Comparison = Judgement (*)(std::string_view, const Literal&, const Literal&);

Judgement same_inputs(const Program& actual, const Program& expected, Comparison compare) {
  if (actual.inputs.size() != expected.inputs.size())
    return {Verdict::wrong, fmt::format("{} tensors came back", actual.inputs.size())};
  for (const Input& input : expected.inputs) {
    const Input* back = actual.find_input(input.name);
    if (back == nullptr) return {Verdict::wrong, input.name + " did not come back"};
    Judgement same = compare(input.name, back->literal, input.literal);
    if (same.verdict != Verdict::ok) return same;
  }
  return {};
}

Judgement same_program(const Program& actual, const Program& expected, Comparison compare) {
  const auto layout = [](const Input& input) { return input.literal.layout; };
  if (actual.steps == expected.steps && actual.outputs == expected.outputs &&
      std::ranges::equal(actual.inputs, expected.inputs, {}, layout, layout))
    return same_inputs(actual, expected, compare);
  return {Verdict::wrong, "it came back as " + program_text(actual)};
}

template <int least_rank, int most_rank, int most_tensors = 1>
std::optional<Program> draw_tensors(Random& random, const Scope& scope) {
  Program program;
  for (std::int64_t left = random.between(1, most_tensors); left > 0; --left) {
    program.outputs.push_back(program.inputs.empty() ? "x" : fmt::format("x{}", left + 1));
    program.inputs.push_back(
        {program.outputs.back(),
         draw_tensor(random, scope, random.pick(scope.dtypes), least_rank, most_rank)});
  }
  return program;
}

std::optional<Program> draw_any(Random& random, const Scope& scope) {
  return draw_program(random.next(), scope);
}

bool is_tensors(const Program& program) { return program.steps.empty() && !program.inputs.empty(); }
bool is_tensor(const Program& program) { return is_tensors(program) && program.inputs.size() == 1; }

bool is_scalar(const Program& program) {
  return is_tensor(program) && program.inputs[0].literal.shape.empty();
}

/// A list cannot record the sizes below an empty level.
bool is_nested_list(const Program& program) {
  if (!is_tensor(program)) return false;
  const Shape& shape = program.inputs[0].literal.shape;
  return !shape.empty() && shape.size() <= deepest_list &&
         std::count(shape.begin(), shape.end() - 1, 0) == 0;
}

constexpr Premise a_tensor{"one input and no step", is_tensor};
constexpr Premise a_program{"a valid program with an input", [](const Program& program) {
                              return !program.inputs.empty() && is_valid(program);
                            }};

Judgement through_host(const Subject& subject, const Program& program) {
  return all_hold({arrives("the tensor made", subject.carriers->from_host, program),
                   arrives("what was read", subject.carriers->to_host, program)});
}

/// NumPy has no bf16 or c32. They may be refused, but must not come back as something else.
Judgement in_numpy_files(const Program& program, Judgement judgement) {
  const auto is_lacking = [](const Input& input) {
    return input.literal.dtype == DType::bf16 || input.literal.dtype == DType::c32;
  };
  if (judgement.verdict == Verdict::crash && std::ranges::any_of(program.inputs, is_lacking))
    return {};
  return judgement;
}

Judgement through_npy(const Subject& subject, const Program& program) {
  return in_numpy_files(program,
                        all_hold({arrives("what was loaded", subject.carriers->npy, program)}));
}

Judgement through_dlpack(const Subject& subject, const Program& program) {
  return all_hold({arrives("what was imported", subject.carriers->dlpack, program)});
}

Judgement through_npz(const Subject& subject, const Program& program) {
  const Program sent = with_marked_nans(program);
  const auto stored = [&] { return same_inputs(subject.carriers->npz(sent), sent, same_bits); };
  const auto compressed = [&] {
    return same_inputs(subject.carriers->compressed_npz(sent), sent, same_bits);
  };
  return in_numpy_files(program, all_hold({stored, compressed}));
}

Judgement through_notation(const Subject& subject, const Program& program) {
  return all_hold(
      {[&] { return same_program(subject.carriers->notation(program), program, same_elements); }});
}

Judgement through_wire(const Subject& subject, const Program& program) {
  const Program sent = with_marked_nans(program);
  return all_hold({[&] { return same_program(subject.carriers->request(sent), sent, same_bits); },
                   arrives("the reply", subject.carriers->reply, program)});
}

Judgement through_backend(const Subject& subject, const Program& program) {
  const Input& x = program.inputs.front();
  Derivation derived(program);
  derived.step("reshape", {{Name{x.name}}, Argument::integers(x.literal.shape)});
  return derived.expect(*subject.backend, x.literal);
}

/// Whether every value of `from` is a value of `to`.
bool is_widening(DType from, DType to) {
  if (from == to || category(to) < category(from)) return false;
  if (is_inexact(from)) {
    return float_format(to).digits >= float_format(from).digits &&
           float_format(to).max_exponent >= float_format(from).max_exponent;
  }
  const auto [lowest, highest] = integer_range(from);
  if (is_inexact(to)) return highest >> float_format(to).digits == 0;
  return integer_range(to).lowest <= lowest && highest <= integer_range(to).highest;
}

std::optional<Program> draw_widening(Random& random, const Scope& scope) {
  if (std::ranges::count(scope.operators, find_signature("to")) == 0) return std::nullopt;
  const DType from = random.pick(scope.dtypes);
  std::vector<DType> wider(all_dtypes.begin(), all_dtypes.end());
  std::erase_if(wider, [&](DType to) { return !is_widening(from, to); });
  return Program{{{"x", draw_tensor(random, scope, from)}},
                 {step_of("y", "to", {{Name{"x"}}, {wider.empty() ? from : random.pick(wider)}})},
                 {"y"}};
}

bool is_widening_step(const Program& program) {
  return is_one_step(program, "to") &&
         is_widening(named_input(program, program.steps[0].arguments[0]).dtype,
                     program.steps[0].argument("dtype").as<DType>());
}

bool has_subnormals(const Literal& x) {
  const auto is_subnormal = [&](double part) {
    return part != 0 && std::abs(part) < float_format(x.dtype).smallest_normal();
  };
  return is_inexact(x.dtype) && std::ranges::any_of(x.values(), [&](const Number& value) {
           return is_subnormal(as_double(value)) || is_subnormal(as_complex(value).imag());
         });
}

Judgement through_wider_dtype(const Subject& subject, const Program& program) {
  const Literal& x = named_input(program, program.steps[0].arguments[0]);
  if (subject.backend->declaration().conventions.flushes_subnormals && has_subnormals(x))
    return {Verdict::undecided, "it declares that it flushes subnormals"};
  Derivation derived(program);
  derived.step("to", {derived.last(), {x.dtype}});
  return derived.expect(*subject.backend, x);
}

}  // namespace

std::vector<Law> roundtrip_laws() {
  return erased({
      {"roundtrip/scalar",
       "A host scalar and a tensor of rank 0 hold the same bits",
       {"one input of rank 0 and no step", is_scalar},
       draw_tensors<0, 0>,
       through_host,
       has_carriers},
      {"roundtrip/lists",
       "Nested lists and a tensor of any layout hold the same bits, row by row",
       {"one input of rank 1 to 3, of which only the last axis may be empty", is_nested_list},
       draw_tensors<1, deepest_list>,
       through_host,
       has_carriers},
      {"roundtrip/npy", "A tensor saved as .npy loads with the same bits", a_tensor,
       draw_tensors<0, 4>, through_npy, has_carriers},
      {"roundtrip/npz",
       "Tensors saved as .npz, compressed or not, load with their names and bits",
       {"inputs and no step", is_tensors},
       draw_tensors<0, 4, 3>,
       through_npz,
       has_carriers},
      {"roundtrip/dlpack", "A tensor exported by DLPack is imported with the same bits", a_tensor,
       draw_tensors<0, 4>, through_dlpack, has_carriers},
      {"roundtrip/notation", "A printed program reads back as itself", a_program, draw_any,
       through_notation, has_carriers},
      {"roundtrip/wire", "Programs and results cross the protocol with the same bits", a_program,
       draw_any, through_wire, has_carriers},
      {"roundtrip/backend", "A tensor that a back end only passes through comes back the same",
       a_tensor, draw_tensors<0, 4>, through_backend},
      {"roundtrip/widening",
       "A cast to a dtype that holds every value, and back, changes nothing",
       {"one valid cast to a dtype that holds every value of its input's", is_widening_step},
       draw_widening,
       through_wider_dtype},
  });
}

}  // namespace assay::properties
