#include "assay/properties/generate/variations.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <functional>
#include <optional>

#include "assay/properties/generate/arrangement.hpp"

namespace assay::properties {
namespace {

struct Rows {
  std::span<double> values;
  std::size_t length;
  /// The root mean square, or 1 if that is 0.
  double size;
  Random& random;

  template <class Change>
  void each(const Change& change) const {
    for (double& x : values) x = change(x);
  }
  template <class Change>
  void each_row(const Change& change) const {
    for (std::size_t first = 0; first < values.size(); first += length)
      change(Rows{values.subspan(first, length), length, size, random});
  }
};

struct ValueKind {
  std::string_view name, family;
  void (*change)(const Rows&) = [](const Rows&) {};
};

/// Ones, zeros and other constants hide most of what a layer does with them. No sign changes, so a
/// variance stays one, and so does a zero among other values.
void redraw(const Rows& rows) {
  const bool is_zero = std::ranges::count(rows.values, 0) == std::ssize(rows.values);
  const bool is_matrix = rows.length < rows.values.size();
  const double scale = is_matrix ? 1 / std::sqrt(static_cast<double>(rows.length)) : 0.25;
  std::vector<double> noise(rows.values.size());
  fill_normal(noise, rows.random);
  for (std::size_t i = 0; i < noise.size(); ++i)
    rows.values[i] = is_zero ? scale * noise[i] : rows.values[i] * std::exp2(noise[i] / 3);
}

constexpr auto value_kinds = std::to_array<ValueKind>({
    {"negative", "negative", [](const Rows& r) { r.each([](double x) { return -std::abs(x); }); }},
    {"positive", "positive", [](const Rows& r) { r.each([](double x) { return std::abs(x); }); }},
    {"of both signs", "of both signs",
     [](const Rows& r) { r.each([&](double x) { return x * r.random.sign(); }); }},
    {"zero", "ties", [](const Rows& r) { std::ranges::fill(r.values, 0); }},
    {"partly zero", "ties",
     [](const Rows& r) { r.each([&](double x) { return r.random.chance(0.3) ? 0 : x; }); }},
    {"zero in some rows", "ties",
     [](const Rows& r) {
       r.each_row([](const Rows& row) {
         if (row.random.chance(0.4)) std::ranges::fill(row.values, 0);
       });
     }},
    {"tied", "ties",
     [](const Rows& r) {
       const double step = std::exp2(std::round(std::log2(r.size)));
       r.each([&](double x) { return std::round(x / step) * step + 0.0; });
     }},
    {"small integers", "ties",
     [](const Rows& r) { r.each([&](double) { return static_cast<double>(r.random.below(4)); }); }},
    {"constant", "ties",
     [](const Rows& r) { std::ranges::fill(r.values, r.size * r.random.uniform(0.5, 1.5)); }},
    {"dominated by one element of each row", "dominated",
     [](const Rows& r) {
       r.each_row([](const Rows& row) {
         const std::size_t any = row.random.below(row.length);
         row.values[row.random.pick({std::size_t{0}, row.length - 1, any, any})] = 32 * row.size;
       });
     }},
    {"uneven between rows", "uneven",
     [](const Rows& r) {
       r.each_row([](const Rows& row) {
         const double factor = std::exp2(static_cast<double>(row.random.between(-6, 5)));
         row.each([&](double x) { return x * factor; });
       });
     }},
    {"ascending", "ascending",
     [](const Rows& r) { r.each_row([](const Rows& row) { std::ranges::sort(row.values); }); }},
    {"descending", "descending",
     [](const Rows& r) {
       r.each_row([](const Rows& row) { std::ranges::sort(row.values, std::greater{}); });
     }},
    {"shuffled", "shuffled", [](const Rows& r) { r.random.shuffle(r.values); }},
    {redrawn_kind, "parameters", redraw},
    {ignored_kind, "nan"},
    {confident_kind, "confident"},
    {spoiling_kinds[0].first, "spoiled"},
    {spoiling_kinds[1].first, "spoiled"},
    {spoiling_kinds[2].first, "spoiled"},
    {"masked in places by -inf", "masked"},
    {"masked in blocks by -inf", "masked"},
    {"left-padded with -inf", "masked"},
    {"masked in places by the lowest number", "masked"},
    {"masked in blocks by the lowest number", "masked"},
    {"left-padded with the lowest number", "masked"},
    // Of integers.
    {"skewed", "repeated"},
    {"repeated", "repeated"},
    {"all equal", "repeated"},
    {"mostly padding", "padding"},
    {"all padding", "padding"},
    {"ragged", "ragged"},
    {"ragged with empty segments", "ragged"},
});

std::optional<int> number_between(std::string_view text, std::string_view before,
                                  std::string_view after) {
  int number = 0;
  if (!text.starts_with(before)) return std::nullopt;
  const auto [end, error] = std::from_chars(text.begin() + before.size(), text.end(), number);
  if (error != std::errc{} || std::string_view(end, text.end()) != after) return std::nullopt;
  return number;
}

std::optional<int> exponent_in(std::string_view kind) {
  return number_between(kind, "scaled by 2^", "");
}
std::optional<int> offset_in(std::string_view kind) {
  return number_between(kind, "offset by ", " times its size");
}

const ValueKind& value_kind(const std::string& name) {
  const auto found = std::ranges::find(value_kinds, name, &ValueKind::name);
  if (found == value_kinds.end()) throw std::invalid_argument("values cannot be '" + name + "'");
  return *found;
}

/// The root mean square, as far as 65,536 of them show it.
double size_among(std::span<const double> values) {
  long double power = 0, count = 0;
  for (std::size_t i = 0; i < values.size(); i += values.size() >> 16 | 1, ++count)
    power += static_cast<long double>(values[i]) * values[i];
  return static_cast<double>(std::sqrt(power / std::max(count, 1.0L)));
}

/// What is not finite, or far below all the rest, means "left out" and is no value.
std::vector<std::pair<std::size_t, double>> masks_in(std::span<const double> values) {
  const auto is_low = [](double x) { return x <= -1e4; };
  std::vector<std::pair<std::size_t, double>> masks;
  bool is_apart = true;
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (std::abs(values[i]) <= 1e3) continue;
    if (is_low(values[i]) || !std::isfinite(values[i]))
      masks.emplace_back(i, values[i]);
    else
      is_apart = false;
  }
  if (!is_apart) std::erase_if(masks, [](const auto& mask) { return std::isfinite(mask.second); });
  return masks;
}

using Axes = std::vector<Arrangement::Axis>;

struct LayoutKind {
  std::string_view name;
  /// The axes run from the innermost outwards.
  void (*change)(Axes&);
};

/// A vector becomes a column of a matrix.
void transpose(Axes& axes) {
  if (axes.size() == 1) axes[0].step = 2;
  if (axes.size() > 1) std::swap(axes[0], axes[1]);
}

constexpr auto layouts = std::to_array<LayoutKind>({
    {"transposed", transpose},
    {"row-padded",
     [](Axes& axes) {
       if (axes.size() > 1) axes[1].padding = 16;
     }},
    {"at an offset", [](Axes&) {}},
    {"stepped",
     [](Axes& axes) {
       if (!axes.empty()) axes[0].step = 2;
     }},
    // Along the first axis, as a bias is.
    {"broadcast",
     [](Axes& axes) {
       if (!axes.empty()) axes.back().step = 0;
     }},
    {"one element with stride 0",
     [](Axes& axes) {
       for (Arrangement::Axis& axis : axes) axis.step = 0;
     }},
    // As heads and positions are in attention.
    {"permuted",
     [](Axes& axes) { axes.size() > 2 ? std::swap(axes[1], axes[2]) : transpose(axes); }},
    {"channels-last",
     [](Axes& axes) {
       if (axes.size() < 3) return transpose(axes);
       std::rotate(axes.begin(), axes.end() - 2, axes.end() - 1);
     }},
});

/// Along the first axis that has several rows. The stride itself fits in 31 bits, and each row
/// takes a page.
Layout far_apart(const Shape& shape) {
  Layout layout = Layout::dense(shape);
  for (std::size_t axis = 0; axis + 1 < shape.size(); ++axis) {
    if (shape[axis] < 2) continue;
    const std::int64_t stride =
        std::min((std::int64_t{3} << 30) / (shape[axis] - 1), (std::int64_t{1} << 31) - 1);
    if (shape[axis] <= 1 << 13)
      layout.strides[axis] = std::max(layout.strides[axis], stride / 64 * 64);
    break;
  }
  return layout;
}

}  // namespace

std::vector<std::string> plain_value_kinds() {
  std::vector<std::string> names;
  for (const auto* kind = value_kinds.begin(); kind->name != redrawn_kind; ++kind)
    names.emplace_back(kind->name);
  return names;
}

std::vector<std::string> mask_kinds() {
  std::vector<std::string> names;
  for (const ValueKind& kind : value_kinds) {
    if (kind.family == "masked") names.emplace_back(kind.name);
  }
  return names;
}

void mask(std::span<double> values, std::size_t length, std::string_view kind, double lowest,
          std::span<const std::int64_t> labels, Random& random) {
  const double number = kind.ends_with("-inf") ? -HUGE_VAL : lowest;
  const bool is_padding = kind.starts_with("left");
  const std::int64_t widest = std::clamp(std::ilogb(static_cast<double>(length)) - 1, 0, 10);
  const std::size_t block =
      kind.starts_with("masked in blocks") ? 1U << random.between(widest / 2, widest) : 1;
  for (std::size_t row = 0; row * length < values.size(); ++row) {
    const bool has_label = row < labels.size() && labels[row] >= 0;
    const std::size_t spared = has_label    ? labels[row]
                               : is_padding ? length - 1
                                            : random.below(length);
    const std::size_t padding = random.chance(0.3) ? length : random.below(length);
    bool is_masked = false;
    for (std::size_t i = 0; i < length; ++i) {
      if (i % block == 0) is_masked = is_padding ? i < padding : random.chance(0.4);
      if (is_masked && i != spared) values[row * length + i] = number;
    }
  }
}

void make_confident(std::span<double> values, std::size_t length,
                    std::span<const std::int64_t> labels, Random& random) {
  const double margin = std::log(static_cast<double>(length)) + random.uniform(0, 6);
  for (std::size_t row = 0; row < labels.size(); ++row) {
    const std::span own = values.subspan(row * length, length);
    if (labels[row] >= 0) own[labels[row]] = std::ranges::max(own) + margin;
  }
}

std::string scaled_kind(int exponent) { return fmt::format("scaled by 2^{}", exponent); }
std::string offset_kind(int factor) { return fmt::format("offset by {} times its size", factor); }

std::string family_of(const std::string& kind) {
  if (const auto exponent = exponent_in(kind)) return *exponent < 0 ? "small" : "large";
  return offset_in(kind) ? "offset" : std::string(value_kind(kind).family);
}

double vary(std::span<double> values, std::int64_t length, std::span<const std::string> kinds,
            Random& random) {
  const auto masks = masks_in(values);
  for (const auto& [place, mask] : masks) values[place] = 0;
  const double before = size_among(values);
  double size = before;
  for (const std::string& kind : kinds) {
    const Rows rows{values, static_cast<std::size_t>(length), size > 0 ? size : 1, random};
    if (const auto exponent = exponent_in(kind))
      rows.each([factor = std::exp2(*exponent)](double x) { return x * factor; });
    else if (const auto factor = offset_in(kind))
      rows.each([&](double x) { return x + *factor * rows.size; });
    else
      value_kind(kind).change(rows);
    size = size_among(values);
  }
  for (const auto& [place, mask] : masks) values[place] = mask;
  return before > 0 ? size / before : 1;
}

/// Between the quantiles of a table, since a logarithm and a cosine for each take ten times as
/// long.
void fill_normal(std::span<double> values, Random& random) {
  constexpr std::size_t steps = 512;
  static const std::vector<double> quantiles = [] {
    std::vector<double> found;
    for (double z = -3.3; found.size() <= steps;) {
      const double share = (static_cast<double>(found.size()) + 0.1) / (steps + 0.2);
      for (int turn = 0; turn < 6; ++turn)
        z -= (std::erfc(-z / std::numbers::sqrt2) / 2 - share) * std::exp(z * z / 2) * 2.5066;
      found.push_back(z);
    }
    return found;
  }();
  for (double& x : values) {
    const double place = random.fraction() * steps;
    const auto below = static_cast<std::size_t>(place);
    x = quantiles[below] +
        (place - static_cast<double>(below)) * (quantiles[below + 1] - quantiles[below]);
  }
}

std::vector<std::string> layout_kinds() {
  std::vector<std::string> names;
  names.reserve(layouts.size());
  for (const LayoutKind& kind : layouts) names.emplace_back(kind.name);
  return names;
}

Layout layout_of_kind(const std::string& kind, const Shape& shape) {
  if (kind == far_layout) return far_apart(shape);
  const auto found = std::ranges::find(layouts, kind, &LayoutKind::name);
  if (found == layouts.end()) throw std::invalid_argument("a layout cannot be '" + kind + "'");
  Arrangement arrangement = Arrangement::dense(shape.size());
  found->change(arrangement.axes);
  arrangement.offset = kind == "at an offset" ? 1 : 0;
  return arrangement.layout(shape);
}

bool overlaps(const std::string& layout_kind) {
  return layout_of_kind(layout_kind, {2}).strides.front() == 0;
}

}  // namespace assay::properties
