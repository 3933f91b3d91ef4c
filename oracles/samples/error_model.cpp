#include "assay/oracles/samples/error_model.hpp"

#include <algorithm>
#include <cmath>

namespace assay::oracles {
namespace {

/// The root mean square of a rounding's relative error, in roundoffs.
constexpr double usual_rounding = 0.43;
/// Each element may be this many deviations out. Student's t with 16 samples passes it once in 4e7.
constexpr double element_deviations = 10;

double squared(double x) { return x * x; }

/// What underflow may cost. With the range of f32 or more, hardware may flush subnormals.
double quantum_of(const FloatFormat& format) {
  return format.min_exponent <= -126 ? format.smallest_normal() : format.smallest_subnormal();
}

/// In the fnuz formats and e8m0 the exponents are symmetric, since none is kept for infinity.
bool overflows_to_nan(const FloatFormat& format) {
  return format.lacks_infinity || format.min_exponent == -format.max_exponent;
}

enum NonFinite : std::uint8_t { above = 1, below = 2, not_a_number = 4, any_non_finite = 7 };

std::uint8_t kind_of(double x) {
  return std::isnan(x) ? not_a_number : x == HUGE_VAL ? above : x == -HUGE_VAL ? below : 0;
}

}  // namespace

Reader reader_of(const Array& array) {
  return [array](std::size_t first, std::span<double> values) { array.read(first, values); };
}

struct ErrorModel::Stretch {
  std::size_t first;
  std::span<const double> truth;
  /// How many are in the format's range. The others count as 0 below, and in no sum.
  double judged;
  std::array<double, stretch> is_judged, scaled, variance, squared_limit, spare;

  std::size_t size() const { return truth.size(); }
  std::span<double> read(const Reader& reader) {
    reader(first, {spare.data(), size()});
    return {spare.data(), size()};
  }
};

ErrorModel::ErrorModel(Array truth, std::optional<Array> own, const ErrorRules& rules)
    : truth_(std::move(truth)), own_(std::move(own)), rules_(rules) {
  const double largest = rules.format.largest();
  double top = 0;
  for_each_stretch(truth_, [&](std::size_t, std::span<const double> values) {
    double most = 0;
#pragma omp simd reduction(max : most)
    for (std::size_t i = 0; i < values.size(); ++i)
      most = std::max(most, std::abs(values[i]) <= largest ? std::abs(values[i]) : 0);
    top = std::max(top, most);
  });
  const double floor = std::max(rules.floor, quantum_of(rules.format) / 2);
  unit_ = std::max({top * rules.format.unit_roundoff(), floor, 1e-300});
  floor_ = squared(std::max(floor / unit_, 1e-140));
  pool();
}

template <class Visit>
void ErrorModel::visit(const Visit& each) const {
  const FloatFormat& format = rules_.format;
  // Library functions in f32 and f64 err by a few roundings.
  const double rounding = usual_rounding * format.unit_roundoff() * (format.digits >= 24 ? 4 : 1);
  const double largest = format.largest(), per_unit = 1 / unit_, floor = floor_;
  Stretch part;
  const auto raise = [&](const std::vector<Coarse>& sums, double weight) {
    if (sums.empty()) return;
    for (std::size_t i = 0; i < part.size(); ++i)
      part.variance[i] = std::max(part.variance[i], sums[part.first + i].value() * weight + floor);
  };
  for_each_stretch(truth_, [&](std::size_t first, std::span<const double> truth) {
    part.first = first;
    part.truth = truth;
    double judged = 0;
#pragma omp simd reduction(+ : judged)
    for (std::size_t i = 0; i < truth.size(); ++i) {
      const bool is_judged = std::abs(truth[i]) <= largest;
      judged += part.is_judged[i] = is_judged ? 1 : 0;
      part.scaled[i] = is_judged ? truth[i] * per_unit : 0;
      part.variance[i] = squared(part.scaled[i] * rounding) + floor;
    }
    part.judged = judged;
    raise(squares_, 1 / static_cast<double>(std::max<std::size_t>(samples_.size(), 1)));
    raise(terms_, squared(usual_rounding * rules_.term_roundoff) / std::max(term_samples_, 1));
    each(part);
  });
}

void ErrorModel::pool() {
  double judged = 0, total = 0, weighted = 0, power = 0;
  std::vector<double> some;
  const std::size_t step = truth_.count() / 128 | 1;
  visit([&](const Stretch& part) {
    judged += part.judged;
#pragma omp simd reduction(+ : total, weighted, power)
    for (std::size_t i = 0; i < part.size(); ++i) {
      total += part.variance[i] * part.is_judged[i];
      weighted += part.variance[i] * squared(part.scaled[i]);
      power += squared(part.scaled[i]);
    }
    for (std::size_t i = (step - part.first % step) % step; i < part.size(); i += step) {
      if (rules_.mixes && part.scaled[i] != 0) some.push_back(part.variance[i]);
    }
  });
  judged_ = static_cast<std::size_t>(judged);
  pooled_ = total / std::max(judged, 1.0);
  power_ = power;
  size_ = std::sqrt(power / std::max(judged, 1.0));
  chance_bias_ = as_bias(std::sqrt(weighted));
  const auto middle = some.begin() + std::ssize(some) / 2;
  std::ranges::nth_element(some, middle);
  typical_ = some.empty() ? 0 : *middle;
}

void ErrorModel::add_sample(const Array& sample) {
  squares_.resize(truth_.count());
  const Reader reader = reader_of(sample);
  const double per_unit = 1 / unit_;
  double power = 0, product = 0, rare = 0;
  visit([&](Stretch& part) {
    const std::span<const double> values = part.read(reader);
    Coarse* squares = &squares_[part.first];
#pragma omp simd reduction(+ : power, product, rare)
    for (std::size_t i = 0; i < part.size(); ++i) {
      const double raw = (values[i] - part.truth[i]) * per_unit;
      const double error = std::abs(raw) < 1e140 ? raw : 0;
      rare += error == raw ? 0 : part.is_judged[i];
      squares[i] = Coarse(squares[i].value() + squared(error));
      power += squared(error) * part.is_judged[i];
      product += error * part.scaled[i];
    }
  });
  if (rare > 0) allow_non_finite(&sample);
  samples_.push_back(
      {as_bias(product), std::sqrt(power / std::max(static_cast<double>(judged_), 1.0))});
  pool();
}

void ErrorModel::add_terms(const Array& terms) {
  terms_.resize(truth_.count());
  ++term_samples_;
  for_each_stretch(terms, [&](std::size_t first, std::span<const double> values) {
    for (std::size_t i = 0; i < values.size(); ++i) {
      const double term = values[i] / unit_;
      Coarse& sum = terms_[first + i];
      sum = Coarse(sum.value() + (std::abs(term) < 1e140 ? squared(term) : 0));
    }
  });
  pool();
}

void ErrorModel::allow_non_finite(const Array* sample) {
  if (sample == nullptr) return non_finite_.assign(truth_.count(), any_non_finite);
  for_each_stretch(*sample, [&](std::size_t first, std::span<const double> values) {
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (std::isfinite(values[i])) continue;
      non_finite_.resize(truth_.count());
      non_finite_[first + i] |= rules_.confuses_non_finite ? +any_non_finite : kind_of(values[i]);
    }
  });
}

/// A right kernel may group its terms otherwise, and so err where the reference happens not to. So
/// an element borrows from the whole result's deviation, but only so many times its own: a huge
/// element excuses no small one. What the reference itself errs by may be borrowed too.
void ErrorModel::add_limits(Stretch& part) const {
  const double per_unit = 1 / unit_, most = squared(rules_.borrowing);
  const double pooled = most > 0 ? pooled_ : 0, typical = typical_, floor = floor_;
  const double* own = own_ ? part.read(reader_of(*own_)).data() : part.truth.data();
  for (std::size_t i = 0; i < part.size(); ++i) {
    const double own_error = squared((own[i] - part.truth[i]) * per_unit);
    const double wanted = std::max(most * (std::max(part.variance[i], typical) - floor) + floor,
                                   own_error < 1e280 ? own_error : 0);
    part.squared_limit[i] =
        squared(element_deviations) * (part.variance[i] + std::min(pooled, wanted));
  }
}

ErrorModel::Jumps ErrorModel::add_jumps(const Array& sample, double width) {
  Jumps jumps;
  visit([&](Stretch& part) {
    add_limits(part);
    const std::span<const double> values = part.read(reader_of(sample));
    for (std::size_t i = 0; i < part.size(); ++i) {
      const double move = std::abs(values[i] - part.truth[i]) / unit_;
      if (!(move < 1e140) ||
          squared(move) <= squared(4 * width / element_deviations) * part.squared_limit[i])
        continue;
      leeway_.resize(truth_.count());
      Coarse& leeway = leeway_[part.first + i];
      jumps.fresh += leeway.bits == 0 ? 1 : 0;
      jumps.largest = std::max(jumps.largest, move);
      leeway = Coarse(std::max(leeway.value(), 2 * move));
    }
  });
  return jumps;
}

void ErrorModel::level_jumps(double largest) {
  for (Coarse& leeway : leeway_) {
    if (leeway.bits != 0) leeway = Coarse(std::max(leeway.value(), 2 * largest));
  }
}

/// Where the truth is out of range or the answer is not finite. An overflow admits its infinity,
/// the largest number, and what is near the truth.
double ErrorModel::rare_error(const Stretch& part, std::size_t i, double given,
                              Misfit& misfit) const {
  const double truth = part.truth[i], largest = rules_.format.largest();
  if (std::isnan(truth)) return 0;
  if (std::isinf(truth)) return given == truth || !rules_.holds_infinities ? 0 : HUGE_VAL;
  const double room =
      std::max(std::sqrt(part.squared_limit[i]) * unit_,
               part.is_judged[i] > 0 ? 0 : largest * 4 * rules_.format.unit_roundoff());
  const bool may_overflow = std::abs(truth) + room > largest;
  if (may_overflow && (std::isnan(given) ? overflows_to_nan(rules_.format)
                                         : given * truth > 0 && std::abs(given) + room >= largest))
    return 0;
  if (std::isfinite(given)) return (given - truth) / unit_;
  if (non_finite_.empty() || (non_finite_[part.first + i] & kind_of(given)) == 0) return HUGE_VAL;
  ++misfit.excused;
  return 0;
}

Misfit ErrorModel::measure(const Reader& given, std::uint8_t* flags) const {
  Misfit misfit;
  const double per_unit = 1 / unit_;
  double worst = -1, power = 0, product = 0, count = 0;
  std::array<double, stretch> errors, ratios;
  visit([&](Stretch& part) {
    add_limits(part);
    const std::span<const double> values = part.read(given);
    double rare = static_cast<double>(part.size()) - part.judged, most = 0;
#pragma omp simd reduction(+ : rare)
    for (std::size_t i = 0; i < part.size(); ++i) {
      errors[i] = (values[i] - part.truth[i]) * per_unit;
      rare += std::abs(values[i]) < HUGE_VAL ? 0 : 1;
    }
    for (std::size_t i = 0; rare > 0 && i < part.size(); ++i) {
      if (part.is_judged[i] == 0 || !std::isfinite(values[i]))
        errors[i] = rare_error(part, i, values[i], misfit);
    }
    for (std::size_t i = 0; !leeway_.empty() && i < part.size(); ++i) {
      errors[i] = std::copysign(
          std::max(std::abs(errors[i]) - leeway_[part.first + i].value(), 0.0), errors[i]);
    }
#pragma omp simd reduction(+ : power, product, count) reduction(max : most)
    for (std::size_t i = 0; i < part.size(); ++i) {
      ratios[i] = squared(errors[i]) / part.squared_limit[i];
      most = std::max(most, ratios[i]);
      count += ratios[i] > 1 ? 1 : 0;
      const double error = part.is_judged[i] > 0 && std::abs(errors[i]) < 1e140 ? errors[i] : 0;
      power += squared(error);
      product += error * part.scaled[i];
    }
    for (std::size_t i = 0; flags != nullptr && i < part.size(); ++i)
      flags[part.first + i] = ratios[i] > 1 ? 1 : 0;
    if (most <= worst) return;
    const std::size_t place = std::ranges::find(ratios, most) - ratios.begin();
    worst = most;
    misfit.index = part.first + place;
    misfit.allowance = std::sqrt(part.squared_limit[place]) * unit_;
  });
  misfit.count = static_cast<std::size_t>(count);
  misfit.excess = std::sqrt(std::max(worst, 0.0));
  misfit.seen = {as_bias(product),
                 std::sqrt(power / std::max(static_cast<double>(judged_), 1.0)) * unit_};
  misfit.limits = limits();
  if (judged_ < fewest_distinct_elements) return misfit;
  const double spread = misfit.seen.root_mean_square / misfit.limits.root_mean_square;
  const double bias = std::abs(misfit.seen.bias) / misfit.limits.bias;
  if (misfit.excess <= 1 && std::max(spread, bias) > misfit.excess)
    misfit.test = bias > spread || bias > 1 ? Misfit::Test::bias : Misfit::Test::spread;
  misfit.excess = std::max({misfit.excess, spread, bias});
  return misfit;
}

Moments ErrorModel::limits() const {
  // A shared lean and chance are independent, so they add as squares.
  const double least_bias =
      std::hypot(rules_.least_bias / rules_.strictness.deviations, chance_bias_);
  const Moments found = limits_of(samples_, 0, {least_bias, std::sqrt(pooled_)}, rules_.strictness);
  return {found.bias, found.root_mean_square * unit_};
}

std::vector<std::uint8_t> ErrorModel::outside(const Reader& given) const {
  std::vector<std::uint8_t> flags(truth_.count());
  measure(given, flags.data());
  return flags;
}

double ErrorModel::drift(const Reader& given) const {
  double sum = 0, room = 0;
  visit([&](Stretch& part) {
    const std::span<const double> values = part.read(given);
    for (std::size_t i = 0; i < part.size(); ++i) {
      if (part.is_judged[i] == 0 || !std::isfinite(values[i])) continue;
      sum += (values[i] - part.truth[i]) / unit_;
      room += 4 * std::sqrt(part.variance[i]);
    }
  });
  return room > 0 ? std::abs(sum) / room : 0;
}

}  // namespace assay::oracles
