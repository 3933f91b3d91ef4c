// One NaN or infinity in an argument. It may not vanish, and it may not reach a row that the
// reference keeps apart. How far it spreads inside its row is free.
#pragma once

#include "assay/checking/observation.hpp"

namespace assay::checking {

class Spoiling {
 public:
  /// Nothing if the trial asks for none. `clean` is what the reference gives without it. Throws
  /// ReferenceFailed.
  static std::optional<Spoiling> of(const Problem& problem, Reference& reference, const Call& call,
                                    const Expectation& clean);

  /// With the number in its place. The kernel gets this one.
  const Call& call() const { return call_; }
  /// Whether the reference says anything that the kernel could break.
  bool can_fail() const;
  /// Notes a number that has vanished. The rows that are free get the reference's clean values.
  void review(SharedMemory& memory, const Expectation& clean, Observation& seen) const;

 private:
  struct Reach {
    /// For each part of a result, whether it is free.
    std::vector<bool> is_free;
    bool must_show = false;
  };

  Call call_;
  /// Such as "the NaN in x[2,3]".
  std::string culprit_;
  std::vector<Reach> reaches_;
};

/// The arguments in which the reference takes -inf as a mask: its results stay finite.
Names maskable(const Problem& problem);

}  // namespace assay::checking
