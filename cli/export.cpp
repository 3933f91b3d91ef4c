#include <fmt/format.h>

#include "assay/cli/backends.hpp"
#include "assay/cli/case_files.hpp"
#include "assay/cli/output.hpp"
#include "assay/cli/printing.hpp"
#include "assay/fuzz/causes/profile.hpp"
#include "assay/fuzz/findings/replay.hpp"
#include "assay/reports/markdown.hpp"
#include "assay/reports/scripts.hpp"

namespace assay::cli {
namespace {

const char* why_no_script(const fuzz::Finding& finding, Export form) {
  if (!finding.steps) return " is not a program";
  if (!finding.law.empty() && reports::python_script(finding).empty())
    return " has no script: a script cannot state its law";
  return form == Export::cpp ? " has no form in libtorch's C++: leave out --cpp"
                             : " has no script: its back end writes none";
}

}  // namespace

int export_command(const CommonOptions& common, const std::string& file, Export form) {
  fuzz::BackendSet backend_set = open_backend_set(common.backends);
  backend_set.protect(oracles::rehearsing_guard(limits_of(common.backends)));
  const Case loaded = load_case(file, common.seed, backend_set.subject->declaration().conventions);
  auto finding = fuzz::replay(backend_set, {text_of(loaded)}, common.seed).finding;
  if (!finding)
    throw UsageError(fmt::format("{} does not fail on {}: --backend names another", file,
                                 common.backends.backend));
  const std::string script = (form == Export::cpp ? reports::libtorch_program
                              : finding->has_c()  ? reports::c_program
                                                  : reports::python_script)(*finding);
  if (script.empty() && (form != Export::issue || !finding->steps))
    throw UsageError(file + why_no_script(*finding, form));
  finding->profile = fuzz::profile_of(*finding);
  finding->known = known_defects().find(*finding);
  print_out(form == Export::issue ? reports::bug_report(*finding) : script);
  return 0;
}

}  // namespace assay::cli
