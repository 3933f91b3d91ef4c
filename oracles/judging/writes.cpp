#include "assay/oracles/judging/writes.hpp"

#include <algorithm>

namespace assay::oracles {

std::vector<std::string> written_by(const Step& step) {
  std::vector<std::string> names;
  const std::string_view flag = step.op->traits.writes_if;
  if (flag.empty() || !step.argument(flag).as_flag()) return names;
  for (std::size_t i = 0; i < step.arguments.size(); ++i) {
    if (step.op->parameters[i].role == Role::written)
      std::ranges::copy(step.arguments[i].names(), std::back_inserter(names));
  }
  return names;
}

bool is_written(const Program& program, const std::string& name) {
  return std::ranges::any_of(program.steps, [&](const Step& step) {
    return std::ranges::count(written_by(step), name) > 0;
  });
}

bool meets_a_write(const Program& program, const Step& step) {
  std::vector<std::string> met = step.operands();
  for (const std::string& own : written_by(step)) {
    // An update needs a place for each element.
    const Input* input = program.find_input(own);
    if (input == nullptr || std::ranges::count(input->literal.layout.strides, 0) > 0) return true;
    met.erase(std::ranges::find(met, own));
  }
  met.insert(met.end(), step.results.begin(), step.results.end());
  return std::ranges::any_of(met,
                             [&](const std::string& name) { return is_written(program, name); });
}

}  // namespace assay::oracles
