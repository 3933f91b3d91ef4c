// The laws of a persistent tape. A case is a program, whose last result is the loss.

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "assay/properties/generate/programs.hpp"
#include "assay/properties/laws/catalogue.hpp"
#include "assay/properties/laws/derivation.hpp"
#include "assay/properties/laws/program_law.hpp"
#include "assay/properties/laws/tape_library.hpp"
#include "assay/properties/shrink/shrink.hpp"

namespace assay::properties {
namespace {

using oracles::Judgement;
using Recorded = TapeLibrary::Recorded;
using Gradients = TapeLibrary::Gradients;

/// A program on its way onto a tape. A copy is a branch.
class Branch {
 public:
  /// Records the inputs.
  Branch(const TapeLibrary& library, const Program& program) : library_(&library) {
    for (const Input& input : program.inputs) keep(input.name, library.leaf(tape(), input.literal));
  }

  const std::any& tape() const { return last_.tape; }
  const Recorded& last() const { return last_; }
  const std::any& variable(const std::string& name) const { return variables_.at(name); }
  const std::vector<std::string>& names() const { return names_; }

  TapeLibrary::Variables variables(const std::vector<std::string>& names) const {
    TapeLibrary::Variables found;
    for (const std::string& name : names) found.push_back(variable(name));
    return found;
  }

  Branch& record(std::span<const Step> steps) {
    for (const Step& step : steps)
      keep(step.results.front(), library_->apply(tape(), step, variables(step.operands())));
    return *this;
  }

  /// Of the last variable with respect to all of them, asked of `on`.
  Gradients gradients(const std::any& on) const {
    return library_->backward(on, last_.variable, variables(names_));
  }
  Gradients gradients() const { return gradients(tape()); }

 private:
  void keep(const std::string& name, Recorded recorded) {
    last_ = std::move(recorded);
    if (variables_.insert_or_assign(name, last_.variable).second) names_.push_back(name);
  }

  const TapeLibrary* library_;
  Recorded last_;
  std::map<std::string, std::any> variables_;
  std::vector<std::string> names_;
};

Branch whole(const TapeLibrary& library, const Program& program) {
  return Branch(library, program).record(program.steps);
}

/// The program with another loss, so that its branch differs from the program's own.
std::vector<Step> sibling_steps(const Program& program) {
  std::vector<Step> steps = program.steps;
  const std::string loss = steps.back().results.front();
  steps.push_back(step_of(loss, "neg", {{Name{loss}}}));
  return steps;
}

Judgement same_gradients(const Branch& branch, const Gradients& actual, const Gradients& expected,
                         std::string_view when) {
  for (std::size_t i = 0; i < expected.size(); ++i) {
    const std::string what = fmt::format("the gradient of {} {}", branch.names()[i], when);
    const std::optional<Literal>&got = actual[i], &wanted = expected[i];
    if (got.has_value() != wanted.has_value())
      return {Verdict::wrong, what + (got ? " is present" : " is absent")};
    if (!got || !wanted) continue;
    if (Judgement same = same_elements(what, *got, *wanted); same.verdict != Verdict::ok)
      return same;
  }
  return {};
}

Judgement gradient_shapes(const TapeLibrary& library, const Program& program) {
  std::set<std::string> needed{program.steps.back().results.front()};
  for (auto step = program.steps.rbegin(); step != program.steps.rend(); ++step) {
    if (!needed.contains(step->results.front())) continue;
    for (const std::string& operand : step->operands()) needed.insert(operand);
  }
  const Branch branch = whole(library, program);
  const Gradients gradients = branch.gradients();
  if (!gradients.back()) return {Verdict::wrong, "the loss has no gradient"};
  for (std::size_t i = 0; i < gradients.size(); ++i) {
    const std::string& name = branch.names()[i];
    const std::optional<Literal>& gradient = gradients[i];
    if (!gradient) continue;
    if (!needed.contains(name))
      return {Verdict::wrong, name + " has a gradient, but the loss does not depend on it"};
    const Literal value = library.value(branch.variable(name));
    if (gradient->dtype == value.dtype && gradient->shape == value.shape) continue;
    return {Verdict::wrong, fmt::format("the gradient of {} is {}, not {}", name,
                                        type_text(gradient->dtype, gradient->shape),
                                        type_text(value.dtype, value.shape))};
  }
  return {};
}

Literal filled(const Literal& like, double value) {
  return Literal::of(like.dtype, like.shape, std::vector<Number>(like.size(), value));
}

/// The tape's values and gradients are judged as a run of the program and of a vjp after it.
Judgement gradients_agree(const TapeLibrary& library, const Program& program) {
  const Branch branch = whole(library, program);
  const Gradients gradients = branch.gradients();
  oracles::Execution execution;
  for (const Step& step : program.steps)
    execution.results.push_back({library.value(branch.variable(step.results.front()))});

  Derivation derivation(program);
  const Argument loss = derivation.last();
  const Argument ones = derivation.input(filled(execution.results.back().front(), 1));
  Argument::List sources;
  std::vector<Literal>& found = execution.results.emplace_back();
  for (std::size_t i = 0; i < program.inputs.size(); ++i) {
    const Input& input = program.inputs[i];
    if (!is_inexact(input.literal.dtype)) continue;
    sources.push_back({Name{input.name}});
    found.push_back(gradients[i].value_or(filled(input.literal, 0)));
  }
  if (sources.empty()) return {Verdict::undecided, "no input has a gradient"};
  derivation.vjp({loss}, sources, {ones});
  Judgement judgement = oracles::Judge(derivation.program())(execution, {}).back();
  // Programs report those.
  if (judgement.verdict == Verdict::fragile) judgement.verdict = Verdict::undecided;
  return judgement;
}

Judgement extension_changes_nothing(const TapeLibrary& library, const Program& program) {
  const Branch branch = whole(library, program);
  const Gradients before = branch.gradients();
  const Branch longer = Branch(branch).record(sibling_steps(program));
  Judgement later =
      same_gradients(branch, branch.gradients(longer.tape()), before, "on a longer tape");
  if (later.verdict != Verdict::ok) return later;
  return same_gradients(branch, branch.gradients(), before, "once the tape was extended");
}

Judgement branches_are_apart(const TapeLibrary& library, const Program& program) {
  const std::vector<Step> other = sibling_steps(program);
  const std::span<const Step> steps = program.steps;
  for (std::size_t fork = 0; fork < steps.size(); ++fork) {
    Branch left = Branch(library, program).record(steps.first(fork)), right = left;
    for (std::size_t i = fork; i < other.size(); ++i) {
      right.record({&other[i], 1});
      if (i < steps.size()) left.record(steps.subspan(i, 1));
    }
    for (const auto& [branch, own] : {std::pair{&left, steps}, {&right, other}}) {
      const Gradients alone = Branch(library, program).record(own).gradients();
      Judgement same = same_gradients(*branch, branch->gradients(), alone, "beside another branch");
      if (same.verdict != Verdict::ok) return same;
    }
  }
  return {};
}

Judgement backward_repeats(const TapeLibrary& library, const Program& program) {
  const Branch branch = whole(library, program);
  const Gradients first = branch.gradients();
  return same_gradients(branch, branch.gradients(), first, "in a second call");
}

bool is_refused(const std::function<void()>& request) {
  try {
    request();
  } catch (const TapeLibrary::Refusal&) {
    return true;
  }
  return false;
}

Judgement sequence_composes(const TapeLibrary& library, const Program& program) {
  const Branch branch = whole(library, program);
  const auto layer = [&](std::string_view op, std::vector<Argument> rest) -> TapeLibrary::Layer {
    rest.insert(rest.begin(), {Name{"x"}});
    return [&library, step = step_of("y", op, std::move(rest))](const Recorded& x) {
      return library.apply(x.tape, step, {x.variable});
    };
  };
  const auto then = [&](const TapeLibrary::Layer& f, const TapeLibrary::Layer& g) {
    return [=, &library](const Recorded& x) { return library.sequence([&] { return f(x); }, g); };
  };
  const auto gradients = [&](const TapeLibrary::Layer& f) {
    const Recorded y = f(branch.last());
    return library.backward(y.tape, y.variable, branch.variables(branch.names()));
  };
  const TapeLibrary::Layer f = layer("neg", {}), g = layer("mul", {Argument::integer(3)}),
                           h = layer("square", {}), same = std::identity{};
  const Gradients direct = gradients([&](const Recorded& x) { return h(g(f(x))); });
  for (const auto& [composed, how] :
       {std::pair<TapeLibrary::Layer, const char*>{then(then(f, g), h), "in (f, g), h"},
        {then(f, then(g, h)), "in f, (g, h)"},
        {then(then(same, f), then(g, then(h, same))), "with layers that return their input"}}) {
    Judgement judgement = same_gradients(branch, gradients(composed), direct, how);
    if (judgement.verdict != Verdict::ok) return judgement;
  }
  bool went_on = false;
  const auto watch = [&](const Recorded& x) { return went_on = true, x; };
  const auto failing = then(layer("unsqueeze", {Argument::integer(1000)}), watch);
  if (is_refused([&] { failing(branch.last()); }) && !went_on) return {};
  return {Verdict::wrong, "a sequence went on after an error"};
}

Judgement strangers_are_refused(const TapeLibrary& library, const Program& program) {
  const Branch trunk(library, program);
  const Branch own = Branch(trunk).record(program.steps);
  const Step negation = step_of("y", "neg", {{Name{"x"}}});
  // Each has the number of the loss.
  const std::pair<Branch, const char*> strangers[] = {
      {Branch(trunk).record(program.steps), "a sibling branch"},
      {whole(library, program), "an unrelated tape"}};
  for (const auto& [stranger, where] : strangers) {
    const std::any &tape = own.tape(), &foreign = stranger.last().variable;
    const std::pair<std::function<void()>, const char*> requests[] = {
        {[&] { library.apply(tape, negation, {foreign}); }, "an operation"},
        {[&] { library.backward(tape, foreign, {}); }, "backward"},
        {[&] { library.backward(tape, own.last().variable, {foreign}); }, "a gradient's lookup"}};
    for (const auto& [request, what] : requests) {
      if (!is_refused(request))
        return {Verdict::wrong, fmt::format("{} took a variable of {}", what, where)};
    }
  }
  if (is_refused([&] { library.backward(trunk.tape(), own.last().variable, {}); })) return {};
  return {Verdict::wrong, "backward took a loss that is newer than the tape"};
}

/// How far down the stack the rules of a chain run and are freed. Measuring that shows recursion
/// without the overflow that a long chain would cause.
std::uintptr_t stack_reach(const TapeLibrary& library, const Program& program, int length) {
  const auto top = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
  std::uintptr_t lowest = top;
  const auto note = [&lowest](void*) {
    lowest = std::min(lowest, reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0)));
  };
  {
    Recorded end = whole(library, program).last();
    for (int i = 0; i < length; ++i) {
      const std::shared_ptr<void> notes_when_freed(nullptr, note);
      end = library.pass_through(end, [note, notes_when_freed] { note(nullptr); });
    }
    library.backward(end.tape, end.variable, {});
  }
  return top - lowest;
}

Judgement chains_need_no_recursion(const TapeLibrary& library, const Program& program) {
  constexpr int few = 8, many = 256;
  const std::uintptr_t low = stack_reach(library, program, few);
  const std::uintptr_t high = stack_reach(library, program, many);
  // Each level of a recursion keeps at least its return address.
  if (high < low + (many - few) * sizeof(void*)) return {};
  return {Verdict::wrong, "the stack grows with the length of a chain"};
}

bool has_a_loss(const Program& program) {
  const auto is_plain = [](const Step& step) {
    return !step.is_derivative() && step.results.size() == 1;
  };
  if (program.steps.empty() || !std::ranges::all_of(program.steps, is_plain) || !is_valid(program))
    return false;
  reference::Values values = reference::inputs_of(program);
  for (std::size_t step = 0; step < program.steps.size(); ++step)
    reference::advance(program, step, values);
  const DType dtype = values.at(program.steps.back().results.front()).dtype;
  const auto is_stored = [](const auto& named) { return is_8_bit_float(named.second.dtype); };
  return is_inexact(dtype) && dtype != DType::c32 && std::ranges::none_of(values, is_stored);
}

std::optional<Program> draw_loss(Random& random, const Scope& scope) {
  Scope small = scope;
  small.modes = {"value"};
  small.storage_dtypes.clear();
  small.max_elements = std::min<std::int64_t>(scope.max_elements, 64);
  std::erase_if(small.dtypes, std::not_fn(is_inexact));
  return draw_program(random.next(), small);
}

template <Judgement (*check)(const TapeLibrary&, const Program&)>
ProgramLaw tape_law(std::string_view name, std::string_view statement) {
  const auto guarded = [](const Subject& subject, const Program& program) -> Judgement {
    try {
      return check(*subject.tape, program);
    } catch (const std::exception& error) {
      return {Verdict::crash, error.what()};
    }
  };
  return {name,
          statement,
          {"valid steps of one result each, the last floating, c64 or c128", has_a_loss},
          draw_loss,
          guarded,
          [](const Subject& subject) { return subject.tape != nullptr; }};
}

}  // namespace

std::vector<Law> tape_laws() {
  return erased({
      tape_law<gradient_shapes>("autograd/gradient-shapes",
                                "a gradient has its variable's type, and is absent off the path"),
      tape_law<gradients_agree>("autograd/gradients-agree",
                                "backward gives the gradient of the sum of the loss"),
      tape_law<extension_changes_nothing>("autograd/extension",
                                          "extending a tape changes no earlier gradient"),
      tape_law<branches_are_apart>("autograd/branches",
                                   "two branches built in turns are what each is alone"),
      tape_law<backward_repeats>("autograd/backward-twice", "a second backward gives the same"),
      tape_law<sequence_composes>("autograd/sequence",
                                  "sequence associates, has an identity and stops at an error"),
      tape_law<strangers_are_refused>("autograd/ownership",
                                      "a variable of another tape is refused"),
      tape_law<chains_need_no_recursion>("autograd/long-chains",
                                         "a chain is walked and freed without recursion"),
  });
}

}  // namespace assay::properties
