#include "assay/properties/generate/calls.hpp"

#include <algorithm>

#include "assay/core/storages.hpp"
#include "assay/properties/generate/arrangement.hpp"
#include "assay/properties/generate/draft.hpp"
#include "assay/properties/generate/values.hpp"

namespace assay::properties {
namespace {

bool is_read_as(const Program& program, const Input& input,
                const std::function<bool(const Step&, const Parameter&)>& role) {
  return std::ranges::any_of(program.steps, [&](const Step& step) {
    for (std::size_t i = 0; i < step.arguments.size(); ++i) {
      if (role(step, step.op->parameters[i]) &&
          std::ranges::count(step.arguments[i].names(), input.name) > 0)
        return true;
    }
    return false;
  });
}

Program with_new_values(Program program, Random& random, const Swarm& swarm) {
  const auto is_index = [](const Step&, const Parameter& each) { return each.role == Role::index; };
  const auto is_direction = [](const Step& step, const Parameter& each) {
    return step.is_derivative() && &each == &step.op->parameters.back();
  };
  for (Input& input : program.inputs) {
    Literal& x = input.literal;
    if (is_read_as(program, input, is_index)) continue;
    const std::vector<Number> values =
        is_read_as(program, input, is_direction)
            ? draw_direction(random, swarm, x.dtype, x.size())
            : draw_values(
                  random, swarm, x.dtype, x.size(),
                  random.chance(0.25) ? Domain::positive : program.steps.front().op->domain);
    x = Literal::of(x.dtype, x.shape, values, x.layout);
  }
  settle(program.inputs);
  return program;
}

/// One size becomes another wherever it stands. Libraries keep 0 and 1 apart.
std::optional<Program> resized(const Program& first, Random& random) {
  const Shape sizes = random.pick(first.inputs).literal.shape;
  const std::int64_t from = sizes.empty() ? 0 : random.pick(sizes);
  if (from < 2) return std::nullopt;
  const std::int64_t to = from + random.pick({1, 3, from > 2 ? -1 : 2});
  Program program = first;
  for (Input& input : program.inputs) {
    Shape shape = input.literal.shape;
    std::ranges::replace(shape, from, to);
    const std::vector<Number> old = input.literal.values();
    std::vector<Number> values(element_count(shape));
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = old[i % old.size()];
    input.literal = Literal::of(input.literal.dtype, shape, values,
                                Arrangement::of(input.literal).layout(shape));
  }
  return program;
}

/// What a call's values are like. An integer has no NaN, so its list differs.
enum class Flavour { obvious, positive, negative, extreme, any };

std::vector<std::pair<Flavour, Obvious>> flavours_for(const Program& program, bool is_finite) {
  using enum Obvious;
  std::vector<std::pair<Flavour, Obvious>> all{{Flavour::positive, none}, {Flavour::negative, none},
                                               {Flavour::extreme, none},  {Flavour::any, none},
                                               {Flavour::obvious, zeros}, {Flavour::obvious, ties}};
  const auto holds_floats = [](const Input& input) { return is_inexact(input.literal.dtype); };
  if (std::ranges::none_of(program.inputs, holds_floats)) return all;
  for (const Obvious kind : {above_exp, below_exp, infinity, minus_infinity, nan}) {
    if (!is_finite || kind > ties) all.emplace_back(Flavour::obvious, kind);
  }
  return all;
}

/// A neutral element of 0 in an unused lane shows only where no value is on its other side.
Program with_one_sign(Program program, const Program& first, double sign) {
  for (Input& input : program.inputs) {
    Literal& x = input.literal;
    if (is_complex(x.dtype) || x == first.find_input(input.name)->literal) continue;
    std::vector<Number> values = x.values();
    for (Number& value : values) {
      const double size = std::abs(as_double(value));
      value =
          is_inexact(x.dtype)
              ? nearest(x.dtype, sign * size)
              : nearest(x.dtype, static_cast<std::int64_t>(sign * std::clamp(size, 1.0, 100.0)));
    }
    x = Literal::of(x.dtype, x.shape, values, x.layout);
  }
  settle(program.inputs);
  return program;
}

}  // namespace

bool runs(const Program& program) try {
  reference::Values values = reference::inputs_of(program);
  for (std::size_t index = 0; index < program.steps.size(); ++index) {
    const Step& step = program.steps[index];
    if (step.is_derivative()) {
      const auto shape = [&](const std::string& name) { return values.at(name).shape; };
      return std::ranges::equal(step.argument(step.op == &vjp_signature() ? "y" : "x").names(),
                                step.arguments.back().names(), {}, shape, shape);
    }
    reference::advance(program, index, values);
  }
  return true;
} catch (const std::logic_error&) {
  return false;
}

Program with_other_values(const Program& first, std::uint64_t seed, std::int64_t call,
                          const Scope& scope) {
  const Signature& op = *first.steps.front().op;
  const bool is_finite = !restriction_in(scope, op).non_finite;
  auto flavours = flavours_for(first, is_finite);
  Random(seed).shuffle(flavours);
  // NaN finds the most, so no program goes without.
  std::ranges::stable_partition(flavours, [](auto each) { return each.second == Obvious::nan; });
  const auto [flavour, obvious] = flavours[(call - 1) % flavours.size()];
  Random random(Random(seed + call).next());
  Swarm swarm = flavour == Flavour::any ? Swarm::draw(random, op.traits)
                                        : Swarm{.near_limits = flavour == Flavour::extreme,
                                                .ties = obvious == Obvious::ties,
                                                .obvious = obvious};
  swarm.non_finite &= !is_finite;
  Program program = with_new_values(first, random, swarm);
  if (flavour == Flavour::positive || flavour == Flavour::negative)
    program = with_one_sign(std::move(program), first, flavour == Flavour::positive ? 1 : -1);
  if (runs(program)) return program;
  program = with_new_values(first, random, {});
  return runs(program) ? program : first;
}

Program after_another_size(const Program& first, Random& random) {
  std::optional<Program> program = first.inputs.empty() ? std::nullopt : resized(first, random);
  if (!program) return first;
  program->earlier_calls = {first.inputs};
  program = settled(*program);
  return runs(*program) ? *program : first;
}

Calls::Calls(Program first, std::uint64_t seed, const Scope& scope, std::int64_t count)
    : first_(std::move(first)),
      seed_(seed),
      count_(count),
      takes_non_finite_(restriction_in(scope, *first_.steps.front().op).non_finite) {
  Random random(seed);
  if (!scope.declaration || !scope.declaration->conventions.hides_steps || first_.inputs.empty())
    return;
  if (first_.writes() && random.chance(0.3)) changed_ = aliased(random);
  if (!changed_ && random.chance(0.12)) changed_ = resized(first_, random);
  if (!changed_) return;
  changed_->earlier_calls = {first_.inputs};
  changed_ = settled(*changed_);
  if (!runs(*changed_)) changed_.reset();
}

/// An input moves onto the storage of an earlier one.
std::optional<Program> Calls::aliased(Random& random) const {
  std::vector<std::pair<std::size_t, std::size_t>> pairs;
  const std::vector<Input>& inputs = first_.inputs;
  for (std::size_t later = 0; later < inputs.size(); ++later) {
    for (std::size_t i = 0; i < later; ++i) {
      if (inputs[i].literal.dtype == inputs[later].literal.dtype &&
          !is_shared(inputs, inputs[later]))
        pairs.emplace_back(i, later);
    }
  }
  if (pairs.empty() || first_.steps.back().is_derivative()) return std::nullopt;
  const auto [owner, moved] = random.pick(pairs);
  Program program = first_;
  Literal& x = program.inputs[moved].literal;
  x = Literal::of(x.dtype, x.shape, x.values(),
                  {x.layout.strides, x.layout.offset + random.between(0, 2)});
  program.inputs[moved].shares = inputs[owner].owner();
  return program;
}

Program Calls::draw(std::int64_t number) const {
  const Program& base = changed_ && 2 * number >= count_ ? *changed_ : first_;
  Random random(Random(seed_ + number).next());
  for (int tries = 0; tries < 3 && number > 0; ++tries) {
    Swarm swarm = tries == 0 && random.chance(0.6)
                      ? Swarm::draw(random, base.steps.front().op->traits)
                      : Swarm{};
    swarm.non_finite &= takes_non_finite_;
    if (const auto kind = static_cast<Obvious>(std::min<std::int64_t>(number, obvious_kinds));
        tries == 0 && number <= obvious_kinds && (takes_non_finite_ || kind >= Obvious::zeros))
      swarm = {.ties = kind == Obvious::ties, .obvious = kind};
    Program program = with_new_values(base, random, swarm);
    if (runs(program)) return program;
  }
  return base;
}

}  // namespace assay::properties
