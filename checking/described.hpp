// The arguments that --input describes.
#pragma once

#include "assay/checking/problem.hpp"

namespace assay::checking {

using Loader = std::function<std::vector<std::pair<std::string, Array>>(const std::string& file,
                                                                        const std::string& name)>;

class Described {
 public:
  /// Each is such as "x=bf16[n,2*d]", "t=i64[n] in 0..d-1", "w=w.npy" or "all.npz". Throws
  /// std::runtime_error, which names the one at fault.
  Described(const Names& descriptions, const Loader& load, SharedMemory& memory);

  void add(const std::string& name, const Array& values);
  /// In the order of their first use.
  const Names& symbols() const { return symbols_; }
  bool is_fixed() const;
  /// Floats are normal. Throws Undecided if they are too large.
  std::vector<Argument> make(SharedMemory& memory, const Sizes& sizes, std::uint64_t seed) const;

  /// Integers with no stated range start as 0 or 1. This widens each to what `accepts` takes: to
  /// the length of an axis, or the rows of a parameter among the `usual` arguments, if they are
  /// indices, and else to 100. It returns a note on each.
  Names widen_integers(SharedMemory& memory, const Sizes& sizes, const std::vector<Argument>& usual,
                       const std::function<bool(const std::vector<Argument>&)>& accepts);

 private:
  struct Input {
    std::string name;
    /// Of a file or a literal.
    std::optional<Array> values;
    const Encoding* type = nullptr;
    /// Expressions in the sizes. There are no ends, or two.
    Names axes, ends;
  };

  void read(const std::string& description, const Loader& load, SharedMemory& memory);
  void add(Input input);

  std::vector<Input> inputs_;
  Names symbols_;
};

}  // namespace assay::checking
