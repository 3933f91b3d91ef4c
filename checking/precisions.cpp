#include "assay/checking/precisions.hpp"

namespace assay::checking {

const std::map<std::string, FloatFormat>& precisions() {
  static const std::map<std::string, FloatFormat> formats{{"tf32", {11, -126, 127}},
                                                          {"bf16", float_format(DType::bf16)},
                                                          {"f16", float_format(DType::f16)},
                                                          {"e4m3", float_format(DType::f8e4m3)},
                                                          {"e5m2", float_format(DType::f8e5m2)}};
  return formats;
}

}  // namespace assay::checking
