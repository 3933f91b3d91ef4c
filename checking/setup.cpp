#include "assay/checking/setup.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "assay/checking/described.hpp"
#include "assay/checking/python_process.hpp"
#include "assay/core/npy.hpp"

namespace assay::checking {
namespace {

void require_valid(const Options& options) {
  if (!options.precision.empty() && !precisions().contains(options.precision))
    throw std::runtime_error(fmt::format("unknown precision '{}'", options.precision));
  for (const Term& term : options.declared("domain")) Domain::parse(term.value);
  for (const Term& term : options.declared("layout")) LayoutRule::parse(term.value);
  for (const std::string& dtype : options.dtypes) Encoding::named(dtype);
  for (const AllowedSizes& each : options.sizes) {
    if (std::ranges::count(options.sizes, each.name(), &AllowedSizes::name) > 1)
      throw std::runtime_error(fmt::format("--size: {} is given twice", each.name()));
  }
}

void add_symbols(Options& options, const Names& symbols, const Sources& sources) {
  for (const AllowedSizes& each : options.sizes) {
    if (std::ranges::count(symbols, each.name()) == 0)
      throw std::runtime_error("--size: no --input has the size " + each.name());
  }
  for (const std::string& symbol : symbols) {
    const std::int64_t small = 3 + std::ssize(options.sizes);
    if (std::ranges::count(options.sizes, symbol, &AllowedSizes::name) > 0) continue;
    options.sizes.push_back(sources.is_one_point ? AllowedSizes(symbol, small, small)
                                                 : AllowedSizes(symbol, 1, sources.largest_size));
  }
}

std::shared_ptr<Described> described_by(const Sources& sources, PythonProcess* python,
                                        SharedMemory& memory) {
  const Loader load = [&](const std::string& file, const std::string& name) {
    if (python != nullptr) return python->load(file, name);
    return std::vector{std::pair(std::filesystem::path(file).stem().string(),
                                 memory.copy(read_npy_file(file, 16 * most_elements_made, true)))};
  };
  const auto described = std::make_shared<Described>(sources.inputs, load, memory);
  for (const auto& [name, values] : sources.brought) described->add(name, values);
  return described;
}

bool reference_takes(const Problem& problem, std::vector<Argument> arguments) {
  std::ranges::copy_if(problem.plain, std::back_inserter(arguments),
                       std::not_fn(&Argument::is_given));
  return !problem.reference->call(Call{{}, Slot::scratch, arguments}.dense_request({})).raised;
}

void take_from_python(Problem& problem, const std::shared_ptr<PythonProcess>& python) {
  problem.plain = python->open(problem.usual_sizes(), problem.options.seed, problem.plain);
  const Facts own = std::exchange(problem.facts, python->facts());
  problem.facts.identity += own.identity;
  problem.confine = std::bind_front(&PythonProcess::confine, python);
  // A program takes every argument, and a cotangent for every output.
  if (problem.kernel || problem.reference) {
    problem.facts.has_unused_outputs = problem.facts.has_layers = false;
    for (Argument& each : problem.plain) each.is_optional = false;
  }
  if (problem.kernel) {
    problem.facts.reserves_memory = problem.facts.has_no_grad = false;
    std::tie(problem.facts.name, problem.facts.version) = std::tie(own.name, own.version);
    problem.facts.has_strides = true;
  } else {
    problem.kernel = python->callee("kernel");
    problem.python = python;
  }
  if (problem.reference) problem.facts.borrows_backward = false;
  if (!problem.reference) problem.reference = python->callee("reference");
}

}  // namespace

void set_up(Problem& problem, const Sources& sources) {
  require_valid(problem.options);
  SharedMemory& memory = *problem.memory;
  std::shared_ptr<PythonProcess> python;
  if (!sources.python.empty()) {
    python = std::make_shared<PythonProcess>(sources.python, sources.limits, problem.memory);
    problem.facts.defaults = python->facts().defaults;
    problem.is_example = python->has_example();
    problem.maker = std::bind_front(&PythonProcess::make, python);
  }
  std::shared_ptr<Described> described;
  if (!sources.inputs.empty() || !sources.brought.empty()) {
    described = described_by(sources, python.get(), memory);
    add_symbols(problem.options, described->symbols(), sources);
    problem.is_example = described->is_fixed();
    problem.maker = [described, &memory](const Sizes& sizes, std::uint64_t seed, Slot) {
      return described->make(memory, sizes, seed);
    };
    problem.plain = problem.maker(problem.usual_sizes(), problem.options.seed, Slot::main);
  }
  if (!problem.maker) throw std::runtime_error("a kernel needs --inputs FILE.py:MAKER or --input");
  if (python) take_from_python(problem, python);
  if (described && !sources.is_one_point) {
    std::ranges::move(
        described->widen_integers(memory, problem.usual_sizes(), problem.plain,
                                  std::bind_front(reference_takes, std::cref(problem))),
        std::back_inserter(problem.facts.notes));
  }
  problem.is_example |= sources.is_one_point;
  problem.require_known_names();
  problem.apply_options(problem.plain);
  for (const Argument& each : problem.plain) {
    if (each.domain.kind == Domain::Kind::function && !problem.confine)
      throw std::runtime_error(
          "a function as a domain needs a kernel, a reference or a maker in Python");
  }
}

}  // namespace assay::checking
