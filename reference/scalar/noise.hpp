#pragma once

#include <bit>
#include <cstdint>

namespace assay::reference {

/// Draws rounding errors, as shares of their bounds: each is uniform in [-1, 1).
class Noise {
 public:
  explicit Noise(std::uint64_t seed) : seed_(mixed(seed)) {}

  /// Equal values round alike.
  double of(long double value) const {
    return share(std::bit_cast<std::uint64_t>(static_cast<double>(value)));
  }
  double fresh() { return share(++draws_); }
  /// For errors that may all lean one way, as a library function's do.
  double lean() const { return share(0x5bd1e995); }

 private:
  /// SplitMix64's finaliser.
  static std::uint64_t mixed(std::uint64_t z) {
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
    z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
    return z ^ (z >> 31);
  }
  double share(std::uint64_t key) const {
    return static_cast<double>(mixed(seed_ + mixed(key + 1)) >> 11) * 0x1p-52 - 1;
  }

  std::uint64_t seed_;
  std::uint64_t draws_ = 0;
};

}  // namespace assay::reference
