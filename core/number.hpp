#pragma once

#include <complex>
#include <cstddef>
#include <cstdint>
#include <string>
#include <variant>

#include "assay/core/dtype.hpp"

namespace assay {

/// One element of any dtype, held exactly. The alternatives are in the order of Category.
using Number = std::variant<bool, std::int64_t, double, std::complex<double>>;

inline Category category(const Number& number) { return static_cast<Category>(number.index()); }

std::complex<double> as_complex(const Number& number);
/// The real part.
inline double as_double(const Number& number) { return as_complex(number).real(); }

/// Equal in category and value, with NaN equal to NaN and -0 apart from 0.
bool identical(const Number& a, const Number& b);

/// The value of `dtype` nearest to `number`. Integers saturate, and NaN becomes 0 in them.
/// It serves text and generated data; the reference and the engine have casts of their own.
Number nearest(DType dtype, const Number& number);

/// Reads and writes one element in the machine's byte order. `encode` stores `nearest`.
Number decode(DType dtype, const std::byte* element);
void encode(DType dtype, const Number& number, std::byte* element);

/// The shortest text in the case notation that reads back as this element of `dtype`.
std::string element_text(DType dtype, const Number& number);
/// The text of an argument, which keeps its category: 2, 2.0, 2+0j, true.
std::string number_text(const Number& number);

}  // namespace assay
