#include "assay/checking/described.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>

#include "assay/core/notation.hpp"
#include "assay/properties/generate/variations.hpp"

namespace assay::checking {
namespace {

constexpr std::int64_t largest_plain_integer = 100;

bool is_in_a_name(unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c > 127; }

/// A size: integers, names, +, -, * and //, with Python's meaning.
class Expression {
 public:
  using Lookup = std::function<double(const std::string&)>;

  static double value(std::string text, const Lookup& lookup) {
    const std::string typed = text;
    std::erase(text, ' ');
    Expression expression{text, lookup};
    const double found = expression.sum();
    if (!expression.rest_.empty() || !std::isfinite(found))
      throw std::runtime_error("a size is made of integers, names, +, -, * and //, and not " +
                               typed);
    return found;
  }

 private:
  Expression(std::string_view text, const Lookup& lookup) : rest_(text), lookup_(lookup) {}

  bool takes(std::string_view sign) {
    const bool is_next = rest_.starts_with(sign);
    if (is_next) rest_.remove_prefix(sign.size());
    return is_next;
  }
  double sum() {
    double total = product();
    while (rest_.starts_with('+') || rest_.starts_with('-')) total += product();
    return total;
  }
  double product() {
    for (double total = factor();;) {
      if (takes("*"))
        total *= factor();
      else if (takes("//"))
        total = std::floor(total / factor());
      else
        return total;
    }
  }
  double factor() {
    if (takes("-")) return -factor();
    if (takes("+")) return factor();
    if (takes("(")) {
      const double inner = sum();
      return takes(")") ? inner : NAN;
    }
    const std::string word(rest_.begin(), std::ranges::find_if_not(rest_, is_in_a_name));
    if (word.empty() || !takes(word)) return NAN;
    return std::isdigit(static_cast<unsigned char>(word.front())) != 0
               ? static_cast<double>(integer_in(word))
               : lookup_(word);
  }

  std::string_view rest_;
  const Lookup& lookup_;
};

double value_at(const std::string& expression, const Sizes& sizes) {
  return Expression::value(
      expression, [&](const std::string& name) { return static_cast<double>(*sizes.find(name)); });
}

bool names_a_file(const std::string& text) {
  std::string suffix = std::filesystem::path(text).extension();
  std::ranges::transform(suffix, suffix.begin(), [](unsigned char c) { return std::tolower(c); });
  return std::set<std::string>{".npy", ".npz", ".safetensors", ".pt", ".pth"}.contains(suffix);
}

}  // namespace

Described::Described(const Names& descriptions, const Loader& load, SharedMemory& memory) {
  for (const std::string& description : descriptions) {
    try {
      read(description, load, memory);
    } catch (const std::exception& error) {
      throw std::runtime_error(fmt::format("--input {}: {}", description, error.what()));
    }
  }
}

void Described::read(const std::string& description, const Loader& load, SharedMemory& memory) {
  const std::size_t mark = description.find_first_of("=:");
  const Names before = split(description.substr(0, mark), "\n");
  const bool has_name = mark != std::string::npos && !before.empty() &&
                        std::ranges::all_of(before.front(), is_in_a_name);
  const std::string name = has_name ? before.front() : "";
  const std::string text =
      fmt::format("{}", fmt::join(split(description.substr(has_name ? mark + 1 : 0), "\n"), " "));
  if (names_a_file(text)) {
    const auto arrays = load(text, name);
    Names held;
    for (const auto& [own, values] : arrays) {
      if (!has_name || own == name || arrays.size() == 1) add(has_name ? name : own, values);
      held.push_back(own);
    }
    if (has_name && arrays.size() != 1 && std::ranges::count(held, name) == 0)
      throw std::runtime_error(fmt::format("it holds {}, and no {}", fmt::join(held, ", "), name));
    return;
  }
  if (!has_name)
    throw std::runtime_error(
        "write NAME=f32[n,4], NAME=FILE.npy, or a .npz, .safetensors or .pt file");
  if (text.find('=') != std::string::npos)
    return add(name, memory.copy(parse_program("x: " + text).inputs.at(0).literal));
  const std::size_t open = text.find('['), close = text.find(']');
  const std::string rest =
      close == std::string::npos
          ? ""
          : fmt::format("{}", fmt::join(split(text.substr(close + 1), " "), ""));
  const Names ends = split(rest.starts_with("in") ? rest.substr(2) : "", "..");
  if (open == 0 || open > close || close == std::string::npos ||
      ends.size() != (rest.empty() ? 0 : 2))
    throw std::runtime_error("write a file, or a type such as f32[n,2*d] or 'i64[n] in 0..d-1'");
  add({name, std::nullopt, &Encoding::named(split(text.substr(0, open), " ").front()),
       split(text.substr(open + 1, close - open - 1), ","), ends});
}

void Described::add(const std::string& name, const Array& values) {
  add({name, values, values.type});
}

void Described::add(Input input) {
  if (std::ranges::count(inputs_, input.name, &Input::name) > 0)
    throw std::runtime_error(input.name + " is given twice");
  for (const Names* expressions : {&input.axes, &input.ends}) {
    for (const std::string& expression : *expressions) {
      Expression::value(expression, [&](const std::string& symbol) {
        if (std::ranges::count(symbols_, symbol) == 0) symbols_.push_back(symbol);
        return 7.0 + static_cast<double>(std::ranges::find(symbols_, symbol) - symbols_.begin());
      });
    }
  }
  inputs_.push_back(std::move(input));
}

bool Described::is_fixed() const {
  return std::ranges::all_of(inputs_, [](const Input& input) { return input.values.has_value(); });
}

std::vector<Argument> Described::make(SharedMemory& memory, const Sizes& sizes,
                                      std::uint64_t seed) const {
  std::vector<Argument> arguments;
  for (const Input& input : inputs_) {
    Argument& argument = arguments.emplace_back(
        Argument{input.name, {std::to_string(arguments.size())}, input.values.value_or(Array{})});
    if (input.values) continue;
    Shape shape;
    double count = 1;
    for (const std::string& axis : input.axes) {
      const double size = value_at(axis, sizes);
      if (size < 0) throw Undecided(fmt::format("a size of {} is negative", input.name));
      count *= std::max(size, 1.0);
      if (count > most_elements_made)
        throw Undecided(
            fmt::format("{} is over the limit of {} elements", input.name, most_elements_made));
      shape.push_back(static_cast<std::int64_t>(size));
    }
    const Array array = argument.values = memory.allocate(*input.type, shape);
    const bool has_ends = !input.ends.empty();
    const double low = has_ends ? value_at(input.ends[0], sizes) : 0,
                 high = has_ends ? value_at(input.ends[1], sizes) : 1;
    if (low > high && array.count() > 0)
      throw Undecided(fmt::format("the range of {} is empty", input.name));
    Random random = random_for(seed, "made " + input.name);
    std::vector<double> values;
    for (std::size_t first = 0; first < array.count(); first += values.size()) {
      values.resize(std::min(oracles::stretch, array.count() - first));
      if (input.type->is_inexact() && !has_ends) {
        properties::fill_normal(values, random);
      } else {
        for (double& x : values)
          x = input.type->is_inexact() ? random.uniform(low, high)
                                       : std::floor(random.uniform(low, high + 1));
      }
      array.write(first, values);
    }
  }
  return arguments;
}

Names Described::widen_integers(SharedMemory& memory, const Sizes& sizes,
                                const std::vector<Argument>& usual,
                                const std::function<bool(const std::vector<Argument>&)>& accepts) {
  std::map<double, std::string> lengths;
  for (const Input& input : inputs_) {
    for (const std::string& axis : input.axes) lengths.try_emplace(value_at(axis, sizes), axis);
    for (const std::int64_t size : input.values ? input.values->shape : Shape{})
      lengths.try_emplace(static_cast<double>(size), std::to_string(size));
  }
  for (const Argument& each : usual) {
    if (each.is_given() || each.values.shape.size() != 2) continue;
    const std::int64_t rows = each.values.shape.front();
    lengths.try_emplace(static_cast<double>(rows), std::to_string(rows));
  }
  Names notes;
  for (Input& input : inputs_) {
    if (input.values || !input.ends.empty() || input.type->category != Category::integer) continue;
    const auto takes = [&](double top) {
      const SharedMemory::Scope scope(memory);
      input.ends.assign(2, fmt::format("{:.0f}", top));
      return accepts(make(memory, sizes, 0));
    };
    const double room = std::exp2(8 * input.type->bytes - 1) - 1;
    std::string top = "1";
    for (const auto& [length, axis] : lengths) {
      if (length <= 2 || length >= room || !takes(length - 1) || takes(length)) continue;
      top = axis == fmt::format("{:.0f}", length) ? fmt::format("{:.0f}", length - 1) : axis + "-1";
    }
    if (top == "1" && takes(largest_plain_integer)) top = std::to_string(largest_plain_integer);
    input.ends = {"0", top};
    notes.push_back(fmt::format("{} was drawn in 0..{}", input.name, top));
  }
  return notes;
}

}  // namespace assay::checking
