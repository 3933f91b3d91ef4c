#pragma once

#include <map>
#include <set>
#include <string>

namespace assay {

/// What one operator rounds to, though its tensors are wider.
struct Narrowing {
  /// Of the factors of a product, or the input of another: "f16", "bf16", "q8_0", or nothing.
  std::string operands;
  /// "f16", "bf16", or nothing.
  std::string result;
  /// If set, only steps with this word among their arguments do so.
  std::string when;

  bool operator==(const Narrowing&) const = default;
};

/// The honest departures from IEEE arithmetic and from PyTorch's rules that a back end may declare.
struct Conventions {
  bool flushes_subnormals = false;
  bool accumulates_in_16_bits = false;
  /// How many ulps a library function such as "exp" may be off, where that is more than usual.
  std::map<std::string, double, std::less<>> function_ulps;
  /// Result dtypes follow NumPy 2's rules.
  bool numpy_promotion = false;
  /// Entries of the judge's table of allowances to do without, to show that each is needed.
  std::set<std::string, std::less<>> withdrawn;
  /// The products and convolutions that round their f32 factors to TF32.
  std::set<std::string, std::less<>> tf32;
  /// It gives only a program's outputs, as they are at its end. So each is worked out from the
  /// inputs, and a rounding to 16 bits or a cast on the way may have been skipped.
  bool hides_steps = false;
  std::map<std::string, Narrowing, std::less<>> rounds;
  /// An absolute error that a library function may have besides, as shading languages allow.
  std::map<std::string, double, std::less<>> function_errors;

  bool operator==(const Conventions&) const = default;
};

}  // namespace assay
