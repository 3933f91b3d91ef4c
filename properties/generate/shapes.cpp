#include "assay/properties/generate/shapes.hpp"

#include <algorithm>

#include "assay/properties/generate/arrangement.hpp"

namespace assay::properties {
namespace {

std::int64_t draw_long_size(Random& random, Scale scale) {
  switch (scale) {
    case Scale::block: return random.pick({5, 8, 9, 16, 17, 24, 33});
    case Scale::row: return random.chance(0.3) ? 512 : random.between(513, 640);
    case Scale::lengthy:
      return random.pick({256, 512, 1024, 2048}) +
             random.pick<std::int64_t>({0, 1, random.between(2, 255)});
    // libtorch splits work among threads from 32768 elements on.
    case Scale::threaded: return random.between(32769, 70000);
    default:
      return random.chance(0.3) ? random.between(5, 70)
                                : random.pick({8, 16, 17, 32, 33, 64, 67, 67});
  }
}

/// What the short axes beside a long one may multiply it by.
std::int64_t usual_limit(Scale scale) {
  switch (scale) {
    case Scale::block: return 1200;
    case Scale::row: return 1100;
    case Scale::lengthy: return 4700;
    case Scale::threaded: return 70000;
    default: return 210;
  }
}

void cut_down(Shape& shape, std::int64_t usual, std::int64_t most) {
  const auto shortest_first = [](std::int64_t size) { return size > 1 ? size : INT64_MAX; };
  while (element_count(shape) > usual) --*std::ranges::min_element(shape, {}, shortest_first);
  while (element_count(shape) > most) {
    std::int64_t& longest = *std::ranges::max_element(shape);
    longest = std::max<std::int64_t>(1, longest * most / element_count(shape));
  }
}

/// Rows as wide as models have them, or more rows than a grid or a short index counts.
Shape draw_model_shape(Random& random, std::int64_t min_rank, std::int64_t max_rank,
                       std::int64_t most) {
  const bool is_tall = random.chance(0.3);
  const std::int64_t width = is_tall ? random.pick({2, 3, 8, 32}) : random.pick({768, 4096, 32000});
  const std::int64_t rows =
      is_tall ? random.between(32769, 33000) : most / width - random.between(0, 1);
  Shape shape(std::clamp<std::int64_t>(2, min_rank, max_rank), 1);
  if (!shape.empty()) shape.back() = width;
  if (!shape.empty()) shape.end()[shape.size() > 1 ? -2 : -1] *= std::max<std::int64_t>(rows, 1);
  while (element_count(shape) > most && shape.back() > 2) shape.back() /= 2;
  cut_down(shape, INT64_MAX, most);
  return shape;
}

}  // namespace

std::int64_t draw_small_size(Random& random, const Swarm& swarm) {
  if (swarm.empty_axes && random.chance(0.3)) return 0;
  return swarm.common_size > 0 ? swarm.common_size : random.pick({1, 2, 2, 2, 3, 3, 4});
}

Shape draw_shape(Random& random, const Swarm& swarm, std::int64_t min_rank, std::int64_t max_rank,
                 std::int64_t most) {
  if (swarm.scale == Scale::model) return draw_model_shape(random, min_rank, max_rank, most);
  const std::size_t long_axes = swarm.scale == Scale::tiny    ? 0
                                : swarm.scale == Scale::block ? 2
                                                              : 1;
  const std::int64_t rank =
      std::max<std::int64_t>(random.pick({0, 1, 1, 1, 2, 2, 2, 2, 3, 3, 4}),
                             swarm.empty_batch ? 2 : static_cast<std::int64_t>(long_axes));
  Shape shape(std::clamp(rank + (swarm.permutations && rank < 3 ? 2 : 0), min_rank, max_rank));
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    shape[axis] =
        axis < long_axes ? draw_long_size(random, swarm.scale) : draw_small_size(random, swarm);
  }
  if (shape.size() > 1 && long_axes != 1 && random.chance(0.25)) shape[1] = shape[0];
  random.shuffle(shape);
  if (swarm.scale == Scale::row && !shape.empty())
    std::iter_swap(std::ranges::max_element(shape), shape.end() - 1);
  if (swarm.empty_batch && !shape.empty()) shape.front() = 0;
  cut_down(shape, usual_limit(swarm.scale), most);
  return shape;
}

Shape draw_narrower_shape(Random& random, const Shape& shape) {
  Shape narrower(shape.begin() + (random.chance(0.5) ? random.between(0, std::ssize(shape)) : 0),
                 shape.end());
  for (std::int64_t& size : narrower) {
    if (random.chance(0.35)) size = 1;
  }
  return narrower;
}

Shape draw_wider_shape(Random& random, const Swarm& swarm, const Shape& shape) {
  Shape wider = shape;
  for (std::int64_t& size : wider) {
    if (size == 1 && element_count(wider) < 200 && random.chance(0.6))
      size = draw_small_size(random, swarm);
  }
  if (wider.size() < 4 && element_count(wider) < 200 && random.chance(0.4)) {
    wider.insert(wider.begin(), draw_small_size(random, swarm));
  }
  return wider;
}

Layout draw_permuted_layout(Random& random, const Shape& shape) {
  Arrangement arrangement = Arrangement::dense(shape.size());
  auto& axes = arrangement.axes;
  if (shape.size() > 2 && random.chance(0.6)) {
    std::rotate(axes.begin(), axes.end() - 2, axes.end() - 1);
  } else if (shape.size() > 1) {
    std::swap(axes[0], axes[1]);
  }
  return arrangement.layout(shape);
}

Layout draw_layout(Random& random, const Shape& shape) {
  Arrangement arrangement = Arrangement::dense(shape.size());
  auto& axes = arrangement.axes;
  if (random.chance(0.25)) arrangement.offset = random.between(1, 5);
  if (shape.empty()) return arrangement.layout(shape);
  if (shape.size() > 2 && random.chance(0.25)) {
    std::rotate(axes.begin(), axes.end() - 2, axes.end() - 1);  // channels last
  } else if (random.chance(0.55)) {
    random.shuffle(axes);
  }
  if (random.chance(0.35)) axes[random.below(axes.size())].step = random.between(2, 3);
  if (random.chance(0.2)) axes[random.below(axes.size())].padding = 1;
  if (random.chance(0.15)) {
    Arrangement::Axis& repeated = axes[random.below(axes.size())];
    repeated.step = repeated.padding = 0;
  }
  return arrangement.layout(shape);
}

}  // namespace assay::properties
