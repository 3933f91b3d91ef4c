#include "assay/checking/shared_memory.hpp"

#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <system_error>

#include "assay/oracles/samples/comparison.hpp"

namespace assay::checking {
namespace {

constexpr std::size_t alignment = 64;
/// A smaller stretch stays in memory when it is freed, since fresh pages are dear.
constexpr std::size_t least_given_back = std::size_t{16} << 20;

/// The machine's memory, within the limits of the process. Only what is written is ever taken.
std::size_t room_to_reserve() {
  std::size_t room = ::sysconf(_SC_PHYS_PAGES) * ::sysconf(_SC_PAGESIZE);
  for (const auto resource : {RLIMIT_AS, RLIMIT_FSIZE}) {
    if (rlimit limit{}; ::getrlimit(resource, &limit) == 0)
      room = std::min<std::size_t>(room, limit.rlim_cur / 4);
  }
  return room;
}

}  // namespace

SharedMemory::SharedMemory()
    : file_(::memfd_create("assay", MFD_CLOEXEC)), size_(room_to_reserve()) {
  void* base = file_ < 0 || ::ftruncate(file_, static_cast<off_t>(size_)) < 0
                   ? MAP_FAILED
                   : ::mmap(nullptr, size_, PROT_READ | PROT_WRITE, MAP_SHARED, file_, 0);
  if (base == MAP_FAILED)
    throw std::system_error(errno, std::generic_category(), "cannot make shared memory");
  base_ = static_cast<std::byte*>(base);
}

SharedMemory::~SharedMemory() {
  ::munmap(base_, size_);
  ::close(file_);
}

std::string SharedMemory::path() const { return fmt::format("/proc/{}/fd/{}", ::getpid(), file_); }

Array SharedMemory::allocate(const Encoding& type, const Shape& shape) {
  const std::size_t start = (top_ + alignment - 1) / alignment * alignment;
  const Array array{&type, shape, base_ + start};
  if (start + array.bytes() > size_)
    throw oracles::Undecided("the tensors do not fit in this machine's memory");
  top_ = start + array.bytes();
  return array;
}

Array SharedMemory::copy(const Literal& literal) {
  if (!literal.is_dense()) return copy(literal.dense());
  const Array array = allocate(Encoding::of(literal.dtype), literal.shape);
  std::copy_n(literal.storage.begin(), array.bytes(), array.data);
  return array;
}

Array SharedMemory::converted(const Array& array, const Encoding& type) {
  if (array.type == &type) return array;
  const Array result = allocate(type, array.shape);
  for_each_stretch(array, [&](std::size_t first, std::span<const double> values) {
    result.write(first, values);
  });
  return result;
}

Array SharedMemory::array_at(std::size_t offset, const Encoding& type, const Shape& shape) const {
  if (offset > size_ || Array{&type, shape}.bytes() > size_ - offset)
    throw std::runtime_error("a tensor lies outside the shared memory");
  return {&type, shape, base_ + offset};
}

void SharedMemory::set_top(std::size_t top) {
  if (top + least_given_back < top_) {
    const std::size_t page = ::sysconf(_SC_PAGESIZE), start = (top + page - 1) / page * page;
    ::madvise(base_ + start, top_ - start, MADV_REMOVE);
  }
  top_ = top;
}

}  // namespace assay::checking
