#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "assay/core/storages.hpp"
#include "assay/reports/scripts.hpp"
#include "assay/reports/scripts/reproduction.hpp"

namespace assay::reports::scripts::cpp {
namespace {

constexpr std::string_view preamble = R"(#include <ATen/ATen.h>
#include <ATen/ScalarOps.h>
#include <torch/csrc/autograd/autograd.h>

#include <iomanip>
#include <iostream>

using Sizes = std::vector<int64_t>;
using Tensors = std::vector<at::Tensor>;
)";

constexpr std::string_view vjp_definition = R"(
Tensors vjp(const std::function<Tensors(Tensors)>& f, Tensors xs, Tensors gs, bool nested) {
  for (auto& x : xs) x = x.requires_grad() ? x.alias() : x.alias().requires_grad_();
  Tensors ys = f(xs), roots, seeds, ds(xs.size());
  for (size_t i = 0; i < ys.size(); ++i)
    if (ys[i].requires_grad()) roots.push_back(ys[i]), seeds.push_back(gs[i]);
  if (!roots.empty()) ds = torch::autograd::grad(roots, xs, seeds, nested, nested, true);
  for (size_t i = 0; i < xs.size(); ++i)
    if (!ds[i].defined()) ds[i] = xs[i].new_zeros(xs[i].sizes());
  return ds;
}
)";

constexpr std::string_view jvp_definition = R"(
Tensors jvp(const std::function<Tensors(Tensors)>& f, Tensors xs, Tensors ts, bool /*nested*/) {
  const int64_t level = torch::autograd::forward_ad::enter_dual_level();
  for (size_t i = 0; i < xs.size(); ++i)
    xs[i] = at::_make_dual(at::_debug_has_internal_overlap(xs[i]) ? xs[i].contiguous() : xs[i], ts[i], level);
  Tensors ys = f(xs);
  for (auto& y : ys) {
    const at::Tensor d = std::get<1>(at::_unpack_dual(y, level));
    y = d.defined() ? d : y.new_zeros(y.sizes());
  }
  torch::autograd::forward_ad::exit_dual_level(level);
  return ys;
}
)";

std::string dtype_text(DType dtype) {
  constexpr std::array<std::string_view, stored_dtypes.size()> names{
      "Bool",        "Byte",         "Char",          "Short",         "Int",
      "Long",        "Half",         "BFloat16",      "Float",         "Double",
      "ComplexHalf", "ComplexFloat", "ComplexDouble", "Float8_e4m3fn", "Float8_e5m2"};
  return fmt::format("at::k{}", names.at(static_cast<std::size_t>(dtype)));
}

std::string whole_text(std::int64_t n) {
  return n == INT64_MIN ? "INT64_MIN" : std::to_string(n) + (n == static_cast<int>(n) ? "" : "L");
}

std::string value_text(const Number& number) {
  const auto part = [](double x) {
    return std::isnan(x)   ? std::string("NAN")
           : std::isinf(x) ? std::string(x < 0 ? "-" : "") + "HUGE_VAL"
                           : number_text(x);
  };
  switch (category(number)) {
    case Category::boolean: return number_text(number);
    case Category::integer: return whole_text(std::get<std::int64_t>(number));
    case Category::floating: return part(as_double(number));
    default:
      return fmt::format("c10::complex<double>({}, {})", part(as_double(number)),
                         part(as_complex(number).imag()));
  }
}

std::string sizes_text(const Shape& sizes) {
  std::vector<std::string> items(sizes.size());
  std::ranges::transform(sizes, items.begin(), whole_text);
  return fmt::format("Sizes{{{}}}", fmt::join(items, ", "));
}

std::string tensor_text(DType dtype, const std::vector<Number>& values, const Shape& shape) {
  constexpr std::array carriers{"int64_t", "int64_t", "double", "c10::complex<double>"};
  if (values.empty()) return fmt::format("at::empty({}, {})", sizes_text(shape), dtype_text(dtype));
  if (is_uniform(values) && dtype != DType::c32)
    return fmt::format("at::full({}, {}, {})", sizes_text(shape), value_text(values.front()),
                       dtype_text(dtype));
  std::vector<std::string> items(values.size());
  std::ranges::transform(values, items.begin(), value_text);
  const DType wide = is_complex(dtype) ? DType::c128 : is_floating(dtype) ? DType::f64 : DType::i64;
  return fmt::format("at::tensor(std::vector<{}>{{{}}}, {}).to({}).reshape({})",
                     carriers.at(static_cast<std::size_t>(category(dtype))), fmt::join(items, ", "),
                     dtype_text(wide), dtype_text(dtype), sizes_text(shape));
}

std::string input_line(const Input& input) {
  const Literal& literal = input.literal;
  const std::vector<Number> storage = storage_of(literal);
  std::string text = tensor_text(literal.dtype, storage,
                                 literal.is_dense() ? literal.shape : Shape{std::ssize(storage)});
  if (!literal.is_dense()) {
    text += fmt::format(".as_strided({}, {}, {})", sizes_text(literal.shape),
                        sizes_text(literal.layout.strides), literal.layout.offset);
  }
  return fmt::format("  const at::Tensor {} = {};\n", input.name, text);
}

void flatten(const Argument& list, std::size_t depth, Shape& shape, std::vector<Number>& values) {
  if (list.is<Number>()) return values.push_back(list.as<Number>());
  if (shape.size() == depth) shape.push_back(std::ssize(list.as<Argument::List>()));
  for (const Argument& item : list.as<Argument::List>()) flatten(item, depth + 1, shape, values);
}

std::string index_item_text(const Argument& item) {
  if (item.is<None>()) return "at::indexing::None";
  if (item.is<Ellipsis>()) return "at::indexing::Ellipsis";
  if (item.is<Name>()) return item.as<Name>().text;
  if (item.is<Number>()) return value_text(item.as<Number>());
  if (item.is<Slice>()) {
    const auto bound = [](std::int64_t i) {
      return whole_text(std::max(i, -(std::int64_t{1} << 62)));
    };
    const auto& [start, stop, step] = item.as<Slice>();
    return fmt::format("at::indexing::Slice({}, {}, {})", bound(start.value_or(0)),
                       stop ? bound(*stop) : "INT64_MAX", bound(step.value_or(1)));
  }
  Shape shape;
  std::vector<Number> values;
  flatten(item, 0, shape, values);
  return tensor_text(
      !values.empty() && category(values[0]) == Category::boolean ? DType::boolean : DType::i64,
      values, shape);
}

std::string index_text(const Argument& index) {
  std::vector<std::string> items;
  for (const Argument& item : index.as<Argument::List>()) items.push_back(index_item_text(item));
  return items.empty() ? "{at::indexing::Ellipsis}" : fmt::format("{{{}}}", fmt::join(items, ", "));
}

std::string names_text(const Argument& list) {
  return fmt::format("{{{}}}", fmt::join(list.names(), ", "));
}

std::string argument_text(const Step& step, std::size_t place) {
  const Parameter& parameter = step.op->parameters[place];
  const Argument& argument = step.arguments[place];
  const std::string_view op = step.op->name;
  if (parameter.name == "padding_idx") {
    const std::int64_t row = argument.is<None>() ? 0 : argument.as_integer();
    return argument.is<None>()
               ? "-1"
               : whole_text(row) + (row < 0 ? " + " + argument_text(step, 1) + ".size(0)" : "");
  }
  if (parameter.name == "reduction") {
    std::string word = argument.as<std::string>();
    word[0] = static_cast<char>(std::toupper(word[0]));
    return "at::Reduction::" + word;
  }
  if (argument.is<None>()) {
    if (parameter.takes == Takes::integers) return sizes_text({});
    if (parameter.takes == Takes::dims)
      return op == "amax" || op == "amin" ? sizes_text({}) : "at::OptionalIntArrayRef()";
    return parameter.takes == Takes::tensor ? "at::Tensor()" : "c10::nullopt";
  }
  if (argument.is<Name>()) return argument.as<Name>().text;
  if (argument.is<std::string>()) return fmt::format("{:?}", argument.as<std::string>());
  if (argument.is<DType>()) return dtype_text(argument.as<DType>());
  if (parameter.takes == Takes::tensors)
    return (op == "index_put" ? "c10::List<c10::optional<at::Tensor>>(" : "Tensors(") +
           names_text(argument) + ")";
  if (argument.is<Argument::List>()) {
    // 1.13 has these for one axis only.
    const bool is_one_axis =
        (op == "any" || op == "all" || op == "squeeze") && argument.as_integers().size() == 1;
    return is_one_axis ? whole_text(argument.as_integers()[0])
                       : "at::IntArrayRef(" + sizes_text(argument.as_integers()) + ")";
  }
  const std::string text = value_text(argument.as<Number>());
  if (parameter.name == "correction")
    return argument.is_integer() ? "c10::make_optional<int64_t>(" + text + ")"
                                 : "c10::optional<at::Scalar>(" + text + ")";
  const bool beside_a_tensor =
      op == "clamp" &&
      std::ranges::any_of(std::span(step.arguments).subspan(1), &Argument::is<Name>);
  return !step.op->spelling.takes_numbers || beside_a_tensor
             ? "at::native::wrapped_scalar_tensor(" + text + ")"
             : text;
}

/// With every argument, in ATen's order.
std::string reordered_call(const Step& step) {
  std::vector<std::string> words;
  words.reserve(step.arguments.size());
  for (const std::string_view parameter : step.op->spelling.aten_order)
    words.push_back(argument_text(step, step.op->position_of(parameter).value()));
  if (step.op->position_of("running_mean")) words.emplace_back("/*cudnn_enabled=*/false");
  return fmt::format("at::{}({})", step.op->aten_name(), fmt::join(words, ", "));
}

std::string call_text(const Step& step) {
  const std::string op(step.op->name);
  const std::string first = argument_text(step, 0);
  if (op == "subscript") return fmt::format("{}.index({})", first, index_text(step.arguments[1]));
  if (op == "assign")
    return fmt::format("{}.clone().index_put_({}, {})", first, index_text(step.arguments[1]),
                       argument_text(step, 2));
  if (!step.op->spelling.aten_order.empty()) return reordered_call(step);
  std::vector<std::string> words;
  for (const std::size_t place : written_arguments(step))
    words.push_back(argument_text(step, place));
  // These overloads have no defaults, or lack a parameter in place of taking None.
  for (const std::size_t least = op == "var" || op == "std" || op == "arange" ? 3
                                 : op == "softmax"                            ? 2
                                                                              : 0;
       words.size() < least;)
    words.push_back(argument_text(step, words.size()));
  if (op == "arange" && step.argument("end").is<None>()) words[1] = std::exchange(words[0], "0");
  if (op == "eye" && words.size() == 3 && step.argument("m").is<None>())
    words.erase(words.begin() + 1);
  if (step.op->spelling.home == Spelling::Home::method)
    return fmt::format("{}.{}({})", first, op, fmt::join(std::span(words).subspan(1), ", "));
  return fmt::format("at::{}({})", step.op->aten_name(), fmt::join(words, ", ")) +
         (lost_keepdim(step) ? fmt::format(".reshape(std::vector<int64_t>({}.dim(), 1))", first)
                             : "");
}

std::string unpacked(const std::vector<std::string>& names, const std::string& list,
                     const std::string& indent) {
  std::vector<std::string> parts;
  parts.reserve(names.size());
  for (const std::string& name : names)
    parts.push_back(fmt::format("{} = {}[{}]", name, list, parts.size()));
  return fmt::format("{}const at::Tensor {};\n", indent, fmt::join(parts, ", "));
}

std::string step_lines(const Program& program, std::size_t index, const std::string& indent) {
  const Step& step = program.steps[index];
  const std::string list = "all_" + step.results.front();
  if (step.op->name == "split")
    return fmt::format("{}const Tensors {} = {};\n", indent, list, call_text(step)) +
           unpacked(step.results, list, indent);
  if (!step.is_derivative() && step.results.size() == 1)
    return fmt::format("{}const at::Tensor {} = {};\n", indent, step.results.front(),
                       call_text(step));
  if (!step.is_derivative())
    return fmt::format("{0}at::Tensor {1};\n{0}std::tie({1}) = {2};\n", indent,
                       fmt::join(step.results, ", "), call_text(step));
  const std::string inside = indent + "  ";
  std::string text =
      fmt::format("{}const Tensors {} = {}([&](Tensors xs) {{\n", indent, list, step.op->name) +
      unpacked(step.argument("x").names(), "xs", inside);
  for (const std::size_t inner : differentiated_steps(program, index))
    text += step_lines(program, inner, inside);
  return text +
         fmt::format("{}return Tensors{};\n{}}}, {}, {}, {});\n", inside,
                     names_text(step.arguments[0]), indent, names_text(step.arguments[1]),
                     names_text(step.arguments[2]), indent.size() > 2) +
         unpacked(step.results, list, indent);
}

std::string check_lines(const fuzz::Finding& finding, const Step& step) {
  if (must_be_refused(finding))
    return "  std::cout << \"That should have thrown.\\n\";\n  return 1;\n";
  const std::vector<TrueType> types = true_types(finding);
  if (!finding.worst) {
    std::string text;
    for (std::size_t i = 0; i < std::min(types.size(), step.results.size()); ++i) {
      text += fmt::format(
          "  std::cout << {0}.scalar_type() << {0}.sizes() << '\\n';\n"
          "  if ({0}.scalar_type() != {1} || {0}.sizes() != {2}) return 1;\n",
          step.results[i], dtype_text(types[i].dtype), sizes_text(types[i].shape));
    }
    return text;
  }
  const Number expected = expected_value(*finding.worst);
  constexpr std::array getters{"Bool", "Long", "Double", "ComplexDouble"};
  const std::string holds =
      std::isnan(as_double(expected)) ? "got != got"
      : finding.worst->allowance > 0
          ? fmt::format("got == right || std::abs(got - right) <= {:.3g}", finding.worst->allowance)
      : finding.worst->ulps == 0 && category(expected) == Category::floating
          ? "std::signbit(got) == std::signbit(right)"
          : "got == right";
  return fmt::format(
      "  const auto got = {}.reshape(-1)[{}].item().to{}();\n  const auto right = {};\n"
      "  std::cout << std::setprecision(17) << \"got \" << got << \", and it should be \" << right "
      "<< '\\n';\n"
      "  return {} ? 0 : 1;\n",
      step.results.at(finding.worst->result), finding.worst->index,
      getters.at(static_cast<std::size_t>(category(expected))), value_text(expected), holds);
}

}  // namespace

}  // namespace assay::reports::scripts::cpp

namespace assay::reports {

std::string libtorch_program(const fuzz::Finding& finding) {
  using namespace scripts;
  using namespace scripts::cpp;
  const std::optional<Program> program = program_of(finding);
  if (!program || uses_memory(*program) || is_compiled_pytorch(finding)) return "";
  // It runs libtorch's own kernels for the CPU.
  const bool is_on_cpu =
      finding.origin.backend != "pytorch" || finding.origin.backend_version.ends_with(", cpu");
  if (!is_in_pytorchs_words(finding) || !is_on_cpu || has_modified_an_input(finding)) return "";
  const auto has_no_function = [](const Step& step) {
    return step.op->spelling.is_composite || step.op->spelling.home == Spelling::Home::none;
  };
  if (std::ranges::any_of(program->steps, has_no_function)) return "";
  std::string text = comment_on(finding, "//") + "// c++ -std=c++20 this.cpp -ltorch_cpu -lc10\n" +
                     std::string(preamble);
  const auto uses = [&](const Signature& op) {
    return std::ranges::count(program->steps, &op, &Step::op) > 0;
  };
  if (uses(vjp_signature())) text += vjp_definition;
  if (uses(jvp_signature())) text += jvp_definition;
  text += "\nint main() {\n";
  for (const Input& input : program->inputs) text += input_line(input);
  for (std::size_t step = 0; step < program->steps.size(); ++step)
    text += step_lines(*program, step, "  ");
  return text + check_lines(finding, program->steps.back()) + "}\n";
}

}  // namespace assay::reports
