#include "assay/fuzz/causes/profile.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <sstream>

#include "assay/core/notation.hpp"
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

/// A few products of such a number leave its dtype's range, or it lies far out on an exponential.
bool is_extreme(const Number& number, DType dtype) {
  if (!is_inexact(dtype)) return std::abs(as_double(number)) > 0x1p30;
  const double limit = part_dtype(dtype) == DType::f16 ? 1e3 : 1e4;
  const auto is_out = [&](double part) {
    return part != 0 &&
           !(std::abs(part) <= limit && std::abs(part) * limit * limit >= (limit > 1e3 ? 1 : 1e3));
  };
  return is_out(as_double(number)) || is_out(as_complex(number).imag());
}

bool is_extreme(const Argument& argument) {
  if (argument.is<Number>())
    return is_extreme(argument.as<Number>(), category(argument.as<Number>()) < Category::floating
                                                 ? DType::i64
                                                 : DType::f64);
  if (argument.is<Slice>()) {
    const auto& [start, stop, step] = argument.as<Slice>();
    return std::ranges::any_of(std::array{start, stop, step}, [](const auto& part) {
      return is_extreme(Number(part.value_or(0)), DType::i64);
    });
  }
  return argument.is<Argument::List>() &&
         std::ranges::any_of(argument.as<Argument::List>(),
                             [](const Argument& each) { return is_extreme(each); });
}

/// Returns whether an inexact input has an extreme value.
bool note_case(Profile& profile, const Program& program) {
  std::set<std::string> inexact;
  bool has_extreme_values = false;
  for (const Input& input : program.inputs) {
    const DType dtype = input.literal.dtype;
    const bool is_far = std::ranges::any_of(
        input.literal.values(), [&](const Number& each) { return is_extreme(each, dtype); });
    profile.dtypes.emplace(name(dtype));
    if (is_inexact(dtype)) inexact.emplace(name(dtype));
    if (is_complex(dtype)) profile.oddities.insert("complex");
    if (input.literal.size() == 0) profile.oddities.insert("empty");
    if (is_far && !is_inexact(dtype)) profile.oddities.insert("extreme argument");
    has_extreme_values |= is_far && is_inexact(dtype);
  }
  if (inexact.size() > 1) profile.oddities.insert("mixed dtypes");
  for (const Step& step : program.steps) {
    for (std::size_t i = 0; i < step.arguments.size(); ++i) {
      const Argument& argument = step.arguments[i];
      if (argument == step.op->parameters[i].fallback) continue;
      if (is_extreme(argument)) profile.oddities.insert("extreme argument");
      if (argument.is<DType>() && !program.inputs.empty())
        profile.oddities.insert("a dtype argument");
    }
  }
  return has_extreme_values;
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

bool is_large_error(const Finding& finding, const Profile& profile) {
  if (profile.symptom == Symptom::dtype || profile.symptom == Symptom::acceptance ||
      profile.symptom == Symptom::law || finding.mistake == sums_in_16_bits)
    return false;
  if (!finding.ordinary) return finding.verdict != Verdict::imprecise;
  // In 16 bits, a small error is a large share of a result that cancels.
  const bool is_usual = !profile.features.contains("16bit") ||
                        4 * finding.ordinary->failures >= 3 * finding.ordinary->runs;
  return finding.ordinary_error >= (profile.features.contains("16bit") ? 0.25 : 1e-3) && is_usual;
}

Tier tier_of(const Finding& finding, const Profile& profile) {
  if (finding.verdict == Verdict::fragile) return Tier::fragile;
  if (profile.symptom == Symptom::exception) return Tier::exception;
  const bool is_fault = has(finding.reason, "SIGSEGV") || has(finding.reason, "SIGBUS");
  if (profile.symptom == Symptom::write || finding.mistake == strides_ignored ||
      (is_fault && profile.reach != Reach::extreme))
    return Tier::memory;
  if (profile.reach != Reach::ordinary)
    return profile.reach == Reach::special ? Tier::special : Tier::extreme;
  if (!is_large_error(finding, profile)) return Tier::ordinary;
  if (profile.features.contains("strided") && finding.worst) return Tier::memory;
  return profile.order < 2 && profile.oddities.empty() ? Tier::plain : Tier::ordinary;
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
  const bool has_extreme_values = note_case(profile, program);
  const bool is_ordinary = finding.ordinary && finding.ordinary->runs > 0
                               ? finding.ordinary->failures > 0
                               : !has_extreme_values;
  profile.reach =
      profile.oddities.contains("extreme argument") || (has_extreme_values && !is_ordinary)
          ? Reach::extreme
      : is_ordinary ? Reach::ordinary
                    : Reach::special;
  profile.error_text = error_text_of(message_in(finding.reason, profile.symptom));
  profile.tier = tier_of(finding, profile);
  return profile;
}

std::string harm_of(const Finding& finding) {
  const Profile& profile = finding.profile;
  if (profile.tier == Tier::fragile)
    return "fragile: it is what an overflow, an underflow or 16-bit steps would give";
  if (profile.tier == Tier::memory && profile.symptom == Symptom::signal)
    return "a memory error, which ends the process";
  if (profile.tier == Tier::memory)
    return profile.symptom == Symptom::write
               ? "a write into memory that is not its own"
               : "silently wrong in one layout, as if it read the wrong memory";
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
  const bool is_slight = profile.reach == Reach::ordinary ? !is_large_error(finding, profile)
                                                          : profile.symptom == Symptom::slight;
  std::set<std::string> oddities = profile.oddities;
  oddities.erase("extreme argument");
  return fmt::format(
      "{} {}{}",
      words.contains(profile.symptom)
          ? words.at(profile.symptom)
          : fmt::format("{} is {} wrong", subject, is_slight ? "slightly" : "silently"),
      std::array{"on ordinary inputs", "at special values", "at extreme values"}.at(
          static_cast<std::size_t>(profile.reach)),
      oddities.empty() ? "" : fmt::format(" ({})", fmt::join(oddities, ", ")));
}

}  // namespace assay::fuzz
