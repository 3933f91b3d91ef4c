#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <sstream>

#include "assay/core/storages.hpp"
#include "assay/oracles/judging/writes.hpp"
#include "assay/reports/scripts.hpp"
#include "assay/reports/scripts/reproduction.hpp"

namespace assay::reports::scripts::python {
namespace {

constexpr std::string_view vjp_definition = R"(
def vjp(f, xs, gs, nested=False):
    xs = [x[...] if x.requires_grad else x.detach().requires_grad_() for x in xs]
    pairs = [(y, g) for y, g in zip(f(*xs), gs) if y.requires_grad]
    ys, gs = [y for y, _ in pairs], [g for _, g in pairs]
    ds = torch.autograd.grad(ys, xs, gs, create_graph=nested, allow_unused=True) if ys else [None] * len(xs)
    return [torch.zeros_like(x) if d is None else d for x, d in zip(xs, ds)]
)";

constexpr std::string_view jvp_definition = R"(
def jvp(f, xs, ts):
    from torch.autograd import forward_ad as fw
    with fw.dual_level():
        xs = [x.contiguous() if torch._debug_has_internal_overlap(x) == 1 else x for x in xs]
        duals = map(fw.unpack_dual, f(*map(fw.make_dual, xs, ts)))
        return [torch.zeros_like(y) if d is None else d for y, d in duals]
)";

constexpr std::string_view vector_code =
    R"(# conda-forge keeps Sleef apart, and without it Inductor emits scalar code.
import ctypes, pathlib, sys
for sleef in pathlib.Path(sys.prefix, "lib").glob("libsleef.so.[0-9]"):
    ctypes.CDLL(str(sleef), ctypes.RTLD_GLOBAL)
    __import__("torch._inductor.config")._inductor.config.cpp.vec_isa_ok = True

)";

std::string real_text(double x, const std::string& digits) {
  return std::isfinite(x) ? digits : fmt::format("float(\"{}\")", digits);
}

/// With as many digits as the dtype needs.
std::string value_text(const Number& number, DType dtype = DType::c128) {
  const auto part = [&](double x) {
    // PyTorch refuses the short digits of the largest number, which lie just past it.
    const bool is_short = is_inexact(dtype) && std::abs(x) != float_format(dtype).largest();
    const std::string digits = element_text(is_short ? part_dtype(dtype) : DType::f64, x);
    return real_text(x, digits.find_first_of(".en") == std::string::npos ? digits + ".0" : digits);
  };
  switch (category(number)) {
    case Category::boolean: return std::get<bool>(number) ? "True" : "False";
    case Category::integer: return number_text(number);
    case Category::floating: return part(as_double(number));
    default:
      return fmt::format("complex({}, {})", part(as_double(number)),
                         part(as_complex(number).imag()));
  }
}

std::string list_text(const Shape& shape) { return fmt::format("[{}]", fmt::join(shape, ", ")); }

std::string input_line(const Input& input) {
  const Literal& literal = input.literal;
  std::vector<Number> storage = storage_of(literal);
  // A kernel that ignores strides reads past the end, and must not find zeros there by luck.
  if (!literal.is_dense() && literal.size() > std::ssize(storage))
    storage.resize(
        std::max<std::int64_t>(std::ssize(storage), literal.layout.offset + literal.size()),
        nearest(literal.dtype,
                is_inexact(literal.dtype) ? Number(std::nan("")) : Number(std::int64_t{111})));
  const Shape length{std::ssize(storage)};
  const Shape& made = literal.is_dense() ? literal.shape : length;
  const DType carrier = literal.dtype == DType::c32 ? DType::c64 : literal.dtype;
  std::vector<std::string> values;
  values.reserve(storage.size());
  for (const Number& value : storage) values.push_back(value_text(value, literal.dtype));
  std::string text = is_uniform(storage)
                         ? fmt::format("torch.full({}, {}", list_text(made), values.front())
                         : fmt::format("torch.tensor([{}]", fmt::join(values, ", "));
  text += fmt::format(", dtype=torch.{})", pytorch_name(carrier));
  if (carrier != literal.dtype) text += ".to(torch.complex32)";
  if (!is_uniform(storage) && made != length) text += fmt::format(".reshape({})", list_text(made));
  if (!literal.is_dense()) {
    text += fmt::format(".as_strided({}, {}, {})", list_text(literal.shape),
                        list_text(literal.layout.strides), literal.layout.offset);
  }
  return fmt::format("{} = {}\n", input.name, text);
}

/// Where storages are written or shared, each is made once, and its inputs are laid over it.
std::string input_lines(const std::vector<Input>& inputs, bool names_storages) {
  std::string text;
  for (const Input& input : inputs) {
    if (!names_storages) {
      text += input_line(input);
      continue;
    }
    const Literal& x = input.literal;
    if (input.shares.empty())
      text += input_line({input.name + "_storage", whole_storage(inputs, input)});
    text += fmt::format("{} = {}_storage.as_strided({}, {}, {}){}\n", input.name, input.owner(),
                        list_text(x.shape), list_text(x.layout.strides), x.layout.offset,
                        is_shared(inputs, input) ? "" : ".detach()");
  }
  return text;
}

std::string argument_text(const Argument& argument) {
  if (argument.is<None>()) return "None";
  if (argument.is<Ellipsis>()) return "...";
  if (argument.is<Name>()) return argument.as<Name>().text;
  if (argument.is<Number>()) return value_text(argument.as<Number>());
  if (argument.is<std::string>()) return fmt::format("{:?}", argument.as<std::string>());
  if (argument.is<DType>()) return fmt::format("torch.{}", pytorch_name(argument.as<DType>()));
  if (argument.is<Slice>()) {
    const auto bound = [](const auto& end) { return end ? std::to_string(*end) : ""; };
    const auto& [start, stop, step] = argument.as<Slice>();
    return bound(start) + ":" + bound(stop) + (step ? ":" : "") + bound(step);
  }
  std::vector<std::string> items;
  for (const Argument& item : argument.as<Argument::List>()) items.push_back(argument_text(item));
  return fmt::format("[{}]", fmt::join(items, ", "));
}

std::string index_text(const Argument& index) {
  std::string text;
  for (const Argument& item : index.as<Argument::List>()) {
    const std::string written = argument_text(item);
    const bool is_empty = written.find_first_not_of("[], ") == std::string::npos;
    text += item.is<Argument::List>()
                ? fmt::format("torch.tensor({}){}", written, is_empty ? ".long()" : "")
                : written;
    text += ", ";
  }
  return text.empty() ? "..." : text.substr(0, text.size() - 1);
}

std::string call_text(const Step& step) {
  const Signature& op = *step.op;
  const std::string first = argument_text(step.arguments.front());
  if (op.name == "subscript")
    return fmt::format("{}[{}]", first, index_text(step.argument("index")));
  // The Python function would broadcast first, and so reach another derivative rule.
  if (op.name == "mse_loss") {
    const auto& reduction = step.argument("reduction").as<std::string>();
    return fmt::format("torch.ops.aten.mse_loss({}, {}, {})", first,
                       argument_text(step.argument("target")),
                       reduction == "none"   ? 0
                       : reduction == "mean" ? 1
                                             : 2);
  }
  std::vector<std::string> words;
  const bool is_open_range = op.name == "arange" && step.argument("end").is<None>();
  if (op.name == "arange")
    words = {is_open_range ? "0" : first,
             is_open_range ? first : argument_text(step.argument("end"))};
  for (const std::size_t i : written_arguments(step)) {
    const Parameter& parameter = op.parameters[i];
    const Argument& argument = step.arguments[i];
    // `keepdim` chooses an overload that wants a `dim`, even if that is None, and batch_norm has no
    // default statistics.
    const bool is_needed =
        argument.is<None>() && (parameter.name == "dim" || parameter.role == Role::written);
    if ((argument == parameter.fallback && !is_needed) || (op.name == "arange" && i < 2)) continue;
    std::string text = argument_text(argument);
    if (parameter.name == "output_size" && argument.as_integers().size() == 1)
      text = std::to_string(argument.as_integers().front());
    if (argument.is<Number>() && !op.spelling.takes_numbers)
      text = fmt::format("torch.tensor({})", text);
    words.push_back(parameter.fallback || parameter.takes == Takes::flag
                        ? fmt::format("{}={}", parameter.name, text)
                        : text);
  }
  if (!step.out.empty()) {
    words.push_back(step.results.size() == 1
                        ? "out=" + step.out
                        : fmt::format("out=({}, *[y.new_zeros(y.shape) for y in {}({})[1:]])",
                                      step.out, op.python_name(), fmt::join(words, ", ")));
  }
  if (step.is_in_place && op.spelling.home == Spelling::Home::functional)
    return fmt::format("torch.ops.aten.{}_({})", op.name, fmt::join(words, ", "));
  if (step.is_in_place)
    return fmt::format("{}.{}_({})", first, op.name, fmt::join(std::span(words).subspan(1), ", "));
  return fmt::format("{}({})", op.python_name(), fmt::join(words, ", ")) +
         (lost_keepdim(step) ? fmt::format(".reshape([1] * {}.dim())", first) : "");
}

std::string step_lines(const Program& program, std::size_t index, const std::string& indent) {
  const Step& step = program.steps[index];
  const bool is_list = step.is_derivative() || step.op->name == "split" || step.results.size() > 1;
  const std::string results =
      fmt::format(fmt::runtime(is_list ? "[{}]" : "{}"), fmt::join(step.results, ", "));
  if (step.op->name == "assign") {
    return fmt::format("{0}{1} = {2}{5}\n{0}{1}[{3}] = {4}\n", indent, results,
                       argument_text(step.arguments[0]), index_text(step.arguments[1]),
                       argument_text(step.arguments[2]), step.is_in_place ? "" : ".clone()");
  }
  if (!step.is_derivative()) return fmt::format("{}{} = {}\n", indent, results, call_text(step));
  std::string text =
      fmt::format("{}def f({}):\n", indent, fmt::join(step.argument("x").names(), ", "));
  for (const std::size_t inner : differentiated_steps(program, index))
    text += step_lines(program, inner, indent + "    ");
  return text + fmt::format("{0}    return {1}\n{0}{2} = {3}(f, {4}, {5}{6})\n", indent,
                            argument_text(step.arguments[0]), results, step.op->name,
                            argument_text(step.arguments[1]), argument_text(step.arguments[2]),
                            index + 1 < program.steps.size() && step.op == &vjp_signature() &&
                                    !indent.empty()
                                ? ", nested=True"
                                : "");
}

std::string value_step_lines(const Program& program, std::size_t count, const std::string& indent) {
  std::string text;
  for (std::size_t step = 0; step < count; ++step) text += step_lines(program, step, indent);
  return text;
}

/// Autograd lets no step write a leaf, so where steps write, x is a copy of one in its own layout.
std::string tracking_lines(const Program& program) {
  const Step& step = program.steps.back();
  const std::vector<std::string> xs = step.argument("x").names(),
                                 directions = step.arguments.back().names();
  std::string text;
  for (std::size_t i = 0; i < xs.size(); ++i) {
    const Literal& x = program.find_input(xs[i])->literal;
    bool can_be_written = program.writes();
    for (std::size_t axis = 0; axis < x.shape.size(); ++axis)
      can_be_written &= x.shape[axis] <= 1 || x.layout.strides[axis] != 0;
    const std::string source = xs[i] + (can_be_written                ? ".clone()"
                                        : step.op == &vjp_signature() ? ".detach()"
                                                                      : ".contiguous()");
    text +=
        step.op == &vjp_signature()
            ? fmt::format("{}_leaf = {}.requires_grad_()\n", xs[i], source)
            : fmt::format("{}_leaf = fw.make_dual({}, {}.clone())\n", xs[i], source, directions[i]);
    text += fmt::format(
        fmt::runtime(can_be_written ? "{0} = {0}.copy_({0}_leaf)\n" : "{0} = {0}_leaf\n"), xs[i]);
  }
  return text;
}

/// After `tracking_lines` and the forward pass.
std::string derivative_lines(const Step& step) {
  const std::vector<std::string> xs = step.argument("x").names();
  const std::string results = fmt::format("[{}]", fmt::join(step.results, ", "));
  if (step.op == &jvp_signature()) {
    return fmt::format(
        "{} = [torch.zeros_like(y) if d is None else d for y, d in map(fw.unpack_dual, {})]\n",
        results, argument_text(step.arguments[0]));
  }
  return fmt::format(
      "pairs = [(y, g) for y, g in zip({}, {}) if y.requires_grad]\n"
      "leaves = [{}_leaf]\n"
      "{} = torch.autograd.grad([y for y, _ in pairs], leaves, [g for _, g in pairs], "
      "materialize_grads=True)\n",
      argument_text(step.arguments[0]), argument_text(step.arguments[2]), fmt::join(xs, "_leaf, "),
      results);
}

/// "2.14.1, cpu, inductor, vector code, compiled"
std::string_view compiler_in(std::string_view version) {
  for (const std::string_view end : {", compiled", ", vector code", ", scalar code"}) {
    if (version.ends_with(end)) version.remove_suffix(end.size());
  }
  return version.substr(version.rfind(", ") + 2);
}

/// The back end's version names the compiler, and says whether it made vector code.
std::string compiled_lines(const Program& program, const std::string& version,
                           bool names_storages) {
  const Step& last = program.steps.back();
  const bool has_backward = mode_of(program, program.steps.size() - 1) == "vjp" &&
                            std::ranges::count_if(program.steps, &Step::is_derivative) == 1;
  const std::size_t count = program.steps.size() - (has_backward ? 1 : 0);
  const std::vector<std::string> ys =
      has_backward ? last.argument("y").names() : std::vector<std::string>{};
  std::vector<std::string> inputs, results;
  std::ranges::transform(program.inputs, std::back_inserter(inputs), &Input::name);
  for (const Step& step : std::span(program.steps).first(count)) {
    std::ranges::copy_if(step.results, std::back_inserter(results), [&](const std::string& name) {
      return std::ranges::count(program.outputs, name) + std::ranges::count(ys, name) > 0;
    });
  }
  const bool is_whole =
      std::ranges::none_of(std::span(program.steps).first(count), &Step::is_derivative);
  std::string text(version.find("vector code") != std::string::npos ? vector_code : "");
  text += fmt::format(
      "@torch.compile(backend={:?}, fullgraph={})\ndef program({}):\n{}    return [{}]\n\n",
      compiler_in(version), is_whole ? "True" : "False", fmt::join(inputs, ", "),
      value_step_lines(program, count, "    "), fmt::join(results, ", "));
  std::vector<std::vector<Input>> calls = program.earlier_calls;
  calls.push_back(program.inputs);
  for (const std::vector<Input>& call : calls) {
    text += input_lines(call, names_storages) + (has_backward ? tracking_lines(program) : "");
    text += fmt::format("[{}] = program({})\n", fmt::join(results, ", "), fmt::join(inputs, ", "));
  }
  return text + (has_backward ? derivative_lines(last) : "");
}

/// The pytorch back end's version has its device.
std::string pytorch_lines(const Program& program, const fuzz::Finding& finding) {
  const std::string& version = finding.origin.backend_version;
  std::string text = "import torch\n" + finding.python;
  for (const char* device : {"cuda", "mps", "xpu"}) {
    if (finding.python.empty() && version.find(fmt::format(", {}", device)) != std::string::npos)
      text += fmt::format("torch.set_default_device(\"{}\")\n", device);
  }
  const bool names_storages =
      uses_memory(program) || (finding.worst && !finding.worst->left_in.empty()) ||
      std::ranges::any_of(program.earlier_calls,
                          [](const auto& call) { return uses_memory(Program{call}); });
  const std::size_t count = program.steps.size();
  const std::string steps =
      is_compiled_pytorch(finding) ? compiled_lines(program, version, names_storages)
      : program.writes() && program.steps.back().is_derivative()
          ? input_lines(program.inputs, true) +
                (program.steps.back().op == &jvp_signature()
                     ? "from torch.autograd import forward_ad as fw\nfw.enter_dual_level()\n"
                     : "") +
                tracking_lines(program) + value_step_lines(program, count - 1, "") +
                derivative_lines(program.steps.back())
          : input_lines(program.inputs, names_storages) + value_step_lines(program, count, "");
  if (steps.find("= vjp(") != std::string::npos) text += vjp_definition;
  if (steps.find("= jvp(") != std::string::npos) text += jvp_definition;
  return text + "\n" + steps;
}

/// As text, a NaN equals itself and the zeros differ.
std::string unchanged_lines(const Program& program) {
  std::string text;
  for (const Input& input : program.inputs) {
    if (oracles::is_written(program, input.name)) continue;
    std::vector<std::string> items;
    for (const Number& value : input.literal.values()) items.push_back(value_text(value));
    text +=
        fmt::format("assert repr({0}.reshape(-1).tolist()) == repr([{1}]), \"{0} has changed\"\n",
                    input.name, fmt::join(items, ", "));
  }
  return text;
}

/// These read the same in PyTorch, NumPy, JAX and MLX.
std::string check_lines(const fuzz::Finding& finding, const Reproduced& script) {
  const Step& step = script.program.steps.at(finding.step);
  if (!finding.misaliased.empty()) {
    return fmt::format(
        "assert {}.untyped_storage().data_ptr() {} {}.untyped_storage().data_ptr(), {:?}\n",
        script.names.at(finding.misaliased.at(0)),
        finding.should_share ? "==" : "!=", script.names.at(finding.misaliased.at(1)),
        finding.reason);
  }
  if (has_modified_an_input(finding)) return unchanged_lines(script.program);
  // A compiled program may return none of the step's results.
  const bool is_shown = !is_compiled_pytorch(finding) || step.is_derivative() ||
                        std::ranges::count(script.program.outputs, step.results.front()) > 0;
  std::string text = is_shown ? fmt::format("print({})\n", fmt::join(step.results, ", ")) : "";
  if (must_be_refused(finding))
    return text + "raise SystemExit(\"That should have raised an error.\")\n";
  const std::vector<TrueType> types = true_types(finding);
  for (std::size_t i = 0;
       i < std::min(types.size(), step.results.size()) && !finding.worst && is_shown; ++i) {
    text +=
        fmt::format("assert (str({0}.dtype).split(\".\")[-1], list({0}.shape)) == (\"{1}\", {2})\n",
                    step.results[i], pytorch_name(types[i].dtype), list_text(types[i].shape));
  }
  if (!finding.worst) return text;
  const Number expected = expected_value(*finding.worst);
  std::string tensor = step.results.at(finding.worst->result);
  if (!finding.worst->left_in.empty()) {
    tensor = script.names.at(finding.worst->left_in);
    if (script.program.find_input(tensor) != nullptr) tensor += "_storage";
  }
  text += fmt::format("got, true = {}.reshape(-1)[{}].item(), {}\n", tensor, finding.worst->index,
                      value_text(expected));
  const std::string holds =
      std::isnan(as_double(expected)) ? "got != got"
      : finding.worst->allowance > 0
          ? fmt::format("got == true or abs(got - true) <= {:.3g}", finding.worst->allowance)
      : finding.worst->ulps == 0 ? "repr(got) == repr(true)"
                                 : "got == true";
  return text + fmt::format("assert {}, f\"got {{got}}, and it should be {{true}}\"\n", holds);
}

}  // namespace

}  // namespace assay::reports::scripts::python

namespace assay::reports {

std::string python_script(const fuzz::Finding& finding) {
  using namespace scripts;
  using namespace scripts::python;
  if (finding.is_trial())
    return finding.python.empty() ? "" : comment_on(finding, "#") + finding.python;
  const std::optional<Reproduced> script = reproduced(finding);
  const bool is_pytorch = is_in_pytorchs_words(finding);
  if (!script || finding.has_c() || (finding.python.empty() && !is_pytorch)) return "";
  return comment_on(finding, "#") +
         (is_pytorch ? pytorch_lines(script->program, finding) : finding.python) +
         check_lines(finding, *script);
}

}  // namespace assay::reports
