#include "assay/properties/generate/values.hpp"

#include <algorithm>
#include <functional>
#include <limits>

namespace assay::properties {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

template <class T>
using Source = std::function<T()>;

double into(Domain domain, double x) {
  switch (domain) {
    case Domain::positive: return std::abs(x);
    case Domain::above_minus_one: return x > -1 ? x : -x;
    case Domain::above_one: return 1 + std::abs(x);
    case Domain::within_one: return std::abs(x) <= 1 ? x : 1 / x;
    case Domain::zero_to_one: return std::abs(into(Domain::within_one, x));
    default: return x;
  }
}

/// Where squares, exponentials and sums begin to overflow or underflow.
double draw_limit(Random& random, const FloatFormat& format) {
  const double largest = format.largest();
  return random.pick({largest, largest, std::sqrt(largest), std::log(largest),
                      format.smallest_normal(), std::sqrt(format.smallest_normal()),
                      -std::log(format.smallest_normal()), 1 / format.unit_roundoff()});
}

double near(Random& random, double limit, const FloatFormat& format) {
  const double factor =
      random.pick({1.0, random.uniform(0.5, 1), random.uniform(0.98, 1.02), random.uniform(1, 2)});
  return std::min(limit * factor, format.largest());
}

Source<std::int64_t> small_integers(Random& random) {
  // Terms of one sign make a sum grow, which is what stalls a narrow accumulator.
  const auto [low, high] =
      random.pick<std::pair<int, int>>({{-3, 3}, {-2, 2}, {-8, 8}, {0, 2}, {1, 3}, {1, 1}});
  return [&random, low = low, high = high] { return random.between(low, high); };
}

Source<double> real_source(Random& random, const Swarm& swarm, const FloatFormat& format) {
  if (swarm.small_integers &&
      (swarm.scale >= Scale::lengthy ? random.chance(0.9) : random.chance(0.8))) {
    const double unit = swarm.scale < Scale::lengthy && random.chance(0.2) ? 0.5 : 1;
    return [unit, whole = small_integers(random)] { return unit * static_cast<double>(whole()); };
  }
  if (swarm.spread_exponents && random.chance(0.7)) {
    const int reach =
        random.chance(0.5) ? format.max_exponent : std::min(format.digits, format.max_exponent);
    return [&random, reach] {
      const double significand = random.sign() * (random.chance(0.2) ? 1 : random.uniform(1, 1.99));
      return std::ldexp(significand, static_cast<int>(random.between(-reach, reach)));
    };
  }
  if (swarm.large_offset && random.chance(0.7)) {
    const double offset = std::ldexp(
        random.sign(), static_cast<int>(random.between(format.digits / 3, format.digits - 3)));
    return [&random, offset] { return offset + 2 * random.normal(); };
  }
  if (swarm.near_limits && random.chance(0.5)) {
    const double limit = draw_limit(random, format);
    const double sign = random.pick({1, -1, 0});
    return [=, &random] {
      const double magnitude = near(random, limit, format);
      return magnitude * (sign == 0 ? random.sign() : sign);
    };
  }
  const double scale = swarm.scale == Scale::row ? 1 : random.pick({1.0, 1.0, 1.0, 2.0, 0.1, 10.0});
  return [&random, scale] { return scale * random.normal(); };
}

Source<std::int64_t> integer_source(Random& random, const Swarm& swarm, DType dtype) {
  const IntegerRange range = integer_range(dtype);
  if (dtype == DType::boolean) {
    return [&random, share = random.pick({0.5, 0.5, 0.5, 0.05, 0.95})] {
      return random.chance(share) ? 1 : 0;
    };
  }
  if (swarm.near_limits && random.chance(0.7)) {
    return [&random, range] {
      return random.pick<std::int64_t>({range.lowest, range.lowest, range.lowest + 1, -1, -1, 1, 2,
                                        range.highest - 1, range.highest});
    };
  }
  if (swarm.spread_exponents && random.chance(0.7)) {
    return [&random, range, bits = 8 * byte_size(dtype)] {
      const std::int64_t anywhere = random.between(range.lowest, range.highest);
      return anywhere >> random.between(0, bits - 2);
    };
  }
  if (swarm.small_integers) return small_integers(random);
  return [&random, low = std::max<std::int64_t>(range.lowest, -20)] {
    return random.between(low, 20);
  };
}

std::vector<Number> draw_integers(Random& random, const Swarm& swarm, DType dtype,
                                  std::int64_t count) {
  const Source<std::int64_t> source = integer_source(random, swarm, dtype);
  // A divisor needs every element to be non-zero, which chance alone seldom gives.
  const bool avoids_zero = dtype != DType::boolean && random.chance(0.5);
  std::vector<Number> values(count);
  for (Number& value : values) {
    value = nearest(dtype, source());
    if (avoids_zero && as_double(value) == 0) value = std::int64_t{1};
  }
  return values;
}

/// Overwrites one or two elements, or now and then a good share of them.
template <class T, class Special>
void sprinkle(Random& random, std::vector<T>& values, const Special& special) {
  if (values.empty() || random.chance(0.25)) return;
  const std::int64_t count =
      random.chance(0.2) ? (std::ssize(values) + 1) / 2 : random.between(1, 2);
  for (std::int64_t i = 0; i < count; ++i) {
    const T value = special();
    values[random.below(values.size())] = value;
  }
}

/// Far enough past the range of exp that an operand halved or doubled still is, and yet apart by
/// little, so that a softmax of them has shares.
void move_past_exp(Random& random, std::vector<double>& values, const FloatFormat& format,
                   double sign) {
  const double offset = sign * random.uniform(2.5, 4) * std::log(format.largest());
  for (double& value : values) value += offset;
}

/// In the body of a vector and in its tail, and far enough apart that some rows have none.
void plant(Random& random, std::vector<Number>& values, DType dtype, Obvious kind) {
  if (values.empty() || kind == Obvious::none || kind > Obvious::ties) return;
  if (!is_inexact(dtype) && kind < Obvious::zeros) return;
  const auto is_less = [](const Number& a, const Number& b) { return as_double(a) < as_double(b); };
  const std::array special{std::numeric_limits<double>::quiet_NaN(), infinity, -infinity, 0.0};
  const Number largest = std::ranges::max(values, is_less),
               least = std::ranges::min(values, is_less);
  const std::size_t step = kind == Obvious::ties ? 2 : random.between(3, 9);
  for (std::size_t i = 0; i < values.size(); ++i) {
    const bool is_chosen =
        (i == 0 && kind == Obvious::ties) || i + 1 == values.size() || random.below(step) == 0;
    if (!is_chosen) continue;
    values[i] = kind != Obvious::ties ? nearest(dtype, special[static_cast<std::size_t>(kind) - 1])
                : i == 0 || i + 1 == values.size() || random.chance(0.5) ? largest
                                                                         : least;
  }
}

std::vector<double> draw_reals(Random& random, const Swarm& swarm, const FloatFormat& format,
                               std::int64_t count, Domain domain) {
  const Source<double> source = real_source(random, swarm, format);
  if (swarm.one_sign && domain == Domain::everywhere) domain = Domain::positive;
  if (swarm.scale != Scale::row && random.chance(0.05)) domain = Domain::everywhere;
  std::vector<double> values(count);
  for (double& value : values) value = into(domain, source());
  if (swarm.obvious > Obvious::ties) {
    move_past_exp(random, values, format, swarm.obvious == Obvious::above_exp ? 1 : -1);
    return values;
  }
  const auto signed_as_drawn = [&](double magnitude) { return magnitude * random.sign(); };
  if (swarm.near_limits) {
    sprinkle(random, values,
             [&] { return signed_as_drawn(near(random, draw_limit(random, format), format)); });
  }
  if (swarm.tiny_terms && !values.empty()) {
    const auto exponent =
        static_cast<int>(random.between(format.min_exponent - 2, format.min_exponent / 2 - 1));
    values[random.below(values.size())] = into(domain, std::ldexp(random.uniform(-1, 1), exponent));
  }
  if (swarm.subnormals) {
    sprinkle(random, values, [&] {
      return signed_as_drawn(
          random.pick({format.smallest_subnormal(), format.smallest_normal() * random.fraction()}));
    });
  }
  if (swarm.non_finite) {
    sprinkle(random, values, [&] {
      return random.pick({infinity, -infinity, std::numeric_limits<double>::quiet_NaN()});
    });
  }
  // Rules often treat one zero with care, and not two.
  for (int round = 0; swarm.zeros && round < (swarm.ties ? 3 : 1); ++round)
    sprinkle(random, values, [&] { return random.pick({0.0, 0.0, 0.0, -0.0}); });
  return values;
}

std::vector<Number> draw_inexact(Random& random, const Swarm& swarm, DType dtype,
                                 std::int64_t count, Domain domain) {
  const FloatFormat format = float_format(dtype);
  const std::vector<double> re =
      draw_reals(random, swarm, format, count, is_complex(dtype) ? Domain::everywhere : domain);
  std::vector<double> im(count);
  if (is_complex(dtype) && random.chance(0.93))
    im = draw_reals(random, swarm, format, count, Domain::everywhere);
  std::vector<Number> values(count);
  for (std::int64_t i = 0; i < count; ++i) values[i] = nearest(dtype, std::complex(re[i], im[i]));
  return values;
}

void tie(Random& random, std::vector<Number>& values, DType dtype,
         std::span<const Number> earlier) {
  if (values.empty()) return;
  if (random.chance(0.15)) std::ranges::fill(values, Number(values.front()));
  sprinkle(random, values, [&] { return random.pick(values); });
  if (earlier.empty()) return;
  // Operands of one shape meet at equal positions.
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (random.chance(0.5))
      values[i] =
          nearest(dtype, earlier.size() == values.size() ? earlier[i] : random.pick(earlier));
  }
}

}  // namespace

std::vector<Number> draw_values(Random& random, const Swarm& swarm, DType dtype, std::int64_t count,
                                Domain domain, std::span<const Number> earlier) {
  std::vector<Number> values = is_inexact(dtype) ? draw_inexact(random, swarm, dtype, count, domain)
                                                 : draw_integers(random, swarm, dtype, count);
  plant(random, values, dtype, swarm.obvious);
  if (swarm.ties) tie(random, values, dtype, earlier);
  return values;
}

std::vector<Number> with_masks(Random& random, std::vector<Number> scores, DType dtype) {
  if (!is_floating(dtype) || scores.size() < 2) return scores;
  const double largest = float_format(dtype).largest();
  const double power =
      std::min(std::pow(10.0, random.between(4, 12)), largest * random.uniform(0.2, 1));
  const Number mask = nearest(dtype, -random.pick({power, power, largest, infinity}));
  const double share = random.pick({0.0, 0.2, 0.4});
  scores[random.below(scores.size())] = mask;
  for (Number& score : scores) {
    if (random.chance(share)) score = mask;
  }
  return scores;
}

std::vector<Number> hermitian(std::vector<Number> values, std::int64_t n) {
  for (std::int64_t place = 0; place < std::ssize(values); ++place) {
    const std::int64_t above = place % n - place / n % n;
    if (above == 0) values[place] = as_double(values[place]);
    if (above > 0) values[place] = std::conj(as_complex(values[place + above * (n - 1)]));
  }
  return values;
}

std::vector<Number> draw_direction(Random& random, const Swarm& swarm, DType dtype,
                                   std::int64_t count) {
  const Swarm plain{
      .scale = swarm.scale, .small_integers = swarm.small_integers, .one_sign = swarm.one_sign};
  return draw_values(random, plain, dtype, count, Domain::everywhere);
}

}  // namespace assay::properties
