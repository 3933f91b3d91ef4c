#include "assay/oracles/judging/hidden_lacks.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "assay/oracles/judging/restrictions.hpp"
#include "assay/oracles/judging/step_verdict.hpp"

namespace assay::oracles {
namespace {

/// The step and all that lead to it, in order.
std::vector<std::size_t> steps_leading_to(const Program& program, std::size_t step) {
  std::vector<std::size_t> leading{step};
  for (std::size_t earlier = step; earlier-- > 0;) {
    const auto reads_it = [&](std::size_t later) {
      const std::vector<std::string> names = program.steps[later].operands();
      return std::ranges::find_first_of(names, program.steps[earlier].results) != names.end();
    };
    if (std::ranges::any_of(leading, reads_it)) leading.insert(leading.begin(), earlier);
  }
  return leading;
}

/// `x`, with `change(k, element)` for each element.
Literal with_elements(const Literal& x, const auto& change) {
  std::vector<Number> values = x.values();
  for (std::size_t k = 0; k < values.size(); ++k) values[k] = change(k, values[k]);
  return Literal::of(x.dtype, x.shape, values);
}

/// Runs a program side by side: as it is; twice with numbers in place of the undeclared operands
/// that are not finite; and with NaN in the results that those numbers change.
class Probes {
 public:
  explicit Probes(const Program& program) : program_(program) {
    runs_.fill(reference::inputs_of(program));
  }

  reference::Lookup true_values() const { return reference::lookup_in(runs_[0]); }

  void advance(std::size_t index, bool is_undeclared, const Conventions& conventions) {
    const Step& step = program_.steps[index];
    is_split_ |= is_undeclared;
    reference::advance(program_, index, runs_[0], conventions);
    for (std::size_t run = 1; run < runs_.size(); ++run) {
      reference::Values values = is_split_ ? runs_[run] : runs_[0];
      if (is_undeclared && run < 3) stand_in(values, step, run == 1 ? 0.75 : -2.5);
      if (is_split_) reference::advance(program_, index, values, conventions);
      for (const std::string& name : step.results) runs_[run][name] = values.at(name);
    }
    for (const std::string& name : step.results) {
      Literal& poisoned = runs_[3].at(name);
      if (!is_undeclared || !is_inexact(poisoned.dtype)) continue;
      const std::vector<bool> open = open_elements(name);
      poisoned = with_elements(poisoned, [&](std::size_t k, const Number& x) {
        return open[k] ? nearest(poisoned.dtype, double{NAN}) : x;
      });
    }
  }

  /// Those on which the runs differ.
  std::vector<bool> open_elements(const std::string& name) const {
    const std::vector<Number> first = runs_[0].at(name).values();
    std::vector<bool> open(first.size());
    for (const reference::Values& run : runs_) {
      const std::vector<Number> other = run.at(name).values();
      for (std::size_t k = 0; k < first.size(); ++k)
        open[k] = open[k] || other.size() != first.size() || !identical(first[k], other[k]);
    }
    return open;
  }

 private:
  static void stand_in(reference::Values& values, const Step& step, double number) {
    for (const std::string& name : step.operands()) {
      Literal& x = values.at(name);
      x = with_elements(x, [&](std::size_t, const Number& each) {
        return std::isfinite(std::abs(as_complex(each))) ? each : nearest(x.dtype, number);
      });
    }
  }

  const Program& program_;
  std::array<reference::Values, 4> runs_;
  bool is_split_ = false;
};

}  // namespace

std::optional<Judgement> judge_beside_hidden_lacks(const Declaration& backend,
                                                   const StepContext& context,
                                                   const reference::Truth& truth,
                                                   std::vector<Literal> results) {
  const Program& program = context.program;
  Conventions stepwise = context.conventions;
  stepwise.hides_steps = false;
  Probes probes(program);
  std::optional<Judgement> open;
  try {
    for (const std::size_t index : steps_leading_to(program, context.step)) {
      const std::string lack = undeclared(backend, program, index, probes.true_values());
      if (!lack.empty()) {
        open = {Verdict::undecided,
                fmt::format("it differs after a hidden step, where {} does not declare {}",
                            backend.name, lack)};
        // A dtype, a rank or a layout bears on every element.
        if (!lack.starts_with("non-finite")) return open;
      }
      probes.advance(index, !lack.empty(), stepwise);
    }
  } catch (const reference::Unspecified&) {
    return open;
  } catch (const reference::Invalid&) {
    return open;
  }
  if (!open) return open;
  for (std::size_t i = 0; i < results.size(); ++i) {
    const std::vector<bool> is_open = probes.open_elements(program.steps[context.step].results[i]);
    if (is_open.size() != truth[i].elements.size()) return open;
    results[i] = with_elements(results[i], [&](std::size_t k, const Number& given) {
      return is_open[k] ? truth[i].elements[k].nearest(truth[i].dtype) : given;
    });
  }
  const Judgement rest = judge_results(context, truth, results);
  return rest.mismatch ? rest : open;
}

}  // namespace assay::oracles
