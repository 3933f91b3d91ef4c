#include "assay/core/npy/header.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <set>

namespace assay::npy {
namespace {

/// In the order of DType, and empty where NumPy has no such type.
constexpr std::array<std::string_view, stored_dtypes.size()> type_codes{
    "b1", "u1", "i1", "i2", "i4", "i8", "f2", "", "f4", "f8", "", "c8", "c16"};

constexpr char native_order = std::endian::native == std::endian::little ? '<' : '>';

/// The start of `text`, safe to show on a terminal.
std::string shown(std::string_view text) {
  std::string start(text.substr(0, 20));
  std::ranges::replace_if(start, [](char c) { return c < ' ' || c > '~'; }, '?');
  return start;
}

class HeaderParser {
 public:
  explicit HeaderParser(std::string_view text) : rest_(text) {}

  Header parse() && {
    std::set<std::string_view> keys;
    expect("{");
    while (!take_if("}")) {
      const std::string_view key = quoted();
      if (!keys.insert(key).second) throw NpyError("the header repeats '" + shown(key) + "'");
      expect(":");
      read_value(key);
      if (!at("}")) expect(",");
    }
    skip_blanks();
    if (!rest_.empty()) fail_expecting("its end");
    if (keys.size() < 3) throw NpyError("the header lacks 'descr', 'fortran_order' or 'shape'");
    return std::move(header_);
  }

 private:
  void read_value(std::string_view key) {
    if (key == "descr") return read_dtype();
    if (key == "shape") return read_shape();
    if (key != "fortran_order")
      throw NpyError("the header has the unknown key '" + shown(key) + "'");
    header_.is_fortran = take_if("True");
    if (!header_.is_fortran && !take_if("False")) fail_expecting("True or False");
  }

  void read_dtype() {
    if (at("[")) throw NpyError("structured arrays are not supported");
    const std::string_view descr = quoted();
    const bool has_order = descr.find_first_of("<>|=") == 0;
    const std::string_view code = descr.substr(has_order ? 1 : 0);
    if (code.starts_with('O')) throw NpyError("arrays of pickled objects are not supported");
    // ml_dtypes saves bf16 as two bytes of no type.
    header_.is_untyped = code == "V2";
    if (header_.is_untyped) {
      header_.dtype = DType::bf16;
      return;
    }
    const auto* const found = std::ranges::find(type_codes, code);
    if (code.empty() || found == type_codes.end()) {
      throw NpyError("no dtype stands for NumPy's '" + shown(descr) + "'");
    }
    header_.dtype = all_dtypes[found - type_codes.begin()];
    header_.is_swapped = descr.front() == (native_order == '<' ? '>' : '<');
  }

  void read_shape() {
    expect("(");
    while (!take_if(")")) {
      if (header_.shape.size() == max_rank) {
        throw NpyError(fmt::format("the shape has over {} axes", max_rank));
      }
      header_.shape.push_back(size());
      // Python 2 marks long integers.
      take_if("L");
      if (header_.shape.size() == 1 || !at(")")) expect(",");
    }
  }

  std::int64_t size() {
    if (at("-")) throw NpyError("the shape has a negative size");
    std::int64_t value = 0;
    const auto [end, fault] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value);
    if (fault == std::errc::result_out_of_range) throw NpyError("a size in the shape overflows");
    if (fault != std::errc{}) fail_expecting("a size");
    rest_.remove_prefix(end - rest_.data());
    return value;
  }

  std::string_view quoted() {
    const std::size_t end = at("'") || at("\"") ? rest_.find(rest_[0], 1) : std::string_view::npos;
    if (end == std::string_view::npos) fail_expecting("a string");
    const std::string_view text = rest_.substr(1, end - 1);
    rest_.remove_prefix(end + 1);
    return text;
  }

  void skip_blanks() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
  }

  bool at(std::string_view text) {
    skip_blanks();
    return rest_.starts_with(text);
  }

  bool take_if(std::string_view text) {
    if (!at(text)) return false;
    rest_.remove_prefix(text.size());
    return true;
  }

  void expect(std::string_view text) {
    if (!take_if(text)) fail_expecting(fmt::format("'{}'", text));
  }

  [[noreturn]] void fail_expecting(std::string_view wanted) const {
    throw NpyError(
        fmt::format("the header is malformed: expected {} at \"{}\"", wanted, shown(rest_)));
  }

  std::string_view rest_;
  Header header_;
};

}  // namespace

Header parse_header(std::string_view text) { return HeaderParser(text).parse(); }

std::string header_text(DType dtype, const Shape& shape, bool is_fortran) {
  const std::string_view code = type_codes[static_cast<std::size_t>(dtype)];
  if (code.empty()) {
    throw NpyError(fmt::format("NumPy has no {}; cast it to {}, which holds every value",
                               name(dtype), is_complex(dtype) ? "c64" : "f32"));
  }
  if (shape.size() > max_rank) throw NpyError(fmt::format("NumPy takes at most {} axes", max_rank));
  constexpr std::size_t growth_digits = 21;
  const std::size_t room =
      shape.empty() ? 0
                    : growth_digits - std::to_string(is_fortran ? shape.back() : shape[0]).size();
  return fmt::format("{{'descr': '{}{}', 'fortran_order': {}, 'shape': ({}{}), }}{}",
                     byte_size(dtype) == 1 ? '|' : native_order, code,
                     is_fortran ? "True" : "False", fmt::join(shape, ", "),
                     shape.size() == 1 ? "," : "", std::string(room, ' '));
}

}  // namespace assay::npy
