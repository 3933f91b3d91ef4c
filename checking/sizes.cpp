#include "assay/checking/sizes.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <set>

namespace assay::checking {
namespace {

constexpr std::int64_t most_listed = 1 << 20;

/// "5", "1..9" or "8..64/8".
AllowedSizes range_in(const std::string& name, const std::string& text) {
  const auto stepped = split(text, "/");
  const auto ends = split(stepped.empty() ? "" : stepped.front(), "..");
  if (ends.size() != (text.find("..") == std::string::npos ? 1 : 2) || stepped.size() > ends.size())
    throw std::invalid_argument(text);
  const std::int64_t first = integer_in(ends.front()), last = integer_in(ends.back());
  const std::int64_t step = stepped.size() == 2 ? integer_in(stepped.back()) : 1;
  if (first > last || step < 1) throw std::invalid_argument(text);
  if (first < -most_elements_made || last > most_elements_made)
    throw std::runtime_error(
        fmt::format("--size {}={}: the limit is {}", name, text, most_elements_made));
  return {name, first, last, step};
}

}  // namespace

std::vector<std::string> split(std::string_view text, std::string_view separator) {
  std::vector<std::string> parts;
  for (std::size_t start = 0, end = 0; start <= text.size(); start = end + separator.size()) {
    end = std::min(text.find(separator, start), text.size());
    const std::string_view part = text.substr(start, end - start);
    const std::size_t first = part.find_first_not_of(" \t\r");
    if (first != std::string_view::npos)
      parts.emplace_back(part.substr(first, part.find_last_not_of(" \t\r") + 1 - first));
  }
  return parts;
}

std::int64_t integer_in(std::string_view text) {
  std::string digits(text.substr(text.starts_with('+') ? 1 : 0));
  std::erase(digits, '_');
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), number);
  if (error != std::errc{} || *end != 0)
    throw std::invalid_argument(fmt::format("'{}' is no integer", text));
  return number;
}

const std::int64_t* Sizes::find(std::string_view name) const {
  const auto found = std::ranges::find(*this, name, &value_type::first);
  return found == end() ? nullptr : &found->second;
}

Sizes Sizes::with(const std::string& name, std::int64_t size) const {
  Sizes changed = *this;
  const auto found = std::ranges::find(changed, name, &value_type::first);
  (found == changed.end() ? changed.emplace_back(name, size) : *found).second = size;
  return changed;
}

std::string Sizes::text() const {
  std::vector<std::string> parts;
  for (const auto& [name, size] : *this) parts.push_back(fmt::format("{} = {}", name, size));
  return fmt::format("{}", fmt::join(parts, ", "));
}

Sizes Sizes::parse(std::string_view text) {
  Sizes sizes;
  for (const std::string& part : split(text, ",")) {
    const auto sides = split(part, "=");
    if (sides.size() != 2) throw std::invalid_argument("a size is written as n = 4");
    sizes = sizes.with(sides[0], integer_in(sides[1]));
  }
  return sizes;
}

AllowedSizes::AllowedSizes(std::string name, std::int64_t first, std::int64_t last,
                           std::int64_t step)
    : name_(std::move(name)), first_(first), step_(step), count_((last - first) / step + 1) {}

AllowedSizes AllowedSizes::parse(const std::string& text) try {
  std::string plain = text;
  std::erase_if(plain, [](char c) { return c == '[' || c == ']'; });
  const auto sides = split(plain, "=");
  const auto parts = split(sides.size() == 2 ? sides[1] : "", ",");
  if (parts.empty() || sides[0].find_first_of(" ,.-") != std::string::npos)
    throw std::invalid_argument(text);
  AllowedSizes allowed = range_in(sides[0], parts.front());
  if (parts.size() == 1) return allowed;
  std::set<std::int64_t> sizes;
  for (const std::string& part : parts) {
    const AllowedSizes range = range_in(sides[0], part);
    if (range.count() + std::ssize(sizes) > most_listed)
      throw std::runtime_error(
          fmt::format("--size {}: a list holds up to {} sizes", sides[0], most_listed));
    for (std::int64_t place = 0; place < range.count(); ++place) sizes.insert(range[place]);
  }
  allowed.listed_.assign(sizes.begin(), sizes.end());
  allowed.count_ = std::ssize(sizes);
  return allowed;
} catch (const std::invalid_argument&) {
  throw std::runtime_error(fmt::format("--size {}: write n=1..2048 or d=64,100,4096", text));
}

std::int64_t AllowedSizes::operator[](std::int64_t place) const {
  return listed_.empty() ? first_ + place * step_ : listed_[place];
}

std::int64_t AllowedSizes::place_of(double size) const {
  std::int64_t low = 0, high = count_ - 1;
  while (low < high) {
    const std::int64_t middle = (low + high) / 2;
    static_cast<double>((*this)[middle]) < size ? low = middle + 1 : high = middle;
  }
  return low;
}

std::int64_t AllowedSizes::nearest(double size) const {
  const std::int64_t place = place_of(size);
  return std::ranges::min(
      {(*this)[std::max<std::int64_t>(place - 1, 0)], (*this)[place]}, {},
      [&](std::int64_t each) { return std::abs(static_cast<double>(each) - size); });
}

}  // namespace assay::checking
