#include "assay/cli/model_rulings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <fstream>

#include "assay/core/notation.hpp"
#include "assay/core/npy.hpp"
#include "assay/oracles/judging/step_verdict.hpp"
#include "assay/oracles/samples/comparison.hpp"

namespace assay::cli {
namespace {

using oracles::Judgement;
using reports::Json;

Literal tensor_in(const std::filesystem::path& folder, const Json& file) {
  const std::string name = file;
  return read_npy_file(folder / name, INT64_MAX, name.ends_with(".bf16.npy")).dense();
}

void write_bytes(const std::filesystem::path& file, std::span<const std::byte> bytes) {
  std::ofstream out(file, std::ios::binary);
  out.exceptions(std::ios::failbit | std::ios::badbit);
  out.write(reinterpret_cast<const char*>(bytes.data()), std::ssize(bytes));
}

/// A free choice counts as the radius that has it for its allowance.
void write_radii(const std::filesystem::path& file, const reference::TrueTensor& truth) {
  std::vector<double> radii;
  radii.reserve(truth.elements.size());
  for (const reference::TrueElement& element : truth.elements)
    radii.push_back(static_cast<double>(element.allowance() / reference::radii_allowed));
  write_bytes(file, std::as_bytes(std::span(radii)));
}

void leave_open(reference::TrueTensor& truth, const Literal& mask) {
  const std::vector<Number> flags = mask.values();
  for (std::size_t k = 0; k < std::min(flags.size(), truth.elements.size()); ++k) {
    if (as_double(flags[k]) != 0) truth.elements[k] = {.radius = HUGE_VALL};
  }
}

/// The last step gives the results, and the runtime shows nothing of the steps before it.
Judgement judge_part(const Json& part, const std::filesystem::path& folder,
                     Conventions conventions) try {
  const Program program = parse_program(part.at("case").get<std::string>(), folder);
  const std::size_t last = program.steps.size() - 1;
  conventions.hides_steps = last > 0;
  reference::Values values = reference::inputs_of(program);
  std::vector<Literal> results;
  for (const Json& result : part.at("results")) {
    const std::string& name = program.steps[last].results.at(results.size());
    values[name] = results.emplace_back(tensor_in(folder, result.at("given")));
  }
  reference::Truth truth =
      reference::evaluate(program, last, reference::lookup_in(values), {conventions});
  for (std::size_t i = 0; i < truth.size(); ++i) {
    const Json& result = part.at("results").at(i);
    if (result.contains("open")) leave_open(truth[i], tensor_in(folder, result.at("open")));
    write_radii(folder / result.at("radii").get<std::string>(), truth[i]);
  }
  const oracles::StepContext context{program, last, values, conventions};
  oracles::SecondOpinions opinions(context);
  return oracles::judge_results(context, truth, results, opinions);
} catch (const reference::Invalid& invalid) {
  return {Verdict::undecided, fmt::format("not modelled: these operands ({})", invalid.what())};
} catch (const reference::Undefined& undefined) {
  return {Verdict::undecided, fmt::format("undefined: {}", undefined.what())};
} catch (const reference::NotModelled& gap) {
  return {Verdict::undecided, fmt::format("not modelled: {}", gap.what())};
} catch (const NotationError& error) {
  return {Verdict::undecided, fmt::format("not modelled: {}", error.what())};
}

/// The tensors behind arrays.
class Arrays {
 public:
  explicit Arrays(std::filesystem::path folder) : folder_(std::move(folder)) {}

  oracles::Array read(const Json& file, bool as_floats = false) {
    Literal& x = kept_.emplace_back(tensor_in(folder_, file));
    if (as_floats && !is_inexact(x.dtype)) {
      std::vector<Number> values = x.values();
      for (Number& value : values) value = as_double(value);
      x = Literal::of(DType::f64, x.shape, values);
    }
    return oracles::Array::of(x);
  }
  void clear() { kept_.clear(); }

 private:
  std::filesystem::path folder_;
  std::deque<Literal> kept_;
};

/// Which codes flip after a flip is chance, so no few samples show every element that may move.
/// Each may then move twice as far as the furthest did in a pair of wide samples: 10 deviations of
/// a fifth of that.
void allow_cascades(std::vector<oracles::Claim>& claims, const oracles::Sampler& sampler,
                    const oracles::Arithmetic& arithmetic) {
  for (const int seed : {1, 2}) {
    const std::vector<oracles::Array> sample = sampler({oracles::SampleRequest::Kind::wide, seed});
    for (std::size_t i = 0; i < claims.size(); ++i) {
      const std::vector<double> truth = claims[i].truth.numbers(), moved = sample.at(i).numbers();
      double& floor = claims[i].hidden_terms;
      for (std::size_t k = 0; k < std::min(truth.size(), moved.size()); ++k) {
        if (const double gap = std::abs(moved[k] - truth[k]); std::isfinite(gap))
          floor = std::max(floor, gap / 5 / arithmetic.working.unit_roundoff());
      }
    }
  }
}

Judgement judgement_of(const oracles::WrongClaim& wrong, const oracles::Claim& claim) {
  const Literal given = claim.given.literal();
  const std::size_t element = wrong.misfit.index;
  const reference::TrueElement truth{.value = claim.truth.at(element),
                                     .radius = wrong.misfit.allowance / reference::radii_allowed};
  return {wrong.verdict, claim.given.type->is_inexact() ? wrong.reason : "no rounding gives it",
          oracles::Mismatch{0, element, given.dtype, given.shape, truth, given.values().at(element),
                            wrong.misfit.count}};
}

}  // namespace

Ruling rule_on_node(const Json& request, const std::filesystem::path& folder,
                    const Conventions& conventions) {
  Ruling gravest;
  std::int64_t open = 0;
  // By output: how many more of its parts were decided than not, and why one was not.
  std::map<std::string, std::pair<int, std::string>> leads;
  const Json& parts = request.at("parts");
  for (std::size_t i = 0; i < parts.size(); ++i) {
    Judgement own = judge_part(parts[i], folder, conventions);
    auto& [lead, doubt] = leads[parts[i].at("output")];
    lead += own.verdict == Verdict::undecided ? -1 : 1;
    if (own.verdict == Verdict::undecided) doubt = own.reason;
    open += own.open_elements;
    if (gravity_of(own.verdict) > gravity_of(gravest.judgement.verdict))
      gravest = {std::move(own), i};
  }
  for (const auto& [output, balance] : leads) {
    if (balance.first <= 0 && gravest.judgement.verdict == Verdict::ok)
      gravest.judgement = {Verdict::undecided, balance.second};
  }
  gravest.judgement.open_elements = open;
  return gravest;
}

Ruling rule_on_program(const Json& request, const std::filesystem::path& folder,
                       oracles::Backend& backend) try {
  Ruling ruling{.program = parse_program(request.at("case").get<std::string>(), folder)};
  const oracles::Execution execution = backend.run(ruling.program);
  ruling.steps = oracles::Judge(ruling.program)(execution, backend.declaration());
  if (execution.stop) ruling.judgement = {Verdict::undecided, execution.stop->message};
  for (std::size_t step = ruling.steps.size(); step-- > 0;) {
    const Judgement& own = ruling.steps[step];
    if (own.verdict == Verdict::ok ||
        (is_finding(ruling.judgement.verdict) && !is_finding(own.verdict)))
      continue;
    ruling.judgement = own;
    ruling.part = step;
  }
  // A result of the wrong form is of no use to later nodes.
  if (is_finding(ruling.judgement.verdict) && !ruling.judgement.mismatch) return ruling;
  const reference::Values values = oracles::values_of(ruling.program, execution);
  for (std::size_t i = 0; i < ruling.program.outputs.size(); ++i) {
    const auto found = values.find(ruling.program.outputs[i]);
    if (found == values.end() || found->second.dtype == DType::bf16) continue;
    const std::string bytes = npy_bytes(found->second.dense());
    write_bytes(folder / request.at("results").at(i).get<std::string>(),
                std::as_bytes(std::span(bytes)));
  }
  return ruling;
} catch (const NotationError& error) {
  return {{Verdict::undecided, fmt::format("not modelled: {}", error.what())}};
}

Ruling rule_on_graph(const Json& request, const std::filesystem::path& folder,
                     const std::function<Json(const Json&)>& ask) try {
  Arrays arrays(folder), latest(folder);
  std::vector<oracles::Claim> claims;
  for (const Json& output : request.at("outputs")) {
    const oracles::Claim& claim = claims.emplace_back(oracles::Claim{
        output.at("name"), arrays.read(output.at("given")), arrays.read(output.at("truth"))});
    if (claim.given.type != claim.truth.type || claim.given.shape != claim.truth.shape)
      return {{Verdict::wrong,
               fmt::format("it gave {}, not {}", claim.given.type_text(), claim.truth.type_text())},
              claims.size() - 1};
  }
  bool as_floats = false;
  const auto sampler = [&](const oracles::SampleRequest& wanted) {
    using enum oracles::SampleRequest::Kind;
    std::vector<oracles::Array> sample;
    if (wanted.kind != rounded && wanted.kind != wide) return sample;
    const Json reply =
        ask({{"sample", wanted.seed}, {"width", wanted.kind == wide ? oracles::sample_width : 1}});
    if (reply.contains("failure")) throw oracles::Undecided(reply.at("failure").get<std::string>());
    latest.clear();
    for (const Json& file : reply.at("outputs")) sample.push_back(latest.read(file, as_floats));
    return sample;
  };
  oracles::Arithmetic arithmetic{
      .working = float_format(*dtype_named(request.at("working").get<std::string>()))};
  if (!request.at("narrow").is_null())
    arithmetic.narrow = float_format(*dtype_named(request.at("narrow").get<std::string>()));
  const bool cascades = request.at("cascades");
  auto wrong = oracles::Comparison(claims, sampler, arithmetic).verdict(cascades);
  if (wrong && cascades) {
    as_floats = true;
    for (std::size_t i = 0; i < claims.size(); ++i) {
      claims[i].given = arrays.read(request.at("outputs").at(i).at("given"), as_floats);
      claims[i].truth = arrays.read(request.at("outputs").at(i).at("truth"), as_floats);
    }
    allow_cascades(claims, sampler, arithmetic);
    wrong = oracles::Comparison(claims, sampler, arithmetic).verdict();
  }
  return wrong ? Ruling{judgement_of(*wrong, claims[wrong->claim]), wrong->claim} : Ruling{};
} catch (const oracles::Undecided& doubt) {
  return {{Verdict::undecided, doubt.what()}};
}

}  // namespace assay::cli
