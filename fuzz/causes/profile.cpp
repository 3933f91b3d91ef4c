#include "assay/fuzz/causes/profile.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <sstream>

#include "assay/core/notation.hpp"
#include "assay/fuzz/causes/oddities.hpp"
#include "assay/fuzz/findings/diagnosis.hpp"
#include "assay/properties/laws/catalogue.hpp"

namespace assay::fuzz {
namespace {

bool has(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

/// It is empty where the case is no program.
Program program_in(const Finding& finding) try {
  if (finding.is_trial() || finding.case_file.ends_with(".onnx")) return {};
  const properties::SharedCase law_case = properties::parse_law_case(finding.program);
  if (!law_case) return parse_program(finding.program);
  return law_case->program() != nullptr ? *law_case->program() : Program{};
} catch (const NotationError&) {
  return {};
}

Symptom symptom_of(const Finding& finding) {
  const std::string& reason = finding.reason;
  if (finding.verdict == Verdict::crash) {
    if (reason.starts_with("it refused") || (finding.is_trial() && has(reason, " raised ")))
      return Symptom::exception;
    return has(reason, "gave no answer") ? Symptom::hang : Symptom::signal;
  }
  if (reason.starts_with("it modified") || reason.starts_with("the kernel modifies") ||
      reason.starts_with("the kernel writes"))
    return Symptom::write;
  if (reason.starts_with("it accepted")) return Symptom::acceptance;
  if (reason.starts_with("it gave") && !finding.worst) {
    const std::size_t first = reason.find('['), second = reason.rfind('[');
    const bool has_same_shape =
        first != second && reason.substr(first).starts_with(reason.substr(second));
    return has_same_shape ? Symptom::dtype : Symptom::shape;
  }
  if (!finding.worst || finding.answers.empty())
    return finding.law.empty() ? Symptom::gross : Symptom::law;
  const std::string& given = finding.answers.front().text;
  if (has(given, "nan") || has(given, "inf")) return Symptom::non_finite;
  if (given.find_first_not_of("+-0.j") == std::string::npos) return Symptom::zero;
  return finding.verdict == Verdict::imprecise ? Symptom::slight : Symptom::gross;
}

/// Words that hold a digit or name a dtype differ between the cases of one error.
std::string error_text_of(const std::string& message) {
  static const std::set<std::string> dtypes{
      "Float", "Double", "Half",         "Long",          "Int",   "Short",  "Char",
      "Byte",  "Bool",   "ComplexFloat", "ComplexDouble", "float", "double", "int"};
  std::string line = message.substr(0, std::min<std::size_t>(message.find('\n'), 400)), text;
  std::ranges::replace_if(
      line, [](unsigned char c) { return std::isalnum(c) == 0 && c != '_'; }, ' ');
  std::istringstream words(line.substr(0, line.find(" CPU")));
  for (std::string word; words >> word;) {
    if (word.find_first_of("0123456789") == std::string::npos && !dtypes.contains(word))
      text += (text.empty() ? "" : " ") + word;
  }
  return text;
}

/// An exception's, or the assertion that ended the process. Other last words, such as those of
/// malloc, say nothing of the cause.
std::string message_in(const std::string& reason, Symptom symptom) {
  if (symptom == Symptom::exception) return reason.substr(reason.find(": ") + 2);
  const std::size_t start = std::min(reason.find("Assertion"), reason.find("ASSERT"));
  return symptom == Symptom::signal && start != std::string::npos ? reason.substr(start) : "";
}

/// `own` says what kind of values its own case has, should ordinary ones not be far off.
std::optional<Reach> far_off_of(const Finding& finding, const Profile& profile, Reach own) {
  if (profile.symptom == Symptom::dtype || profile.symptom == Symptom::acceptance ||
      finding.mistake == sums_in_16_bits)
    return std::nullopt;
  if (!finding.worst || !finding.ordinary)
    return finding.verdict == Verdict::imprecise ? std::nullopt : std::optional(profile.reach);
  // In 16 bits, a small error is a large share of a result that cancels.
  const bool is_narrow = profile.features.contains("16bit");
  const double large = is_narrow ? 0.25 : 1e-3;
  const bool is_far = finding.verdict != Verdict::imprecise && finding.error >= large;
  const auto [failures, runs] = *finding.ordinary;
  if (profile.reach != Reach::ordinary || runs == 0)
    return is_far ? std::optional(profile.reach) : std::nullopt;
  // So it is where each element is within its allowance, and only all together are not.
  const bool may_cancel = is_narrow || finding.reason.starts_with("on the whole");
  if (finding.ordinary_error >= large && (!may_cancel || 4 * failures >= 3 * runs))
    return Reach::ordinary;
  return is_far && !may_cancel ? std::optional(own) : std::nullopt;
}

bool is_memory_error(const Finding& finding, const Profile& profile) {
  if (profile.symptom == Symptom::write || finding.mistake == strides_ignored) return true;
  if (has(finding.reason, "SIGSEGV") || has(finding.reason, "SIGBUS"))
    return profile.reach != Reach::extreme;
  return profile.far_off == Reach::ordinary && profile.features.contains("strided") &&
         finding.worst;
}

Tier tier_of(const Finding& finding, const Profile& profile) {
  if (finding.verdict == Verdict::fragile) return Tier::fragile;
  const bool is_plain =
      profile.reach == Reach::ordinary && profile.order < 2 && profile.oddities.empty();
  if (profile.symptom == Symptom::exception)
    return is_plain ? Tier::plain_exception : Tier::exception;
  if (is_memory_error(finding, profile)) return Tier::memory;
  if (profile.reach == Reach::extreme) return Tier::extreme;
  if (!profile.far_off || profile.far_off == Reach::extreme) return Tier::slight;
  if (profile.far_off == Reach::special) return Tier::special;
  return is_plain && profile.symptom != Symptom::law ? Tier::plain : Tier::unusual;
}

/// Memory that was never written, like a flaky case, may pass a script by luck.
bool escapes_its_script(const Finding& finding, const Profile& profile) {
  return finding.script_reproduces == false && is_libtorch(finding.origin.backend) &&
         profile.tier != Tier::memory && finding.status != Status::flaky;
}

std::string inputs_text(Reach reach, bool is_odd) {
  if (reach != Reach::ordinary) return fmt::format("at {} values", name(reach));
  return is_odd ? "in an unusual call" : "on ordinary inputs";
}

std::string damage_of(const Finding& finding) {
  const Profile& profile = finding.profile;
  if (profile.tier == Tier::fragile)
    return "fragile: it is what an overflow, an underflow or 16-bit steps would give";
  if (profile.tier == Tier::memory && profile.symptom == Symptom::signal)
    return "a memory error, which ends the process";
  if (profile.tier == Tier::memory && profile.symptom == Symptom::write)
    return "a write into memory that is not its own";
  const bool writes =
      profile.features.contains("out") || (finding.worst && !finding.worst->left_in.empty());
  if (profile.tier == Tier::memory)
    return fmt::format("silently wrong in one layout, as if it {} the wrong memory",
                       writes ? "wrote to" : "read");
  const char* subject = std::array{"the result", "a first derivative", "a higher derivative"}.at(
      std::min(profile.order, 2));
  const std::map<Symptom, std::string> words{
      {Symptom::signal, "it ends the process"},
      {Symptom::hang, "it hangs"},
      {Symptom::exception, "a valid call raises an error"},
      {Symptom::acceptance, "an invalid call is accepted"},
      {Symptom::law, "a law is broken"},
      {Symptom::dtype, fmt::format("{} has the wrong dtype", subject)},
      {Symptom::shape, fmt::format("{} has the wrong shape", subject)}};
  std::set<std::string> oddities = profile.oddities;
  oddities.erase("extreme argument");
  std::string text =
      fmt::format("{} {}",
                  words.contains(profile.symptom)
                      ? words.at(profile.symptom)
                      : fmt::format("{} is {} wrong", subject,
                                    profile.far_off == profile.reach ? "silently" : "slightly"),
                  inputs_text(profile.reach, !oddities.empty()));
  if (profile.far_off > profile.reach)
    text += ", and far off " + inputs_text(*profile.far_off, false);
  if (!oddities.empty()) text += fmt::format(" ({})", fmt::join(oddities, ", "));
  return text;
}

}  // namespace

Profile profile_of(const Finding& finding) {
  const Program program = program_in(finding);
  Profile profile{.symptom = symptom_of(finding),
                  .order = static_cast<int>(std::ranges::count(finding.mode, 'p'))};
  std::istringstream names(finding.op);
  for (std::string op; std::getline(names, op, '+');) profile.operators.insert(op);
  if (!finding.dtype.empty()) profile.dtypes.insert(finding.dtype);
  profile.features =
      finding.features
          ? *finding.features
          : Traits::of({program,
                        finding.step,
                        {.verdict = finding.verdict, .dtype = dtype_named(finding.dtype)}})
                .features;
  for (const Input& input : program.inputs) profile.dtypes.emplace(name(input.literal.dtype));
  profile.oddities = oddities_of(program, finding.ordinary);
  const Reach own = has_extreme_values(program) ? Reach::extreme : Reach::special;
  // A shrunk trial names values only where the maker's own do not show the failure.
  const bool needs_values = finding.is_trial() && has(finding.program, "\nvalues of ");
  const bool is_ordinary = finding.ordinary && finding.ordinary->runs > 0
                               ? finding.ordinary->failures > 0
                               : own != Reach::extreme && !needs_values;
  profile.reach = profile.oddities.contains("extreme argument") ? Reach::extreme
                  : is_ordinary                                 ? Reach::ordinary
                                                                : own;
  profile.far_off = far_off_of(finding, profile, own);
  profile.error_text = error_text_of(message_in(finding.reason, profile.symptom));
  profile.tier = tier_of(finding, profile);
  if (finding.is_internal || escapes_its_script(finding, profile))
    profile.tier = std::max(profile.tier, Tier::internal);
  return profile;
}

std::string harm_of(const Finding& finding) {
  if (finding.is_internal) return damage_of(finding) + ", but not through the public function";
  return damage_of(finding) + (escapes_its_script(finding, finding.profile)
                                   ? ", but not through its Python script"
                                   : "");
}

}  // namespace assay::fuzz
