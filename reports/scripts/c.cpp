#include <fmt/format.h>

#include "assay/reports/scripts.hpp"
#include "assay/reports/scripts/reproduction.hpp"

namespace assay::reports {

std::string c_program(const fuzz::Finding& finding) {
  if (!finding.has_c() || !scripts::reproduced(finding)) return "";
  std::string check = "  return 0;\n";
  if (finding.worst) {
    const double right = as_double(scripts::expected_value(*finding.worst));
    const std::string text = std::isnan(right)   ? "NAN"
                             : std::isinf(right) ? (right < 0 ? "-INFINITY" : "INFINITY")
                                                 : fmt::format("{}", right);
    check = fmt::format(
        "  const double got = result({}, {}), right = {};\n"
        "  printf(\"got %.9g, and it should be %.9g\\n\", got, right);\n"
        "  return {} ? 0 : 1;\n",
        finding.worst->result, finding.worst->index, text,
        std::isnan(right)
            ? "got != got"
            : fmt::format("got == right || fabs(got - right) <= {:.3g}", finding.worst->allowance));
  }
  return scripts::comment_on(finding, "//") + finding.python +
         "\nint main(void) {\n  compute();\n" + check + "}\n";
}

}  // namespace assay::reports
