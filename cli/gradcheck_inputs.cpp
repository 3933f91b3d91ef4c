#include "assay/cli/gradcheck_inputs.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "assay/cli/commands.hpp"
#include "assay/core/notation.hpp"
#include "assay/core/notation/limits.hpp"
#include "assay/core/npy.hpp"
#include "assay/core/outline.hpp"

namespace assay::cli {
namespace {

using gradcheck::Random;

/// Trial 0 has small sizes that differ. Later ones have a vector body and a tail, or hardly any.
class Sizes {
 public:
  Sizes(int trial, Random& random) : trial_(trial), random_(random) {}

  std::int64_t operator()(const DeclaredSize& size) {
    if (const auto* constant = std::get_if<std::int64_t>(&size.value)) return *constant;
    const auto [entry, is_new] = chosen_.try_emplace(std::get<std::string>(size.value));
    if (is_new) entry->second = trial_ == 0 ? 2 + std::ssize(chosen_) : draw();
    return entry->second;
  }

 private:
  std::int64_t draw() {
    const std::int64_t size =
        product_ > 200 ? random_.between(1, 5) : random_.pick({1, 2, 7, 16, 33, 67, 130, 259});
    product_ *= size;
    return trial_ == 1 && chosen_.size() == 1 ? 67 : size;
  }

  int trial_;
  Random& random_;
  std::map<std::string, std::int64_t> chosen_;
  std::int64_t product_ = 1;
};

/// Floats are normal, booleans even, and integers 0 or 1, so that they can serve as indices.
Literal drawn(const DeclaredInput& type, Sizes& sizes, Random& random) {
  Shape shape;
  double count = 1;
  for (const DeclaredSize& size : type.sizes)
    count *= static_cast<double>(shape.emplace_back(sizes(size)));
  if (count > notation::max_elements)
    throw NotationError({},
                        fmt::format("it is over the limit of {} elements", notation::max_elements));
  gradcheck::Vector values(element_count(shape) * (is_complex(type.dtype) ? 2 : 1));
  for (double& value : values)
    value = is_inexact(type.dtype) ? random.normal() : static_cast<double>(random.below(2));
  return gradcheck::tensors_like({{type.dtype, shape}}, values).front();
}

gradcheck::Leaf described(const std::string& description, Sizes& sizes, Random& random) {
  const std::size_t mark = description.find_first_of("=:");
  if (mark == std::string::npos) throw NotationError({}, "write NAME=FILE.npy or NAME=f32[3,4]");
  const std::string name = parse_outline(description.substr(0, mark) + ": f32[]").inputs.at(0).name;
  const std::string source = description.substr(mark + 1);
  if (source.ends_with(".npy"))
    return {name, read_npy_file(source, notation::max_elements * 16), true};
  const std::string line = name + ":" + source;
  if (source.find('=') != std::string::npos)
    return {name, parse_program(line).inputs.at(0).literal, true};
  return {name, drawn(parse_outline(line).inputs.at(0), sizes, random), true};
}

bool lies_under(std::string_view path, std::string_view root) {
  return path.starts_with(root) &&
         (path.size() == root.size() || path[root.size()] == '[' || path[root.size()] == '.');
}

}  // namespace

gradcheck::Leaves described_inputs(const std::vector<std::string>& descriptions, std::uint64_t seed,
                                   int trial) {
  Random random(Random(seed).next() + trial);
  Sizes sizes(trial, random);
  gradcheck::Leaves leaves;
  for (const std::string& description : descriptions) {
    try {
      leaves.push_back(described(description, sizes, random));
    } catch (const std::runtime_error& error) {
      throw UsageError(fmt::format("--input {}: {}", description, error.what()));
    }
    if (std::ranges::count(leaves, leaves.back().path, &gradcheck::Leaf::path) > 1)
      throw UsageError(fmt::format("--input: {} is given twice", leaves.back().path));
  }
  return leaves;
}

void choose_leaves(gradcheck::Leaves& leaves, const std::vector<std::string>& wrt) {
  std::vector<std::string_view> paths;
  for (gradcheck::Leaf& leaf : leaves) {
    const bool is_named = std::ranges::any_of(
        wrt, [&](const std::string& root) { return lies_under(leaf.path, root); });
    leaf.wrt = is_inexact(leaf.value.dtype) && (wrt.empty() ? leaf.wrt : is_named);
    if (is_inexact(leaf.value.dtype)) paths.push_back(leaf.path);
  }
  for (const std::string& root : wrt) {
    if (std::ranges::none_of(paths, [&](std::string_view path) { return lies_under(path, root); }))
      throw UsageError(fmt::format("--wrt: no floating-point input is named {}; there are {}", root,
                                   fmt::join(paths, ", ")));
  }
}

}  // namespace assay::cli
