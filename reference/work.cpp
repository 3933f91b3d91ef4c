#include "assay/reference/work.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <map>

#include "assay/core/equation.hpp"

namespace assay::reference {
namespace {

std::atomic<std::int64_t> limit = 20'000'000;

double from_the_end(const Literal& x, std::size_t place) {
  return place < x.shape.size() ? static_cast<double>(x.shape[x.shape.size() - 1 - place]) : 1;
}

double size_of(const Literal& x) { return static_cast<double>(x.size()); }

using Operands = std::vector<const Literal*>;

/// The elements that the operands broadcast to, without their last `core` axes.
double broadcast_count(std::span<const Literal* const> operands, std::size_t core = 0) {
  std::size_t rank = 0;
  for (const Literal* x : operands) rank = std::max(rank, x->shape.size());
  double count = 1;
  for (std::size_t place = core; place < rank; ++place) {
    double size = 1;
    for (const Literal* x : operands) size = size == 1 ? from_the_end(*x, place) : size;
    count *= size;
  }
  return count;
}

/// A list's entry for an axis that is counted from the end. A single entry serves every axis.
double entry_for(const Step& step, const char* parameter, std::size_t place, double fallback) {
  if (!step.op->position_of(parameter) || !step.argument(parameter).is<Argument::List>())
    return fallback;
  const Shape entries = step.argument(parameter).as_integers();
  if (entries.empty()) return fallback;
  return static_cast<double>(entries[entries.size() - 1 - place % entries.size()]);
}

/// How many windows of this size fit along an axis.
double windows_along(const Step& step, const Literal& x, std::size_t place, double size,
                     double usual_stride) {
  if (step.argument("padding") == Argument{std::string("same")}) return from_the_end(x, place);
  const double reach = std::max(entry_for(step, "dilation", place, 1), 1.0) * (size - 1) + 1;
  const double room = from_the_end(x, place) - reach +
                      2 * std::min(entry_for(step, "padding", place, 0), reach / 2);
  return room < 0
             ? 0
             : 1 + std::floor(room / std::max(entry_for(step, "stride", place, usual_stride), 1.0));
}

double convolution_work(const Step& step, const Literal& x, const Literal& weight) {
  if (weight.shape.size() < 3 || x.shape.size() + 1 < weight.shape.size() || weight.size() == 0)
    return 0;
  if (step.op->name.starts_with("conv_transpose"))
    return size_of(x) * size_of(weight) / static_cast<double>(weight.shape[0]);
  double places = x.shape.size() == weight.shape.size() ? static_cast<double>(x.shape.front()) : 1;
  for (std::size_t place = 0; place + 2 < weight.shape.size(); ++place)
    places *= windows_along(step, x, place, from_the_end(weight, place), 1);
  return places * size_of(weight);
}

double pooling_work(const Step& step, const Literal& x) {
  const std::string_view op = step.op->name;
  const std::size_t axes = op[op.find("pool") + 4] - '0';
  if (x.shape.size() <= axes || x.size() == 0) return 0;
  double terms = size_of(x);
  for (std::size_t place = 0; place < axes; ++place) {
    const double length = from_the_end(x, place),
                 size = std::max(entry_for(step, "kernel_size", place, 1), 1.0);
    terms *= windows_along(step, x, place, size, size) * std::min(size, length) / length;
  }
  return terms;
}

/// One term for each value of all the labels together.
double einsum_work(const Step& step, const Operands& operands) {
  Shape ranks;
  for (const Literal* x : operands) ranks.push_back(std::ssize(x->shape));
  std::map<int, std::int64_t> sizes;
  try {
    const Equation equation = parse_equation(step.argument("equation").as<std::string>(), ranks);
    for (std::size_t i = 0; i < operands.size(); ++i) {
      for (std::size_t axis = 0; axis < operands[i]->shape.size(); ++axis) {
        std::int64_t& size = sizes.emplace(equation.operands[i][axis], 1).first->second;
        if (size == 1) size = operands[i]->shape[axis];
      }
    }
  } catch (const BadEquation&) {
    return 0;
  }
  double terms = std::max(static_cast<double>(operands.size()) - 1, 1.0);
  for (const auto& [label, size] : sizes) terms *= static_cast<double>(size);
  return terms;
}

/// Where the factors of a product stand among its operands, which is after any addend.
std::size_t first_factor(const Step& step) {
  return step.op->position_of("beta") && step.op->family == Family::products ? 1 : 0;
}

/// Each element of one factor meets a row or a column of the other.
double product_work(const Step& step, const Operands& operands) {
  if (step.op->name == "einsum") return einsum_work(step, operands);
  if (operands.size() < first_factor(step) + 2) return 0;
  const auto factors = std::span(operands).subspan(first_factor(step), 2);
  const Literal &a = *factors[0], &b = *factors[1];
  if (step.op->name == "outer") return size_of(a) * size_of(b);
  return broadcast_count(factors, 2) * from_the_end(a, 1) * from_the_end(a, 0) *
         (b.shape.size() > 1 ? from_the_end(b, 0) : 1);
}

/// A score takes a product for each feature, about 4 scalars of softmax, and one for each output.
double attention_work(const Operands& operands) {
  const Literal &query = *operands[0], &key = *operands[1], &value = *operands[2];
  return broadcast_count(std::span(operands).first(3), 2) * from_the_end(query, 1) *
         from_the_end(key, 1) * (from_the_end(query, 0) + 4 + from_the_end(value, 0));
}

double matrix_work(const Step& step, const Operands& operands) {
  const std::string_view op = step.op->name;
  const Literal& a = *operands.front();
  const double rows = from_the_end(a, 1), n = from_the_end(a, 0);
  if (a.shape.size() < 2 || a.size() == 0) return 0;
  // Larger ones are not modelled, which is said at once.
  if (op == "qr" || op == "eigh" || op == "svd")
    return std::max(rows, n) > 64 ? 0 : 4 * size_of(a) * std::min(rows, n);
  if (rows != n) return 0;
  if (op == "det") return n > 12 ? 0 : size_of(a) / n * std::exp2(n - 1);
  if (op == "cholesky") return size_of(a) * n / 3;
  // The inverse takes 2n³ and its check n³. Each element of the solution takes three more rows.
  if (op == "inv") return 6 * size_of(a) * n;
  const Literal& b = *operands.back();
  const bool has_vectors = b.shape == Shape(a.shape.begin(), a.shape.end() - 1);
  if (has_vectors || b.shape.size() < 2) return 3 * size_of(a) * (n + 1);
  return 3 * broadcast_count(operands, 2) * n * (n * n + from_the_end(b, 0) * from_the_end(b, 1));
}

/// n products for each of the n elements of a line, or for half of them.
double fourier_work(const Step& step, const Literal& x) {
  const std::int64_t rank = std::ssize(x.shape), dim = step.argument("dim").as_integer();
  if (dim < -rank || dim >= rank || x.size() == 0) return 0;
  const auto size = static_cast<double>(x.shape[(dim + rank) % rank]);
  const double n = !step.argument("n").is<None>()
                       ? static_cast<double>(step.argument("n").as_integer())
                   : step.op->name == "irfft" ? 2 * (size - 1)
                                              : size;
  return n < 0 || n > 4096 ? 0 : size_of(x) / size * n * (step.op->name == "rfft" ? n / 2 : n);
}

/// A product for each tap of each element of the result.
double sampling_work(const Step& step, const Operands& operands) {
  const Literal& x = *operands.front();
  if (x.shape.size() < 3 || x.size() == 0) return 0;
  const auto& mode = step.argument("mode").as<std::string>();
  const double taps = mode.starts_with("nearest") ? 1 : mode == "bicubic" ? 4 : 2;
  const auto axes = static_cast<double>(x.shape.size() - 2);
  if (step.op->name == "grid_sample")
    return static_cast<double>(x.shape[1]) * size_of(*operands[1]) / axes * std::pow(taps, axes);
  const Argument& factor = step.argument("scale_factor");
  double terms = static_cast<double>(x.shape[0] * x.shape[1]);
  for (std::size_t place = 0; place + 2 < x.shape.size(); ++place) {
    const double length = entry_for(
        step, "size", place,
        factor.is<Number>() ? from_the_end(x, place) * as_double(factor.as<Number>()) : 0);
    terms *= length >= 1 && length <= (1 << 20) ? length * taps : 0;
  }
  return terms;
}

/// What a step takes beyond reading its operands.
double further_work(const Step& step, const Operands& operands) {
  if (operands.empty()) return 0;
  const std::string_view op = step.op->name;
  const Literal& x = *operands.front();
  if (step.op->family == Family::products) return product_work(step, operands);
  if (step.op->family == Family::sampling) return sampling_work(step, operands);
  if (op.ends_with("fft")) return fourier_work(step, x);
  if (step.op->family == Family::linear_algebra || step.op->family == Family::transforms)
    return matrix_work(step, operands);
  if (op == "linear" || op == "quantized_linear") return size_of(x) * from_the_end(*operands[1], 1);
  if (op == "scaled_mm") return size_of(x) * from_the_end(*operands[1], 0);
  if (op == "scaled_dot_product_attention") return attention_work(operands);
  if (op.starts_with("conv")) return convolution_work(step, x, *operands[1]);
  return step.op->position_of("kernel_size") ? pooling_work(step, x) : 0;
}

struct Work {
  double reading = 0, further = 0;
};

Work work_of(const Step& step, const Lookup& values) {
  Operands operands;
  double largest = 0;
  for (const std::string& name : step.operands()) {
    if (values(name) == nullptr) return {};
    largest = std::max(largest, size_of(*operands.emplace_back(values(name))));
  }
  // A larger result is refused at once, as past the limit of elements.
  if (step.op->traits.elementwise && broadcast_count(operands) <= (1 << 24))
    largest = std::max(largest, broadcast_count(operands));
  return {largest, further_work(step, operands)};
}

}  // namespace

void set_work_limit(std::int64_t scalars) { limit = scalars; }
std::int64_t work_limit() { return limit.load(std::memory_order_relaxed); }

double least_work(const Step& step, const Lookup& values) {
  const auto [reading, further] = work_of(step, values);
  return reading + further;
}

double least_work(const Program& program, std::size_t index, const Lookup& values) {
  if (!program.steps[index].is_derivative()) return least_work(program.steps[index], values);
  std::vector<std::string> varying = program.steps[index].argument("x").names();
  const auto varies = [&](const std::string& name) {
    return std::ranges::count(varying, name) > 0;
  };
  double work = 0;
  for (const std::size_t inner : differentiated_steps(program, index)) {
    const Step& step = program.steps[inner];
    const std::vector<std::string> names = step.operands();
    if (std::ranges::none_of(names, varies)) {
      work += step.is_derivative() ? 0 : least_work(step, values);
      continue;
    }
    if (step.is_derivative()) {
      work += 2 * least_work(program, inner, values);
    } else {
      // A product has one more for each factor that varies.
      const auto factors = std::span(names).subspan(std::min(first_factor(step), names.size()));
      const auto partials =
          std::ranges::count_if(factors.first(std::min<std::size_t>(factors.size(), 2)), varies);
      const auto [reading, further] = work_of(step, values);
      work += 2 * reading + further * static_cast<double>(1 + partials);
    }
    varying.insert(varying.end(), step.results.begin(), step.results.end());
  }
  return work;
}

std::int64_t& total_work() {
  thread_local std::int64_t scalars = 0;
  return scalars;
}

std::int64_t& last_work() {
  thread_local std::int64_t scalars = 0;
  return scalars;
}

}  // namespace assay::reference
