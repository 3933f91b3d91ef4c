#include "assay/checking/trials.hpp"

#include <algorithm>

#include "assay/checking/cures.hpp"
#include "assay/checking/hollow.hpp"
#include "assay/checking/integers.hpp"
#include "assay/checking/models.hpp"
#include "assay/properties/generate/variations.hpp"

namespace assay::checking {
namespace {

/// The plainest, two with other layouts and scales, and one with other calls around it.
constexpr std::int64_t fewest_trials = 4;
constexpr int usual_measurements = 3, most_measurements = 12;
/// A compiler takes seconds for each new shape or layout, so later trials use those again.
constexpr std::size_t most_compilations = 12;
/// Chance gives a right kernel a small misfit in about one trial of a thousand.
constexpr std::int64_t fewest_recurrences = 3, trials_for_each_recurrence = 40;
/// A trial with no `check` line had other random numbers, so one draw cannot show that it is fixed.
constexpr int draws_of_an_old_trial = 8;
/// Each runs the trials again, under all that is suggested so far.
constexpr int most_passes = 4;

const Problem& studied(Problem& problem) {
  problem.integers = infer_integers(problem);
  problem.maskable = maskable(problem);
  return problem;
}

oracles::Declaration declaration_of(const Problem& problem) {
  return {
      .name = problem.facts.name, .version = problem.facts.version, .modes = problem.options.modes};
}

}  // namespace

Trials::Trials(Problem& problem, TrialPlan plan, fuzz::Watcher watcher,
               const std::atomic<bool>& interrupted)
    : problem_(problem),
      plan_(std::move(plan)),
      watcher_(std::move(watcher)),
      interrupted_(interrupted),
      drawing_(studied(problem)),
      judge_(problem, drawing_.trial(0)),
      coverage_(problem),
      origin_(fuzz::Origin::now(problem.options.seed, declaration_of(problem))),
      outcome_{.records = {{declaration_of(problem)}}} {}

void Trials::count(fuzz::Tally& tally, const Trial& trial, const Judgement& judgement) const {
  tally.add(fuzz::Cell{problem_.facts.name, problem_.dtype(), trial.mode},
            SavedTrial{problem_.facts.name, "", trial}.text(),
            {judgement.verdict, judgement.reason});
}

bool Trials::owns(const std::string& text) const {
  if (!fuzz::is_trial_text(text)) return false;
  const SavedTrial saved = SavedTrial::parse(text);
  return (saved.check.empty() ? saved.kernel == problem_.facts.name
                              : saved.check == problem_.fingerprint()) &&
         std::ranges::all_of(problem_.options.sizes, [&](const AllowedSizes& allowed) {
           const std::int64_t* size = saved.trial.sizes.find(allowed.name());
           return size != nullptr && allowed.has(*size);
         });
}

fuzz::Replayed Trials::replay(const fuzz::Replay& request) {
  const SavedTrial saved = SavedTrial::parse(request.program);
  const std::optional<fuzz::Rate> rate = request.rate ? request.rate : saved.rate;
  const std::int64_t runs = rate                  ? rate->runs_to_clear()
                            : saved.check.empty() ? draws_of_an_old_trial
                                                  : 1;
  const bool has_the_sizes =
      std::ranges::is_permutation(saved.trial.sizes, problem_.options.sizes, {},
                                  &Sizes::value_type::first, &AllowedSizes::name);
  fuzz::Replayed replayed;
  Trial trial = saved.trial;
  double work = 0;
  for (std::int64_t run = 0; run < runs && !replayed.finding;
       ++run, trial.seed += rate ? 0 : 1000) {
    if (interrupted_ || (rate && work > 8 * work_of_a_check)) {
      replayed.is_open = true;
      break;
    }
    const Judgement judgement =
        has_the_sizes ? judge_(trial, Depth::full)
                      : Judgement{Verdict::undecided, "the trial has other sizes than this check"};
    work += judgement.work;
    if (run == 0) count(replayed.tally, trial, judgement);
    if (!judgement.failure) continue;
    FailedTrial failed{trial, *judgement.failure, true, rate};
    failed.cure = cure_of(failed);
    replayed.finding = describe(problem_, judge_, failed, origin_, plan_.folder);
    add_blame(*replayed.finding, trial.layer.empty() && problem_.facts.has_layers
                                     ? judge_with_layers(problem_, judge_, trial, Depth::full).blame
                                     : judgement.blame);
    if (run == 0 || rate) replayed.finding->program = request.program;
  }
  return replayed;
}

void Trials::adopt(fuzz::Finding finding) {
  if (const fuzz::Finding* news = absorb(record().findings, std::move(finding)))
    watcher_.found(0, *news);
}

/// A run that stops at its first finding goes on as if the cure were declared. Any other must still
/// find what that would hide.
std::optional<Term> Trials::cure_of(const FailedTrial& failed) {
  std::optional<Term> cure = failed.rate || judge_.is_spoiled()
                                 ? std::nullopt
                                 : cure_for(problem_, judge_, failed.trial, failed.failure);
  if (!cure || std::ranges::count(failed.trial.assumed, *cure) > 0) return std::nullopt;
  if (cure->option == "precision" && !failed.trial.layer.empty()) {
    // It holds for all layers, so it explains one only if it leaves none wrong.
    Trial whole = failed.trial;
    whole.layer.clear();
    add_term(whole.assumed, *cure);
    if (judge_with_layers(problem_, judge_, whole, Depth::full).failure) return std::nullopt;
  }
  // A narrower term on that argument stays.
  if (std::ranges::none_of(suggested_, [&](const Term& each) {
        return each.name == cure->name && std::ranges::count(failed.trial.assumed, each) == 0 &&
               (each.option == cure->option || (each.option == "keep" && cure->option == "domain"));
      }))
    add_term(suggested_, *cure);
  if (hides_nothing(*cure)) add_term(assumed_, *cure);
  if (plan_.stops_at_first || is_trying_the_suggestion_) assumed_ = suggested_;
  coverage_.suggest(suggested_);
  return cure;
}

/// A failure that a finding may explain is shrunk on its 2nd and 4th occurrence only.
void Trials::enter(FailedTrial raw, const Blame& blame) {
  if (blame.is_alone)
    std::tie(raw.trial.layer, raw.trial.layer_call) = std::tie(*blame.layer, blame.call);
  const std::set<std::string> features = features_of(problem_, raw);
  const Failure& failure = raw.failure;
  for (const fuzz::Finding& known : record().findings) {
    if (!known.is_open() || !known.features || !std::ranges::includes(features, *known.features) ||
        gravity_of(failure.verdict) > gravity_of(known.verdict) || failure.error > 16 * known.error)
      continue;
    if (has_cure(known) && raw.trial.assumed == suggested_) continue;
    const std::int64_t hits = record().tally.hits[known.id];
    if (failure.verdict != Verdict::crash && (hits == 1 || hits == 3)) break;
    return record().tally.hit(known.id, failure.error);
  }
  FailedTrial shrunk = raw.rate ? raw : minimise(problem_, judge_, raw);
  // One that has a cure is named as if nothing were assumed.
  FailedTrial if_cured = shrunk;
  if_cured.trial.assumed.clear();
  const bool is_new = std::ranges::none_of(record().findings, [&](const fuzz::Finding& known) {
    return known.id == id_of(problem_, shrunk) || known.id == id_of(problem_, if_cured);
  });
  if (is_new) shrunk = confirmed(problem_, judge_, shrunk);
  shrunk.cure = cure_of(shrunk);
  record().tally.hit(id_of(problem_, shrunk), failure.error);
  fuzz::Finding finding = describe(problem_, judge_, shrunk, origin_, plan_.folder);
  add_blame(finding, blame);
  adopt(std::move(finding));
}

Judgement Trials::run(const Trial& trial, Depth depth, bool is_stand_in) {
  const bool makes_the_table = problem_.facts.has_layers && record().tally.cases == 0;
  problem_.table_samples = makes_the_table ? 2 : 0;
  Judgement judgement = judge_with_layers(problem_, judge_, trial, depth);
  problem_.table_samples = 0;
  has_watched_launches_ |= judgement.launches.count > 0;
  unconfirmed_ += judgement.unconfirmed ? 1 : 0;
  std::optional<fuzz::Rate> rate;
  if (judgement.unconfirmed && !judgement.failure &&
      unconfirmed_ >=
          std::max(fewest_recurrences, record().tally.cases / trials_for_each_recurrence)) {
    rate = {unconfirmed_, record().tally.cases + 1};
    judgement.failure = judgement.unconfirmed;
    judgement.verdict = judgement.failure->verdict;
  }
  if (compiled_.size() >= most_compilations && judgement.compilations == 0)
    judgement.notes.emplace_back("sizes and layouts were used again, to spare the compiler");
  if (!is_trying_the_suggestion_) {
    count(record().tally, trial, judgement);
    coverage_.add(trial, judgement, is_stand_in);
  }
  if (judgement.compilations > 0) compiled_.push_back(trial);
  if (judgement.failure) enter({trial, *judgement.failure, !rate, rate}, judgement.blame);
  return judgement;
}

/// A refused layout or values outside the domain must not use up a trial.
std::optional<Trial> Trials::stand_in_for(const Trial& trial, const Judgement& judgement) {
  Trial plainer = trial;
  if (judgement.is_outside_the_domain && !trial.left_out.empty()) {
    plainer.left_out.clear();
    return plainer;
  }
  if (judgement.is_outside_the_domain && !trial.is_as_made()) {
    // Most domains end at zero, so the kinds that keep a number's sign come first.
    std::erase_if(plainer.values, [](const auto& each) {
      return std::ranges::any_of(each.second, [](const std::string& kind) {
        return !std::set<std::string>{"small", "large", "uneven", "parameters"}.contains(
            properties::family_of(kind));
      });
    });
    if (plainer == trial)
      std::erase_if(plainer.values, [](const auto& each) { return each.first != parameters_name; });
    return plainer;
  }
  if (judgement.verdict != Verdict::unsupported || trial.layouts.empty()) return std::nullopt;
  const auto is_refused = [&](const std::map<std::string, std::string>& layouts) {
    plainer.layouts = layouts;
    return layouts == trial.layouts ||
           judge_(plainer, Depth::quick).verdict == Verdict::unsupported;
  };
  if (is_refused({})) return std::nullopt;
  for (const auto& layout : trial.layouts) {
    if (is_refused({layout})) coverage_.add_refused_layout(layout.first, layout.second);
  }
  plainer = coverage_.without_refused(trial);
  if (plainer == trial) plainer.layouts.clear();
  return plainer;
}

Trial Trials::next_trial(std::int64_t number) {
  Trial trial = coverage_.without_refused(drawing_.trial(number));
  if (compiled_.size() >= most_compilations && number % usual_trials != 0) {
    const Trial& known = compiled_[number % compiled_.size()];
    std::tie(trial.sizes, trial.layouts, trial.mode) =
        std::tie(known.sizes, known.layouts, known.mode);
    std::tie(trial.frozen, trial.left_out, trial.no_grad) =
        std::tie(known.frozen, known.left_out, known.no_grad);
    if (trial.earlier) trial.earlier = trial.sizes;
  }
  // A compiler copies the whole storage of an example.
  if (!compiled_.empty())
    std::erase_if(trial.layouts,
                  [](const auto& each) { return each.second == properties::far_layout; });
  trial.assumed = assumed_;
  const Assumption assumption(problem_, assumed_);
  return problem_.permitted(trial);
}

bool Trials::is_done(std::int64_t trials, double work) const {
  if (interrupted_ || coverage_.is_final() || judge_.is_spoiled()) return true;
  if (plan_.stops_at_first &&
      std::ranges::any_of(outcome_.records.front().findings, [&](const fuzz::Finding& each) {
        return each.is_open() && !has_cure(each);
      }))
    return true;
  if (plan_.cases || plan_.time)
    return (plan_.cases && trials >= *plan_.cases) ||
           (plan_.time && trials > 0 && outcome_.elapsed >= *plan_.time);
  return trials >= usual_trials || (trials >= fewest_trials && work >= work_of_a_check);
}

double Trials::run_place(std::int64_t number, double work_so_far) {
  const bool is_large = drawing_.is_large(number);
  bool is_stand_in = false;
  double work = 0;
  for (std::optional<Trial> trial = next_trial(number); trial; is_stand_in = true) {
    const int measured = coverage_.measured();
    const bool is_wanted =
        !coverage_.is_sensitive() ||
        (measured < usual_measurements && work_so_far + work < work_of_a_check / 8 && !is_large);
    const bool is_plain = trial->is_as_made() && trial->frozen.empty() && trial->unused.empty();
    const bool measures =
        is_plain && is_wanted && measured < most_measurements && !is_trying_the_suggestion_;
    const Judgement judgement = run(*trial, measures ? Depth::measuring : Depth::full, is_stand_in);
    // The few large trials must not crowd out the many small ones.
    work += is_large ? std::min(judgement.work, work_of_a_check / 24) : judgement.work;
    trial = stand_in_for(*trial, judgement);
  }
  return work;
}

/// One paste must be enough, so the trials run again until they need nothing more.
void Trials::try_the_suggestion() {
  is_trying_the_suggestion_ = true;
  for (int pass = 0; pass < most_passes && !suggested_.empty(); ++pass) {
    const Terms before = assumed_ = suggested_;
    double work = 0;
    for (std::int64_t number = 0; number < usual_trials && !is_done(number, work); ++number)
      work += run_place(number, work);
    if (suggested_ == before) return;
  }
}

void Trials::try_the_largest_offsets() {
  if (!has_watched_launches_ || is_done(0, 0)) return;
  const auto trial = hollow_trial(problem_, drawing_.trial(0), drawing_.trial(4).sizes);
  if (!trial) return;
  const Judgement judgement = judge_(*trial, Depth::full);
  if (judgement.failure)
    enter({*trial, *judgement.failure}, {});
  else
    problem_.facts.notes.push_back(hollow_note(*trial, judgement));
}

std::int64_t Trials::search(std::int64_t first,
                            const std::function<void(std::int64_t)>& checkpoint) {
  fuzz::Seconds saved_at{};
  const auto start = std::chrono::steady_clock::now();
  std::int64_t number = first;
  for (double work = 0; !is_done(number - first, work); ++number) {
    work += run_place(number, work);
    outcome_.elapsed = std::chrono::steady_clock::now() - start;
    watcher_.progressed(outcome_);
    if (!checkpoint || outcome_.elapsed - saved_at < fuzz::Seconds(2)) continue;
    checkpoint(number + 1);
    saved_at = outcome_.elapsed;
  }
  try_the_suggestion();
  try_the_largest_offsets();
  return number;
}

}  // namespace assay::checking
