// One trial of a kernel: all that its calls depend on, and its text in a case file.
#pragma once

#include <map>
#include <set>

#include "assay/checking/contract.hpp"
#include "assay/checking/sizes.hpp"
#include "assay/fuzz/findings/finding.hpp"

namespace assay::checking {

/// The names that stand for all cotangents or tangents, and for all of a module's state.
inline const std::string cotangents_name = "cotangents", parameters_name = "parameters";

struct Trial {
  std::uint64_t seed = 0;
  std::string mode = "value";
  Sizes sizes;
  /// By argument. One that is not named stays as it was made.
  std::map<std::string, Names> values;
  std::map<std::string, std::string> layouts;
  /// The sizes of a call with other values, which comes first.
  std::optional<Sizes> earlier;
  /// Whether another call comes while this one's results are kept.
  bool later = false;
  /// False if the earlier call is only kept in case it filled a cache.
  bool needs_earlier = true;

  /// The arguments that want no gradient, and those that are None.
  std::set<std::string> frozen, left_out;
  /// The outputs that no gradient comes back through.
  std::set<std::size_t> unused;
  /// Whether gradients are off, though the arguments want them.
  bool no_grad = false;
  /// Whether it is too large to be run whole, so that only a Triton kernel's offsets are watched.
  bool is_hollow = false;
  /// What an earlier failure showed that the kernel relies on, and the user has not declared.
  Terms assumed;
  /// If it is not empty, only that layer of a model is judged, in its call with this number.
  std::string layer;
  std::int64_t layer_call = 0;

  /// Whether the arguments and the cotangents have the values that they were made with.
  bool is_as_made() const { return values.size() == values.count(parameters_name); }
  bool moves_arguments() const { return layouts.size() > layouts.count(cotangents_name); }
  bool has_values(const std::string& name, std::string_view kind) const;
  bool has_family(std::string_view family) const;
  const std::string* layout_of(const std::string& name) const;

  /// What tells one defect from another, the sizes aside.
  std::set<std::string> features() const;
  /// Of a shrunk trial: all in which it is not the plainest, the sizes aside.
  Names needs() const;
  /// An earlier call that had the same size changes with it.
  Trial resized(const std::string& name, std::int64_t size) const;
  /// The boldest first. Some may equal this one.
  std::vector<Trial> simpler(std::span<const AllowedSizes> allowed) const;

  bool operator==(const Trial&) const = default;
};

/// A trial as it is stored.
struct SavedTrial {
  std::string kernel;
  /// Tells the check that it belongs to from any other. Format 1 has none.
  std::string check;
  Trial trial;
  /// How often it failed, if not always.
  std::optional<fuzz::Rate> rate;

  std::string text() const;
  /// Throws std::runtime_error, which names the line.
  static SavedTrial parse(std::string_view text);
};

}  // namespace assay::checking
