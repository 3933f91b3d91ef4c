// The Python process that holds a check's maker, kernel and reference. It decides nothing.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "assay/checking/observation.hpp"
#include "assay/oracles/processes/child_process.hpp"

namespace assay::checking {

/// Each call throws std::runtime_error if the check cannot be made as it was described.
class PythonProcess : public std::enable_shared_from_this<PythonProcess> {
 public:
  /// The limits hold while the kernel itself runs, and count only the memory that it takes.
  PythonProcess(std::vector<std::string> command, const oracles::Limits& limits,
                std::shared_ptr<SharedMemory> memory);

  /// Until `open`, they hold only the maker's default sizes.
  const Facts& facts() const { return facts_; }
  bool has_example() const { return has_example_; }
  /// The arrays of a file, by name.
  std::vector<std::pair<std::string, Array>> load(const std::string& file);
  /// Gives the arguments at these sizes, and then the modules' state. With `described`, those are
  /// the arguments, and there is no maker.
  std::vector<Argument> open(const Sizes& sizes, std::uint64_t seed,
                             std::vector<Argument> described);
  /// Throws Undecided.
  std::vector<Argument> make(const Sizes& sizes, std::uint64_t seed, Slot slot);
  /// Applies the function that is the domain of that name.
  Array confine(const std::string& root, const Array& values);

  /// "kernel" or "reference".
  std::shared_ptr<Callee> callee(const std::string& role);
  std::string script(const KernelCalls& calls, const Expectation& expected, const Failure& failure,
                     const std::string& data_file);

 private:
  class Function;

  void start();
  /// Where `may_stop`, the end of the process is a reply.
  nlohmann::json ask(nlohmann::json request, bool may_stop = false);

  std::vector<std::string> command_;
  oracles::Limits limits_;
  std::shared_ptr<SharedMemory> memory_;
  std::unique_ptr<oracles::ChildProcess> child_;
  Facts facts_;
  bool has_example_ = false;
  /// The request that a fresh process needs first.
  std::string opening_;
};

}  // namespace assay::checking
