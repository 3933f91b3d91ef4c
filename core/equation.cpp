#include "assay/core/equation.hpp"

#include <algorithm>
#include <map>
#include <string>

namespace assay {
namespace {

void expect_of_equation(bool holds, const char* cause) {
  if (!holds) throw BadEquation(cause);
}

std::int64_t letters_in(std::string_view term) {
  return std::ssize(term) - std::ranges::count(term, '.');
}

Equation::Labels labels_of(std::string_view term, std::int64_t unnamed) {
  Equation::Labels labels;
  const std::size_t dots = term.find("...");
  for (std::size_t i = 0; i < term.size(); i += i == dots ? 3 : 1) {
    const char c = term[i];
    expect_of_equation(i == dots || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'),
                       "a term has letters, and at most one \"...\"");
    if (i != dots) labels.push_back(c);
    for (std::int64_t left = i == dots ? unnamed : 0; left > 0; --left)
      labels.push_back(static_cast<int>(-left));
  }
  return labels;
}

}  // namespace

Equation parse_equation(std::string_view text, std::span<const std::int64_t> ranks) {
  std::string bare(text);
  std::erase(bare, ' ');
  const std::size_t arrow = bare.find("->");
  std::string_view terms = std::string_view(bare).substr(0, arrow);
  expect_of_equation(std::ranges::count(terms, ',') + 1 == std::ssize(ranks),
                     "the equation needs one term for each operand");
  Equation equation;
  std::map<int, int> uses;
  for (const std::int64_t rank : ranks) {
    const std::string_view term = terms.substr(0, terms.find(','));
    terms.remove_prefix(std::min(term.size() + 1, terms.size()));
    const auto& labels = equation.operands.emplace_back(labels_of(term, rank - letters_in(term)));
    expect_of_equation(std::ssize(labels) == rank, "a term does not fit the rank of its operand");
    for (const int label : labels) ++uses[label];
  }
  if (arrow == std::string::npos) {
    for (const auto& [label, count] : uses) {
      if (label < 0 || count == 1) equation.result.push_back(label);
    }
    return equation;
  }
  equation.result = labels_of(bare.substr(arrow + 2), uses.empty() ? 0 : -uses.begin()->first);
  for (const int label : equation.result) {
    expect_of_equation(uses.contains(label) && std::ranges::count(equation.result, label) == 1,
                       "each letter of the result must come from an operand, and stand once");
  }
  return equation;
}

}  // namespace assay
