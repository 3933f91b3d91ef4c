#include "assay/checking/problem.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "assay/properties/generate/variations.hpp"

namespace assay::checking {
namespace {

/// FNV-1a.
std::uint64_t hash_of(std::string_view text) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const unsigned char c : text) hash = (hash ^ c) * 0x100000001b3;
  return hash;
}

bool is_among(const Argument& argument, const Names& roots) {
  return std::ranges::any_of(roots, [&](const std::string& root) {
    return (root == parameters_name && !argument.is_given()) || lies_under(argument.name, root) ||
           std::ranges::any_of(argument.aliases,
                               [&](const std::string& alias) { return lies_under(alias, root); });
  });
}

bool names_all(const Term& term) { return term.name.empty() || term.name == "*"; }

void apply_contract(const Terms& contract, Argument& argument) {
  argument.domain = {};
  argument.layouts = {};
  for (const Term& term : contract) {
    // A domain for all is one for the floats that are given.
    const bool is_meant =
        argument.is_given() && (term.option == "layout" || argument.values.type->is_inexact());
    if (names_all(term) ? !is_meant : !is_among(argument, {term.name})) continue;
    if (term.option == "layout") {
      argument.layouts = LayoutRule::parse(term.value);
    } else {
      argument.domain = Domain::parse(term.value);
      argument.domain_root = term.name;
    }
  }
}

}  // namespace

void Options::declare(const Term& term) {
  if (term.option == "mutates") mutates.push_back(term.name);
  if (term.option == "keep") keep.push_back(term.name);
  if (term.option == "precision") precision = term.value;
  if (term.option == "dtypes") dtypes = split(term.value, ",");
  if (term.option == "domain" || term.option == "layout") contract.push_back(term);
}

Terms Options::declared(const std::string& option) const {
  Terms terms;
  for (const std::string& name : option == "mutates" ? mutates : option == "keep" ? keep : Names{})
    terms.push_back({option, name});
  std::ranges::copy_if(contract, std::back_inserter(terms),
                       [&](const Term& term) { return term.option == option; });
  return terms;
}

Assumption::Assumption(Problem& problem, const Terms& terms) : problem_(problem) {
  if (terms.empty()) return;
  declared_ = problem.options;
  for (const Term& term : terms) problem.options.declare(term);
  problem.apply_options(problem.plain);
}

// NOLINTNEXTLINE(bugprone-exception-escape): these options were applied before.
Assumption::~Assumption() {
  if (!declared_) return;
  // The sizes stay where they are, since callers may be going through them.
  std::swap(problem_.options, *declared_);
  std::swap(problem_.options.sizes, declared_->sizes);
  problem_.apply_options(problem_.plain);
}

Random random_for(std::uint64_t seed, std::string_view name) {
  return Random(Random(seed).next() ^ hash_of(name));
}

bool lies_under(std::string_view path, std::string_view root) {
  return path.starts_with(root) &&
         (path.size() == root.size() || path[root.size()] == '[' || path[root.size()] == '.');
}

Sizes Problem::usual_sizes() const {
  Sizes sizes;
  for (const AllowedSizes& allowed : options.sizes) {
    const std::int64_t* own = facts.defaults.find(allowed.name());
    const std::int64_t middling =
        std::max<std::int64_t>(3, 48 / std::ssize(options.sizes)) + 3 * std::ssize(sizes);
    sizes.emplace_back(allowed.name(),
                       allowed.nearest(static_cast<double>(own != nullptr ? *own : middling)));
  }
  return sizes;
}

std::vector<Argument> Problem::arguments(const Sizes& sizes, std::uint64_t seed, Slot slot) const {
  std::vector<Argument> found = is_example ? plain : maker(sizes, seed, slot);
  if (!is_example)
    std::ranges::copy_if(plain, std::back_inserter(found), std::not_fn(&Argument::is_given));
  apply_options(found);
  return found;
}

/// If any argument of PyTorch requires a gradient, only those that do get one.
void Problem::apply_options(std::vector<Argument>& arguments) const {
  const bool are_marked = std::ranges::any_of(
      arguments, [](const Argument& each) { return each.is_given() && each.requires_grad; });
  for (Argument& each : arguments) {
    const Encoding& type = *each.values.type;
    const bool is_wanted =
        options.wrt.empty() ? each.requires_grad ||
                                  (each.is_given() && !are_marked && !is_among(each, options.fixed))
                            : is_among(each, options.wrt);
    apply_contract(options.contract, each);
    each.is_kept = is_among(each, options.keep);
    each.may_be_written = each.role >= Argument::Role::buffer || written.contains(each.name) ||
                          is_among(each, options.mutates);
    each.has_derivative = is_wanted && type.is_inexact() && type.bytes > 1 &&
                          facts.has_derivatives && each.role != Argument::Role::lone;
  }
}

void Problem::require_known_names() const {
  Names domains, layouts;
  for (const Term& term : options.contract) {
    if (!names_all(term)) (term.option == "domain" ? domains : layouts).push_back(term.name);
  }
  for (const auto& [option, roots] : {std::pair<const char*, const Names*>("wrt", &options.wrt),
                                      {"mutates", &options.mutates},
                                      {"keep", &options.keep},
                                      {"domains", &domains},
                                      {"layouts", &layouts}}) {
    for (const std::string& root : *roots) {
      if (((roots == &options.mutates || roots == &layouts) && root == cotangents_name) ||
          ((roots == &options.keep || roots == &domains) && root == parameters_name) ||
          std::ranges::any_of(plain, [&](const Argument& each) { return is_among(each, {root}); }))
        continue;
      Names known;
      for (const Argument& each : std::span(plain).first(std::min<std::size_t>(plain.size(), 20)))
        known.push_back(each.name);
      throw std::runtime_error(fmt::format("{}: no array is named {}; there are {}", option, root,
                                           fmt::join(known, ", ")));
    }
  }
}

bool Problem::may_write_cotangents() const {
  return std::ranges::count(options.mutates, cotangents_name) > 0;
}

LayoutRule Problem::cotangent_layouts() const {
  LayoutRule rule;
  for (const Term& term : options.declared("layout")) {
    if (names_all(term) || term.name == cotangents_name) rule = LayoutRule::parse(term.value);
  }
  return rule;
}

/// An overlap would repeat values, which need not be in a domain then, and writes would meet.
Trial Problem::permitted(Trial trial) const {
  const auto is_possible = [&](const std::string& layout) {
    return layout != properties::far_layout || (facts.reserves_memory && trial.mode != "jvp");
  };
  for (const Argument& each : plain) {
    if (each.is_kept) trial.left_out.erase(each.name);
    if (const auto found = trial.values.find(each.name); found != trial.values.end()) {
      std::erase_if(found->second, [&](const std::string& kind) {
        const std::string family = properties::family_of(kind);
        return each.is_kept || (!each.takes_non_finite() &&
                                (family == "masked" || family == "spoiled" || family == "nan"));
      });
      if (found->second.empty()) trial.values.erase(found);
    }
    const std::string* layout = trial.layout_of(each.name);
    const bool has_whole_rows = each.domain.kind >= Domain::Kind::distribution &&
                                each.domain.kind <= Domain::Kind::function;
    const bool may_overlap = each.can_vary() && !each.may_be_written && !has_whole_rows &&
                             !trial.has_family("spoiled") && !trial.has_family("masked");
    if (layout != nullptr &&
        (!each.layouts.allows(*layout, each.values.shape) || !is_possible(*layout) ||
         (properties::overlaps(*layout) && !may_overlap)))
      trial.layouts.erase(each.name);
  }
  // Of a cotangent, the rank is not known. It may be 1.
  const LayoutRule rule = cotangent_layouts();
  if (const std::string* layout = trial.layout_of(cotangents_name);
      layout != nullptr && !(rule.allows(*layout, {2}) && is_possible(*layout)))
    trial.layouts.erase(cotangents_name);
  return trial;
}

std::string Problem::dtype() const {
  const auto first = std::ranges::find_if(
      plain, [](const Argument& each) { return each.values.type->is_inexact(); });
  return first == plain.end() ? "" : std::string(first->values.type->name);
}

double Problem::roundoff() const {
  double most = options.precision.empty() ? 0 : precisions().at(options.precision).unit_roundoff();
  if (facts.autocast != nullptr) most = std::max(most, facts.autocast->format.unit_roundoff());
  for (const std::string& name : options.dtypes) {
    if (const Encoding& type = Encoding::named(name); type.is_inexact() && type.bytes == 1)
      most = std::max(most, type.format.unit_roundoff());
  }
  for (const Argument& each : plain) {
    if (each.values.type->is_inexact())
      most = std::max(most, each.values.type->format.unit_roundoff());
  }
  return most;
}

/// One element of bf16 may be 8% out after a few roundings, and 8 bits allow far more.
double Problem::required_sensitivity() const { return std::clamp(32 * roundoff(), 0.05, 0.5); }

std::string Problem::fingerprint() const {
  std::string text = facts.identity + options.precision + (options.strict ? "strict" : "");
  for (const Argument& each : plain) {
    text += fmt::format("\n{} {} {}", each.name, each.values.type->name,
                        options.sizes.empty() ? shape_text(each.values.shape) : "");
  }
  for (const AllowedSizes& allowed : options.sizes) text += "\n" + allowed.name();
  for (const Names* names :
       {&options.modes, &options.wrt, &options.mutates, &options.keep, &options.dtypes})
    text += fmt::format("\n{}", fmt::join(*names, ","));
  for (const Term& term : options.contract)
    text += "\n" + (term.value.find(".py:") == std::string::npos ? term.text() : term.name);
  for (const std::string& each : options.bitwise) text += "\n" + each;
  return fmt::format("{:09}", Random(hash_of(text)).next() % 1'000'000'000);
}

}  // namespace assay::checking
