#include "assay/engine/host/printing.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <ostream>

#include "assay/engine/tensor/reader.hpp"
#include "assay/engine/tensor/size_limit.hpp"

namespace assay::engine {
namespace {

/// In the order of DType.
constexpr std::array<std::string_view, stored_dtypes.size()> dtype_titles{
    "Bool",        "UInt8",        "Int8",          "Int16",      "Int32",
    "Int64",       "Half",         "BFloat16",      "Float",      "Double",
    "ComplexHalf", "ComplexFloat", "ComplexDouble", "Float8E4M3", "Float8E5M2"};

/// digits · 10^last, whose leading digit is worth 10^first.
struct Decimal {
  std::int64_t digits = 0;
  int first = 0;
  int last = 0;

  /// In units of 10^place, with ties to even.
  std::int64_t rounded(int place) const {
    std::int64_t scale = 1;
    for (int i = std::abs(place - last); i > 0; --i) scale *= 10;
    if (place <= last) return digits * scale;
    const std::int64_t units = digits / scale, twice_rest = 2 * (digits % scale);
    return twice_rest > scale || (twice_rest == scale && units % 2 == 1) ? units + 1 : units;
  }
};

/// The shortest decimal that identifies `magnitude`.
Decimal shortest(double magnitude) {
  std::array<char, 32> text{};
  std::to_chars(text.data(), &text.back(), magnitude, std::chars_format::scientific);
  Decimal decimal;
  int count = 0;
  const char* next = text.data();
  for (; *next != 'e'; ++next) {
    if (*next == '.') continue;
    decimal.digits = 10 * decimal.digits + (*next - '0');
    ++count;
  }
  decimal.first = std::stoi(next + 1);
  decimal.last = decimal.first - count + 1;
  return decimal;
}

std::string with_four_decimals(std::int64_t units) {
  return fmt::format("{}.{:04}", units / 10'000, units % 10'000);
}

std::string magnitude_text(double magnitude) {
  if (std::isinf(magnitude)) return "Infinity";
  const Decimal decimal = shortest(magnitude);
  if (magnitude == 0 || (magnitude >= 0.1 && magnitude < 1e7)) {
    return with_four_decimals(decimal.rounded(-4));
  }
  const std::int64_t units = decimal.rounded(decimal.first - 4);
  if (units == 100'000) return fmt::format("1.0000e{}", decimal.first + 1);
  return fmt::format("{}e{}", with_four_decimals(units), decimal.first);
}

std::string real_text(double x) {
  if (std::isnan(x)) return "NaN";
  return fmt::format("{}{}{}{}", x >= 0 ? " " : "", std::signbit(x) ? "-" : "",
                     magnitude_text(std::abs(x)), std::abs(x) >= 0.1 ? "   " : "");
}

class Printer {
 public:
  Printer(std::string& text, const Tensor& x)
      : text_(text), x_(x), indent_(text.size()), reader_(x, compute_dtype(x.dtype())) {}

  void print(std::size_t axis) {
    if (std::ssize(text_) > size_limit()) refuse_text(x_);
    if (axis == x_.rank()) return print_element();
    text_ += '[';
    for (std::int64_t i = 0; i < x_.shape()[axis]; ++i) {
      if (i > 0)
        text_ += axis + 1 == x_.rank() ? ", " : ",\n" + std::string(indent_ + axis + 1, ' ');
      print(axis + 1);
    }
    text_ += ']';
  }

  [[noreturn]] static void refuse_text(const Tensor& x) {
    refuse_size("the text of " + type_text(x.dtype(), x.shape()));
  }

 private:
  void print_element() {
    const Number number = decode(compute_dtype(x_.dtype()), reader_.next(1));
    if (!is_inexact(x_.dtype())) {
      text_ += fmt::format("{: }", std::get<std::int64_t>(number));
      return;
    }
    text_ += real_text(as_double(number));
    if (is_complex(x_.dtype())) text_ += " + i" + real_text(as_complex(number).imag());
  }

  std::string& text_;
  const Tensor& x_;
  std::size_t indent_;
  Reader reader_;
};

}  // namespace

std::string to_string(const Tensor& x) {
  // An element or an empty list takes at least four characters, with its separator.
  const std::int64_t leaves = element_count({x.shape().begin(), std::ranges::find(x.shape(), 0)});
  if (leaves > size_limit() / 4) Printer::refuse_text(x);
  std::string text = fmt::format("Tensor {} {} ", dtype_titles[static_cast<std::size_t>(x.dtype())],
                                 shape_text(x.shape()));
  Printer(text, x).print(0);
  return text;
}

std::ostream& operator<<(std::ostream& out, const Tensor& x) { return out << to_string(x); }

}  // namespace assay::engine
