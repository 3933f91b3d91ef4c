#pragma once

// The two forms of a nested law, and the words that their checks are written in.

#include "assay/properties/laws/breach.hpp"
#include "assay/properties/laws/law.hpp"
#include "assay/properties/laws/nested_library.hpp"

namespace assay::properties {

/// The check runs on the case's kind, and again with the run-time sizes erased.
Law kind_law(std::string_view name, std::string_view statement,
             void (*check)(const NestedLibrary&, const nested::Kind&));

/// The case's value starts with at least `layers` layers. Each NaN gets bits of its own.
Law value_law(std::string_view name, std::string_view statement,
              void (*check)(const NestedLibrary&, const nested::Value&), int layers = 0);

// Each of these ends the check with the verdict `wrong`, unless what it asks for holds.

void expect_same(std::string_view what, const nested::Kind& actual, const nested::Kind& expected);
/// The same full kind and the same bits, or else both are refusals.
void expect_same(std::string_view what, const NestedLibrary::Answer& actual,
                 const NestedLibrary::Answer& expected);
nested::Value accepted(std::string_view what, NestedLibrary::Answer answer);

}  // namespace assay::properties
