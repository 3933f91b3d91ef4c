// The tensors of one trial: their values, and where they lie for the kernel.
#pragma once

#include "assay/checking/problem.hpp"

namespace assay::checking {

struct Call {
  Trial trial;
  Slot slot = Slot::main;
  std::vector<Argument> arguments;
  /// For each argument, the factor by which its size has grown since it was made.
  std::vector<double> growths;

  /// Throws Undecided.
  static Call of(const Problem& problem, const Trial& trial, Slot slot = Slot::main);
  /// The earlier or the later call of this one: with the same layouts, and other ordinary values.
  Call other(const Problem& problem, Slot slot) const;

  /// The reference differentiates by the frozen ones too, since their terms may cancel in others.
  Places wrt() const;
  bool is_frozen(std::size_t place) const;
  /// The `number`-th cotangent or tangent.
  Array direction(SharedMemory& memory, std::size_t number, const Encoding& type,
                  const Shape& shape) const;

  /// On dense copies, as a reference takes them.
  Request dense_request(const Directions& directions) const;
  /// With the trial's layouts, amid poison.
  Request laid_out_request(const Problem& problem, const Directions& directions) const;
};

/// With each array replaced.
Directions mapped(Directions directions, const std::function<Placed(const Array&)>& change);

}  // namespace assay::checking
