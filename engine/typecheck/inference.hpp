#pragma once

// The words that the operators' type rules are written in. A rule that fails throws TypeError.

#include <unordered_map>

#include "assay/core/program.hpp"
#include "assay/engine/solver/solver.hpp"

namespace assay::engine::types {

/// The type of a tensor or of a host number.
struct Shaped {
  DType dtype;
  Dims dims;
  std::optional<Number> number;

  std::int64_t rank() const { return std::ssize(dims); }
  Type type() const { return tensor(dtype, dims); }
};

/// Sets of dtypes, with one bit for each category.
enum class Dtypes {
  integer = 2,
  integral = 3,
  floating = 4,
  real_numeric = 6,
  ordered = 7,
  complex = 8,
  inexact = 12,
  numeric = 14,
  any = 15,
};

/// Sums and products of sizes do not overflow in it.
using Wide = __int128;
using Sizes = std::span<const std::int64_t>;

/// It saturates just past the largest size.
Wide product(Sizes sizes);

/// The rank of the result turns on a size that is not known yet.
struct Undetermined : std::exception {};

/// One step whose operands are all known to be tensors.
class Inference {
 public:
  /// `operands` has the type of each of `step.operands()`.
  Inference(const Step& step, std::span<const Type> operands, Reporter& reporter);

  const Step& step;

  Shaped of(const Argument& argument) const;
  Shaped operand(std::string_view parameter) const { return of(step.argument(parameter)); }
  Shaped first() const { return of(step.arguments.front()); }
  std::vector<Shaped> operands(std::string_view parameter) const;
  bool has(std::string_view parameter) const { return !step.argument(parameter).is<None>(); }
  std::int64_t integer(std::string_view parameter) const {
    return step.argument(parameter).as_integer();
  }
  /// None is an empty list, and one integer a list of one.
  Shape integers(std::string_view parameter) const;
  bool flag(std::string_view parameter) const { return step.argument(parameter).as_flag(); }
  bool chose(std::string_view parameter, const char* choice) const {
    return step.argument(parameter) == Argument{std::string(choice)};
  }
  DType dtype_or(DType fallback) const {
    return has("dtype") ? step.argument("dtype").as<DType>() : fallback;
  }

  Dim size(std::int64_t constant) const;
  /// For a size that depends on the data.
  Dim new_size() const { return reporter_.new_size(); }
  /// A size that is a formula of others. A negative value means that `message` does not hold.
  Dim derived(const Dims& from, std::function<Wide(Sizes)> formula, const std::string& message);
  Dim scaled(const Dim& size, std::int64_t factor) {
    return factor == 1 ? size
                       : derived({size}, [factor](Sizes n) { return Wide{n[0]} * factor; }, "");
  }
  Dim divided(const Dim& size, std::int64_t divisor, const std::string& message) {
    return derived(
        {size}, [divisor](Sizes n) { return n[0] % divisor == 0 ? n[0] / divisor : -1; }, message);
  }
  void check(const Dims& sizes, std::function<bool(Sizes)> holds, std::string message) {
    reporter_.assert_that(sizes, std::move(holds), std::move(message));
  }

  void equal(const Shaped& a, std::int64_t a_axis, const Shaped& b, std::int64_t b_axis);
  void equal(const Dim& a, const Dim& b) { reporter_.assert_equal(a, b); }
  void same_shape(const Shaped& a, const Shaped& b);
  Dims broadcast(const std::vector<Shaped>& operands);
  void broadcast_to(const Shaped& x, const Shaped& target);

 private:
  Reporter& reporter_;
  std::unordered_map<std::string, const Type*> named_;
};

void require(bool holds, std::string_view message, Code code = Code::relation);
void require_dtype(DType dtype, Dtypes allowed);
void require_same_dtype(const Shaped& a, const Shaped& b);
void require_rank(const Shaped& x, std::int64_t least, std::int64_t most = INT64_MAX);

DType common_dtype(const std::vector<Shaped>& operands);
inline DType as_inexact(DType dtype) { return is_inexact(dtype) ? dtype : DType::f32; }
/// Of a sum or a product.
inline DType as_total(DType dtype) { return is_inexact(dtype) ? dtype : DType::i64; }

/// Rank 0 takes the dims 0 and -1.
std::int64_t axis_in(std::int64_t dim, std::int64_t rank);
/// Which axes the dims name. Rank 0 counts as one axis.
std::vector<bool> axes_in(const Shape& dims, std::int64_t rank);
Shaped with_an_axis(Shaped x);

}  // namespace assay::engine::types
