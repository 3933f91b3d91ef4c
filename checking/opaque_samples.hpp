// What can be learnt of a reference whose operators cannot be seen, by calling it.
#pragma once

#include "assay/checking/expectation.hpp"

namespace assay::checking {

/// A sample has the errors of rounded operands and results, and those that the reference itself
/// makes in the kernel's dtypes.
std::vector<Array> opaque_sample(const Problem& problem, const Call& call,
                                 const Expectation& expected,
                                 const oracles::SampleRequest& request);

struct WrongSlope {
  Key key;
  double given, expected;
};

/// For a reference that borrows the kernel's backward function. Along a random line, the gradients
/// that this gives in f64 must give the reference's slope.
std::optional<WrongSlope> wrong_slope(const Problem& problem, const Call& call,
                                      const Expectation& expected);

}  // namespace assay::checking
