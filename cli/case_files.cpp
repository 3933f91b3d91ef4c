#include "assay/cli/case_files.hpp"

#include <fmt/format.h>

#include <cstring>
#include <fstream>
#include <sstream>

#include "assay/cli/commands.hpp"
#include "assay/core/notation.hpp"
#include "assay/fuzz/findings/finding.hpp"
#include "assay/oracles/judging/tiles.hpp"
#include "assay/properties/generate/programs.hpp"
#include "assay/properties/laws/catalogue.hpp"
#include "assay/reference/evaluate.hpp"
#include "assay/reference/work.hpp"
#include "assay/reports/excerpt.hpp"
#include "assay/reports/text.hpp"

namespace assay::cli {
namespace {

constexpr std::uintmax_t largest_file = std::uintmax_t{1} << 28;

void refuse_past_the_limit(const Step& step, double work) {
  if (work <= static_cast<double>(reference::work_limit())) return;
  throw NotationError(step.position,
                      fmt::format("{} would take the reference {:.2g} scalar operations or more, "
                                  "and the limit is {}: make the case smaller, or raise --max-work",
                                  step.op->name, work, reference::work_limit()));
}

/// Of the steps that read only inputs and of their derivatives, so before any value is drawn.
void check_first_costs(const Program& program) {
  const auto input_named = [&](const std::string& name) {
    const Input* input = program.find_input(name);
    return input == nullptr ? nullptr : &input->literal;
  };
  for (std::size_t i = 0; i < program.steps.size(); ++i) {
    if (!oracles::Tiling::of(program, i, input_named))
      refuse_past_the_limit(program.steps[i], reference::least_work(program, i, input_named));
  }
}

/// Each order of derivatives multiplies the work by about what the order before did.
void check_later_orders(const Program& program, std::size_t index,
                        const std::vector<double>& work) {
  const auto differentiates = [&](std::size_t outer, std::size_t inner) {
    return program.steps[outer].is_derivative() &&
           std::ranges::count(differentiated_steps(program, outer), inner) > 0;
  };
  if (index < 4 || work[index] < 1e4 || !differentiates(index, index - 1) ||
      !program.steps[index - 1].is_derivative())
    return;
  double expected = work[index];
  for (std::size_t next = index + 1; next < program.steps.size() && differentiates(next, next - 1);
       ++next)
    refuse_past_the_limit(program.steps[next], expected *= 0.9 * work[index] / work[index - 1]);
}

void check_steps(const Program& program, Conventions conventions, oracles::Foresight* foresight) {
  conventions.hides_steps = false;
  reference::Values values = reference::inputs_of(program);
  std::vector<double> work;
  for (std::size_t index = 0; index < program.steps.size(); ++index) {
    const Step& step = program.steps[index];
    try {
      if (const auto tiling = oracles::Tiling::of(program, index, reference::lookup_in(values))) {
        tiling->result_types(conventions);
        return;  // Only the back end will have its values.
      }
      refuse_past_the_limit(step,
                            reference::least_work(program, index, reference::lookup_in(values)));
      oracles::KeptTruth kept(program, index, values, conventions);
      for (std::size_t i = 0; i < step.results.size(); ++i)
        values[step.results[i]] = kept.truth()[i].nearest();
      if (foresight != nullptr) foresight->keep(step, std::move(kept));
      work.push_back(static_cast<double>(reference::last_work()));
      check_later_orders(program, index, work);
    } catch (const reference::TooMuchWork&) {
      refuse_past_the_limit(step, static_cast<double>(reference::work_limit()) + 1);
    } catch (const reference::Invalid& invalid) {
      throw NotationError(step.position, fmt::format("{}: {}", step.op->name, invalid.what()));
    } catch (const reference::Unspecified&) {
      return;  // The judge calls the step undecided, and takes the rest as the back end has it.
    }
  }
}

}  // namespace

std::string text_of(const Case& loaded) {
  if (const auto* program = std::get_if<Program>(&loaded)) return program_text(*program);
  return properties::law_case_text(*std::get<properties::SharedCase>(loaded));
}

std::string read_case_text(const std::string& file) {
  if (std::filesystem::is_regular_file(file) && std::filesystem::file_size(file) > largest_file) {
    throw UsageError(
        fmt::format("{}: a case file may have at most {} MiB", file, largest_file >> 20));
  }
  std::ifstream in(file, std::ios::binary);
  if (!in) throw UsageError(fmt::format("cannot read {}: {}", file, std::strerror(errno)));
  std::string text = (std::ostringstream() << in.rdbuf()).str();
  if (text.starts_with("version https://git-lfs"))
    throw UsageError(file + " is a Git LFS pointer, and not the file: run `git lfs pull`");
  return text;
}

void save_text(const std::filesystem::path& file, const std::string& text) {
  // A link or a device, such as /dev/stdout, must not be replaced.
  const auto kind = std::filesystem::symlink_status(file);
  if (exists(kind) && !is_regular_file(kind)) {
    if (std::ofstream(file) << text << std::flush) return;
    throw UsageError(fmt::format("cannot write {}: {}", file.string(), std::strerror(errno)));
  }
  std::filesystem::create_directories(std::filesystem::absolute(file).parent_path());
  const std::filesystem::path partial = file.string() + ".partial";
  std::ofstream out(partial);
  out << text;
  out.close();
  if (!out) {
    const std::string cause = std::strerror(errno);
    std::filesystem::remove(partial);
    throw UsageError(fmt::format("cannot write {}: {}", file.string(), cause));
  }
  std::filesystem::rename(partial, file);
}

/// macOS leaves a "._" file beside each that it copies.
bool is_case_file(const std::filesystem::path& file) {
  return file.extension() == ".case" && !file.filename().string().starts_with('.');
}

std::vector<std::string> case_files_in(const std::vector<std::string>& places) {
  std::vector<std::string> files;
  for (const std::string& place : places) {
    const std::size_t before = files.size();
    if (!std::filesystem::is_directory(place)) files.push_back(place);
    if (files.size() > before) continue;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(place)) {
      if (is_case_file(entry.path())) files.push_back(entry.path());
    }
    if (files.size() == before) throw UsageError(place + " holds no .case file");
  }
  std::ranges::sort(files);
  return files;
}

UsageError bad_case(const std::string& file, std::string_view text, const NotationError& error) {
  return UsageError(fmt::format("{}:{}:{}: {}{}", file, error.position.line, error.position.column,
                                reports::one_line(error.what()),
                                reports::excerpt(reports::lines_of(text), error.position)));
}

Case load_case(const std::string& file, std::uint64_t seed, const Conventions& conventions,
               oracles::Foresight* foresight) {
  const std::string text = read_case_text(file);
  if (fuzz::is_trial_text(std::string_view(text).substr(text.find("\nkernel: ") + 1)))
    throw UsageError(file + " is a trial of a kernel: give it to `assay check` with --replay");
  try {
    const std::filesystem::path folder = std::filesystem::path(file).parent_path();
    if (auto law_case = properties::parse_law_case(text, {folder, seed})) return law_case;
    Program program = parse_program(text, folder);
    check_first_costs(program);
    properties::draw_missing_values(program, seed);
    check_steps(program, conventions, foresight);
    return program;
  } catch (const NotationError& error) {
    throw bad_case(file, text, error);
  }
}

}  // namespace assay::cli
