#include "assay/engine/ops/elementwise.hpp"

#include "assay/engine/ops/casts.hpp"

namespace assay::engine {

Elementwise::Elementwise(std::string_view name, Typing typing, Kernel kernel,
                         std::vector<Partial> partials, Saves saves)
    : name_(name),
      typing_(typing),
      kernel_(std::move(kernel)),
      rule_(std::make_shared<const Rule>(elementwise_rule(std::move(partials), saves))) {}

Tensor Elementwise::apply(CallView call) const {
  DType dtype = result_type(call.operands);
  if (typing_ == Typing::inexact) dtype = inexact_dtype(dtype);
  const bool takes_bool = typing_ == Typing::common || typing_ == Typing::predicate;
  call.require_defined(takes_bool || dtype != DType::boolean, dtype);

  std::vector<Tensor> inputs;
  inputs.reserve(call.operands.size());
  for (const Operand& operand : call.operands) inputs.push_back(to(operand.tensor(), dtype));

  DType result = typing_ == Typing::magnitude ? part_dtype(dtype) : dtype;
  if (typing_ == Typing::predicate) result = DType::boolean;
  const Tensor output = kernel_.map(call, inputs, dtype, result);
  return record(output, std::move(inputs), rule_);
}

}  // namespace assay::engine
