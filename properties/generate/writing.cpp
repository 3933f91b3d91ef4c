#include "assay/properties/generate/writing.hpp"

#include <algorithm>

#include "assay/properties/generate/derivatives.hpp"
#include "assay/properties/generate/programs.hpp"
#include "assay/properties/generate/recipes.hpp"
#include "assay/properties/generate/shapes.hpp"

namespace assay::properties {
namespace {

class Writer {
 public:
  Writer(Draft& draft, bool uses_out) : draft_(draft), random_(draft.random), uses_out_(uses_out) {}

  /// One input, and often a second of its shape, on its storage or on another.
  void add_inputs(Domain domain) {
    const Value x = draft_.fresh(draft_.dtype, draft_.shape(1, 3), domain);
    tensors_ = {x};
    if (random_.chance(0.3) && element_count(x.shape) > 0) tensors_.push_back(overlapping(x));
    if (random_.chance(0.35)) tensors_.push_back(draft_.fresh(x.dtype, x.shape, domain));
    draft_.keep_inputs();
  }

  /// In a form that writes, where it has one.
  void apply(const Signature& op) {
    std::vector<Form> forms;
    if (op.traits.has_in_place) forms.insert(forms.end(), 2, Form::in_place);
    if (op.traits.has_out && uses_out_) forms.push_back(Form::out);
    step(op, forms.empty() ? Form::plain : random_.pick(forms), tensors_.front());
  }

  void add_any() {
    const double turn = random_.fraction();
    const bool follows_a_view =
        !draft_.program().steps.empty() && draft_.program().steps.back().op->traits.view;
    if (follows_a_view && random_.chance(0.6)) return write(draft_.last());
    if (turn < 0.25) return view(any());
    if (turn < 0.5) return write(any());
    if (turn < 0.65) return move_a_part();
    if (turn < 0.7) return note(draft_.put("clone", {any()}));
    if (turn < 0.74) return restride();
    if (const Signature* op = operator_that(
            [&](const Signature& each) { return each.traits.elementwise || turn > 0.9; }))
      step(*op, turn > 0.96 && op->traits.has_out && uses_out_ ? Form::out : Form::plain, any());
  }

  void write(const Value& target) {
    const double turn = random_.fraction();
    const Signature* op = operator_that([&](const Signature& each) {
      // Arithmetic with a second operand is what most code does in place.
      return each.traits.has_in_place &&
             (turn > 0.7 || each.name == "add" || each.name == "mul" || each.name == "sub");
    });
    if (op != nullptr && turn > 0.25) return step(*op, Form::in_place, target);
    if (turn < 0.08) {
      const Number value = is_inexact(target.dtype) ? Number(random_.pick({0.0, 0.5, -3.0}))
                                                    : Number(random_.between(0, 1));
      return note(draft_.put("fill_", {target, {value}}));
    }
    note(draft_.put("copy_", {target, like(target)}));
  }

  Value any() {
    return random_.chance(0.5)
               ? random_.pick(std::span(tensors_).first(std::min<std::size_t>(2, tensors_.size())))
               : random_.pick(tensors_);
  }

 private:
  void note(const std::optional<Value>& made) {
    if (made) tensors_.push_back(*made);
  }

  void step(const Signature& op, Form form, const Value& on) {
    for (int tries = 0; tries < 3; ++tries) {
      draft_.focus = on;
      if (!try_step(draft_, op, form)) continue;
      // A derivative follows the indices that the back end gave, so nothing may write those.
      if (draft_.program().steps.back().results.size() == 1 || op.traits.view) note(draft_.last());
      return;
    }
  }

  const Signature* operator_that(const std::function<bool(const Signature&)>& is_wanted) {
    std::vector<const Signature*> found = draft_.scope.operators;
    std::erase_if(found, [&](const Signature* op) {
      return !is_wanted(*op) || !op->traits.writes_if.empty();
    });
    return found.empty() ? nullptr : random_.pick(found);
  }

  void view(const Value& of) {
    if (const Signature* op = operator_that(
            [](const Signature& each) { return each.traits.view && each.family != Family::casts; }))
      step(*op, Form::plain, of);
  }

  Value like(const Value& target) {
    std::vector<Value> found = tensors_;
    std::erase_if(found,
                  [&](const Value& x) { return x.shape != target.shape || x.name == target.name; });
    if (!found.empty() && random_.chance(0.6)) return random_.pick(found);
    return draft_.fresh(target.dtype, random_.chance(0.7)
                                          ? target.shape
                                          : draw_narrower_shape(random_, target.shape));
  }

  /// The same elements, the same shape a little further on, all but the first row, or any layout.
  Value overlapping(const Value& x) {
    Layout layout = draft_.literal(x.name).layout;
    Shape shape = x.shape;
    switch (random_.below(5)) {
      case 0: break;
      case 1: layout.offset += random_.between(1, element_count(shape)); break;
      case 2: layout = draw_layout(random_, shape); break;
      default:
        layout.offset += layout.strides.front();
        shape.front() = std::max<std::int64_t>(shape.front() - 1, 1);
    }
    return draft_.sharing(x, shape, layout);
  }

  /// A run along one axis goes to a run of the same length, in that tensor or in one of its shape.
  void move_a_part() {
    const Value to = any();
    if (to.rank() == 0 || element_count(to.shape) == 0) return;
    const Value from = random_.chance(0.5) ? to : like(to);
    if (from.shape != to.shape) return;
    const std::int64_t axis = random_.chance(0.6) ? 0 : random_.between(0, to.rank() - 1);
    const std::int64_t size = to.shape[axis];
    const std::int64_t length = std::max<std::int64_t>(size - random_.pick({0, 1, 1, 2}), 1);
    const auto part = [&](const Value& of) {
      const std::int64_t start = random_.between(0, size - length);
      Argument::List index(axis, {Slice{}});
      index.push_back(
          {Slice{start, start + length < size ? std::optional(start + length) : std::nullopt}});
      return draft_.put("subscript", {of, {index}});
    };
    std::optional<Value> source = part(from);
    if (source && (from.name == to.name || random_.chance(0.2)))
      source = random_.chance(0.7) ? draft_.put("clone", {*source}) : draft_.put("neg", {*source});
    const std::optional<Value> target = source ? part(to) : std::nullopt;
    if (!target) return;
    note(draft_.put(random_.chance(0.75) ? "copy_" : "add_", {*target, *source}));
    if (random_.chance(0.4)) write(from);
  }

  void restride() {
    const Value& x = tensors_.front();
    const Shape shape{random_.between(1, 3), random_.between(1, 3)};
    const Shape strides{random_.between(0, 4), random_.between(1, 2)};
    // A compiler knows a storage only as far as the tensor covers it.
    if (draft_.scope.declaration && draft_.scope.declaration->fuses &&
        !draft_.literal(x.name).is_dense())
      return;
    note(draft_.put(
        "as_strided",
        {x, Argument::integers(shape), Argument::integers(strides),
         random_.chance(0.5) ? Argument{None{}} : Argument::integer(random_.between(0, 2))}));
  }

  Draft& draft_;
  Random& random_;
  bool uses_out_;
  /// What later steps may view, read and write. The inputs come first.
  std::vector<Value> tensors_;
};

}  // namespace

bool append_writing_steps(Draft& draft, const Signature& op, std::int64_t steps,
                          std::string_view mode) {
  if (!op.traits.writes_if.empty()) return false;
  // Autograd refuses out=.
  Writer writer(draft, mode == "value");
  writer.add_inputs(op.domain);
  if (steps == 1 || draft.scope.operators.size() < 20 || draft.random.chance(0.4)) writer.apply(op);
  for (std::int64_t tries = 3 * steps; tries > 0 && std::ssize(draft.program().steps) < steps;
       --tries)
    writer.add_any();
  if (!draft.program().writes() && steps > 1) writer.write(writer.any());
  return draft.program().writes() && std::ssize(draft.program().steps) <= draft.scope.max_steps;
}

std::optional<Program> draw_writing_program(std::uint64_t seed, const Scope& whole) {
  Random random(seed);
  Scope scope = whole;
  scope.has_gaps = false;
  std::erase_if(scope.modes,
                [](const std::string& mode) { return mode.find('.') != std::string::npos; });
  for (int tries = 0; tries < 12 && !scope.modes.empty(); ++tries) {
    const std::string mode = random.chance(0.5) ? scope.modes.front() : random.pick(scope.modes);
    std::optional<Opening> opening = draw_opening(random, scope, mode != "value");
    if (!opening) continue;
    opening->swarm.scale = std::min(opening->swarm.scale, Scale::block);
    opening->swarm.layouts = random.chance(0.7);
    Draft draft(random, scope, opening->swarm, opening->dtype);
    const std::int64_t steps = random.chance(0.4) ? 1 : random.between(1, scope.max_steps);
    if (append_writing_steps(draft, *opening->op, steps, mode) && append_derivatives(draft, mode))
      return draft.program();
  }
  return std::nullopt;
}

}  // namespace assay::properties
