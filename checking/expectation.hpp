// What the reference says of one call: the results' types, their true values, and samples.
#pragma once

#include "assay/checking/call.hpp"

namespace assay::checking {

struct Expected {
  /// As the reference gave it.
  Result result;
  std::string name;
  Array truth;
  /// The dtypes that the kernel may give, the usual one first.
  std::vector<const Encoding*> types;
};

struct Expectation {
  std::vector<Expected> results;
  /// In the dtypes that the kernel takes them in.
  Directions directions;
  /// Whether the reference ran in the kernel's dtypes, and whether its operators were seen.
  bool is_native = true, is_recorded = false;
  bool has_products = true;
  oracles::Arithmetic arithmetic;
  double work = 0;
  Names notes;

  const Expected* find(const Key& key) const;
};

/// The reference raised. The text has its traceback.
struct ReferenceFailed : Undecided {
  explicit ReferenceFailed(const Raised& raised);
  std::string text;
};

class Reference {
 public:
  explicit Reference(const Problem& problem) : problem_(problem) {}

  /// A tensor inside the reference may have up to `most_elements`. Throws Undecided.
  Expectation expect(const Call& call, double most_elements);
  /// Its arguments must outlive it.
  oracles::Sampler sampler(const Call& call, const Expectation& expected) const;
  /// The results of one more call in the kernel's dtypes. Throws Undecided.
  std::vector<Result> results_of(const Call& call);
  /// Those that `expect` would draw, for the price of a forward pass. Throws Undecided.
  Directions directions_of(const Call& call);

 private:
  /// Also draws the directions, once the outputs' types are known.
  Reply run(const Call& call, Request request, bool is_wide, Directions& directions);
  Directions directions_for(const Call& call, const std::vector<Result>& outputs) const;

  const Problem& problem_;
  /// Of the latest call. The next one saves a message if it has the same.
  Sizes latest_sizes_;
  std::vector<Result> latest_outputs_;
};

/// The results of the reference in f64, with each inexact argument and direction changed first.
/// `change` gets the values, the dtype that they had, and the place of their argument if any.
using Change = std::function<void(std::span<double>, const Encoding&, std::optional<std::size_t>)>;
std::vector<Array> results_in_f64(const Problem& problem, const Call& call,
                                  const Expectation& expected, const Change& change);

}  // namespace assay::checking
