// The kernels of this folder's Python files, all in one process.
#pragma once

#include "assay/checking/python_process.hpp"

namespace assay::mutants {

class KernelSubjects {
 public:
  /// `command` serves subjects.py.
  KernelSubjects(checking::Names command, const oracles::Limits& limits, std::uint64_t seed);

  /// It ends the life of the problem that was opened before. `bits` is 32, or 16 for bf16.
  checking::Problem open(std::string_view name, int bits = 32);

 private:
  std::shared_ptr<checking::SharedMemory> memory_ = std::make_shared<checking::SharedMemory>();
  std::shared_ptr<checking::PythonProcess> python_;
  std::size_t bottom_;
  std::uint64_t seed_;
};

/// Changes the numbers of one result.
struct PlantedError {
  checking::Key key;
  std::function<void(std::span<double>)> change;
};

/// The problem with that error in each answer of its kernel.
checking::Problem with_error(checking::Problem problem, PlantedError error);

}  // namespace assay::mutants
