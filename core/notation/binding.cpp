#include "assay/core/notation/binding.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

namespace assay::notation {
namespace {

using List = Argument::List;

/// Levenshtein's distance, one row at a time.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t k = 1; k < row.size(); ++k) {
      const std::size_t replaced = diagonal + (letter == b[k - 1] ? 0 : 1);
      diagonal = row[k];
      row[k] = std::min({replaced, row[k] + 1, row[k - 1] + 1});
    }
  }
  return row.back();
}

std::string suggestion(std::string_view name) {
  std::vector<std::string_view> known;
  for (const Signature& op : operators()) known.push_back(op.name);
  known.insert(known.end(), {vjp_signature().name, jvp_signature().name});
  const auto distance = [&](std::string_view other) { return edit_distance(name, other); };
  const std::string_view closest = std::ranges::min(known, {}, distance);
  const bool is_close = distance(closest) <= (name.size() > 3 ? 2 : 1);
  return is_close ? fmt::format("; did you mean '{}'?", closest) : "; 'assay ops' lists them";
}

bool is_name(const Argument& argument) { return argument.is<Name>(); }
bool is_integer(const Argument& argument) { return argument.is_integer(); }

bool is_flag(const Argument& argument) {
  return argument.is<Number>() && category(argument.as<Number>()) == Category::boolean;
}

bool is_list_of(const Argument& argument, bool (*is_item)(const Argument&)) {
  return argument.is<List>() && std::ranges::all_of(argument.as<List>(), is_item);
}

bool is_positions(const Argument& argument) {
  return is_integer(argument) || is_flag(argument) || is_list_of(argument, is_positions);
}

bool is_index_item(const Argument& item) {
  return is_positions(item) || is_name(item) || item.is<Slice>() || item.is<Ellipsis>() ||
         item.is<None>();
}

bool fits(const Parameter& parameter, const Argument& argument) {
  switch (parameter.takes) {
    case Takes::tensor:
    case Takes::mask: return is_name(argument);
    case Takes::operand: return is_name(argument) || argument.is<Number>();
    case Takes::tensors: return is_list_of(argument, is_name);
    case Takes::number: return argument.is<Number>();
    case Takes::integer:
    case Takes::dim: return is_integer(argument);
    case Takes::integers:
    case Takes::dims: return is_list_of(argument, is_integer);
    case Takes::lengths: return is_integer(argument) || is_list_of(argument, is_integer);
    case Takes::flag: return is_flag(argument);
    case Takes::dtype: return argument.is<DType>();
    case Takes::choice:
      return argument.is<std::string>() &&
             std::ranges::count(parameter.choices, argument.as<std::string>()) > 0;
    case Takes::text: return argument.is<std::string>();
    case Takes::index: return is_list_of(argument, is_index_item);
  }
  return false;
}

std::string wanted(const Parameter& parameter) {
  switch (parameter.takes) {
    case Takes::tensor: return "a tensor's name";
    case Takes::mask: return "a boolean tensor's name";
    case Takes::operand: return "a tensor's name or a number";
    case Takes::tensors: return "a tensor's name or a list of them";
    case Takes::number: return "a number";
    case Takes::integer:
    case Takes::dim: return "an integer";
    case Takes::integers:
    case Takes::lengths:
    case Takes::dims: return "an integer or a list of them";
    case Takes::flag: return "true or false";
    case Takes::dtype: return "a dtype";
    case Takes::choice: return fmt::format("\"{}\"", fmt::join(parameter.choices, "\" or \""));
    case Takes::text: return "text in quotes";
    case Takes::index: return "integers, slices, ..., None, booleans, names or lists of positions";
  }
  return {};
}

Argument normalised(Takes takes, const WrittenArgument& written) {
  const Argument& argument = written.argument;
  if (takes == Takes::dtype && is_name(argument)) {
    return {known_dtype(argument.as<Name>().text, written.position)};
  }
  const bool takes_list =
      takes == Takes::tensors || takes == Takes::integers || takes == Takes::dims;
  return takes_list && !argument.is<List>() ? Argument{List{argument}} : argument;
}

Argument bound(const Signature& op, const Parameter& parameter, const WrittenArgument& written) {
  if (written.argument.is<None>() && parameter.accepts_none()) return written.argument;
  const bool is_word =
      written.argument.is<std::string>() &&
      std::ranges::count(parameter.choices, written.argument.as<std::string>()) > 0;
  if (is_word) return written.argument;
  Argument argument = normalised(parameter.takes, written);
  if (fits(parameter, argument)) return argument;
  throw NotationError(written.position,
                      fmt::format("'{}' of {} takes {}, not {}", parameter.name, op.name,
                                  wanted(parameter), argument_text(written.argument)));
}

[[noreturn]] void fail_call(const Signature& op, Position where, const std::string& cause) {
  throw NotationError(where, fmt::format("{} in {}", cause, signature_text(op)));
}

std::size_t slot_of(const Signature& op, std::span<const WrittenArgument> written, std::size_t i) {
  const std::string_view keyword = written[i].keyword;
  const Position where = written[i].position;
  if (!keyword.empty()) {
    if (const std::optional<std::size_t> slot = op.position_of(keyword)) return *slot;
    fail_call(op, where, "no parameter " + in_quotes(keyword));
  }
  if (i > 0 && !written[i - 1].keyword.empty()) {
    throw NotationError(where, "a positional argument cannot follow a keyword argument");
  }
  if (i >= op.parameters.size()) fail_call(op, where, "too many arguments");
  return i;
}

}  // namespace

const Signature& known_signature(std::string_view name, Position where) {
  if (const Signature* op = find_signature(name)) return *op;
  throw NotationError(where,
                      "unknown operator " + in_quotes(name) + suggestion(name.substr(0, 64)));
}

std::vector<Argument> bind_arguments(const Signature& op, std::span<const WrittenArgument> written,
                                     Position call) {
  std::vector<std::optional<Argument>> given(op.parameters.size());
  for (std::size_t i = 0; i < written.size(); ++i) {
    const std::size_t slot = slot_of(op, written, i);
    const Parameter& parameter = op.parameters[slot];
    if (given[slot])
      fail_call(op, written[i].position, in_quotes(parameter.name) + " is given twice");
    given[slot] = bound(op, parameter, written[i]);
  }
  std::vector<Argument> arguments;
  for (std::size_t slot = 0; slot < given.size(); ++slot) {
    const Parameter& parameter = op.parameters[slot];
    if (!given[slot] && !parameter.fallback) {
      fail_call(op, call, "missing argument " + in_quotes(parameter.name));
    }
    arguments.push_back(given[slot] ? *given[slot] : *parameter.fallback);
  }
  return arguments;
}

}  // namespace assay::notation
