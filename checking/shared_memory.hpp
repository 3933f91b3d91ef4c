#pragma once

#include "assay/oracles/samples/array.hpp"

namespace assay::checking {

using oracles::Array;
using oracles::Encoding;

/// Where all tensors of a check lie, for this process and for Python. It is used as a stack.
class SharedMemory {
 public:
  /// Throws std::system_error.
  SharedMemory();
  SharedMemory(const SharedMemory&) = delete;
  SharedMemory& operator=(const SharedMemory&) = delete;
  ~SharedMemory();

  /// A file that another process can map.
  std::string path() const;

  /// Throws oracles::Undecided if there is no room.
  Array allocate(const Encoding& type, const Shape& shape);
  Array copy(const Literal& literal);
  /// The same numbers in another dtype. It may be the array itself.
  Array converted(const Array& array, const Encoding& type);

  /// Throws std::runtime_error if it does not lie inside.
  Array array_at(std::size_t offset, const Encoding& type, const Shape& shape) const;
  std::size_t offset_of(const Array& array) const { return array.data - base_; }

  /// The first byte that is free.
  std::size_t top() const { return top_; }
  /// Frees what lies above, or takes in what the other process has put there.
  void set_top(std::size_t top);

  /// Frees all that is allocated during its life.
  class Scope {
   public:
    explicit Scope(SharedMemory& memory) : memory_(memory), top_(memory.top()) {}
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope() { memory_.set_top(top_); }

   private:
    SharedMemory& memory_;
    std::size_t top_;
  };

 private:
  int file_;
  std::size_t size_;
  std::byte* base_ = nullptr;
  std::size_t top_ = 0;
};

}  // namespace assay::checking
