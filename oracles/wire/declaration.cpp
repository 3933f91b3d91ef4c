// The first line of the protocol, written and read.

#include <algorithm>

#include "assay/oracles/judging/restriction_flags.hpp"
#include "assay/oracles/wire/json.hpp"

namespace assay::oracles::wire {
namespace {

json dtypes_json(const std::vector<DType>& dtypes) {
  json names = json::array();
  for (const DType dtype : dtypes) names.push_back(name(dtype));
  return names;
}

json restriction_json(const Restriction& restriction) {
  json object;
  if (restriction.dtypes) object["dtypes"] = dtypes_json(*restriction.dtypes);
  if (restriction.modes) object["modes"] = *restriction.modes;
  object["min_rank"] = restriction.min_rank;
  object["max_rank"] = restriction.max_rank;
  for (const auto& [parameter, values] : restriction.options)
    object["options"][parameter] = values.empty() ? json("any") : argument_json({values});
  for (const RestrictionFlag& flag : restriction_flags) object[flag.key] = restriction.*flag.allows;
  return object;
}

std::string read_mode(const json& text) {
  std::string mode = read_text(text);
  require(std::ranges::count(all_modes, mode) > 0, "unknown mode {:?}", mode.substr(0, 40));
  return mode;
}

void read_options(const json& options, const std::string& op, Restriction& restriction) {
  const Signature* signature = find_signature(op);
  for (const auto& [parameter, values] : options.items()) {
    if (values == "any") {
      restriction.options[parameter] = {};
      continue;
    }
    require(signature == nullptr || signature->position_of(parameter), "{} has no parameter {:?}",
            op, parameter.substr(0, 40));
    require(!values.empty(), "the option {:?} is allowed no value", parameter.substr(0, 40));
    restriction.options[parameter] = read_list(values, read_argument);
  }
}

/// What the object leaves out stays as it is in `restriction`.
Restriction read_restriction(const json& object, const std::string& op, Restriction restriction) {
  if (const json* dtypes = member(object, "dtypes"))
    restriction.dtypes = read_list(*dtypes, read_dtype);
  if (const json* modes = member(object, "modes")) restriction.modes = read_list(*modes, read_mode);
  if (const json* options = member(object, "options")) read_options(*options, op, restriction);
  restriction.min_rank = object.value("min_rank", restriction.min_rank);
  restriction.max_rank = object.value("max_rank", restriction.max_rank);
  require(restriction.min_rank >= 0 && restriction.min_rank <= restriction.max_rank,
          "no rank lies between min_rank {} and max_rank {}", restriction.min_rank,
          restriction.max_rank);
  for (const RestrictionFlag& flag : restriction_flags)
    restriction.*flag.allows = object.value(flag.key, restriction.*flag.allows);
  return restriction;
}

void read_restrictions(const json& object, Declaration& declaration) {
  Restriction general;
  if (const json* all = member(object, "*")) general = read_restriction(*all, "*", {});
  for (const auto& [op, restriction] : object.items())
    declaration.restrictions[op] = read_restriction(restriction, op, general);
}

/// Operators by name, or true for all that can use it.
std::set<std::string, std::less<>> read_tf32(const json& value) {
  const std::set<std::string, std::less<>> all{"addmm",
                                               "addmv",
                                               "baddbmm",
                                               "conv1d",
                                               "conv2d",
                                               "dot",
                                               "linear",
                                               "matmul",
                                               "outer",
                                               "bmm",
                                               "einsum",
                                               "conv3d",
                                               "conv_transpose1d",
                                               "conv_transpose2d",
                                               "conv_transpose3d"};
  if (value.is_boolean()) return value.get<bool>() ? all : decltype(all){};
  std::set<std::string, std::less<>> named;
  for (const std::string& op : read_list(value, read_text)) {
    require(all.contains(op), "tf32 is for products and convolutions, not {:?}", op.substr(0, 40));
    named.insert(op);
  }
  return named;
}

Narrowing read_narrowing(const json& object) {
  Narrowing narrowing{object.value("operands", ""), object.value("result", ""),
                      object.value("when", "")};
  const auto is_plain = [](const std::string& to) {
    return to.empty() || to == "f16" || to == "bf16";
  };
  require(
      is_plain(narrowing.result) && (is_plain(narrowing.operands) || narrowing.operands == "q8_0"),
      "operands round to f16, bf16 or q8_0, and results to f16 or bf16");
  return narrowing;
}

Conventions read_conventions(const json& object) {
  Conventions conventions{object.value("flushes_subnormals", false),
                          object.value("accumulates_in_16_bits", false)};
  if (const json* ulps = member(object, "function_ulps")) ulps->get_to(conventions.function_ulps);
  if (const json* errors = member(object, "function_errors"))
    errors->get_to(conventions.function_errors);
  const std::string promotion = object.value("promotion", "pytorch");
  require(promotion == "pytorch" || promotion == "numpy",
          "the promotion is {:?}, not pytorch or numpy", promotion.substr(0, 40));
  conventions.numpy_promotion = promotion == "numpy";
  if (const json* tf32 = member(object, "tf32")) conventions.tf32 = read_tf32(*tf32);
  if (const json* rounds = member(object, "rounds")) {
    for (const auto& [op, narrowing] : rounds->items())
      conventions.rounds[op] = read_narrowing(narrowing);
  }
  return conventions;
}

}  // namespace

std::string declaration_line(const Declaration& declaration) {
  json message;
  message["protocol"] = protocol_version;
  message["name"] = declaration.name;
  message["version"] = declaration.version;
  message["operators"] = declaration.operators;
  message["dtypes"] = dtypes_json(declaration.dtypes);
  message["modes"] = declaration.modes;
  json& conventions = message["conventions"];
  conventions["flushes_subnormals"] = declaration.conventions.flushes_subnormals;
  conventions["accumulates_in_16_bits"] = declaration.conventions.accumulates_in_16_bits;
  conventions["function_ulps"] = declaration.conventions.function_ulps;
  conventions["promotion"] = declaration.conventions.numpy_promotion ? "numpy" : "pytorch";
  if (!declaration.conventions.tf32.empty()) conventions["tf32"] = declaration.conventions.tf32;
  if (!declaration.conventions.function_errors.empty())
    conventions["function_errors"] = declaration.conventions.function_errors;
  for (const auto& [op, narrowing] : declaration.conventions.rounds)
    conventions["rounds"][op] = {
        {"operands", narrowing.operands}, {"result", narrowing.result}, {"when", narrowing.when}};
  if (declaration.calls_per_program > 1)
    message["calls_per_program"] = declaration.calls_per_program;
  for (const auto& [op, restriction] : declaration.restrictions)
    message["restrictions"][op] = restriction_json(restriction);
  message["fuses"] = declaration.fuses;
  if (declaration.exports) message["exports"] = true;
  if (!declaration.capabilities.empty()) message["capabilities"] = declaration.capabilities;
  return line_of(message);
}

Declaration read_declaration(std::string_view line) {
  return read_message(line, [](const json& message) {
    check_version(message);
    Declaration declaration{.name = read_text(message.at("name")),
                            .version = message.value("version", ""),
                            .operators = read_list(message.at("operators"), read_text),
                            .dtypes = read_list(message.at("dtypes"), read_dtype),
                            .modes = read_list(message.at("modes"), read_mode),
                            .fuses = message.value("fuses", false),
                            .exports = message.value("exports", false)};
    if (const json* capabilities = member(message, "capabilities")) {
      for (std::string& name : read_list(*capabilities, read_text))
        declaration.capabilities.insert(std::move(name));
    }
    if (const json* conventions = member(message, "conventions"))
      declaration.conventions = read_conventions(*conventions);
    declaration.conventions.hides_steps = declaration.capabilities.contains("hides_steps");
    declaration.fuses |= declaration.conventions.hides_steps;
    if (const json* calls = member(message, "calls_per_program"))
      declaration.calls_per_program = std::max<std::int64_t>(read_count(*calls), 1);
    if (const json* restrictions = member(message, "restrictions"))
      read_restrictions(*restrictions, declaration);
    return declaration;
  });
}

}  // namespace assay::oracles::wire
