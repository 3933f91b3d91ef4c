// A kernel or a reference, wherever it runs. docs/protocol.md has the form that Python speaks.
#pragma once

#include <memory>

#include "assay/checking/shared_memory.hpp"
#include "assay/oracles/samples/comparison.hpp"

namespace assay::checking {

using oracles::Undecided;
using Names = std::vector<std::string>;
using Places = std::vector<std::size_t>;

/// A dense array, and how the callee must lay it out.
struct Placed {
  Array values;
  /// With no room, it is a dense copy. Else it is a view of a storage of `room` elements, whose
  /// other elements hold `poison`. A room past 2^31 is reserved, and only the view is touched.
  Layout layout;
  std::int64_t room = 0;
  double poison = 0;
};

/// What a derivative is taken along.
struct Directions {
  /// For each output. One that is exact, or that no gradient comes back through, has none.
  std::vector<std::optional<Placed>> cotangents;
  /// For each argument of `wrt`: its tangent, or in "vjp.vjp" the cotangent of its gradient.
  std::vector<Placed> tangents;
};

/// The callee keeps the latest call in each slot, and the arguments that were made for it.
enum class Slot { main, earlier, later, scratch };

/// Which configuration a Triton kernel's autotuner takes.
struct Tuning {
  /// It is counted round the list, and each further autotuner is `lead` ahead.
  int number = 0, lead = 0;
  /// Whether it is the call that tunes, which first runs the kernel to time it.
  bool is_timed = false;
};

struct Request {
  Slot slot = Slot::main;
  /// Whose other arguments it takes, such as numbers and flags.
  Slot made = Slot::main;
  std::string mode = "value";
  std::vector<Placed> inputs;
  Places wrt;
  /// The arguments that are None.
  Places left_out;
  /// Whether those of `wrt` want a gradient in the mode "value", while gradients are off.
  bool is_without_grad = false;
  /// Unless these fit the outputs, a reverse mode waits after its forward pass.
  Directions directions;
  /// The arguments whose final contents are wanted, even if they have not changed.
  Places contents;
  /// The arguments that take over the very memory of the earlier call's.
  Places reused;
  /// What floats hold that are allocated and not written.
  std::optional<double> fresh_memory;
  /// To record the operators, if none has over this many elements.
  std::optional<double> most_recorded;
  /// Whether nothing but a failure is wanted back.
  bool is_silent = false;
  Tuning tuning;
};

/// Names one result. Its index counts the outputs, or else the arguments.
struct Key {
  enum class Kind { output, tangent, gradient, second, of_cotangent, contents, direction };
  Kind kind = Kind::output;
  std::size_t index = 0;

  bool is_derivative() const { return kind != Kind::output && kind < Kind::contents; }
  auto operator<=>(const Key&) const = default;
};

inline constexpr std::array<std::string_view, 7> key_kind_names{
    "output", "tangent", "gradient", "second", "of cotangent", "contents", "direction"};

struct Result {
  Key key;
  Array values;
  /// Of an output: such as "output['loss']", and the keys in that, such as "loss".
  std::string path, label;
  /// Whether a gradient comes back through it.
  bool is_tracked = true;
  /// Whether it is a number of Python, and no array.
  bool is_number = false;
};

/// An argument or a direction whose storage has changed.
struct Write {
  Key key;
  bool is_outside = false;
  /// In place of the key, the path of a number in a list or a dict.
  std::string number;
};

struct Raised {
  enum class Kind {
    unsupported,  // it says so, or it has no such derivative
    error,
    mistake,  // one that no check of arguments raises, such as a NameError
    misuse,   // it does not take such arguments at all
    memory,
    device,
    signal,
    hang,
  };
  Kind kind = Kind::error;
  bool is_backward = false;
  /// The message's first line, and all of it with the traceback.
  std::string line, text;
  /// The innermost lines of the user's code that led to it.
  Names places;
};

/// Of a call whose operators were recorded.
struct Recording {
  /// In f64, for each result.
  std::vector<Array> truth;
  /// In elements that the operators take or give.
  double work = 0;
  bool has_sums = true, has_products = true, has_rounded_factor = false;
};

/// What the watch on Triton's interpreter saw a launch do.
struct Hazard {
  /// "bounds", "race", "overflow" or "undefined".
  std::string kind;
  std::string subject, reason;
  /// The second are the kernel's lines that it happened on.
  Names hints, sources;
};

/// Of the Triton kernels in a call.
struct Launches {
  /// The first has ended the call. The second is an undefined value that may be in a result.
  std::optional<Hazard> hazard, suspect;
  /// How many were watched, and the most configurations that an autotuner had to choose from.
  int count = 0, configurations = 0;
  /// In words: the configurations, and the arguments that timing left changed.
  Names taken, spoiled;
};

/// Its arrays are the callee's record of what it gave, and must not be written.
struct Reply {
  std::vector<Result> results;
  bool is_waiting = false;
  std::optional<Raised> raised;
  std::vector<Write> writes;
  /// Results that were given before, and hold other values now.
  std::vector<Key> changed;
  /// What a report must say, such as what could not be compared.
  Names notes;
  std::optional<Recording> recording;
  int compilations = 0;
  Launches launches;
};

class Callee {
 public:
  virtual ~Callee() = default;

  virtual Reply call(const Request& request) = 0;
  /// Goes on with a call that waits. The reply has only the results that are new.
  virtual Reply resume(Slot slot, const Directions& directions) = 0;
  /// The results of the main call that have changed since they were given.
  virtual std::vector<Key> changed() { return {}; }
  /// Of the main call, which was recorded. `argument` is the one that the request's focus is of.
  virtual std::vector<Array> sample(const oracles::SampleRequest&, std::size_t /*argument*/,
                                    const oracles::Arithmetic&) {
    return {};
  }
  /// The next call is a fresh process's first. False if that cannot be.
  virtual bool renew() { return false; }
};

/// Goes on with a call that waits, with the cotangents in its outputs' dtypes. The reply has all
/// results. It still waits if the outputs are not those that the cotangents are for.
Reply resumed(Callee& callee, SharedMemory& memory, const Request& request, Reply waiting);
Reply call_to_the_end(Callee& callee, SharedMemory& memory, const Request& request);

}  // namespace assay::checking
