#pragma once

#include <filesystem>
#include <initializer_list>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

struct sqlite3;

namespace assay::fuzz {

struct StoreError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// One connection to SQLite. Everything throws StoreError.
class Database {
 public:
  Database(std::filesystem::path file, bool creates);

  /// Runs one statement, and gives the first column of each row.
  std::vector<std::string> execute(const std::string& sql,
                                   std::initializer_list<std::string_view> parameters = {}) const;
  /// Names the file.
  StoreError error(std::string_view cause) const;

 private:
  void check(int status) const;

  std::filesystem::path file_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_;
};

}  // namespace assay::fuzz
