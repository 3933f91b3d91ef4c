#include "assay/checking/precisions.hpp"

namespace assay::checking {

/// int8 is the format whose step is 1 up to 127. It and e2m1 have no normal number under 1, and
/// are scaled to the largest element.
const std::map<std::string, FloatFormat>& precisions() {
  static const std::map<std::string, FloatFormat> formats{{"tf32", {11, -126, 127}},
                                                          {"bf16", float_format(DType::bf16)},
                                                          {"f16", float_format(DType::f16)},
                                                          {"e4m3", float_format(DType::f8e4m3)},
                                                          {"e5m2", float_format(DType::f8e5m2)},
                                                          {"int8", {7, 6, 6}},
                                                          {"e2m1", {2, 0, 2}}};
  return formats;
}

}  // namespace assay::checking
