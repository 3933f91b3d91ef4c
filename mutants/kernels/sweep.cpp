#include "assay/mutants/kernels/sweep.hpp"

#include <fmt/format.h>

#include <cmath>

#include "assay/checking/trials.hpp"
#include "assay/reports/json_text.hpp"

namespace assay::mutants {
namespace {

/// One pass over the trials: each tries half of the smallest error caught so far, until it misses.
double smallest_caught(const checking::Problem& right, checking::Key key, bool is_everywhere) {
  const checking::SharedMemory::Scope scope(*right.memory);
  double error = 1, smallest = HUGE_VAL;
  checking::Problem problem =
      with_error(right, {key, [&](std::span<double> values) {
                           for (double& x : is_everywhere ? values : values.last(1)) x *= 1 + error;
                         }});
  const checking::Drawing drawing(problem);
  checking::Judge judge(problem, drawing.trial(0));
  for (std::int64_t number = 0; number < checking::usual_trials; ++number) {
    const checking::Trial trial = drawing.trial(number);
    for (; const auto failure = judge(trial, checking::Depth::full).failure; error /= 2) {
      if (1 + error == 1 || failure->kind != checking::Failure::Kind::value || failure->key != key)
        throw std::runtime_error(fmt::format("{} fails apart from the planted error: {}",
                                             problem.facts.name, failure->reason));
      smallest = error;
    }
  }
  return smallest;
}

}  // namespace

KernelSweep sweep(KernelSubjects& subjects, const checking::Names& operators) {
  using enum checking::Key::Kind;
  KernelSweep table;
  for (const std::string& op : operators) {
    for (const auto& [dtype, bits] : {std::pair("f32", 32), {"bf16", 16}}) {
      const checking::Problem problem = subjects.open(op + "_stock", bits);
      for (const auto& [result, kind] : {std::pair("output", output), {"gradient", gradient}}) {
        for (const bool is_everywhere : {true, false}) {
          table[fmt::format("{}\t{}\t{}\t{}", op, result, dtype, is_everywhere ? "all" : "one")] =
              smallest_caught(problem, {kind, 0}, is_everywhere);
        }
      }
    }
  }
  return table;
}

std::string table_text(const KernelSweep& table) {
  std::string text = "# operator\tresult\tdtype\telements\terror\n";
  for (const auto& [cell, error] : table) text += fmt::format("{}\t{:.2g}\n", cell, error);
  return text;
}

std::string table_json(const KernelSweep& table, const checking::Names& worse) {
  reports::Json cells = reports::Json::array();
  for (const auto& [cell, error] : table) {
    const checking::Names words = checking::split(cell, "\t");
    cells.push_back({{"op", words[0]},
                     {"result", words[1]},
                     {"dtype", words[2]},
                     {"elements", words[3]},
                     {"error", error}});
  }
  return reports::json_text({{"cells", cells}, {"worse", worse}});
}

KernelSweep parse_kernel_sweep(const std::string& text) {
  KernelSweep table;
  for (const std::string& line : checking::split(text, "\n")) {
    if (line.starts_with('#')) continue;
    if (checking::split(line, "\t").size() != 5)
      throw std::invalid_argument("a row of the table has not 5 columns: " + line);
    const std::size_t last = line.rfind('\t');
    table[line.substr(0, last)] = std::exp2(std::round(std::log2(std::stod(line.substr(last)))));
  }
  return table;
}

checking::Names worse_entries(const KernelSweep& before, const KernelSweep& now) {
  checking::Names worse;
  for (const auto& [cell, error] : now) {
    if (!before.contains(cell))
      worse.push_back(cell + ": it is not in the table");
    else if (error > before.at(cell))
      worse.push_back(fmt::format("{}: {:.2g}, and it was {:.2g}", cell, error, before.at(cell)));
  }
  return worse;
}

}  // namespace assay::mutants
