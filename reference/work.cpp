#include "assay/reference/work.hpp"

#include <algorithm>
#include <atomic>

namespace assay::reference {
namespace {

std::atomic<std::int64_t> limit = 20'000'000;

double from_the_end(const Literal& x, std::size_t place) {
  return place < x.shape.size() ? static_cast<double>(x.shape[x.shape.size() - 1 - place]) : 1;
}

double size_of(const Literal& x) { return static_cast<double>(x.size()); }

/// Each element of one factor meets a row or a column of the other.
double products_in(const Step& step, const std::vector<const Literal*>& operands) {
  const std::string_view op = step.op->name;
  const std::size_t first =
      step.op->position_of("beta") && step.op->family == Family::products ? 1 : 0;
  if (operands.size() < first + 2 || op == "einsum") return 0;
  const Literal &a = *operands[first], &b = *operands[first + 1];
  if (op == "outer") return size_of(a) * size_of(b);
  if (step.op->family == Family::products)
    return std::max(size_of(a) * (b.shape.size() > 1 ? from_the_end(b, 0) : 1),
                    size_of(b) * from_the_end(a, 1));
  if (op == "linear") return size_of(a) * from_the_end(b, 1);
  if (op == "scaled_dot_product_attention") return 2 * size_of(a) * from_the_end(b, 1);
  if (op.starts_with("conv_transpose") && !b.shape.empty() && b.shape[0] > 0)
    return size_of(a) * size_of(b) / static_cast<double>(b.shape[0]);
  if (!op.starts_with("conv") || b.shape.size() < 3 || a.shape.size() + 1 < b.shape.size())
    return 0;
  double places = a.shape.size() == b.shape.size() ? static_cast<double>(a.shape.front()) : 1;
  const auto largest = [&](const char* parameter) {
    const Shape values = step.argument(parameter).as_integers();
    return values.empty() ? 1.0 : std::max(1.0, static_cast<double>(std::ranges::max(values)));
  };
  for (std::size_t axis = 0; axis + 2 < b.shape.size(); ++axis)
    places *=
        std::max(1.0, (from_the_end(a, axis) - largest("dilation") * (from_the_end(b, axis) - 1)) /
                          largest("stride"));
  return places * size_of(b);
}

}  // namespace

void set_work_limit(std::int64_t scalars) { limit = scalars; }
std::int64_t work_limit() { return limit.load(std::memory_order_relaxed); }

double least_work(const Step& step, const Lookup& values) {
  std::vector<const Literal*> operands;
  double largest = 0;
  for (const std::string& name : step.operands()) {
    if (values(name) == nullptr) return 0;
    largest = std::max(largest, size_of(*operands.emplace_back(values(name))));
  }
  return largest + products_in(step, operands);
}

std::int64_t& last_work() {
  thread_local std::int64_t scalars = 0;
  return scalars;
}

}  // namespace assay::reference
