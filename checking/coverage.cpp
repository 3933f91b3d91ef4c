#include "assay/checking/coverage.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace assay::checking {
namespace {

std::string advice_for(const std::string& reason, bool is_refusal) {
  if (is_refusal) return "declare only the sizes and modes that the kernel takes";
  if (reason.starts_with("the maker") || reason.starts_with("the reference raised"))
    return "declare only the sizes that it takes";
  if (reason.ends_with("can be compared"))
    return "return arrays or numbers, or write them into the arguments";
  if (reason.ends_with("domain"))
    return "give it in `domains`, or name in `keep` the arguments that must stay in it";
  return "let the reference work in float32, or check the function's parts one by one";
}

void keep_the_least(Sensitivities& all, const Sensitivities& more) {
  for (const auto& [subject, shown] : more) {
    oracles::Sensitivity& least = all[subject];
    least = {std::min(least.scale, shown.scale), std::min(least.scatter, shown.scatter)};
  }
}

}  // namespace

void Coverage::add(const Trial& trial, const Judgement& judgement, bool is_stand_in) {
  const bool is_judged =
      judgement.verdict != Verdict::undecided && judgement.verdict != Verdict::unsupported;
  trials_ += is_stand_in ? 0 : 1;
  judged_ += is_judged ? 1 : 0;
  judged_by_mode_[trial.mode] += is_judged ? 1 : 0;
  if (!is_judged) ++reasons_[{judgement.reason, judgement.verdict == Verdict::unsupported}];
  for (const std::string& note : std::set(judgement.notes.begin(), judgement.notes.end()))
    ++notes_[note];
  has_lone_rows_ |= judgement.has_lone_row;
  if (judgement.is_final) final_reason_ = judgement.reason;
  if (layers_.empty() || (judgement.blame.layer && !std::exchange(has_wrong_layers_, true)))
    layers_ = judgement.layers;
  if (judgement.verdict != Verdict::ok) return;
  measured_ += judgement.is_measured ? 1 : 0;
  keep_the_least(sensitivities_, judgement.sensitivities);
  keep_the_least(layer_sensitivities_, judgement.layer_sensitivities);
  for (const auto& [name, size] : trial.sizes) {
    if (largest_.find(name) == nullptr || *largest_.find(name) < size)
      largest_ = largest_.with(name, size);
  }
}

void Coverage::add_refused_layout(const std::string& argument, const std::string& layout) {
  refused_[argument].insert(layout);
}

Trial Coverage::without_refused(Trial trial) const {
  std::erase_if(trial.layouts, [&](const auto& each) {
    return refused_.contains(each.first) && refused_.at(each.first).contains(each.second);
  });
  return trial;
}

std::optional<oracles::Sensitivity> Coverage::sensitivity() const {
  if (shown().empty()) return std::nullopt;
  oracles::Sensitivity weakest{0, 0};
  for (const auto& [subject, own] : shown())
    weakest = {std::max(weakest.scale, own.scale), std::max(weakest.scatter, own.scatter)};
  return weakest;
}

const Sensitivities& Coverage::shown() const {
  const bool is_whole_enough = !sensitivities_.empty() && are_sensitive(problem_, sensitivities_);
  return layer_sensitivities_.empty() ||
                 (is_whole_enough && !are_sensitive(problem_, layer_sensitivities_))
             ? sensitivities_
             : layer_sensitivities_;
}

bool Coverage::is_sensitive() const { return measured_ > 0 && are_sensitive(problem_, shown()); }

std::string Coverage::shortfall() const {
  if (is_final() || trials_ == 0) return final_reason_;
  std::string cause;
  if (!reasons_.empty()) {
    const auto& [reason, is_refusal] =
        std::ranges::max_element(reasons_, {}, [](const auto& each) { return each.second; })->first;
    cause = fmt::format(" ({}); {}", reason, advice_for(reason, is_refusal));
  }
  for (const std::string& mode : problem_.options.modes) {
    if (judged_by_mode_.contains(mode) && judged_by_mode_.at(mode) == 0) {
      return fmt::format("no trial in the mode {} could be judged{}{}", mode, cause,
                         mode == "value" ? "" : ", or check the mode value alone");
    }
  }
  if (2 * judged_ < trials_)
    return fmt::format("only {} of {} trials could be judged{}", judged_, trials_, cause);
  if (problem_.options.asks_for("batch") && !has_lone_rows_)
    return "no row could be taken alone: the reference must keep apart the first axis of its first "
           "output and of some arguments";
  if (measured_ == 0) return "no trial on the values as they were made could be judged" + cause;
  for (const auto& [subject, own] : shown()) {
    if (own.scale <= problem_.required_sensitivity()) continue;
    const bool is_narrow = problem_.roundoff() > 1e-6;
    return fmt::format("in {}, rounding could hide an error of {:.3g}%; {}", subject,
                       100 * problem_.required_sensitivity(),
                       is_narrow ? "check it in float32, or check its parts one by one"
                                 : "its terms cancel on these inputs, so give others, or leave it "
                                   "out of `wrt` or of the results");
  }
  return "";
}

Names Coverage::notes() const {
  Names notes = problem_.facts.notes;
  for (const Term& term : problem_.options.contract) {
    if (!term.loss().empty())
      notes.push_back(fmt::format("by the {} {}, {}", term.option, term.argument(), term.loss()));
  }
  if (!problem_.options.precision.empty())
    notes.push_back("it may round operands to " + problem_.options.precision);
  if (judged_by_mode_.size() == judged_by_mode_.count("value") &&
      problem_.options.modes != Names{"value"} &&
      std::ranges::none_of(problem_.plain, &Argument::has_derivative))
    notes.emplace_back("no argument has a derivative, so only values were judged");
  for (const auto& [note, count] : notes_)
    notes.push_back(count >= judged_ ? note : fmt::format("in {} of the trials, {}", count, note));
  for (const auto& [argument, layouts] : refused_) {
    notes.push_back(fmt::format("the kernel refuses {} where it is {}, so that was not tried again",
                                argument, fmt::join(layouts, ", or ")));
  }
  return notes;
}

}  // namespace assay::checking
