// A test's own comparison of two values, judged with no regard to its tolerance.
#pragma once

#include "assay/oracles/samples/comparison.hpp"

namespace assay::checking {

struct Assertion {
  oracles::Claim claim;
  /// Those of the kernel's inputs and results.
  std::vector<const oracles::Encoding*> types;
  /// Those of numbers that the reference may have worked out where no sample can round them.
  std::vector<const oracles::Encoding*> loose_types;
  std::string precision;
  bool has_sums = true, has_rounded_factor = false, has_equal_terms = false;
  /// The test's own.
  double atol = 0, rtol = 0;

  /// Throws std::runtime_error if `precision` names no format.
  oracles::Arithmetic arithmetic() const;
};

struct AssertionVerdict {
  Verdict verdict = Verdict::ok;
  std::string reason;
  /// The root mean square of the errors: as a share of the truth's, and in roundoffs of that.
  double error = 0, ulps = 0;
  /// The largest wrong scale that the test's own tolerance admits.
  double admitted = 0;
  std::optional<oracles::WrongClaim> wrong;
};

AssertionVerdict judge_assertion(Assertion assertion, const oracles::Sampler& sampler);

}  // namespace assay::checking
