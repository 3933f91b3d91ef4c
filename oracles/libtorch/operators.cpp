// Where assay's operators differ from ATen's functions. An operator that has ATen's name and
// parameter names needs no row.

#include "assay/oracles/libtorch/operators.hpp"

#include <map>

#include "assay/oracles/libtorch/overloads.hpp"

namespace assay::oracles::libtorch {
namespace {

struct Row {
  /// The ATen function that does the work. The operator is declared if libtorch has it.
  std::string_view function;
  /// From our parameter's name to ATen's.
  std::map<std::string_view, std::string_view> renamed;
  /// Takes the place of `call_aten`, to rewrite the call or to do without it.
  Tensors (*run)(const Call&, const Values&) = call_aten;
};

Row row_of(const Signature& op) {
  static const std::map<std::string_view, Row> rows{};
  const auto found = rows.find(op.name);
  return found == rows.end() ? Row{op.name} : found->second;
}

}  // namespace

bool has_operator(const Signature& op) { return aten_has(row_of(op).function); }

Tensors call_operator(const Step& step, const Values& values) {
  const Row row = row_of(*step.op);
  Call call{row.function};
  for (std::size_t i = 0; i < step.arguments.size(); ++i) {
    const Parameter& parameter = step.op->parameters[i];
    const auto renamed = row.renamed.find(parameter.name);
    call.arguments.push_back({renamed == row.renamed.end() ? parameter.name : renamed->second,
                              step.arguments[i], parameter.fallback == step.arguments[i]});
  }
  return row.run(call, values);
}

}  // namespace assay::oracles::libtorch
