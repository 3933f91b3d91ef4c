// The Python process that holds a check's maker, kernel and reference. It decides nothing.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "assay/checking/observation.hpp"
#include "assay/oracles/processes/child_process.hpp"

namespace assay::checking {

/// One call of a submodule that two models have in common.
struct LayerCall {
  /// Qualified. That of the whole model is empty.
  std::string name;
  /// How many calls of that layer came before.
  std::int64_t number = 0;
  /// The place of the nearest call around it.
  std::optional<std::size_t> parent;
  /// Whether its parent's own code can run without it.
  bool is_cut_out = false;
  /// Whether it, or a part of it, is compiled.
  bool is_compiled = false;
};

struct LayerCalls {
  /// In the order in which they ended.
  std::vector<LayerCall> calls;
  /// Whether any part of the kernel is compiled.
  bool is_compiled = false;
  /// The innermost layer in which the kernel raised.
  std::optional<std::string> raised_in;
};

/// What one layer got, in the kernel.
struct EnteredLayer {
  std::vector<Argument> arguments;
  /// Its state: the place of each among the whole model's arguments, and its name in the layer.
  std::vector<std::pair<std::size_t, std::string>> state;
  std::vector<std::optional<Array>> cotangents;
  /// The name of its class.
  std::string kind;
  bool autocasts = false, has_moved_weights = false;
};

/// Each call throws std::runtime_error if the check cannot be made as it was described.
class PythonProcess : public std::enable_shared_from_this<PythonProcess> {
 public:
  /// The limits hold while the kernel itself runs, and count only the memory that it takes.
  PythonProcess(std::vector<std::string> command, const oracles::Limits& limits,
                std::shared_ptr<SharedMemory> memory);

  /// Until `open`, they hold only the maker's default sizes.
  const Facts& facts() const { return facts_; }
  bool has_example() const { return has_example_; }
  /// The arrays of a file, by name. With no `name` that is wanted of it, its plain values are
  /// arguments too.
  std::vector<std::pair<std::string, Array>> load(const std::string& file, const std::string& name);
  /// Whether the kernel has ended a process that cannot be started again, as that of a test.
  bool is_lost() const { return is_lost_; }
  /// Gives the arguments at these sizes, and then the modules' state. With `described`, those are
  /// the arguments, and there is no maker.
  std::vector<Argument> open(const Sizes& sizes, std::uint64_t seed,
                             std::vector<Argument> described);
  /// Throws Undecided.
  std::vector<Argument> make(const Sizes& sizes, std::uint64_t seed, Slot slot);
  /// Applies the function that is the domain of that name.
  Array confine(const std::string& root, const Array& values);

  /// Runs both models once. With `enters_compiled`, compiled parts run eagerly, so that their
  /// layers show. If the kernel autocasts, the facts say so from then on, and so does the
  /// reference.
  LayerCalls run_layers(const Request& kernel, const Request& reference, bool enters_compiled);
  /// Until `leave_layer`, the kernel and the reference are that call of the latest run, or its own
  /// code alone if it `is_cut`. Throws Undecided.
  EnteredLayer enter_layer(std::size_t call, bool is_cut, bool may_narrow);
  void leave_layer();

  /// "kernel" or "reference".
  std::shared_ptr<Callee> callee(const std::string& role);
  std::string script(const KernelCalls& calls, const Expectation& expected, const Failure& failure,
                     const std::string& data_file);
  /// Where `may_stop`, the end of the process is a reply.
  nlohmann::json ask(nlohmann::json request, bool may_stop = false);

 private:
  class Function;

  void start();

  std::vector<std::string> command_;
  oracles::Limits limits_;
  std::shared_ptr<SharedMemory> memory_;
  std::unique_ptr<oracles::ChildProcess> child_;
  Facts facts_;
  bool has_example_ = false, is_lost_ = false;
  /// The request that a fresh process needs first.
  std::string opening_;
  Names whole_files_;
};

}  // namespace assay::checking
