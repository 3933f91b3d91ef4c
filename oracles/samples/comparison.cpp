#include "assay/oracles/samples/comparison.hpp"

#include <algorithm>
#include <cmath>

#include "assay/oracles/samples/hints.hpp"
#include "assay/oracles/samples/planting.hpp"

namespace assay::oracles {
namespace {

constexpr int full_samples = 16, quick_samples = 4;
/// Truncation has a bias of 0.6 roundoffs or more, and half of that is let be. A rounded constant
/// factor, or truncated operands, move all elements alike: twice, with some room.
constexpr double sharp_bias = 0.3, shared_bias = 2.5;

bool overflows(const Claim& claim) {
  bool found = false;
  const double largest = claim.given.type->format.largest();
  for_each_stretch(claim.truth, [&](std::size_t, std::span<const double> values) {
    found |= std::ranges::any_of(values, [&](double x) { return std::abs(x) > largest; });
  });
  return found;
}

/// Whether the reference itself casts to 8 bits. The truth is then exact, and an element may differ
/// only where samples jump, as with any other step function.
bool is_quantised(const Claim& claim) {
  const Encoding& type = *claim.given.type;
  if (type.bytes != 1 || claim.is_derivative) return false;
  const auto is_held = [&](double x) {
    return !std::isfinite(x) ||
           (std::abs(x) <= type.format.largest() && rounded_to(type.format, x) == x);
  };
  bool are_held = true;
  for_each_stretch(claim.truth, [&](std::size_t, std::span<const double> values) {
    are_held = are_held && std::ranges::all_of(values, is_held);
  });
  return are_held;
}

}  // namespace

Comparison::Comparison(std::vector<Claim> claims, Sampler sampler, Arithmetic arithmetic,
                       std::vector<Array> inputs)
    : claims_(std::move(claims)),
      sampler_(std::move(sampler)),
      arithmetic_(std::move(arithmetic)),
      inputs_(std::move(inputs)),
      misfits_(claims_.size()) {
  for (const Claim& claim : claims_) {
    if (claim.given.count() > 0) suspects_.push_back(judges_.size());
    if (claim.given.type->is_inexact())
      judges_.emplace_back(ErrorModel(claim.truth, claim.own, rules_for(claim)));
    else
      judges_.emplace_back(Choices(claim.truth, inputs_));
  }
  still_misfits();
  misfitted_ = suspects_;
}

ErrorRules Comparison::rules_for(const Claim& claim) const {
  const Arithmetic& known = arithmetic_;
  const bool is_exact = is_quantised(claim);
  const FloatFormat format = is_exact ? float_format(DType::f32) : claim.given.type->format;
  const double working = known.working.unit_roundoff();
  const double narrow = known.narrow.value_or(known.working).unit_roundoff();
  const double coarsest =
      std::max({format.unit_roundoff(), narrow, known.precision.value_or(format).unit_roundoff()});
  const bool is_shared = known.has_rounded_factor && known.allows("rounded-factor");
  return {
      .format = format,
      .floor = known.allows("hidden-terms") && !is_exact ? working * claim.hidden_terms : 0,
      .least_bias = known.has_ordinary_values
                        ? std::max((is_shared ? shared_bias : sharp_bias) * coarsest, 16 * working)
                        : HUGE_VAL,
      .term_roundoff = std::max(
          narrow, (known.has_equal_terms && known.allows("equal-terms") ? 16 : 4) * working),
      .borrowing = known.allows("other-grouping") && !is_exact ? 8.0 : 0.0,
      .mixes = known.has_sums,
      .holds_infinities = known.holds_infinities && !claim.is_derivative,
      .confuses_non_finite = claim.is_derivative,
      .strictness = known.strictness};
}

double Comparison::excess_of(std::size_t claim, const Array& answer) const {
  if (const auto* model = std::get_if<ErrorModel>(&judges_[claim]))
    return model->measure(reader_of(answer)).excess;
  const auto& choices = std::get<Choices>(judges_[claim]);
  if (std::ranges::count(choices.outside(answer), 1) == 0) return 0;
  // Near a tie, the samples may just have missed the answer.
  return choices.has_choice() ? gross_excess / 2 : HUGE_VAL;
}

std::optional<Deviation> Comparison::deviation_of(std::size_t claim) const {
  const auto* model = std::get_if<ErrorModel>(&judges_[claim]);
  if (model == nullptr || model->judged() == 0 || model->is_nil()) return std::nullopt;
  return Deviation{misfits_[claim].seen.root_mean_square / model->size(),
                   misfits_[claim].limits.root_mean_square / model->size()};
}

bool Comparison::still_misfits() {
  std::erase_if(suspects_, [&](std::size_t claim) {
    const ErrorModel* model = model_of(claim);
    misfits_[claim] = model != nullptr ? model->measure(reader_of(claims_[claim].given))
                                       : Misfit{excess_of(claim, claims_[claim].given)};
    return misfits_[claim].excess <= 1;
  });
  return !suspects_.empty();
}

void Comparison::draw(const SampleRequest& request,
                      const std::function<void(std::size_t, const Array&)>& take) {
  const std::vector<Array> sample = sampler_(request);
  for (const std::size_t claim : sample.empty() ? std::vector<std::size_t>{} : suspects_) {
    if (sample.at(claim).shape != claims_[claim].truth.shape)
      throw Undecided("rounding changes the shape of a result");
    take(claim, sample[claim]);
  }
}

void Comparison::sample_up_to(int count) {
  while (samples_ < count) {
    draw({Kind::rounded, ++samples_}, [&](std::size_t claim, const Array& sample) {
      std::visit([&](auto& judge) { judge.add_sample(sample); }, judges_[claim]);
    });
  }
}

void Comparison::add_terms(int count) {
  const auto is_derivative = [&](std::size_t claim) { return claims_[claim].is_derivative; };
  while (term_samples_ < count && arithmetic_.allows("cancelling-terms") &&
         std::ranges::any_of(suspects_, is_derivative)) {
    draw({Kind::terms, ++term_samples_}, [&](std::size_t claim, const Array& sample) {
      if (is_derivative(claim)) model_of(claim)->add_terms(sample);
    });
  }
}

/// A derivative may be worked out from an output that overflowed.
void Comparison::allow_overflows() {
  if (!arithmetic_.allows("overflow-on-the-way")) return;
  for (const std::size_t claim : suspects_) {
    ErrorModel* model = model_of(claim);
    if (model == nullptr || misfits_[claim].excess < HUGE_VAL) continue;
    if (claims_[claim].own) model->allow_non_finite(&*claims_[claim].own);
    if (claims_[claim].is_derivative && std::ranges::any_of(claims_, [](const Claim& each) {
          return !each.is_derivative && each.given.type->is_inexact() && overflows(each);
        }))
      model->allow_non_finite(nullptr);
  }
}

void Comparison::allow_kinks(int seed) {
  draw({Kind::wide, seed}, [&](std::size_t claim, const Array& sample) {
    ErrorModel* model = model_of(claim);
    if (model != nullptr && arithmetic_.allows("overflow-on-the-way"))
      model->allow_non_finite(&sample);
    if (!arithmetic_.allows("near-a-kink")) return;
    if (model == nullptr) return std::get<Choices>(judges_[claim]).add_sample(sample);
    model->add_jumps(sample, sample_width);
  });
}

/// Of many tied elements, the samples favour only a few. But if any element that misfits is tied,
/// one of them wins once they alone are nudged.
void Comparison::follow_ties(std::size_t claim, double largest) {
  ErrorModel& model = *model_of(claim);
  for (int round = 0; round < 6; ++round) {
    model.level_jumps(largest);
    SampleRequest request{Kind::nudged, 2 * round, model.outside(reader_of(claims_[claim].given)),
                          claim};
    if (std::ranges::count(request.focus, 1) == 0) return;
    std::size_t fresh = 0;
    for (int turn = 0; turn < 2; ++turn, ++request.seed) {
      draw(request, [&](std::size_t drawn, const Array& sample) {
        if (drawn != claim) return;
        const ErrorModel::Jumps jumps = model.add_jumps(sample, 1);
        fresh += jumps.fresh;
        largest = std::max(largest, jumps.largest);
      });
    }
    if (fresh == 0) return model.level_jumps(largest);
  }
  throw Undecided("too many elements are tied to tell them all");
}

/// At a tie, any derivative nearby is right. If those all have one sum, it must have that too.
void Comparison::allow_ties(int count) {
  struct Ties {
    double largest = 0, drift = 0;
  };
  std::map<std::size_t, Ties> found;
  const auto take = [&](std::size_t claim, const Array& sample) {
    ErrorModel* model = model_of(claim);
    if (model == nullptr) return std::get<Choices>(judges_[claim]).add_sample(sample);
    if (const double jump = model->add_jumps(sample, 1).largest; jump > 0) {
      found[claim] = {std::max(found[claim].largest, jump),
                      std::max(found[claim].drift, model->drift(reader_of(sample)))};
    }
  };
  const auto is_derivative = [&](std::size_t claim) { return claims_[claim].is_derivative; };
  for (int seed = 0; seed < count; ++seed) {
    if (std::ranges::any_of(suspects_, is_derivative)) {
      draw({Kind::nudged, seed}, [&](std::size_t claim, const Array& sample) {
        if (is_derivative(claim)) take(claim, sample);
      });
    }
    draw({Kind::reordered, seed}, take);
  }
  for (const auto& [claim, ties] : found) {
    ErrorModel& model = *model_of(claim);
    if (ties.drift < 1e-3 && model.drift(reader_of(claims_[claim].given)) > 1) {
      model.forget_jumps();
    } else if (is_derivative(claim)) {
      follow_ties(claim, ties.largest);
    }
  }
}

void Comparison::settle(bool is_quick) {
  if (fits()) return;
  allow_overflows();
  for (const int count : {1, 2, quick_samples}) {
    sample_up_to(count);
    if (!still_misfits()) return;
  }
  add_terms(2);
  if (!still_misfits()) return;
  const auto any_suspect = [&](const auto& test) { return std::ranges::any_of(suspects_, test); };
  if (!is_quick &&
      !any_suspect([&](std::size_t claim) { return misfits_[claim].excess > gross_excess; })) {
    sample_up_to(full_samples);
    add_terms(quick_samples);
    if (!still_misfits()) return;
  }
  // Only an element can be at a kink. One that is there hides among few that are wrong.
  const bool is_local = any_suspect([&](std::size_t claim) {
    const std::size_t count = misfits_[claim].count;
    return model_of(claim) == nullptr ||
           (count > 0 && 4 * count <= std::max<std::size_t>(model_of(claim)->judged(), 4096));
  });
  const int count = is_local && !is_quick ? full_samples : quick_samples / 2;
  for (int seed = 1; seed <= count; ++seed) {
    allow_kinks(seed);
    if (seed % 2 == 0 && !still_misfits()) return;
  }
  if (arithmetic_.allows("at-a-tie")) allow_ties(std::max(count / 2, 3));
  still_misfits();
}

void Comparison::require_an_opinion() {
  const bool had_suspects = !fits();
  std::erase_if(suspects_, [&](std::size_t claim) {
    const std::optional<Array>& own = claims_[claim].own;
    return own && own->type == claims_[claim].given.type &&
           excess_of(claim, *own) >= std::max(misfits_[claim].excess / 2, 1.0);
  });
  // Where rounding is as large as the result, its errors have tails that few samples do not show.
  if (!fits() && std::ranges::all_of(suspects_, [&](std::size_t claim) {
        return model_of(claim) != nullptr && model_of(claim)->is_vague() &&
               misfits_[claim].excess < gross_excess;
      }))
    throw Undecided("rounding could explain nearly any result");
  if (!fits()) return;
  if (had_suspects)
    throw Undecided("in the kernel's dtypes, the reference is as far from the truth");
  std::size_t vague = 0;
  for (std::size_t claim = 0; claim < claims_.size(); ++claim) {
    const ErrorModel* model = model_of(claim);
    if (model == nullptr || claims_[claim].given.count() == 0) continue;
    if (2 * misfits_[claim].excused > model->judged())
      throw Undecided("the reference overflows on the way, and so does the kernel");
    if (model->judged() > 0 && !model->is_vague()) continue;
    if (++vague == claims_.size() || std::ranges::count(misfitted_, claim) > 0)
      throw Undecided("rounding could explain nearly any result");
  }
}

/// The first result that is grossly wrong, or else the worst.
WrongClaim Comparison::gravest() {
  const std::size_t place = std::ranges::max(suspects_, {}, [&](std::size_t claim) {
    return std::min(misfits_[claim].excess, gross_excess);
  });
  const Claim& claim = claims_[place];
  WrongClaim wrong{.claim = place,
                   .reason = "it is not the reference's",
                   .excess = misfits_[place].excess,
                   .misfit = misfits_[place]};
  const ErrorModel* model = model_of(place);
  if (model == nullptr) {
    const auto outside = std::get<Choices>(judges_[place]).outside(claim.given);
    wrong.misfit.index = std::ranges::find(outside, 1) - outside.begin();
    wrong.misfit.count = std::ranges::count(outside, 1);
    wrong.hints = region_hints(outside, claim.given.shape);
    return wrong;
  }
  wrong.reason = reason_for(wrong.misfit);
  wrong.hints = value_hints(*model, claim.given, wrong.misfit);
  const double truth = claim.truth.at(wrong.misfit.index);
  const double error = std::abs(claim.given.at(wrong.misfit.index) - truth) /
                       std::max({std::abs(truth), model->size(), 1e-300});
  wrong.error = error < 1 ? error : 1;
  // As for programs: half of its digits are right.
  if (wrong.error * wrong.error < model->rules().format.unit_roundoff())
    wrong.verdict = Verdict::imprecise;
  return wrong;
}

std::optional<WrongClaim> Comparison::verdict(bool is_quick) {
  settle(is_quick);
  require_an_opinion();
  return fits() ? std::nullopt : std::optional(gravest());
}

/// Fewer elements show less, so what shows in some shows in all.
std::map<std::string, Sensitivity> Comparison::sensitivities(int samples) const {
  constexpr std::size_t most = 1 << 13;
  const auto flat = [](std::vector<double>& values) {
    return Array{&Encoding::of(DType::f64),
                 {std::ssize(values)},
                 reinterpret_cast<std::byte*>(values.data())};
  };
  std::vector<std::vector<double>> truths(claims_.size());
  std::map<std::size_t, ErrorModel> models;
  bool has_derivatives = false;
  for (std::size_t place = 0; place < claims_.size(); ++place) {
    const Claim& claim = claims_[place];
    if (!claim.given.type->is_inexact() || claim.given.count() == 0) continue;
    models.try_emplace(place, flat(truths[place] = claim.truth.some_numbers(most)), std::nullopt,
                       rules_for(claim));
    has_derivatives |= claim.is_derivative;
  }
  const auto add = [&](Kind kind, int seed) {
    const std::vector<Array> sample = sampler_({.kind = kind, .seed = seed, .most = most});
    for (auto& [place, model] : models) {
      if (sample.empty() || (kind == Kind::terms && !claims_[place].is_derivative)) continue;
      std::vector<double> values = sample.at(place).some_numbers(most);
      if (values.size() != truths[place].size())
        throw Undecided("rounding changes the shape of a result");
      kind == Kind::terms ? model.add_terms(flat(values)) : model.add_sample(flat(values));
    }
  };
  for (int seed = 1; seed <= samples && !models.empty(); ++seed) add(Kind::rounded, seed);
  for (int seed = 1; seed <= 2 && has_derivatives; ++seed) add(Kind::terms, seed);
  std::map<std::string, Sensitivity> found;
  for (const auto& [place, model] : models) {
    if (!model.is_nil())
      found[claims_[place].name] =
          smallest_errors_shown(model, claims_[place].given.some_numbers(most));
  }
  return found;
}

}  // namespace assay::oracles
