#include "assay/engine/kernels/fold.hpp"

#include <algorithm>
#include <cstring>

#include "assay/engine/kernels/lanes.hpp"
#include "assay/engine/machine/parallel.hpp"
#include "assay/engine/tensor/reader.hpp"

namespace assay::engine {
namespace {

/// How many elements are read at once.
constexpr std::int64_t stretch = 1024;

/// The inner loops of one fold. Totals are kept as bytes, so that the walks need no template.
struct Loops {
  DType element, total;
  alignas(Complex) std::array<std::byte, sizeof(Complex)> identity;
  /// Folds `count` elements into one total.
  void (*into_one)(const std::byte* elements, std::int64_t count, std::byte* total);
  /// Folds each of `count` elements into its own total.
  void (*into_each)(const std::byte* elements, std::int64_t count, std::byte* totals);
};

template <ComputeType Element, ComputeType Total, class Combine>
Loops loops_of(Total identity, Combine) {
  const auto into_one = [](const std::byte* elements, std::int64_t count, std::byte* total) {
    const auto term = [x = reinterpret_cast<const Element*>(elements)](auto i) { return x[i]; };
    Total& sum = *reinterpret_cast<Total*>(total);
    sum = vectorised([=](auto) { return fold_terms(count, sum, term, Combine{}); });
  };
  const auto into_each = [](const std::byte* elements, std::int64_t count, std::byte* totals) {
    const auto* x = reinterpret_cast<const Element*>(elements);
    auto* y = reinterpret_cast<Total*>(totals);
    vectorised([=](auto) {
#pragma GCC ivdep
      for (std::int64_t i = 0; i < count; ++i) y[i] = Combine{}(y[i], static_cast<Total>(x[i]));
    });
  };
  Loops loops{dtype_of<Element>, dtype_of<Total>, {}, into_one, into_each};
  std::memcpy(loops.identity.data(), &identity, sizeof identity);
  return loops;
}

template <class Combine>
Loops arithmetic_loops(int identity, DType input, DType result) {
  if (is_complex(result)) return loops_of<Complex, Complex>(identity, Combine{});
  if (!is_floating(result)) return loops_of<std::uint64_t, std::uint64_t>(identity, Combine{});
  return compute_dtype(input) == DType::f32 ? loops_of<float, double>(identity, Combine{})
                                            : loops_of<double, double>(identity, Combine{});
}

/// `sign` is that of the identity.
template <class Combine>
Loops order_loops(int sign, Combine combine, DType dtype) {
  const auto [lowest, highest] = integer_range(DType::i64);
  if (!is_floating(dtype)) return loops_of<std::int64_t>(sign < 0 ? lowest : highest, combine);
  return dtype == DType::f64 ? loops_of<double>(sign * HUGE_VAL, combine)
                             : loops_of<float>(static_cast<float>(sign) * HUGE_VALF, combine);
}

Loops loops_for(Fold fold, DType input, DType result) {
  switch (fold) {
    case Fold::sum: return arithmetic_loops<std::plus<>>(0, input, result);
    case Fold::product: return arithmetic_loops<std::multiplies<>>(1, input, result);
    case Fold::greatest: return order_loops(-1, greater_of, result);
    default: return order_loops(1, lesser_of, result);
  }
}

/// A tensor as a matrix, with `length` elements for each of `results`.
struct Table {
  Table(const Tensor& x, const AxisSet& axes) : elements(x), shape(x.shape()) {
    std::vector<Run> kept, reduced;
    for (std::size_t axis = 0; axis < x.rank(); ++axis) {
      (axes[axis] ? length : results) *= shape[axis];
      if (shape[axis] != 1)
        (axes[axis] ? reduced : kept).push_back({shape[axis], x.strides()[axis]});
      if (axes[axis]) shape[axis] = 1;
    }
    if (kept.empty() && x.is_dense()) return;
    std::ranges::sort(reduced, std::greater{}, &Run::stride);
    across = results >= lane_count &&
             (length < lane_count / 2 || kept.back().stride < reduced.back().stride);
    kept.insert(across ? kept.begin() : kept.end(), reduced.begin(), reduced.end());
    Shape sizes, strides;
    for (const Run& run : kept) {
      sizes.push_back(run.size);
      strides.push_back(run.stride);
    }
    elements = x.strided(std::move(sizes), std::move(strides));
  }

  /// In row-major order it is [length, results] if `across`, and otherwise [results, length].
  Tensor elements;
  /// Whether storage runs from one result's elements to the next's.
  bool across = false;
  Shape shape;
  std::int64_t length = 1, results = 1;
};

/// Folds a table in slabs of its length, which threads can share. It gives [slabs, results].
class Folding {
 public:
  Folding(const Table& table, const Loops& loops)
      : table_(table),
        loops_(loops),
        width_(table.across ? std::min(stretch, table.results) : 1),
        groups_(pieces_of(table.results, width_)),
        slab_(groups_ >= enough_tasks ? std::max<std::int64_t>(table.length, 1)
                                      : 4 * thread_grain / width_) {}

  std::int64_t slabs() const { return std::max<std::int64_t>(pieces_of(table_.length, slab_), 1); }

  void write(std::byte* target, DType dtype) const {
    const auto fold_tasks = [&](std::int64_t begin, std::int64_t end) {
      Reader reader(table_.elements, loops_.element);
      alignas(64) std::array<std::byte, stretch * sizeof(Complex)> totals, room;
      for (std::int64_t task = begin; task < end; ++task) {
        const std::int64_t slab = task % slabs(), first = task / slabs() * width_;
        const std::int64_t count = std::min(width_, table_.results - first);
        conversion(loops_.total, loops_.total)(loops_.identity.data(), 0, count, totals.data());
        fold_slab(reader, slab, first, count, totals.data(), room.data());
        conversion(loops_.total, dtype)(
            totals.data(), 1, count, target + (slab * table_.results + first) * byte_size(dtype));
      }
    };
    in_parallel(groups_ * slabs(), std::min(slab_, table_.length) * width_, fold_tasks);
  }

 private:
  static constexpr std::int64_t enough_tasks = 8;

  void fold_slab(Reader& reader, std::int64_t slab, std::int64_t first, std::int64_t count,
                 std::byte* totals, std::byte* room) const {
    const std::int64_t begin = slab * slab_, end = std::min(table_.length, begin + slab_);
    if (table_.across) {
      for (std::int64_t row = begin; row < end; ++row) {
        reader.seek(row * table_.results + first);
        loops_.into_each(reader.next(count, room), count, totals);
      }
      return;
    }
    reader.seek(first * table_.length + begin);
    for (std::int64_t left = end - begin; left > 0; left -= stretch)
      loops_.into_one(reader.next(std::min(left, stretch), room), std::min(left, stretch), totals);
  }

  const Table& table_;
  const Loops& loops_;
  /// A task folds `width_` results over one slab.
  std::int64_t width_, groups_, slab_;
};

}  // namespace

Tensor folded(const Tensor& x, const AxisSet& axes, Fold fold, DType result) {
  const Table table(x, axes);
  const Loops loops = loops_for(fold, x.dtype(), result);
  const Folding folding(table, loops);
  const auto written = [&](DType dtype, const Shape& shape) {
    return Tensor::written(dtype, shape, [&](std::byte* target) { folding.write(target, dtype); });
  };
  if (folding.slabs() == 1) return written(result, table.shape);
  const Tensor partial = written(loops.total, {folding.slabs(), table.results});
  return folded(partial, {true, false}, fold, result)
      .strided(table.shape, dense_strides(table.shape));
}

}  // namespace assay::engine
