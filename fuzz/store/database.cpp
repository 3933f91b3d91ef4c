#include "assay/fuzz/store/database.hpp"

#include <fmt/format.h>
#include <sqlite3.h>

namespace assay::fuzz {

Database::Database(std::filesystem::path file, bool creates)
    : file_(std::move(file)), connection_(nullptr, sqlite3_close) {
  sqlite3* connection = nullptr;
  // A reader too must be able to roll back what a killed writer left.
  const int status =
      sqlite3_open_v2(std::filesystem::absolute(file_).c_str(), &connection,
                      SQLITE_OPEN_READWRITE | (creates ? SQLITE_OPEN_CREATE : 0), nullptr);
  connection_.reset(connection);
  check(status);
  sqlite3_busy_timeout(connection, 60'000);
}

std::vector<std::string> Database::execute(
    const std::string& sql, std::initializer_list<std::string_view> parameters) const {
  sqlite3_stmt* statement = nullptr;
  check(sqlite3_prepare_v2(connection_.get(), sql.c_str(), -1, &statement, nullptr));
  const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> owner(statement, sqlite3_finalize);
  int place = 0;
  for (const std::string_view text : parameters)
    check(sqlite3_bind_text64(statement, ++place, text.data(), text.size(), SQLITE_STATIC,
                              SQLITE_UTF8));
  std::vector<std::string> rows;
  int status = SQLITE_OK;
  while ((status = sqlite3_step(statement)) == SQLITE_ROW) {
    const auto* text = reinterpret_cast<const char*>(sqlite3_column_text(statement, 0));
    rows.emplace_back(text == nullptr ? "" : text);
  }
  check(status);
  return rows;
}

StoreError Database::error(std::string_view cause) const {
  return StoreError(fmt::format("{}: {}", file_.string(), cause));
}

void Database::check(int status) const {
  if (status == SQLITE_OK || status == SQLITE_DONE) return;
  const bool lacks_room = status == SQLITE_FULL || status == SQLITE_IOERR;
  throw error(fmt::format(
      "{}{}", sqlite3_errmsg(connection_.get()),
      lacks_room ? ". What was recorded before is intact: make room on the disk, and run again"
                 : ""));
}

}  // namespace assay::fuzz
