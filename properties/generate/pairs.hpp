#pragma once

// A pair is an operator, and the kind of reduction, view or cast that reads its result.

#include <set>
#include <span>
#include <string>

#include "assay/core/program.hpp"

namespace assay::properties {

class Draft;

struct ReaderKind {
  std::string_view name;
  std::vector<std::string_view> operators;
  /// For a cast, the dtypes that it goes to.
  std::vector<DType> dtypes;
};

std::span<const ReaderKind> reader_kinds();

/// The kind that a step is of, or null.
const ReaderKind* reader_kind_of(const Step& step);

/// How many pairs these operators make. Some are valid in no dtype, as a sort of `complex` is.
std::int64_t count_pairs(const std::set<std::string>& operators);

/// Appends a step of `op`, and one of that kind which reads it.
bool append_pair(Draft& draft, const Signature& op, const ReaderKind& kind);

/// Appends a step of `op` that reads the last result.
bool append_reader(Draft& draft, const Signature& op);

}  // namespace assay::properties
