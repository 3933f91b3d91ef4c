#include "assay/reports/declaration.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "assay/core/notation.hpp"
#include "assay/oracles/judging/restriction_flags.hpp"
#include "assay/oracles/judging/restrictions.hpp"
#include "assay/reports/text.hpp"

namespace assay::reports {
namespace {

using Phrases = std::vector<std::string>;

/// Adds the items of `all` that are not `declared`, if there are any.
void add_missing(Phrases& phrases, std::string_view noun, const auto& all, const auto& declared,
                 const auto& name_of) {
  std::vector<std::string_view> missing;
  for (const auto& item : all) {
    if (std::ranges::count(declared, item) == 0) missing.push_back(name_of(item));
  }
  if (!missing.empty())
    phrases.push_back(
        fmt::format("the {}{} {}", noun, missing.size() > 1 ? "s" : "", fmt::join(missing, ", ")));
}

std::string_view dtype_name(DType dtype) { return name(dtype); }

Phrases excluded_by(const oracles::Restriction& restriction, const oracles::Declaration& backend,
                    const Signature& op) {
  Phrases phrases;
  if (restriction.dtypes)
    add_missing(phrases, "dtype", backend.dtypes, *restriction.dtypes, dtype_name);
  if (restriction.modes)
    add_missing(phrases, "mode", backend.modes, *restriction.modes, std::identity{});
  if (restriction.min_rank > 0)
    phrases.push_back(fmt::format("ranks below {}", restriction.min_rank));
  if (restriction.max_rank < INT64_MAX)
    phrases.push_back(fmt::format("ranks above {}", restriction.max_rank));
  for (const auto& [parameter, values] : restriction.options) {
    if (op.position_of(parameter) && !values.empty())
      phrases.push_back(fmt::format("{} outside {}", parameter, one_line(argument_text({values}))));
  }
  for (const oracles::RestrictionFlag& flag : oracles::restriction_flags) {
    if (!(restriction.*flag.allows) && flag.allows != &oracles::Restriction::other_options)
      phrases.emplace_back(flag.subject);
  }
  for (const Parameter& parameter : op.parameters) {
    if (!restriction.other_options && oracles::is_option(parameter) &&
        !restriction.options.contains(parameter.name))
      phrases.push_back(fmt::format("the option {}", parameter.name));
  }
  return phrases;
}

}  // namespace

Phrases convention_phrases(const oracles::Declaration& backend) {
  Phrases phrases;
  if (backend.conventions.flushes_subnormals) phrases.emplace_back("it flushes subnormals");
  if (backend.conventions.accumulates_in_16_bits) phrases.emplace_back("it accumulates in 16 bits");
  if (backend.conventions.numpy_promotion) phrases.emplace_back("it promotes as NumPy does");
  if (backend.fuses) phrases.emplace_back("it fuses steps");
  for (const auto& [function, ulps] : backend.conventions.function_ulps)
    phrases.push_back(fmt::format("its {} is good to {} ulps", one_line(function), ulps));
  for (const auto& [function, error] : backend.conventions.function_errors)
    phrases.push_back(fmt::format("its {} may be off by {:.2g}", one_line(function), error));
  for (const std::string& op : backend.conventions.tf32)
    phrases.push_back(fmt::format("its {} rounds to TF32", op));
  for (const auto& [op, narrowing] : backend.conventions.rounds) {
    phrases.push_back(fmt::format(
        "its {} rounds to {}", one_line(narrowing.when.empty() ? op : narrowing.when + " " + op),
        narrowing.operands.empty() ? narrowing.result : narrowing.operands));
  }
  return phrases;
}

Phrases exclusion_phrases(const oracles::Declaration& backend) {
  std::vector<std::string_view> names;
  std::map<std::string, std::vector<std::string_view>> restricted;
  std::vector<std::string_view> declared;
  for (const Signature& op : operators()) {
    names.push_back(op.name);
    if (std::ranges::count(backend.operators, op.name) == 0) continue;
    declared.push_back(op.name);
    for (const std::string& phrase : excluded_by(oracles::restriction_of(backend, op), backend, op))
      restricted[phrase].push_back(op.name);
  }
  Phrases phrases;
  add_missing(phrases, "operator", names, backend.operators, std::identity{});
  if (2 * declared.size() < names.size())
    phrases = {fmt::format("all operators but {}", fmt::join(declared, ", "))};
  add_missing(phrases, "dtype", all_dtypes, backend.dtypes, dtype_name);
  add_missing(phrases, "mode", all_modes, backend.modes, std::identity{});
  for (const auto& [phrase, ops] : restricted)
    phrases.push_back(ops == declared ? phrase
                                      : fmt::format("{} for {}", phrase, fmt::join(ops, ", ")));
  return phrases;
}

}  // namespace assay::reports
