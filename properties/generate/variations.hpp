// Harder values and layouts for a tensor that somebody else made, each by its name in a saved call.
#pragma once

#include <array>
#include <cmath>
#include <span>
#include <string>
#include <vector>

#include "assay/core/literal.hpp"
#include "assay/properties/generate/random.hpp"

namespace assay::properties {

/// The kinds of values that take no number.
std::vector<std::string> plain_value_kinds();
std::string scaled_kind(int exponent);
std::string offset_kind(int factor);
/// Trained-looking values for a module's state.
inline constexpr std::string_view redrawn_kind = "redrawn";
/// The reference must be asked where that is, so `vary` leaves it out.
inline constexpr std::string_view ignored_kind = "NaN where it is ignored";

/// These need the call's other arguments, so `vary` leaves them out too.
inline constexpr std::string_view confident_kind = "confident in its labels";
inline constexpr auto spoiling_kinds = std::to_array<std::pair<std::string_view, double>>(
    {{"NaN in one place", NAN}, {"inf in one place", HUGE_VAL}, {"-inf in one place", -HUGE_VAL}});
/// The first is the mildest.
std::vector<std::string> mask_kinds();

/// One word for kinds that find the same defects. Throws std::invalid_argument if it is no kind.
std::string family_of(const std::string& kind);

/// Changes the values on their own scale, and leaves their masks. They lie in rows of `length`.
/// Returns the factor by which their size has grown.
double vary(std::span<double> values, std::int64_t length, std::span<const std::string> kinds,
            Random& random);

/// Puts -inf or `lowest` into the rows. It spares one element of each, which is its label if it has
/// one.
void mask(std::span<double> values, std::size_t length, std::string_view kind, double lowest,
          std::span<const std::int64_t> labels, Random& random);
/// Raises each row's label so far that a softmax gives it nearly all.
void make_confident(std::span<double> values, std::size_t length,
                    std::span<const std::int64_t> labels, Random& random);

void fill_normal(std::span<double> values, Random& random);

/// Its rows lie so far apart that the later ones are past 2^31 elements. It is not among the
/// others.
inline constexpr std::string_view far_layout = "spread past 2^31 elements";
std::vector<std::string> layout_kinds();
/// Throws std::invalid_argument if it is no kind.
Layout layout_of_kind(const std::string& kind, const Shape& shape);
bool overlaps(const std::string& layout_kind);

}  // namespace assay::properties
