#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace assay::checking {

inline constexpr std::int64_t most_elements_made = std::int64_t{1} << 30;

/// A value for each size of a check, in the order of their declaration.
struct Sizes : std::vector<std::pair<std::string, std::int64_t>> {
  using vector::vector;

  /// Null if there is none of that name.
  const std::int64_t* find(std::string_view name) const;
  Sizes with(const std::string& name, std::int64_t size) const;
  /// "n = 2, d = 5"
  std::string text() const;
  /// Throws std::invalid_argument.
  static Sizes parse(std::string_view text);
};

/// What one size may be, in ascending order.
class AllowedSizes {
 public:
  /// Such as "n=1..2048", "d=64,100,4096" or "k=8..512/8". Throws std::runtime_error.
  static AllowedSizes parse(const std::string& text);
  AllowedSizes(std::string name, std::int64_t first, std::int64_t last, std::int64_t step = 1);

  const std::string& name() const { return name_; }
  std::int64_t count() const { return count_; }
  std::int64_t operator[](std::int64_t place) const;
  std::int64_t least() const { return (*this)[0]; }
  std::int64_t most() const { return (*this)[count_ - 1]; }
  /// Of the first that is not below it, or of the last.
  std::int64_t place_of(double size) const;
  std::int64_t nearest(double size) const;
  bool has(std::int64_t size) const { return nearest(static_cast<double>(size)) == size; }

 private:
  std::string name_;
  std::int64_t first_, step_, count_;
  /// If not empty, it stands in place of the range.
  std::vector<std::int64_t> listed_;
};

/// The parts between the separators, without their outer spaces. Empty ones are left out.
std::vector<std::string> split(std::string_view text, std::string_view separator);
/// Throws std::invalid_argument.
std::int64_t integer_in(std::string_view text);

}  // namespace assay::checking
