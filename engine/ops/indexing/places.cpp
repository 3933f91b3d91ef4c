#include "assay/engine/ops/indexing/places.hpp"

#include <fmt/format.h>

#include <atomic>
#include <bit>
#include <cmath>
#include <cstring>
#include <numeric>

#include "assay/engine/autograd/rules.hpp"
#include "assay/engine/kernels/lanes.hpp"
#include "assay/engine/machine/parallel.hpp"
#include "assay/engine/ops/casts.hpp"
#include "assay/engine/ops/creation.hpp"
#include "assay/engine/ops/logic.hpp"
#include "assay/engine/ops/ternary.hpp"
#include "assay/engine/tensor/tabulate.hpp"

namespace assay::engine {
namespace {

using Offsets = std::span<const std::int64_t>;

/// Visits Σ coordinate · stride for a range of the places, block by block in row-major order.
void each_block(const Places& places, const Shape& strides, std::int64_t begin, std::int64_t end,
                const std::function<void(Offsets)>& visit) {
  if (places.is_empty()) return;
  std::vector<Reader> readers;
  readers.reserve(places.coordinates.size());
  for (const Tensor& coordinate : places.coordinates)
    readers.emplace_back(coordinate, DType::i64, places.shape).seek(begin);
  Shape offsets;
  for (std::int64_t left = end - begin; left > 0; left -= block_size) {
    const std::int64_t count = std::min(left, block_size);
    offsets.assign(count, 0);
    for (std::size_t axis = 0; axis < readers.size(); ++axis) {
      vectorised([count, sums = offsets.data(), stride = strides[axis],
                  coordinates = readers[axis].next_as<std::int64_t>(count)](auto) {
#pragma GCC ivdep
        for (std::int64_t i = 0; i < count; ++i) sums[i] += coordinates[i] * stride;
      });
    }
    visit(offsets);
  }
}

/// Whether it holds only i64 positions in [0, size).
bool is_within(const Tensor& index, std::int64_t size) {
  if (index.dtype() != DType::i64 || !index.is_dense()) return false;
  std::atomic<bool> within = true;
  in_parallel(index.size(), 1, [&](std::int64_t begin, std::int64_t end) {
    const auto highest = [=, at = reinterpret_cast<const std::uint64_t*>(index.data())](auto) {
      return std::accumulate(at + begin, at + end, std::uint64_t{0}, greater_of);
    };
    if (vectorised(highest) >= static_cast<std::uint64_t>(size)) within = false;
  });
  return within;
}

/// Loading several before storing any lets their cache misses overlap.
template <std::int64_t width>
void copy_elements(const std::byte* source, Offsets offsets, std::byte* target) {
  constexpr std::int64_t group = 8;
  std::int64_t done = 0;
  for (; done + group <= std::ssize(offsets); done += group) {
    std::array<std::byte, group * width> held;
    for (std::int64_t i = 0; i < group; ++i)
      std::memcpy(&held[i * width], source + offsets[done + i] * width, width);
    std::memcpy(target + done * width, held.data(), held.size());
  }
  for (; done < std::ssize(offsets); ++done)
    std::memcpy(target + done * width, source + offsets[done] * width, width);
}

/// Copies the elements at `offsets` side by side. Each fixed width compiles to a single move.
auto copier_of(DType dtype) {
  static constexpr std::array by_width{copy_elements<1>, copy_elements<2>, copy_elements<4>,
                                       copy_elements<8>, copy_elements<16>};
  return by_width[std::countr_zero(static_cast<unsigned>(byte_size(dtype)))];
}

/// A copy of `x` in `dtype`, after update(element, value) for each place in turn.
template <class Update>
Tensor updated(const Tensor& x, const Places& places, const Tensor& values, DType dtype,
               const Update& update) {
  const std::int64_t width = byte_size(dtype);
  Reader reader(broadcast_view(values, places.shape), dtype);
  return Tensor::written(dtype, x.shape(), [&](std::byte* target) {
    Reader(x, dtype).read_into(target, x.size());
    each_block(places, dense_strides(x.shape()), 0, element_count(places.shape),
               [&](Offsets offsets) {
                 const std::byte* value = reader.next(std::ssize(offsets));
                 for (const std::int64_t offset : offsets) {
                   update(target + offset * width, value);
                   value += width;
                 }
               });
  });
}

template <ComputeType T, class Combine>
Tensor combined(const Tensor& x, const Places& places, const Tensor& values, Combine combine) {
  const auto update = [&](std::byte* element, const std::byte* value) {
    T& total = *reinterpret_cast<T*>(element);
    total = combine(total, *reinterpret_cast<const T*>(value));
  };
  return to(updated(x, places, values, dtype_of<T>, update), x.dtype());
}

Tensor sums_at(const Tensor& x, const Places& places, const Tensor& values) {
  if (is_complex(x.dtype())) return combined<Complex>(x, places, values, std::plus{});
  if (is_floating(x.dtype())) return combined<double>(x, places, values, std::plus{});
  return combined<std::uint64_t>(x, places, values, std::plus{});
}

/// Which of the writes to a tensor of this shape no later one overwrites.
Tensor lasting_writes(const Shape& shape, const Places& places) {
  const Tensor turns = numbered(places.shape);
  return eq(read_at(write_at(zeros(shape, DType::i64), places, turns), places), turns);
}

Rule write_rule(const Places& places) {
  return {.reverse =
              [places](const Saved&, std::size_t input, const Tensor& g) {
                if (input == 0) return write_at(g, places, 0);
                return where(lasting_writes(g.shape(), places), read_at(g, places), 0);
              },
          .forward =
              [places](const Saved& s, std::size_t input, const Tensor& t) {
                if (input == 0) return write_at(t, places, 0);
                return write_at(zeros_like(s.output), places, t);
              }};
}

}  // namespace

Places Places::corner(const Shape& shape) {
  Places places{shape, {}};
  const Tensor counting =
      numbered({places.is_empty() || shape.empty() ? 0 : std::ranges::max(shape)});
  places.coordinates.assign(shape.size(), counting);
  if (places.is_empty()) return places;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    places.redirect(axis, counting.strided({shape[axis]}, {1}));
  }
  return places;
}

void Places::redirect(std::size_t axis, const Tensor& positions) {
  Shape sizes(shape.size(), 1);
  sizes[axis] = shape[axis] = positions.size();
  coordinates[axis] = positions.strided(sizes, Shape(shape.size(), positions.strides().front()));
}

bool Places::is_empty() const { return std::ranges::count(shape, 0) > 0; }

Tensor numbered(const Shape& shape) {
  return tabulate_positions(element_count(shape), std::identity{})
      .strided(shape, dense_strides(shape));
}

Tensor checked_positions(const Call& call, const Tensor& index, std::int64_t size,
                         Negatives negatives) {
  if (is_within(index, size)) return index;
  const std::int64_t lowest = negatives == Negatives::wrapped ? -size : 0;
  return Tensor::written(DType::i64, index.shape(), [&](std::byte* target) {
    Reader(index, DType::i64).read_into(target, index.size());
    for (std::int64_t& at : std::span(reinterpret_cast<std::int64_t*>(target), index.size())) {
      if (at < lowest || at >= size) {
        call.refuse(fmt::format("index {} is out of range for an axis of size {}", at, size));
      }
      if (at < 0) at += size;
    }
  });
}

void require_positions_dtype(const Call& call, const Tensor& index) {
  if (index.dtype() == DType::i64 || index.dtype() == DType::i32) return;
  call.refuse(fmt::format("positions must be i64 or i32, not {}", name(index.dtype())));
}

DType accumulating_dtype(DType dtype) {
  return is_inexact(dtype) ? promote(dtype, DType::f64) : dtype;
}

Tensor read_at(const Tensor& x, const Places& places) {
  const std::int64_t width = byte_size(x.dtype());
  Tensor y = Tensor::written(x.dtype(), places.shape, [&](std::byte* target) {
    in_parallel(element_count(places.shape), 1, [&](std::int64_t begin, std::int64_t end) {
      std::byte* next = target + begin * width;
      each_block(places, x.strides(), begin, end, [&](Offsets offsets) {
        copier_of(x.dtype())(x.data(), offsets, next);
        next += std::ssize(offsets) * width;
      });
    });
  });
  if (!x.is_traced()) return y;
  return record(y, {x},
                linear_rule([places](const Tensor& t) { return read_at(t, places); },
                            [places, shape = x.shape()](const Tensor& g) {
                              return add_at(zeros(shape, g.dtype()), places, g);
                            }));
}

Tensor write_at(const Tensor& x, const Places& places, const Operand& values) {
  const Tensor source = to(values.tensor(), x.dtype());
  const auto overwrite = [width = byte_size(x.dtype())](std::byte* element,
                                                        const std::byte* value) {
    std::memcpy(element, value, width);
  };
  return record(updated(x, places, source, x.dtype(), overwrite), {x, source}, write_rule(places));
}

Tensor add_at(const Tensor& x, const Places& places, const Operand& values) {
  const Rule rule{
      .reverse = [places](const Saved&, std::size_t input,
                          const Tensor& g) { return input == 0 ? g : read_at(g, places); },
      .forward =
          [places](const Saved& s, std::size_t input, const Tensor& t) {
            return input == 0 ? t : add_at(zeros_like(s.output), places, t);
          }};
  return record(sums_at(x, places, values.tensor()), {x, values.tensor()}, rule);
}

Tensor extreme_at(const Tensor& x, const Places& places, const Tensor& values, Extreme extreme) {
  const auto better = [extreme](auto best, auto value) {
    const bool wins = extreme == Extreme::largest ? value > best : value < best;
    return wins || std::isnan(value) ? value : best;
  };
  if (is_floating(x.dtype())) return combined<double>(x, places, values, better);
  return combined<std::int64_t>(x, places, values, better);
}

}  // namespace assay::engine
