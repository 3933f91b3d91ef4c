#pragma once

// Tensors as flat vectors of doubles. A complex element is two components.

#include "assay/gradcheck/function.hpp"
#include "assay/properties/generate/random.hpp"

namespace assay::gradcheck {

using Vector = std::vector<double>;
using properties::Random;

std::size_t component_count(const Literal& tensor);
Vector components(const Literal& tensor);
Vector components(const Tensors& tensors);
/// Rounds `value` into a dense tensor.
void set_component(Literal& tensor, std::size_t component, double value);
/// Dense tensors of the dtypes and shapes of `like`.
Tensors tensors_like(const Tensors& like, std::span<const double> values);

/// "[2,3]", "[0].imag", or nothing at rank 0.
std::string component_name(const Literal& tensor, std::size_t component);

/// The same values, transposed or with gaps between them.
Literal strided(const Literal& tensor);
/// The same values in f64 or c128, if it is inexact.
Literal widened(const Literal& tensor);
Leaves widened(Leaves leaves);

/// Magnitudes from 1/2 to 2, with either sign.
Tensors random_like(const Tensors& like, Random& random);
/// Over the finite components.
double root_mean_square(std::span<const double> values);

/// Of the `wrt` leaves.
std::vector<std::string> chosen_paths(const Leaves& leaves);
std::vector<std::size_t> chosen_places(const Leaves& leaves);
Tensors chosen_tensors(const Leaves& leaves);

}  // namespace assay::gradcheck
