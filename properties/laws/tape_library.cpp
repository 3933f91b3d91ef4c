#include "assay/properties/laws/tape_library.hpp"

#include "assay/engine/autograd/tape.hpp"
#include "assay/engine/program/tables.hpp"
#include "assay/engine/tensor/literals.hpp"

namespace assay::properties {
namespace {

using engine::Tensor;

engine::Tape tape_in(const std::any& tape) {
  return tape.has_value() ? std::any_cast<engine::Tape>(tape) : engine::Tape();
}

engine::Variable variable_in(const std::any& variable) {
  return std::any_cast<engine::Variable>(variable);
}

template <class Request>
auto or_refusal(const Request& request) {
  try {
    return request();
  } catch (const engine::Error& error) {
    throw TapeLibrary::Refusal(error.what());
  }
}

class EngineTape final : public TapeLibrary {
 public:
  Recorded leaf(const std::any& tape, const Literal& value) const override {
    return erased(tape_in(tape).leaf(engine::from_literal(value)));
  }

  Recorded apply(const std::any& tape, const Step& step, const Variables& operands) const override {
    const auto operation = [&](const engine::Tensors& tensors) {
      engine::Scope scope;
      auto tensor = tensors.begin();
      for (const std::string& name : step.operands()) scope.emplace(name, *tensor++);
      return engine::find_binding(step.op->name)->run(step, scope).front();
    };
    std::vector<engine::Variable> variables;
    for (const std::any& operand : operands) variables.push_back(variable_in(operand));
    return erased(or_refusal([&] { return tape_in(tape).apply_to_list(operation, variables); }));
  }

  Recorded pass_through(const Recorded& x, const std::function<void()>& probe) const override {
    const auto rule = [probe](const engine::Saved&, std::size_t, const Tensor& d) {
      probe();
      return d;
    };
    const auto identity = [&](const Tensor& in) { return engine::record(in, {in}, {rule, rule}); };
    return erased(tape_in(x.tape).apply(identity, variable_in(x.variable)));
  }

  Recorded sequence(const std::function<Recorded()>& previous, const Layer& layer) const override {
    const auto typed_layer = [&](const engine::Tape& tape, const engine::Variable& variable) {
      return typed(layer({tape, variable}));
    };
    return erased(engine::sequence(typed(previous()), typed_layer));
  }

  Literal value(const std::any& variable) const override {
    return engine::to_literal(variable_in(variable).value());
  }

  Gradients backward(const std::any& tape, const std::any& loss,
                     const Variables& wanted) const override {
    return or_refusal([&] {
      const engine::Gradients found = tape_in(tape).backward(variable_in(loss));
      Gradients gradients;
      for (const std::any& variable : wanted) {
        const std::optional<Tensor> gradient = found.of(variable_in(variable));
        gradients.push_back(gradient ? std::optional(to_literal(*gradient)) : std::nullopt);
      }
      return gradients;
    });
  }

 private:
  static Recorded erased(const engine::Recorded& typed) { return {typed.tape, typed.variable}; }
  static engine::Recorded typed(const Recorded& erased) {
    return {tape_in(erased.tape), variable_in(erased.variable)};
  }
};

}  // namespace

const TapeLibrary& engine_tape_library() {
  static const EngineTape library;
  return library;
}

}  // namespace assay::properties
