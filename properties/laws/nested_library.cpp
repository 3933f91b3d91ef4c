#include "assay/properties/laws/nested_library.hpp"

#include "assay/engine/host/values.hpp"
#include "assay/engine/nested/arithmetic.hpp"
#include "assay/engine/nested/derivatives.hpp"
#include "assay/engine/nested/program_target.hpp"
#include "assay/engine/nested/tape_target.hpp"
#include "assay/engine/tensor/error.hpp"
#include "assay/properties/laws/nested_bridge.hpp"

namespace assay::properties {
namespace {

using engine::Nested;

/// An engine operation as one on plain trees. Only its own `Error` is a refusal.
template <class... Operands>
auto bridged(Nested (*operation)(const Operands&...)) {
  return [operation](const auto&... plain) {
    const auto attempt = [&](const Operands&... operands) -> std::optional<Nested> {
      try {
        return operation(operands...);
      } catch (const engine::Error&) {
        return std::nullopt;
      }
    };
    const std::optional<Nested> result = attempt(to_engine(plain)...);
    return result ? NestedLibrary::Answer(from_engine(*result)) : std::nullopt;
  };
}

auto on_kinds(engine::Kind (*operation)(const engine::Kind&)) {
  return [operation](const nested::Kind& kind) { return from_engine(operation(to_engine(kind))); };
}

template <class Base>
struct Counting final : Base {
  typename Base::Value scalar(const Nested& concrete) override {
    ++leaves_made;
    return Base::scalar(concrete);
  }
  typename Base::Value shaped(const Nested& concrete) override {
    ++leaves_made;
    return Base::shaped(concrete);
  }

  std::size_t leaves_made = 0;
};

Converted through_tape(const nested::Value& value) {
  Counting<engine::TapeTarget> target;
  const auto variables = convert(target, to_engine(value));
  return {from_engine(value_of(variables)), target.leaves_made};
}

Converted through_program(const nested::Value& value) {
  Counting<engine::ProgramTarget> target;
  const auto names = convert(target, to_engine(value));
  return {from_engine(target.evaluate(names)), target.leaves_made};
}

Nested to_ad(const engine::Kind& kind, const Nested& value) { return engine::to_ad(kind, value); }

double dot(const nested::Value& a, const nested::Value& b) {
  return to_double(nested_dot(to_engine(a), to_engine(b)));
}

}  // namespace

const NestedLibrary& engine_nested_library() {
  using engine::Tensor;
  static const NestedLibrary library{.unwind_kind = on_kinds(engine::unwind),
                                     .ad = on_kinds(engine::ad),
                                     .erased = on_kinds(engine::erased),
                                     .unwind = bridged(engine::unwind<Tensor>),
                                     .unnest = bridged(engine::unnest<Tensor>),
                                     .unzip = bridged(engine::unzip<Tensor>),
                                     .nest = bridged(engine::nest<Tensor>),
                                     .zip = bridged(engine::zip<Tensor>),
                                     .wind = bridged(engine::wind<Tensor>),
                                     .to_ad = bridged(to_ad),
                                     .from_ad = bridged(engine::from_ad),
                                     .dot = dot,
                                     .through_tape = through_tape,
                                     .through_program = through_program};
  return library;
}

}  // namespace assay::properties
