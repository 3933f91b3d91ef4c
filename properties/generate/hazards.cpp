#include "assay/properties/generate/hazards.hpp"

#include "assay/core/storages.hpp"
#include "assay/properties/generate/chain.hpp"
#include "assay/properties/generate/idioms.hpp"
#include "assay/properties/shrink/names.hpp"

namespace assay::properties {
namespace {

using Made = std::optional<Value>;

/// The operator's step is drawn first, since its operands must fit each other. Another tensor of
/// the same type can then stand in for `x_`, which is one of them.
class HazardWriter {
 public:
  HazardWriter(Draft& draft, const Signature* op) : draft_(draft), random_(draft.random) {
    if (op != nullptr) proposal_ = propose_step(draft, *op);
    std::vector<Value> operands;
    for (std::size_t i = 0; op != nullptr && i < op->parameters.size(); ++i) {
      for (const std::string& name : proposal_->step.arguments[i].names()) {
        if (op->parameters[i].role != Role::index) operands.push_back(draft.value(name));
      }
    }
    x_ = operands.empty()      ? draft.fresh(draft.dtype, draft.shape(1, 3))
         : random_.chance(0.7) ? operands.front()
                               : random_.pick(operands);
    draft.keep_inputs();
  }

  bool written_after_use() { return apply(x_) && write(x_) && (random_.chance(0.7) || apply(x_)); }

  bool written_when_saved() {
    Made y = apply(x_);
    if (!y || !is_inexact(y->dtype)) return false;
    if (has_operator(draft_.scope, "mul") && random_.chance(0.8))
      y = draft_.put("mul", {draft_.fresh(y->dtype, y->shape), *y});
    if (!y || draft_.program().steps.empty()) return false;
    std::vector<Value> xs;
    const std::vector<std::string> read = draft_.program().steps.back().operands();
    for (const Input& input : draft_.program().inputs) {
      if (is_inexact(input.literal.dtype) && std::ranges::count(read, input.name) > 0 &&
          (input.name != x_.name || random_.chance(0.3)))
        xs.push_back(draft_.value(input.name));
    }
    if (xs.empty() || !write(x_)) return false;
    const auto list = [](const std::vector<Value>& values) {
      return Argument{Argument::List(values.begin(), values.end())};
    };
    const Value g = draft_.direction(*y, "g");
    return draft_.append_derivative(
        {.op = &vjp_signature(), .arguments = {list({*y}), list(xs), list({g})}}, xs, "d");
  }

  bool read_after_write() {
    if (random_.chance(0.5)) return write(x_) && apply(rearranged(x_));
    const auto [from, to] = shifted_parts();
    return from && write(to) && apply(from);
  }

  bool updated_from_itself() {
    if (random_.chance(0.5)) return update(x_, apply(rearranged(x_)));
    const auto [from, to] = shifted_parts();
    return update(to, apply(from));
  }

  bool overlapping_inputs() {
    if (element_count(x_.shape) == 0) return false;
    Layout layout = draft_.literal(x_.name).layout;
    layout.offset += random_.pick<std::int64_t>({0, 1, x_.rank() > 0 ? layout.strides.front() : 1,
                                                 random_.between(1, element_count(x_.shape))});
    Value written = x_, read = draft_.sharing(x_, x_.shape, layout);
    if (random_.chance(0.35)) std::swap(written, read);
    return random_.chance(0.75) ? write(written) && apply(read) : apply(read) && write(written);
  }

  bool result_written() { return write(apply(x_)); }

  bool copied_then_written() {
    const Made y = apply(x_);
    if (!y) return false;
    const Value other = draft_.fresh(y->dtype, y->shape);
    draft_.keep_inputs();
    return update(other, y) && write(random_.chance(0.8) ? x_ : other);
  }

  bool written_in_a_view() {
    const Made part = random_.chance(0.3) ? x_ : shifted_parts().second;
    if (!part || !proposal_) return write(part);
    const Step& step = proposal_->step;
    if (step.op->traits.has_in_place && step.arguments.front() == Argument(x_))
      return apply(part, Form::in_place).has_value();
    const Made like = step.op->traits.has_out ? draft_.result_of(step) : std::nullopt;
    if (!like) return update(part, apply(part));
    // Compilers take only a dense out=, and a row of a dense tensor is one.
    Shape rows = like->shape;
    rows.insert(rows.begin(), 2);
    const Made row = draft_.put("select", {draft_.fresh(like->dtype, rows), whole(0), whole(1)});
    proposal_->step.out = row ? row->name : draft_.fresh(like->dtype, like->shape).name;
    return apply(x_).has_value();
  }

  bool result_shifted() {
    const Made y = apply(x_);
    if (!y || y->rank() == 0) return false;
    const std::int64_t axis = some_axis(*y), by = random_.pick({1, 1, 1, 2});
    const std::int64_t length = y->shape[axis] - by, from = random_.chance(0.6) ? 0 : by;
    if (length < 1) return false;
    const Chain part = Chain(draft_, y).then_part(axis, from, length);
    if (!part.end()) return false;
    const std::int64_t to = by - from;
    Chain moved(draft_, y);
    if (has_operator(draft_.scope, "slice_scatter") && random_.chance(0.3)) {
      moved.then("slice_scatter", {*part.end(), whole(axis), whole(to), whole(to + length)});
    } else {
      moved.then("assign", {run_along(*y, axis, to, length), *part.end()});
    }
    return moved
        .perhaps_any(0.7, {"reshape", "reshape", "unsqueeze", "flatten", "transpose", "neg"})
        .end()
        .has_value();
  }

 private:
  Made apply(const Made& operand, Form form = Form::plain) {
    if (!operand) return std::nullopt;
    if (!proposal_) return unchanged(*operand);
    Step step = proposal_->step;
    for (Argument& argument : step.arguments) rename(argument, {{x_.name, operand->name}});
    step.is_in_place |= form == Form::in_place;
    return draft_.append(std::move(step), proposal_->results) ? Made(draft_.last()) : std::nullopt;
  }

  Made unchanged(const Value& x) {
    const double turn = random_.fraction();
    if (turn < 0.3) return draft_.put("clone", {x});
    if (turn < 0.6) return whole_view(x);
    const std::size_t before = draft_.program().steps.size();
    append_identity(draft_, x);
    return draft_.program().steps.size() > before ? Made(draft_.last()) : std::nullopt;
  }

  /// A view of all of it, which a compiler may drop.
  Made whole_view(const Value& x) {
    if (x.rank() > 0 && random_.chance(0.7))
      return Chain(draft_, x).then_part(0, 0, x.shape[0]).end().value_or(x);
    return draft_.put("expand", {x, Argument::integers(x.shape)}).value_or(x);
  }

  std::int64_t some_axis(const Value& x) {
    return random_.chance(0.6) ? 0 : random_.between(0, x.rank() - 1);
  }

  /// The same shape, with the elements in other places.
  Made rearranged(const Value& x) {
    if (x.rank() == 0) return x;
    const std::int64_t axis = some_axis(x), other = random_.between(0, x.rank() - 1);
    Chain chain(draft_, x);
    if (axis != other && x.shape[axis] == x.shape[other])
      return chain.then("transpose", {whole(axis), whole(other)}).end();
    switch (random_.below(4)) {
      case 0:
        return chain.then("roll", {Argument::integers({1}), Argument::integers({axis})}).end();
      case 1:
        return chain.then_part(axis, 0, 1).then("expand", {Argument::integers(x.shape)}).end();
      default: return chain.then("flip", {Argument::integers({axis})}).end();
    }
  }

  /// Two parts of a new, longer input, each of the type of `x_`, and one a little further on.
  std::pair<Made, Made> shifted_parts() {
    if (x_.rank() == 0) return {x_, x_};
    const std::int64_t axis = some_axis(x_), by = random_.pick({1, 1, 1, 2});
    Shape shape = x_.shape;
    shape[axis] += by;
    const Value base =
        draft_.fresh(x_.dtype, shape, proposal_ ? proposal_->step.op->domain : Domain::everywhere);
    const std::int64_t from = random_.chance(0.7) ? 0 : by;
    const Made first = Chain(draft_, base).then_part(axis, from, x_.shape[axis]).end();
    if (!first) return {};
    return {first, Chain(draft_, base).then_part(axis, by - from, x_.shape[axis]).end()};
  }

  bool update(const Made& target, const Made& source) {
    if (!target || !source) return false;
    const Value to = random_.chance(0.4) ? *whole_view(*target) : *target;
    if (random_.chance(0.25) && draft_.put(random_.pick({"add_", "mul_", "sub_"}), {to, *source}))
      return true;
    if (to.rank() > 0 && random_.chance(0.25) &&
        draft_.put("assign_", {to, run_along(to, 0, 0, to.shape[0]), *source}))
      return true;
    return draft_.put("copy_", {to, *source}).has_value();
  }

  /// Each kind of write, to all of a tensor or to a part.
  bool write(const Made& tensor) {
    if (!tensor) return false;
    Value x = *tensor;
    if (x.rank() > 0 && x.shape[0] > 1 && random_.chance(0.2))
      x = Chain(draft_, x).then_part(0, 1, x.shape[0] - 1).end().value_or(x);
    const double turn = random_.fraction();
    if (turn < 0.55) {
      for (const char* op : {random_.pick({"add_", "mul_", "sub_"}), "mul_", "add_"}) {
        if (draft_.put(op, {x, whole(random_.between(2, 3))})) return true;
      }
    } else if (turn < 0.7) {
      std::vector<const Signature*> ops = draft_.scope.operators;
      std::erase_if(ops, [](const Signature* op) { return !op->traits.has_in_place; });
      draft_.focus = x;
      if (!ops.empty() && try_step(draft_, *random_.pick(ops), Form::in_place)) return true;
    }
    return (random_.chance(0.4) ? draft_.put("fill_", {x, whole(random_.between(0, 1))})
                                : draft_.put("copy_", {x, draft_.fresh(x.dtype, x.shape)}))
        .has_value();
  }

  Draft& draft_;
  Random& random_;
  std::optional<Proposal> proposal_;
  Value x_;
};

}  // namespace

bool append_hazard(Draft& draft, Hazard hazard, const Signature* op) {
  // The reference does not follow running statistics among other writes.
  if (op != nullptr && !op->traits.writes_if.empty()) return false;
  using W = HazardWriter;
  constexpr std::array<bool (W::*)(), hazard_count> writers{
      &W::written_after_use,   &W::written_when_saved, &W::read_after_write,
      &W::updated_from_itself, &W::overlapping_inputs, &W::result_written,
      &W::copied_then_written, &W::written_in_a_view,  &W::result_shifted};
  HazardWriter writer(draft, op);
  return (writer.*writers.at(static_cast<std::size_t>(hazard)))();
}

Program with_moved_overlap(Program program, Random& random) {
  std::vector<Input> other = program.inputs;
  const auto moved = std::ranges::find_if_not(other, &std::string::empty, &Input::shares);
  if (moved == other.end()) return program;
  Literal& x = moved->literal;
  const bool parts = random.chance(0.7);
  if (parts) moved->shares.clear();
  x = Literal::of(x.dtype, x.shape, x.values(),
                  {x.layout.strides, parts ? 0 : x.layout.offset + random.between(1, 2)});
  if (parts && random.chance(0.2)) std::swap(other, program.inputs);
  program.earlier_calls = {std::move(other)};
  return settled(std::move(program));
}

}  // namespace assay::properties
