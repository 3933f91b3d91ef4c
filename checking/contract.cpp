#include "assay/checking/contract.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <numeric>

#include "assay/checking/sizes.hpp"
#include "assay/properties/generate/variations.hpp"

namespace assay::checking {
namespace {

constexpr auto domain_words = std::to_array<std::string_view>(
    {"any", "finite", "positive", "negative", "distribution", "log-distribution", "function"});
constexpr auto layout_words =
    std::to_array<std::string_view>({"any", "rows", "dense", "near", "near-rows"});

std::optional<double> number_in(const std::string& text) {
  double number = 0;
  const char* last = text.data() + text.size();
  const auto [end, error] = std::from_chars(text.data(), last, number);
  return error == std::errc{} && end == last ? std::optional(number) : std::nullopt;
}

double log_of_sum(std::span<const double> row) {
  const double top = std::ranges::max(row);
  double total = 0;
  for (const double x : row) total += std::exp(x - top);
  return top + std::log(total);
}

/// The nearest number of the type that is not beyond `end`. `inwards` is 1 or -1.
double inner_end(double end, double inwards, const Encoding& type) {
  if (!type.is_inexact()) return inwards > 0 ? std::ceil(end) : std::floor(end);
  const double nearest = oracles::rounded_to(type.format, end);
  if (std::isinf(end) || (nearest - end) * inwards >= 0) return nearest;
  const double step =
      std::max(std::abs(end) * type.format.unit_roundoff(), type.format.smallest_subnormal());
  return oracles::rounded_to(type.format, end + inwards * 1.01 * step);
}

/// How far inside an end a number comes to lie that was `excess` beyond it.
double depth_for(double excess, double width) {
  if (std::isinf(width)) return excess;
  return width / std::pow(1.5 + 2 * excess / width, 2);
}

}  // namespace

Domain Domain::parse(const std::string& text) {
  if (const auto word = std::ranges::find(domain_words, text); word != domain_words.end())
    return {static_cast<Kind>(word - domain_words.begin())};
  if (text.find(".py:") != std::string::npos) return {Kind::function};
  const Names ends = split(text, "..");
  const auto low = ends.size() == 2 ? number_in(ends[0]) : std::nullopt,
             high = low ? number_in(ends[1]) : std::nullopt;
  if (low && high && *low < *high) return {Kind::between, *low, *high};
  throw std::runtime_error(fmt::format(
      "a domain cannot be '{}': write finite, positive, negative, distribution, log-distribution, "
      "two ends such as 0..1 with the lower first, or a function",
      text));
}

bool Domain::holds(const Array& array) const {
  std::vector<double> values = array.numbers();
  const auto is_inside = [&](double x) {
    return std::isfinite(x) && x >= low && x <= high && (kind != Kind::positive || x > 0) &&
           (kind != Kind::negative || x < 0) && (kind != Kind::distribution || x >= 0);
  };
  if (kind == Kind::function || !std::ranges::all_of(values, is_inside)) return false;
  if (kind != Kind::distribution && kind != Kind::log_distribution) return true;
  open(values);
  const std::size_t length = array.shape.empty() ? 1 : array.shape.back();
  const double room = std::max(32 * array.type->format.unit_roundoff(), 1e-5);
  for (std::size_t first = 0; first < values.size(); first += length) {
    if (!(std::abs(log_of_sum(std::span(values).subspan(first, length))) < room)) return false;
  }
  return true;
}

void Domain::open(std::span<double> values) const {
  if (kind != Kind::distribution || std::ranges::any_of(values, [](double x) { return x < 0; }))
    return;
  for (double& x : values) x = std::log(std::max(x, 1e-60));
}

void Domain::confine(std::span<double> values, std::size_t length, const Encoding& type) const {
  if (kind == Kind::any || kind == Kind::function) return;
  const double size = oracles::size_of(values);
  for (double& x : values) x = std::isfinite(x) ? x : 0;
  if (kind == Kind::positive || kind == Kind::negative) {
    const double least = type.is_inexact() ? type.format.smallest_normal() : 1;
    const double for_zero = 0x1p-20 * (size > 0 ? size : 1), sign = kind == Kind::positive ? 1 : -1;
    for (double& x : values) x = sign * std::max(x == 0 ? for_zero : std::abs(x), least);
  } else if (kind == Kind::between) {
    const double first = inner_end(low, 1, type), last = std::max(inner_end(high, -1, type), first);
    for (double& x : values) {
      const double inside = x < low    ? low + depth_for(low - x, high - low)
                            : x > high ? high - depth_for(x - high, high - low)
                                       : x;
      x = std::clamp(type.is_inexact() ? inside : std::round(inside), first, last);
    }
  } else if (kind != Kind::finite) {
    for (std::size_t first = 0; first < values.size(); first += length) {
      const std::span row = values.subspan(first, length);
      const double total = log_of_sum(row);
      for (double& x : row) x = kind == Kind::distribution ? std::exp(x - total) : x - total;
    }
  }
}

LayoutRule LayoutRule::parse(const std::string& word) {
  const auto place = std::ranges::find(layout_words, word) - layout_words.begin();
  if (place == std::ssize(layout_words))
    throw std::runtime_error(
        fmt::format("layouts cannot be '{}': write any, rows, dense, near or near-rows", word));
  return {static_cast<Kind>(place % 3), place >= 2};
}

std::string LayoutRule::word() const {
  return std::string(
      layout_words[static_cast<std::size_t>(kind) + (is_near && kind != Kind::dense ? 3 : 0)]);
}

bool LayoutRule::allows(const std::string& layout, const Shape& shape) const {
  if (kind == Kind::dense || (is_near && layout == properties::far_layout)) return false;
  if (kind == Kind::any) return true;
  // A kernel may ask for the stride of an axis of one element, too.
  const Layout laid = properties::layout_of_kind(layout, Shape(shape.size(), 2));
  return laid.offset == 0 && (shape.empty() || laid.strides.back() == 1);
}

LayoutRule LayoutRule::without(const std::string& layout, const Shape& shape) const {
  for (const LayoutRule rule : {LayoutRule{kind, true}, {std::max(kind, Kind::rows), is_near}}) {
    if (!rule.allows(layout, shape)) return rule;
  }
  return {Kind::dense, true};
}

Term Term::of(const std::string& option, const std::string& text) {
  if (option == "mutates" || option == "keep") return {option, text};
  const std::size_t equals = text.find('=');
  const Names name = split(text.substr(0, equals == std::string::npos ? 0 : equals), "="),
              value = split(text.substr(equals + 1), "\n");
  return {option, name.empty() ? "" : name.front(), value.empty() ? "" : value.front()};
}

Term Term::parse(const std::string& text) {
  const std::size_t space = text.find(' ');
  const std::string option = text.substr(0, space);
  if (space == std::string::npos ||
      !std::set<std::string>{"domain", "layout", "mutates", "keep", "precision", "dtypes"}.contains(
          option))
    throw std::invalid_argument("there is no such option");
  return of(option, text.substr(space + 1));
}

std::string Term::argument() const {
  return name.empty() || value.empty() ? name + value : name + "=" + value;
}

std::string Term::loss() const {
  const std::string subject = name.empty() ? "any argument" : name;
  if (option == "mutates") return fmt::format("what it leaves in {} is not judged", subject);
  if (option == "keep") return fmt::format("{} gets no values but the maker's", subject);
  if (option == "precision") return fmt::format("errors that {} operands explain pass", value);
  if (option == "dtypes") return fmt::format("its outputs are judged as {}", value);
  if (option == "layout") {
    constexpr std::array lost{
        "", "a last axis that is not dense, nor a start that is not aligned",
        "a layout that the maker does not give", "an offset past 2^31",
        "a last axis that is not dense, a start that is not aligned, nor an offset past 2^31"};
    const auto place = std::ranges::find(layout_words, value) - layout_words.begin();
    return place == 0 ? "" : fmt::format("no trial gives {} {}", subject, lost.at(place));
  }
  const Domain domain = Domain::parse(value);
  const std::array<std::string, 8> lost{
      "",
      "",
      "a number that is not positive, ",
      "a number that is not negative, ",
      "a row that is no distribution, ",
      "a row that is not the logarithm of a distribution, ",
      "a value that its function does not give, ",
      fmt::format("a number outside {} to {}, ", domain.low, domain.high)};
  if (domain.kind == Domain::Kind::any) return "";
  return fmt::format("no trial gives {} {}NaN, an infinity or a mask", subject,
                     lost.at(static_cast<std::size_t>(domain.kind)));
}

void add_term(Terms& terms, const Term& term) {
  std::erase_if(terms, [&](const Term& old) {
    return old.name == term.name &&
           (old.option == term.option || (old.option == "domain" && term.option == "keep"));
  });
  terms.push_back(term);
}

}  // namespace assay::checking
