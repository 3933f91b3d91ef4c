#pragma once

// How far a plain function's result moves under rounding, and whether a kernel stays within that.

#include "assay/gradcheck/components.hpp"
#include "assay/gradcheck/report.hpp"
#include "assay/oracles/judging/ensemble.hpp"

namespace assay::gradcheck {

/// Of one output or derivative.
class Response {
 public:
  /// `roundoff` is the relative error of one rounding in the kernel.
  Response(std::string name, const Literal& truth, DType dtype, double roundoff);

  /// The result from inputs that were each moved by up to one roundoff.
  void add_sample(const Literal& sample);
  /// The same for four roundoffs, which finds the elements that lie near a kink.
  void add_wide_sample(const Literal& sample);
  /// The plain function's own result in the kernel's dtype.
  void add_narrow_result(const Literal& narrow);

  /// Whether the kernel's dtype can hold the truth.
  bool is_in_range() const;
  std::optional<Discrepancy> judge(const Literal& given) const;
  /// The smallest error of scale that `judge` would see, unless the truth is all zero.
  std::optional<double> sensitivity() const;

  /// The truth's root mean square.
  double size() const { return size_; }
  /// Terms of this size may have cancelled in it.
  void allow_terms_of(double size) { quantum_ += roundoff_ * size / 2; }

 private:
  Vector errors_of(const Literal& tensor) const;
  double deviation(std::size_t component) const;

  std::string name_;
  Literal like_;
  Vector truth_;
  double size_;
  double roundoff_;
  double quantum_;
  Vector squares_, widest_, narrow_errors_;
  oracles::Ensemble ensemble_;
};

}  // namespace assay::gradcheck
