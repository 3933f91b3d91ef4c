// Which trials a kernel gets.
#pragma once

#include "assay/checking/problem.hpp"

namespace assay::checking {

class Drawing {
 public:
  /// The problem must outlive it.
  explicit Drawing(const Problem& problem);

  /// It depends on the seed and the number alone. The first is the plainest.
  Trial trial(std::int64_t number) const;
  bool is_large(std::int64_t number) const;

 private:
  using Values = std::map<std::string, Names>;

  double power_of(const AllowedSizes& allowed) const;
  double estimate(const Sizes& sizes) const;
  Sizes within(Sizes sizes, double most, Random& random, const std::string& spared = "") const;
  std::optional<Sizes> large_sizes(std::int64_t place, Random& random) const;
  Sizes sizes_for(std::int64_t number) const;
  Sizes with_room(const Sizes& sizes, Random& random) const;
  std::vector<Values> deck_of_values() const;
  std::vector<Values> values_in_service() const;
  Values values_for(std::int64_t number, Random& random) const;
  std::map<std::string, std::string> layouts_for(std::int64_t number, Random& random) const;
  std::vector<std::set<std::string>> frozen_sets() const;
  void add_caller(Trial& trial, std::int64_t number, Random& random) const;
  void add_history(Trial& trial, std::int64_t number, Random& random) const;

  const Problem& problem_;
  const std::vector<AllowedSizes>& allowed_;
  Sizes usual_;
  /// For each size, the p for which the elements grow as size^p. It is 0 if it shapes nothing.
  std::map<std::string, double> powers_;
  Names varying_;
  std::vector<Values> deck_;
  std::vector<std::set<std::string>> frozen_sets_;
};

}  // namespace assay::checking
