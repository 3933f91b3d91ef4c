#include "assay/engine/kernels/fold.hpp"

#include <algorithm>
#include <cstring>

#include "assay/engine/kernels/lanes.hpp"
#include "assay/engine/machine/parallel.hpp"
#include "assay/engine/tensor/reader.hpp"

namespace assay::engine {
namespace {

/// How many elements are read at once.
constexpr std::int64_t stretch = 2048;

/// The inner loops of one fold. Totals are kept as bytes, so that the walks need no template.
struct Loops {
  DType element, total;
  alignas(Complex) std::array<std::byte, sizeof(Complex)> identity;
  /// Folds each row of a dense matrix into its own total, or each column.
  void (*by_rows)(const std::byte* elements, std::int64_t rows, std::int64_t columns,
                  std::byte* totals);
  decltype(by_rows) by_columns;
};

template <ComputeType Element, ComputeType Total, class Combine>
Loops loops_of(Total identity, Combine) {
  const auto by_rows = [](const std::byte* elements, std::int64_t rows, std::int64_t columns,
                          std::byte* totals) {
    vectorised([=, y = reinterpret_cast<Total*>(totals)](auto) {
      const auto* x = reinterpret_cast<const Element*>(elements);
      for (std::int64_t row = 0; row < rows; ++row, x += columns)
        y[row] = fold_terms(columns, y[row], [x](auto i) { return x[i]; }, Combine{});
    });
  };
  const auto by_columns = [](const std::byte* elements, std::int64_t rows, std::int64_t columns,
                             std::byte* totals) {
    vectorised([=, y = reinterpret_cast<Total*>(totals)](auto) {
      const auto* x = reinterpret_cast<const Element*>(elements);
      for (std::int64_t row = 0; row < rows; ++row, x += columns) {
#pragma GCC ivdep
        for (std::int64_t i = 0; i < columns; ++i) y[i] = Combine{}(y[i], static_cast<Total>(x[i]));
      }
    });
  };
  Loops loops{dtype_of<Element>, dtype_of<Total>, {}, by_rows, by_columns};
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

/// A tensor with `length` elements for each of `results`.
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
    auto boundary = kept.end();
    if (results >= lane_count &&
        (length < lane_count / 2 || kept.back().stride < reduced.back().stride)) {
      while (boundary != kept.begin() && (inner < 4 * lane_count || reduced.empty() ||
                                          boundary[-1].stride < reduced.back().stride))
        inner *= (--boundary)->size;
    }
    kept.insert(boundary, reduced.begin(), reduced.end());
    Shape sizes, strides;
    for (const Run& run : kept) {
      sizes.push_back(run.size);
      strides.push_back(run.stride);
    }
    elements = x.strided(std::move(sizes), std::move(strides));
  }

  /// In row-major order it is [results / inner, length, inner], which follows the storage.
  Tensor elements;
  Shape shape;
  std::int64_t length = 1, results = 1, inner = 1;
};

/// Folds a table in slabs of its length, which threads can share. It gives [slabs, results].
class Folding {
 public:
  Folding(const Table& table, const Loops& loops)
      : table_(table),
        loops_(loops),
        period_(table.inner > 1 ? table.inner : std::max<std::int64_t>(table.results, 1)),
        width_(std::clamp<std::int64_t>(
            stretch / (table.inner > 1 ? 1 : std::max<std::int64_t>(table.length, 1)), 1, period_)),
        groups_(table.results / period_ * pieces_of(period_, width_)),
        slab_(groups_ >= enough_tasks ? std::max<std::int64_t>(table.length, 1)
                                      : 4 * thread_grain / width_) {}

  std::int64_t slabs() const { return std::max<std::int64_t>(pieces_of(table_.length, slab_), 1); }

  void write(std::byte* target, DType dtype) const {
    const auto fold_tasks = [&](std::int64_t begin, std::int64_t end) {
      Reader reader(table_.elements, loops_.element);
      alignas(64) std::array<std::byte, stretch * sizeof(Complex)> totals, room;
      for (std::int64_t task = begin; task < end; ++task) {
        const std::int64_t slab = task % slabs(), group = task / slabs();
        const std::int64_t start = group % pieces_of(period_, width_) * width_;
        const std::int64_t first = group / pieces_of(period_, width_) * period_ + start;
        const std::int64_t count = std::min(width_, period_ - start);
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
    const std::int64_t inner = table_.inner;
    const std::int64_t step = inner > count ? 1 : stretch / count;
    for (std::int64_t at = begin; at < end; at += step) {
      const std::int64_t taken = std::min(step, end - at);
      if (at == begin || inner > count)
        reader.seek((first / inner * table_.length + at) * inner + first % inner);
      const std::byte* elements = reader.next(taken * count, room);
      inner > 1 ? loops_.by_columns(elements, taken, count, totals)
                : loops_.by_rows(elements, count, taken, totals);
    }
  }

  const Table& table_;
  const Loops& loops_;
  /// A task folds up to `width_` adjacent results of one period, over one slab.
  std::int64_t period_, width_, groups_, slab_;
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
