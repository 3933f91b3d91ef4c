#include "assay/oracles/libtorch/overloads.hpp"

#include <ATen/core/dispatch/Dispatcher.h>
#include <ATen/ops/result_type.h>

#include <algorithm>
#include <map>
#include <optional>

#include "assay/core/notation.hpp"

namespace assay::oracles::libtorch {
namespace {

using c10::IValue;
using c10::TypeKind;
using Overloads = std::map<std::string, std::vector<c10::OperatorHandle>, std::less<>>;

/// The overloads of each function, those with fewest parameters first. So sum(x) is the plain
/// `sum`, as it is from Python.
Overloads list_overloads() {
  constexpr std::string_view prefix = "aten::";
  c10::Dispatcher& dispatcher = c10::Dispatcher::singleton();
  Overloads all;
  for (const c10::OperatorName& name : dispatcher.getAllOpNames()) {
    const auto handle = dispatcher.findSchema(name);
    if (!name.name.starts_with(prefix) || !handle) continue;
    all[name.name.substr(prefix.size())].push_back(*handle);
  }
  for (auto& [function, handles] : all) {
    std::ranges::sort(handles, {}, [](const c10::OperatorHandle& handle) {
      return std::pair(handle.schema().arguments().size(), handle.schema().overload_name());
    });
  }
  return all;
}

const Overloads& overloads() {
  static const Overloads all = list_overloads();
  return all;
}

/// Users cannot pass a wrapped number to a function such as `maximum`, and its derivative rules do
/// not expect one. They pass a tensor of the common dtype.
void unwrap_second(std::vector<IValue>& pair) {
  const at::Tensor number = pair[1].toTensor();
  if (!pair[0].isTensor() || !number.unsafeGetTensorImpl()->is_wrapped_number()) return;
  const at::ScalarType common = at::result_type(pair[0].toTensor(), number);
  if (!at::isIntegralType(common, /*includeBool=*/true))
    pair[1] = number.to(common, /*non_blocking=*/false, /*copy=*/true);
}

/// Fits one call to one overload.
class Binder {
 public:
  /// Only a `lenient` binder wraps a number as a tensor, or unwraps a list of one.
  Binder(const Values& values, bool lenient) : values_(values), lenient_(lenient) {}

  std::optional<std::vector<IValue>> bind(const Call& call,
                                          const c10::FunctionSchema& schema) const {
    for (const NamedArgument& given : call.arguments) {
      const auto takes_it = [&](const c10::Argument& formal) { return names(given, formal); };
      if (!given.is_default && std::ranges::none_of(schema.arguments(), takes_it)) return {};
    }
    std::vector<IValue> stack;
    for (const c10::Argument& formal : schema.arguments()) {
      std::optional<IValue> value = value_for(formal, call);
      if (!value) return {};
      stack.push_back(std::move(*value));
    }
    if (lenient_ && stack.size() == (call.has_out() ? 3 : 2) && stack[1].isTensor())
      unwrap_second(stack);
    return stack;
  }

 private:
  static bool names(const NamedArgument& given, const c10::Argument& formal) {
    return given.name == formal.name() || (given.name == "input" && formal.name() == "self");
  }

  /// None, like an absent argument, asks for the overload's own default.
  std::optional<IValue> value_for(const c10::Argument& formal, const Call& call) const {
    for (const NamedArgument& given : call.arguments) {
      if (names(given, formal) && !given.value.is<None>()) {
        return convert(given.value, *formal.type());
      }
    }
    if (const auto& fallback = formal.default_value()) return IValue(*fallback);
    return convert(Argument{None{}}, *formal.type());
  }

  std::optional<IValue> convert(const Argument& argument, const c10::Type& type) const {
    const TypeKind kind = type.kind();
    if (kind == TypeKind::OptionalType) {
      if (argument.is<None>()) return IValue();
      return convert(argument, *type.containedType(0));
    }
    if (kind == TypeKind::ListType) return convert_list(argument, type.containedType(0));
    if (argument.is<Number>()) return convert_number(argument.as<Number>(), kind);
    if (argument.is<Name>() && kind == TypeKind::TensorType) {
      return IValue(values_.at(argument.as<Name>().text));
    }
    if (argument.is<std::string>() && kind == TypeKind::StringType) {
      return IValue(argument.as<std::string>());
    }
    if (argument.is<DType>() && kind == TypeKind::IntType) {
      return IValue(scalar_type(argument.as<DType>()));
    }
    if (lenient_ && argument.is<Argument::List>() && argument.as<Argument::List>().size() == 1) {
      return convert(argument.as<Argument::List>().front(), type);
    }
    return {};
  }

  std::optional<IValue> convert_number(const Number& number, TypeKind kind) const {
    const Category given = category(number);
    const bool wants_integer = kind == TypeKind::IntType || kind == TypeKind::SymIntType;
    if (kind == TypeKind::NumberType || (wants_integer && given == Category::integer) ||
        (kind == TypeKind::BoolType && given == Category::boolean)) {
      return IValue(to_scalar(number));
    }
    if (kind == TypeKind::FloatType && given != Category::complex) return IValue(as_double(number));
    if (kind == TypeKind::TensorType && lenient_) return IValue(wrapped_number(number));
    return {};
  }

  std::optional<IValue> convert_list(const Argument& argument, const c10::TypePtr& element) const {
    if (!argument.is<Argument::List>()) return {};
    const bool is_integer = element->kind() == TypeKind::SymIntType;
    c10::impl::GenericList list(is_integer ? c10::TypePtr(c10::IntType::get()) : element);
    for (const Argument& item : argument.as<Argument::List>()) {
      const std::optional<IValue> value = convert(item, *element);
      if (!value) return {};
      list.push_back(*value);
    }
    return IValue(list);
  }

  const Values& values_;
  bool lenient_;
};

/// ATen has a name of its own for each tensor in a list of outs.
Call with_named_outs(Call call, const c10::FunctionSchema& schema) {
  if (!call.has_out() || !call.arguments.back().value.is<Argument::List>()) return call;
  const Argument::List outs = call.arguments.back().value.as<Argument::List>();
  const auto& formals = schema.arguments();
  if (std::ranges::count_if(formals, &c10::Argument::is_out) != std::ssize(outs)) return call;
  call.arguments.pop_back();
  for (std::size_t i = 0; i < outs.size(); ++i)
    call.arguments.push_back({formals[formals.size() - outs.size() + i].name(), outs[i]});
  return call;
}

Tensors call_boxed(const c10::OperatorHandle& handle, std::vector<IValue>& stack) {
  handle.callBoxed(&stack);
  Tensors results;
  for (const IValue& value : stack) {
    const Tensors tensors = value.isTensor() ? Tensors{value.toTensor()} : value.toTensorVector();
    results.insert(results.end(), tensors.begin(), tensors.end());
  }
  return results;
}

std::string call_text(const Call& call) {
  std::string arguments;
  for (const NamedArgument& given : call.arguments) {
    if (!arguments.empty()) arguments += ", ";
    arguments += std::string(given.name) + "=" + argument_text(given.value);
  }
  return std::string(call.function) + "(" + arguments + ")";
}

}  // namespace

NamedArgument& Call::at(std::string_view name) {
  return arguments.at(std::ranges::find(arguments, name, &NamedArgument::name) - arguments.begin());
}

bool aten_has(std::string_view function) { return overloads().contains(function); }

Tensors call_aten(const Call& call, const Values& values) {
  const auto found = overloads().find(call.function);
  TORCH_CHECK_NOT_IMPLEMENTED(found != overloads().end(), "libtorch lacks ", call_text(call));
  for (const bool lenient : {false, true}) {
    for (const c10::OperatorHandle& handle : found->second) {
      if (handle.schema().is_mutable() != call.writes) continue;
      auto stack =
          Binder(values, lenient).bind(with_named_outs(call, handle.schema()), handle.schema());
      if (stack) return call_boxed(handle, *stack);
    }
  }
  C10_THROW_ERROR(NotImplementedError, "no overload takes " + call_text(call));
}

}  // namespace assay::oracles::libtorch
