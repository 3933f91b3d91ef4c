#pragma once

#include <cstdio>

#include "assay/fuzz/store/database.hpp"
#include "assay/fuzz/store/run.hpp"

namespace assay::fuzz {

/// Every later release opens every earlier version.
inline constexpr int store_version = 1;

/// A campaign's findings and runs, in FOLDER/campaign.db. Each write is a transaction that reaches
/// the disk before it returns. Everything throws StoreError.
class Store {
 public:
  enum class Access { read, write };

  /// There is one writer at a time. It creates what is missing.
  Store(const std::filesystem::path& folder, Access access);

  /// Those of the subject, or with 1 of the oracle, in the order of their ids.
  std::vector<Finding> findings(std::size_t side) const;
  /// The latest last.
  std::vector<Run> runs() const;
  std::optional<Run> run_with(const std::string& key) const;
  /// All findings, and the counts of the runs on the back end that ran last.
  Outcome totals() const;

  void save(std::size_t side, const Finding& finding);
  void save(const Run& run);
  /// Takes in another store, in one transaction. Doing so again changes nothing.
  void merge(const Store& other);

 private:
  using Lock = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

  static Lock lock(const std::filesystem::path& folder, Access access);
  void check_schema(Access access);
  template <class Data>
  std::vector<Data> read(const std::string& sql,
                         std::initializer_list<std::string_view> parameters = {}) const;

  Lock lock_;
  Database database_;
};

}  // namespace assay::fuzz
