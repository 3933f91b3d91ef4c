#include "assay/fuzz/causes/oddities.hpp"

#include <algorithm>
#include <map>

namespace assay::fuzz {
namespace {

using Oddities = std::set<std::string>;

/// A few products of such a number leave its dtype's range, or it lies far out on an exponential.
bool is_extreme(const Number& number, DType dtype) {
  if (!is_inexact(dtype)) return std::abs(as_double(number)) > 0x1p30;
  const double limit = part_dtype(dtype) == DType::f16 ? 1e3 : 1e4;
  const auto is_out = [&](double part) {
    return part != 0 &&
           !(std::abs(part) <= limit && std::abs(part) * limit * limit >= (limit > 1e3 ? 1 : 1e3));
  };
  return is_out(as_double(number)) || is_out(as_complex(number).imag());
}

bool is_extreme(const Argument& argument) {
  if (argument.is<Number>())
    return is_extreme(argument.as<Number>(), category(argument.as<Number>()) < Category::floating
                                                 ? DType::i64
                                                 : DType::f64);
  if (argument.is<Slice>()) {
    const auto& [start, stop, step] = argument.as<Slice>();
    return std::ranges::any_of(std::array{start, stop, step}, [](const auto& part) {
      return is_extreme(Number(part.value_or(0)), DType::i64);
    });
  }
  return argument.is<Argument::List>() &&
         std::ranges::any_of(argument.as<Argument::List>(),
                             [](const Argument& each) { return is_extreme(each); });
}

bool has_extreme_element(const Literal& x) {
  return std::ranges::any_of(x.values(),
                             [&](const Number& each) { return is_extreme(each, x.dtype); });
}

bool is_in_domain(double x, Domain domain) {
  switch (domain) {
    case Domain::positive: return x >= 0;
    case Domain::above_minus_one: return x >= -1;
    case Domain::above_one: return x >= 1;
    case Domain::within_one: return std::abs(x) <= 1;
    case Domain::zero_to_one: return x >= 0 && x <= 1;
    case Domain::everywhere: break;
  }
  return true;
}

/// The input that an argument names, if it names one.
const Literal* input_at(const Program& program, const Argument& argument) {
  const Input* input = argument.is<Name>() ? program.find_input(argument.as<Name>().text) : nullptr;
  return input != nullptr ? &input->literal : nullptr;
}

bool leaves_its_domain(const Program& program) {
  if (program.steps.empty() || program.steps.front().arguments.empty()) return false;
  const Step& step = program.steps.front();
  const Literal* x = input_at(program, step.arguments.front());
  return x != nullptr && is_floating(x->dtype) &&
         std::ranges::any_of(x->values(), [&](const Number& each) {
           return std::isfinite(as_double(each)) && !is_in_domain(as_double(each), step.op->domain);
         });
}

/// Such as an `alpha` of -128 beside `i8`, which has no negative.
bool is_at_the_limit(const Argument& argument, const Program& program) {
  return argument.is_integer() && std::ranges::any_of(program.inputs, [&](const Input& input) {
           return category(input.literal.dtype) == Category::integer &&
                  std::abs(as_double(argument.as<Number>())) >
                      static_cast<double>(integer_range(input.literal.dtype).highest);
         });
}

/// The result of a write or a view is another name for the same memory.
bool writes_into_an_operand(const Program& program) {
  std::map<std::string, std::string> owners;
  const auto owner_of = [&](const std::string& name) {
    return owners.contains(name) ? owners.at(name) : name;
  };
  for (const Step& step : program.steps) {
    const std::vector<std::string> operands = step.operands();
    if (!step.writes() && (!step.op->traits.view || operands.empty())) continue;
    const std::string owner = owner_of(step.writes() ? step.target() : operands.front());
    if (step.writes() && std::ranges::count(operands, owner, owner_of) > 1) return true;
    if (!step.results.empty()) owners[step.results.front()] = owner;
  }
  return false;
}

/// Returns whether one of them is inexact.
bool note_inputs(Oddities& oddities, const Program& program) {
  std::set<DType> inexact;
  for (const Input& input : program.inputs) {
    const DType dtype = input.literal.dtype;
    if (is_inexact(dtype)) inexact.insert(dtype);
    if (is_complex(dtype)) oddities.insert("complex");
    if (input.literal.size() == 0) oddities.insert("empty");
    if (!is_inexact(dtype) && has_extreme_element(input.literal))
      oddities.insert("extreme argument");
  }
  if (inexact.size() > 1) oddities.insert("mixed dtypes");
  return !inexact.empty();
}

void note_step(Oddities& oddities, const Program& program, const Step& step, bool has_floats) {
  for (std::size_t i = 0; i < step.arguments.size(); ++i) {
    const Argument& argument = step.arguments[i];
    const Parameter& parameter = step.op->parameters[i];
    if (argument == parameter.fallback) continue;
    if (is_extreme(argument) ||
        (!has_floats && parameter.takes == Takes::number && is_at_the_limit(argument, program)))
      oddities.insert("extreme argument");
    if (argument.is<DType>() && !program.inputs.empty()) oddities.insert("a dtype argument");
    const Literal* x = input_at(program, argument);
    if (has_floats && x != nullptr && !is_inexact(x->dtype) && !parameter.selects(x->dtype) &&
        parameter.takes != Takes::index)
      oddities.insert("an integer operand");
  }
}

/// Nobody trains through a comparison, a running statistic or the weights of a loss.
void note_derivative(Oddities& oddities, const Program& program, const Step& derivative) {
  const std::vector<std::string> ends = derivative.operands();
  for (const Step& step : program.steps) {
    if (step.is_derivative()) continue;
    const Family family = step.op->family;
    if (family == Family::logic && step.is_in_place) oddities.insert("a derivative of logic");
    for (std::size_t i = 0; i < step.arguments.size(); ++i) {
      const Role role = step.op->parameters[i].role;
      if ((role == Role::written || (role == Role::weight && family == Family::losses)) &&
          step.arguments[i].is<Name>() &&
          std::ranges::count(ends, step.arguments[i].as<Name>().text) > 0)
        oddities.insert("a derivative by a statistic or a loss's weight");
    }
  }
}

}  // namespace

Oddities oddities_of(const Program& program, const std::optional<Rate>& ordinary) {
  Oddities oddities;
  const bool has_floats = note_inputs(oddities, program);
  for (const Step& step : program.steps) {
    note_step(oddities, program, step, has_floats);
    if (step.is_derivative()) note_derivative(oddities, program, step);
  }
  if (writes_into_an_operand(program)) oddities.insert("a write into its own operand");
  // Half of the runs with ordinary values keep inside every domain.
  if (ordinary && ordinary->failures > 0 && 2 * ordinary->failures <= ordinary->runs &&
      leaves_its_domain(program))
    oddities.insert("outside the domain");
  return oddities;
}

bool has_extreme_values(const Program& program) {
  return std::ranges::any_of(program.inputs, [](const Input& input) {
    return is_inexact(input.literal.dtype) && has_extreme_element(input.literal);
  });
}

}  // namespace assay::fuzz
