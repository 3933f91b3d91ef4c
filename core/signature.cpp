#include "assay/core/signature.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <unordered_map>
#include "assay/core/notation.hpp"

namespace assay {

std::optional<std::size_t> Signature::position_of(std::string_view parameter) const {
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    if (parameters[i].name == parameter) return i;
  }
  return std::nullopt;
}

std::string Signature::python_name() const {
  constexpr std::array homes{"torch", "torch.nn.functional", "torch.linalg", "torch.Tensor",
                             "torch.fft"};
  if (spelling.home >= Spelling::Home::syntax) return "";
  return fmt::format("{}.{}", homes.at(static_cast<std::size_t>(spelling.home)),
                     spelling.aten.starts_with('_') ? spelling.aten : name);
}

std::string Signature::aten_name() const {
  if (!spelling.aten.empty()) return std::string(spelling.aten);
  const char* prefix = spelling.home == Spelling::Home::linalg ? "linalg_"
                       : spelling.home == Spelling::Home::fft  ? "fft_"
                                                               : "";
  return prefix + std::string(name);
}

const Signature& vjp_signature() {
  static const Signature vjp{"vjp",
                             {{"y", Takes::tensors}, {"x", Takes::tensors}, {"g", Takes::tensors}}};
  return vjp;
}

const Signature& jvp_signature() {
  static const Signature jvp{"jvp",
                             {{"y", Takes::tensors}, {"x", Takes::tensors}, {"t", Takes::tensors}}};
  return jvp;
}

const Signature* find_signature(std::string_view name) {
  if (name == "vjp") return &vjp_signature();
  if (name == "jvp") return &jvp_signature();
  static const auto by_name = [] {
    std::unordered_map<std::string_view, const Signature*> all;
    for (const auto table : {operators(), memory_operators()}) {
      for (const Signature& op : table) all.emplace(op.name, &op);
    }
    return all;
  }();
  const auto found = by_name.find(name);
  return found == by_name.end() ? nullptr : found->second;
}

std::string signature_text(const Signature& signature) {
  std::vector<std::string> parameters;
  for (const Parameter& parameter : signature.parameters) {
    parameters.emplace_back(parameter.name);
    if (parameter.fallback) parameters.back() += "=" + argument_text(*parameter.fallback);
  }
  return fmt::format("{}({})", signature.name, fmt::join(parameters, ", "));
}

}  // namespace assay
