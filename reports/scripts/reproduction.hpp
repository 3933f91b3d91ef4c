#pragma once

// What the Python and the C++ of a finding have in common.

#include <optional>

#include <map>
#include "assay/core/program.hpp"
#include "assay/fuzz/findings/finding.hpp"

namespace assay::reports::scripts {

/// The finding's steps as far as the one at fault, under names that are safe in any language.
std::optional<Program> program_of(const fuzz::Finding& finding);
/// What went wrong, each line opening with `mark`.
std::string comment_on(const fuzz::Finding& finding, std::string_view mark);

/// An input's whole storage, gaps included.
std::vector<Number> storage_of(const Literal& literal);
bool is_uniform(const std::vector<Number>& values);

/// The positions of the arguments to write. They stop at the last that is not its default, and
/// leave out a `keepdim` that has no `dim`, where PyTorch has no such overload.
std::vector<std::size_t> written_arguments(const Step& step);
/// Whether such a `keepdim` was true, so that the result needs its axes back.
bool lost_keepdim(const Step& step);

struct TrueType {
  DType dtype;
  Shape shape;
};

/// Of the failing step's results.
std::vector<TrueType> true_types(const fuzz::Finding& finding);
/// The true value of the worst element.
Number expected_value(const fuzz::WorstElement& worst);
/// Whether the right answer to the failing step is an error.
bool must_be_refused(const fuzz::Finding& finding);
bool has_modified_an_input(const fuzz::Finding& finding);

/// That program, and what it calls the case's tensors.
struct Reproduced {
  Program program;
  std::map<std::string, std::string> names;
};

std::optional<Reproduced> reproduced(const fuzz::Finding& finding);

/// A back end's script that ends in this line is only the opening of one in PyTorch's words.
inline constexpr std::string_view steps_follow = "# The steps follow, in PyTorch's words.\n";

/// Whether PyTorch's own functions are the ones under test, so that assay can write the script.
bool is_in_pytorchs_words(const fuzz::Finding& finding);
/// Whether the script is assay's own, and goes through torch.compile.
bool is_compiled_pytorch(const fuzz::Finding& finding);

}  // namespace assay::reports::scripts
