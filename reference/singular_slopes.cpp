#include "assay/reference/singular_slopes.hpp"

#include <algorithm>
#include <set>

#include "assay/core/storages.hpp"

namespace assay::reference {
namespace {

using Columns = std::vector<std::vector<Number>>;

bool is_nan_value(double x) { return std::isnan(x); }
bool is_infinite_value(double x) { return std::isinf(x); }
bool is_special_value(double x) { return !std::isfinite(x); }

/// The values of tensors, if all are known and of the result's type.
std::optional<Columns> columns_of(const std::vector<std::string>& names, const TrueTensor& like,
                                  const Lookup& values) {
  Columns columns;
  for (const std::string& name : names) {
    const Literal* x = values(name);
    if (x == nullptr || x->dtype != like.dtype || x->shape != like.shape) return std::nullopt;
    columns.push_back(x->values());
  }
  return columns;
}

template <class Test>
bool any_at(const Columns& columns, std::size_t element, Test test) {
  return std::ranges::any_of(columns,
                             [&](const auto& column) { return test(as_double(column[element])); });
}

template <class Test>
bool anywhere(const Columns& columns, Test test) {
  return std::ranges::any_of(columns, [&](const auto& column) {
    return std::ranges::any_of(column, [&](const Number& x) { return test(as_double(x)); });
  });
}

/// Then each element of the derivative is one element's slopes, and no sum over several.
bool is_one_to_one(const Step& step) {
  const std::vector<std::string> names = step.operands();
  const auto is_odd = [](const Argument& each) {
    return each.is<Number>() && !std::isfinite(std::abs(as_complex(each.as<Number>())));
  };
  return step.op->traits.elementwise && std::ranges::none_of(step.arguments, is_odd) &&
         std::set(names.begin(), names.end()).size() == names.size();
}

/// The stand-ins' own radii mean nothing, so the limit gets that of a library function.
TrueElement as_limit(TrueElement slope, DType dtype) {
  if (slope.is_unknown() || !std::isfinite(slope.value.real())) return slope;
  const FloatFormat format = float_format(dtype);
  slope.radius = 8 * format.unit_roundoff() * std::abs(slope.value) + format.smallest_subnormal();
  return slope;
}

/// NaN fails every comparison, so it may take any piece: those far out, or the one at 0.
std::vector<Truth> slopes_of_pieces(const std::vector<std::string>& names, const Lookup& values,
                                    const SlopesAt& slopes_at) {
  std::vector<Truth> all;
  for (const double stand_in : {-1024.0, 0.0, 1024.0}) {
    Values replaced;
    for (const std::string& name : names) {
      std::vector<Number> numbers = values(name)->values();
      for (Number& x : numbers) x = std::isnan(as_double(x)) ? Number(stand_in) : x;
      replaced[name] = Literal::of(values(name)->dtype, values(name)->shape, numbers);
    }
    const auto lookup = [&](const std::string& name) {
      return replaced.contains(name) ? &replaced.at(name) : values(name);
    };
    all.push_back(slopes_at(lookup, Infinities::as_they_are).truth);
  }
  return all;
}

}  // namespace

void close_singular_slopes(Truth& truth, const Program& program, std::size_t step,
                           const Lookup& values, const SlopesAt& slopes_at) {
  const auto has_unknown = [](const TrueTensor& tensor) {
    return std::ranges::any_of(tensor.elements, &TrueElement::is_unknown);
  };
  if (std::ranges::none_of(truth, has_unknown) || uses_memory(program)) return;
  const std::vector<std::size_t> through = differentiated_steps(program, step);
  if (through.size() != 1 || !is_one_to_one(program.steps[through.front()])) return;
  const auto is_alike = [&](const TrueTensor& tensor) {
    return is_floating(tensor.dtype) && tensor.dtype == truth.front().dtype &&
           tensor.shape == truth.front().shape;
  };
  if (!std::ranges::all_of(truth, is_alike)) return;
  const std::vector<std::string> names = program.steps[through.front()].operands();
  const auto operands = columns_of(names, truth.front(), values);
  const auto directions =
      columns_of(program.steps[step].arguments.back().names(), truth.front(), values);
  if (!operands || !directions) return;

  const auto is_zero = [](const Argument& each) {
    return each.is<Number>() && as_complex(each.as<Number>()) == 0.0;
  };
  const bool has_two =
      names.size() > 1 || std::ranges::any_of(program.steps[through.front()].arguments, is_zero);
  const Slopes plain = slopes_at(values, Infinities::as_they_are);
  const Truth limits = anywhere(*operands, is_infinite_value)
                           ? slopes_at(values, Infinities::huge_and_rising).truth
                           : Truth{};
  const std::vector<Truth> pieces = plain.has_pieces && anywhere(*operands, is_nan_value)
                                        ? slopes_of_pieces(names, values, slopes_at)
                                        : std::vector<Truth>{};
  for (std::size_t i = 0; i < truth.size(); ++i) {
    for (std::size_t k = 0; k < truth[i].elements.size(); ++k) {
      TrueElement& element = truth[i].elements[k];
      // At (0, 0) `hypot` has a kink and `pow` a jump, and neither is a pole.
      const bool is_origin = has_two && !any_at(*operands, k, [](double x) { return x != 0; });
      if (!element.is_unknown() || is_origin) continue;
      const TrueElement& ieee = plain.truth[i].elements[k];
      std::vector<TrueElement> choices{ieee, {.value = NAN}};
      // A mask or an overflowed divisor gives 0, though not in place of a pole.
      const bool is_masked =
          std::isnan(ieee.value.real()) || any_at(*directions, k, is_special_value) ||
          (std::isfinite(ieee.value.real()) && !any_at(*operands, k, is_special_value));
      if (is_masked) choices.push_back({.value = 0});
      if (any_at(*operands, k, is_infinite_value))
        choices.push_back(as_limit(limits[i].elements[k], truth[i].dtype));
      for (const Truth& piece : pieces) {
        if (any_at(*operands, k, is_nan_value)) choices.push_back(piece[i].elements[k]);
      }
      for (TrueElement& choice : choices) choice.moved = false;
      if (std::ranges::any_of(choices, &TrueElement::is_unknown)) continue;
      element.value = ieee.value;
      element.choices = std::move(choices);
    }
  }
}

}  // namespace assay::reference
