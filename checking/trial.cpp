#include "assay/checking/trial.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "assay/properties/generate/variations.hpp"

namespace assay::checking {
namespace {

void read_line(SavedTrial& saved, const std::string& line) {
  if (line.starts_with("kernel:")) {
    saved.kernel = line.substr(std::min<std::size_t>(8, line.size()));
    return;
  }
  if (line.starts_with("layer: ")) {
    saved.trial.layer = line.substr(7, line.find_last_not_of(" \t") - 6);
    return;
  }
  if (line.starts_with("assuming: ")) {
    saved.trial.assumed.push_back(Term::parse(line.substr(10)));
    return;
  }
  const std::size_t colon = line.rfind(':');
  const auto trimmed = [](const std::string& text) {
    return fmt::format("{}", fmt::join(split(text, " "), " "));
  };
  const std::string key = trimmed(line.substr(0, colon)), value = trimmed(line.substr(colon + 1));
  Trial& trial = saved.trial;
  if (key == "check") {
    saved.check = value;
  } else if (key == "seed" && integer_in(value) >= 0) {
    trial.seed = integer_in(value);
  } else if (key == "mode" &&
             std::set<std::string>{"value", "vjp", "jvp", "vjp.vjp"}.contains(value)) {
    trial.mode = value;
  } else if (key == "sizes") {
    trial.sizes = Sizes::parse(value);
  } else if (key == "earlier call" || key == "first call") {
    trial.needs_earlier = key == "earlier call";
    trial.earlier = value == "yes" ? Sizes{} : Sizes::parse(value);
  } else if (key.starts_with("use of output ") && value == "none") {
    trial.unused.insert(integer_in(key.substr(14)));
  } else if (key.starts_with("use of ") && (value == "frozen" || value == "left out")) {
    (value == "frozen" ? trial.frozen : trial.left_out).insert(key.substr(7));
  } else if (key == "call of the layer" && integer_in(value) > 0) {
    trial.layer_call = integer_in(value) - 1;
  } else if (key == "gradients" && value == "off") {
    trial.no_grad = true;
  } else if (key == "tensors" && value == "hollow") {
    trial.is_hollow = true;
  } else if (key == "later call") {
    trial.later = value == "yes";
  } else if (const Names counts = split(value, " of "); key == "fails" && counts.size() == 2) {
    saved.rate = {integer_in(counts[0]), integer_in(counts[1])};
  } else if (key.starts_with("layout of ")) {
    properties::layout_of_kind(value, {});
    trial.layouts[key.substr(10)] = value;
  } else if (key.starts_with("values of ")) {
    std::ranges::for_each(trial.values[key.substr(10)] = split(value, ","), properties::family_of);
  } else {
    throw std::invalid_argument("`assay check` writes no such line");
  }
}

}  // namespace

bool Trial::has_values(const std::string& name, std::string_view kind) const {
  return values.contains(name) && std::ranges::count(values.at(name), kind) > 0;
}

bool Trial::has_family(std::string_view family) const {
  return std::ranges::any_of(values, [&](const auto& each) {
    return std::ranges::count(each.second, family, properties::family_of) > 0;
  });
}

const std::string* Trial::layout_of(const std::string& name) const {
  return layouts.contains(name) ? &layouts.at(name) : nullptr;
}

std::set<std::string> Trial::features() const {
  std::set<std::string> found;
  for (const auto& [name, kinds] : values) {
    for (const std::string& kind : kinds)
      found.insert(fmt::format("{}", fmt::join(split(properties::family_of(kind), " "), ".")));
  }
  if (layouts.contains(cotangents_name)) found.insert("strided.cotangent");
  if (moves_arguments()) found.insert("strided");
  if ((earlier && needs_earlier) || later) found.insert("history");
  for (const auto& [name, layout] : layouts) {
    if (layout == properties::far_layout) found.insert("far");
  }
  if (!frozen.empty()) found.insert("frozen");
  if (!left_out.empty()) found.insert("left.out");
  if (!unused.empty()) found.insert("unused");
  if (no_grad) found.insert("no.grad");
  if (is_hollow) found.insert("huge");
  std::string place = "in." + layer;
  std::ranges::replace_if(
      place, [](unsigned char c) { return std::isalnum(c) == 0 && c != '_'; }, '.');
  if (!layer.empty()) found.insert(place.substr(0, 100));
  return found;
}

Names Trial::needs() const {
  Names phrases;
  const auto add = [&](const std::string& name, const std::string& words) {
    phrases.push_back((name == parameters_name   ? "the parameters are "
                       : name != cotangents_name ? name + " is "
                       : mode == "jvp"           ? "the tangent is "
                                                 : "the cotangent is ") +
                      words);
  };
  for (const auto& [name, kinds] : values) add(name, fmt::format("{}", fmt::join(kinds, " and ")));
  for (const auto& [name, layout] : layouts) add(name, layout);
  for (const std::string& name : frozen) add(name, "frozen");
  for (const std::string& name : left_out) add(name, "left out");
  for (const std::size_t place : unused)
    phrases.push_back(fmt::format("output {} is unused", place));
  if (no_grad) phrases.emplace_back("no_grad, with arguments that want gradients");
  if (earlier && needs_earlier) {
    Sizes other = *earlier;
    std::erase_if(other, [&](const auto& size) { return std::ranges::count(sizes, size) > 0; });
    phrases.push_back("an earlier call with " + (other.empty() ? "other values" : other.text()));
  }
  if (later) phrases.emplace_back("a later call");
  return phrases;
}

Trial Trial::resized(const std::string& name, std::int64_t size) const {
  Trial changed = *this;
  changed.sizes = sizes.with(name, size);
  if (earlier && std::ranges::count(*earlier, std::pair(name, *sizes.find(name))) > 0)
    changed.earlier = earlier->with(name, size);
  return changed;
}

std::vector<Trial> Trial::simpler(std::span<const AllowedSizes> allowed) const {
  std::vector<Trial> found{{.seed = seed,
                            .mode = mode,
                            .sizes = sizes,
                            .is_hollow = is_hollow,
                            .assumed = assumed,
                            .layer = layer,
                            .layer_call = layer_call}};
  const auto next = [&]() -> Trial& { return found.emplace_back(*this); };
  found.push_back(found.front());
  std::tie(found.back().values, found.back().layouts) = std::tie(values, layouts);
  next().layouts.clear();
  next().values.clear();
  next().mode = "value";
  found.back().values.erase(cotangents_name);
  found.back().layouts.erase(cotangents_name);
  found.back().frozen.clear();
  found.back().unused.clear();
  next().no_grad = false;
  next().unused.clear();
  for (const std::string& name : frozen) next().frozen.erase(name);
  for (const std::string& name : left_out) next().left_out.erase(name);
  if (mode == "vjp.vjp") next().mode = "vjp";
  next().earlier.reset();
  next().later = false;
  if (earlier) next().earlier = sizes;
  for (const auto& layout : layouts) {
    next().layouts = {layout};
    next().layouts.erase(layout.first);
  }
  for (const auto& [name, kinds] : values) {
    next().values.erase(name);
    for (const std::string& kind : kinds) next().values[name] = {kind};
  }
  for (int halvings = 0; halvings < 32; ++halvings) {
    for (const AllowedSizes& range : allowed) {
      const std::int64_t* size = sizes.find(range.name());
      const std::int64_t place = size == nullptr ? 0 : range.place_of(static_cast<double>(*size));
      if (place >> halvings == 0) continue;
      found.push_back(resized(range.name(), range[place - (place >> halvings)]));
    }
  }
  return found;
}

std::string SavedTrial::text() const {
  std::string text = fmt::format("kernel: {}\n", kernel);
  if (!check.empty()) text += fmt::format("check: {}\n", check);
  text += fmt::format("seed: {}\nmode: {}\n", trial.seed, trial.mode);
  if (!trial.sizes.empty()) text += fmt::format("sizes: {}\n", trial.sizes.text());
  if (!trial.layer.empty()) text += fmt::format("layer: {}\n", trial.layer);
  if (trial.layer_call > 0) text += fmt::format("call of the layer: {}\n", trial.layer_call + 1);
  for (const auto& [name, kinds] : trial.values)
    text += fmt::format("values of {}: {}\n", name, fmt::join(kinds, ", "));
  for (const auto& [name, layout] : trial.layouts)
    text += fmt::format("layout of {}: {}\n", name, layout);
  for (const std::string& name : trial.frozen) text += fmt::format("use of {}: frozen\n", name);
  for (const std::string& name : trial.left_out) text += fmt::format("use of {}: left out\n", name);
  for (const std::size_t place : trial.unused)
    text += fmt::format("use of output {}: none\n", place);
  if (trial.no_grad) text += "gradients: off\n";
  if (trial.is_hollow) text += "tensors: hollow\n";
  for (const Term& term : trial.assumed) text += fmt::format("assuming: {}\n", term.text());
  if (trial.earlier)
    text += fmt::format("{} call: {}\n", trial.needs_earlier ? "earlier" : "first",
                        trial.earlier->empty() ? "yes" : trial.earlier->text());
  if (trial.later) text += "later call: yes\n";
  if (rate) text += fmt::format("fails: {} of {}\n", rate->failures, rate->runs);
  return text;
}

SavedTrial SavedTrial::parse(std::string_view text) {
  SavedTrial saved;
  std::string lines(text);
  std::ranges::replace(lines, '\r', '\n');
  for (const std::string& line : split(lines, "\n")) {
    try {
      if (!line.starts_with('#')) read_line(saved, line);
    } catch (const std::invalid_argument& error) {
      throw std::runtime_error(fmt::format("the trial's line '{}': {}", line, error.what()));
    }
  }
  return saved;
}

}  // namespace assay::checking
