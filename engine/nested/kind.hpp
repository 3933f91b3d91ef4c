#pragma once

// The structure of a nested value. docs/nested.md is the manual.

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "assay/core/literal.hpp"

namespace assay::engine {

/// Whether a layer fixes none of its sizes, all of them, or any that it likes.
enum class Flavour { ranked, shaped, mixed };

/// Written `2` if it is fixed, `~2` if its size comes at run time, and `_` if that is not known.
struct Axis {
  std::optional<std::int64_t> size;
  bool is_fixed = false;

  bool operator==(const Axis&) const = default;
};

/// One array around the elements of another kind.
struct Layer {
  Flavour flavour = Flavour::ranked;
  std::vector<Axis> axes;

  /// Only the sizes of a shaped layer are fixed.
  static Layer of(Flavour flavour, const Shape& sizes);
  /// Refuses an unknown size.
  Shape sizes() const;

  bool operator==(const Layer&) const = default;
};

/// A scalar, an array of one kind, or a pair of two. It is immutable, and cheap to copy.
class Kind {
 public:
  /// On the way to a scalar, a pair counts 1 and a layer its rank, but at least 1.
  static constexpr std::size_t max_depth = 64;

  static Kind scalar(DType dtype);
  /// The scalar with one value, which takes no storage.
  static Kind unit();
  static Kind array(Layer layer, Kind element);
  static Kind pair(Kind first, Kind second);

  bool is_scalar() const;
  bool is_array() const;
  bool is_pair() const;
  /// A scalar, or one layer over a scalar.
  bool is_leaf() const;
  /// Every size is known, as in the kind of a value.
  bool is_full() const;

  // Each of these refuses a kind of another form.

  /// Of a leaf's numbers, and nothing for `unit`.
  std::optional<DType> dtype() const;
  const Layer& layer() const;
  const Kind& element() const;
  const Kind& first() const;
  const Kind& second() const;

  /// How many of its scalars are not `unit`. A value has one tensor for each.
  std::size_t tensor_count() const;

  bool operator==(const Kind& other) const;

 private:
  struct Parts;
  explicit Kind(Parts parts);

  std::shared_ptr<const Parts> parts_;
};

/// "R2(f32)", "(S[3](i64), X[2,~5](unit))"
std::string to_string(const Kind& kind);
/// "R2", "X[2,~5]"
std::string to_string(const Layer& layer);

/// One use of an operation. Its errors read "unzip(R1(f32)): it needs an array of pairs".
struct KindCall {
  std::string_view name;
  std::vector<Kind> kinds;

  [[noreturn]] void refuse(std::string_view cause) const;
  void require(bool condition, std::string_view cause) const {
    if (!condition) refuse(cause);
  }
};

}  // namespace assay::engine
