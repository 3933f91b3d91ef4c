#pragma once

#include <map>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include <set>
#include "assay/core/conventions.hpp"
#include "assay/core/program.hpp"

namespace assay::oracles {

/// Which steps of an operator a back end takes. By default, all.
struct Restriction {
  /// Of the tensors that it computes with, so masks and indices aside.
  std::optional<std::vector<DType>> dtypes;
  std::optional<std::vector<std::string>> modes;
  std::int64_t min_rank = 0;
  std::int64_t max_rank = INT64_MAX;
  /// The values that a parameter may have.
  std::map<std::string, std::vector<Argument>, std::less<>> options;
  /// Whether the parameters not in `options` may leave their defaults.
  bool other_options = true;
  bool strided = true;
  bool broadcasting = true;
  bool mixed_dtypes = true;
  /// Whether a number may stand for a tensor.
  bool numbers = true;
  bool empty = true;
  bool non_finite = true;
  /// Whether it refuses invalid steps.
  bool refusals = true;

  bool operator==(const Restriction&) const = default;
};

/// What a back end says of itself when it opens.
struct Declaration {
  std::string name;
  std::string version;
  std::vector<std::string> operators;
  std::vector<DType> dtypes;
  std::vector<std::string> modes;
  Conventions conventions;
  /// By operator. "*" is for the operators that have none, and for derivative steps.
  std::map<std::string, Restriction, std::less<>> restrictions;
  /// It may keep back results that only later steps read.
  bool fuses = false;
  /// It can write a program in its library's own Python.
  bool exports = false;
  /// The later parts of the protocol that it understands, such as "same_padding".
  std::set<std::string, std::less<>> capabilities;
  /// If a new program costs it far more than new values do: how often to call each.
  std::int64_t calls_per_program = 1;
};

/// A convolution's padding may be the word "same".
inline constexpr const char* same_padding = "same_padding";

/// It answers a `renew` request, which is quicker than being started again.
inline constexpr const char* renews = "renews";

/// It runs programs that write, and gives their Aftermath.
inline constexpr const char* writes = "writes";

/// Why a step gave no result.
struct Stop {
  enum class Kind {
    unsupported,  // the back end lacks the operator, dtype or mode
    refused,      // it raised an error
    died,         // a signal, an exit, or a reply that is not the protocol
    hung,
  };
  Kind kind;
  std::string message;
};

/// What a program left in memory.
struct Aftermath {
  /// The whole storage of each input that is the first on it, and the elements of results.
  std::map<std::string, Literal> finals;
  /// For each tensor with elements that lies on the storage of an earlier one: the first such.
  std::map<std::string, std::string> aliases;
};

/// One program, as a back end ran it.
struct Execution {
  /// The results of the steps that finished, in order. A view keeps its strides.
  /// A step that was fused into later ones has none.
  std::vector<std::vector<Literal>> results;
  /// Why step `results.size()` did not finish. The steps after it did not run.
  std::optional<Stop> stop;
  /// The inputs whose storage changed.
  std::vector<std::string> modified_inputs;
  std::optional<Aftermath> aftermath;
  /// Its error left the device unusable, so the process must be replaced.
  bool spoiled = false;
};

/// A back end that would not start. The message holds its error output.
struct StartError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// An implementation under test. One thread uses it at a time.
class Backend {
 public:
  virtual ~Backend() = default;

  virtual const Declaration& declaration() const = 0;
  /// One execution for each program. A failure of the back end is a Stop, never an exception.
  virtual std::vector<Execution> run_batch(std::span<const Program> programs) = 0;
  /// Python that makes the inputs and runs the steps, under the program's names, or nothing.
  /// A back end in C may give C, as docs/protocol.md describes.
  virtual std::string python_of(const Program& /*program*/) { return ""; }
  /// The next program runs in a process that has run no other, if the back end has its own.
  virtual void renew() {}

  /// How often, since the last call, it passed its limit on memory on a case that alone does not.
  virtual std::int64_t take_leaks() { return 0; }

  /// Whether a crash or a hang of the back end would be one of this process.
  virtual bool needs_guard() const { return true; }

  Execution run(const Program& program) { return std::move(run_batch({&program, 1}).front()); }
};

}  // namespace assay::oracles
