#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <vector>

namespace assay::reference {

/// Room for objects that need no destructor. A thread keeps some blocks from one arena to the next,
/// since fresh pages cost more than what is put in them.
class Arena {
 public:
  Arena() = default;
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;
  ~Arena() {
    for (Block& block : blocks_) {
      if (spare().size() < most_spare) spare().push_back(std::move(block));
    }
  }

  template <class T>
  T* room_for(std::size_t count) {
    static_assert(std::is_trivially_destructible_v<T> && alignof(T) <= alignment);
    const std::size_t bytes = (count * sizeof(T) + alignment - 1) / alignment * alignment;
    if (bytes > block_bytes)
      return reinterpret_cast<T*>(large_.emplace_back(new std::byte[bytes]).get());
    if (bytes > left_) add_block();
    left_ -= bytes;
    return reinterpret_cast<T*>(blocks_.back().get() + block_bytes - left_ - bytes);
  }

 private:
  using Block = std::unique_ptr<std::byte[]>;
  static constexpr std::size_t alignment = 16, block_bytes = 1 << 18, most_spare = 128;

  static std::vector<Block>& spare() {
    thread_local std::vector<Block> blocks;
    return blocks;
  }
  void add_block() {
    if (spare().empty()) spare().emplace_back(new std::byte[block_bytes]);
    blocks_.push_back(std::move(spare().back()));
    spare().pop_back();
    left_ = block_bytes;
  }

  std::vector<Block> blocks_, large_;
  std::size_t left_ = 0;
};

}  // namespace assay::reference
