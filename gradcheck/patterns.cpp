#include "assay/gradcheck/patterns.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace assay::gradcheck {
namespace {

/// Whether the given values are the expected ones, taken from `source` and scaled by `factor`.
bool fits(const Table& table, const std::function<std::size_t(std::size_t)>& source,
          const std::function<double(std::size_t)>& factor) {
  for (std::size_t i = 0; i < table.given.size(); ++i) {
    const std::size_t from = source(i);
    const double width = 2 * table.width[from] * std::max(1.0, std::abs(factor(i)));
    if (!(std::abs(table.given[i] - factor(i) * table.expected[from]) <= width)) return false;
  }
  return true;
}

/// By least squares, with each component weighed by how well it is known.
double best_factor(const Table& table) {
  long double product = 0;
  long double square = 0;
  for (std::size_t i = 0; i < table.given.size(); ++i) {
    const long double weighed =
        table.expected[i] / (static_cast<long double>(table.width[i]) * table.width[i]);
    if (!std::isfinite(weighed)) continue;
    product += weighed * table.given[i];
    square += weighed * table.expected[i];
  }
  return static_cast<double>(product / square);
}

std::string pattern_of_values(const Table& table, const Literal& like) {
  const auto same = [](std::size_t i) { return i; };
  const double factor = best_factor(table);
  if (fits(table, same, [](std::size_t) { return -1; })) return "every element has the wrong sign";
  if (table.given.size() > 1 && fits(table, same, [&](std::size_t) { return factor; }))
    return fmt::format("it is a constant factor of {:.4g} times the right value", factor);
  if (is_complex(like.dtype) &&
      fits(table, same, [](std::size_t i) { return i % 2 == 0 ? 1 : -1; }))
    return "it is the conjugate of the right value";
  if (fits(table, same,
           [&](std::size_t i) { return table.given[i] * table.expected[i] < 0 ? -1 : 1; }))
    return "the magnitudes are right, and some have the wrong sign";
  if (like.shape.size() < 2 || is_complex(like.dtype)) return "";
  const std::size_t rows = like.shape.end()[-2];
  const std::size_t columns = like.shape.back();
  const auto transposed = [&](std::size_t i) {
    const std::size_t within = i % (rows * columns);
    return i - within + within % rows * columns + within / rows;
  };
  return fits(table, transposed, [](std::size_t) { return 1; })
             ? "it is the transpose of the right value"
             : "";
}

std::string pattern_of_places(const Table& table, const Literal& like) {
  std::vector<std::size_t> wrong;
  for (std::size_t i = 0; i < table.given.size(); ++i) {
    if (std::isfinite(table.width[i]) &&
        !(std::abs(table.given[i] - table.expected[i]) <= table.width[i]))
      wrong.push_back(i);
  }
  if (wrong.empty()) return "";
  const std::size_t count = table.given.size();
  if (count - wrong.front() <= 2 * wrong.size() && 2 * wrong.front() >= count &&
      wrong.back() + 1 == count)
    return fmt::format("only the tail is wrong: the last {} of {} elements", count - wrong.front(),
                       count);
  const std::size_t length =
      like.shape.size() < 2 || is_complex(like.dtype) ? count : like.shape.back();
  const std::size_t first =
      std::ranges::min(wrong, {}, [&](std::size_t i) { return i % length; }) % length;
  if (length < count && 2 * first >= length &&
      4 * wrong.size() >= 3 * (length - first) * (count / length))
    return fmt::format("only the tail of each row is wrong: the last {} of {}", length - first,
                       length);
  return fmt::format("{} of {} elements are wrong", wrong.size(), count);
}

}  // namespace

std::vector<std::string> patterns_in(const Table& table, const Literal& like) {
  if (std::ranges::count(table.given, 0) == std::ssize(table.given))
    return {"it is zero everywhere"};
  if (table.expected.empty()) return {};
  std::vector<std::string> found{pattern_of_values(table, like), pattern_of_places(table, like)};
  std::erase(found, "");
  return found;
}

}  // namespace assay::gradcheck
