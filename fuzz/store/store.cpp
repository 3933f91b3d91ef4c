#include "assay/fuzz/store/store.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "assay/fuzz/store/encoding.hpp"

namespace assay::fuzz {
namespace {

namespace fs = std::filesystem;

constexpr const char* file_name = "campaign.db";
/// "ASSY"
constexpr int application_id = 0x41535359;
constexpr std::array roles{"subject", "oracle"};

/// Only `details` is stored. The other columns are drawn from it, for queries.
constexpr std::array schema{R"(CREATE TABLE findings (
  role TEXT NOT NULL,
  id TEXT NOT NULL,
  details TEXT NOT NULL,
  status AS (json_extract(details, '$.status')),
  verdict AS (json_extract(details, '$.verdict')),
  op AS (json_extract(details, '$.op')),
  mode AS (json_extract(details, '$.mode')),
  dtype AS (json_extract(details, '$.dtype')),
  program AS (json_extract(details, '$.program')),
  seed AS (json_extract(details, '$.origin.seed')),
  backend AS (json_extract(details, '$.origin.backend')),
  backend_version AS (json_extract(details, '$.origin.backend_version')),
  cpu_features AS (json_extract(details, '$.origin.cpu_features')),
  assay_version AS (json_extract(details, '$.origin.assay_version')),
  first_seen AS (json_extract(details, '$.origin.time')),
  PRIMARY KEY (role, id)))",
                            R"(CREATE TABLE runs (
  key TEXT PRIMARY KEY,
  details TEXT NOT NULL,
  cases AS (json_extract(details, '$.outcome.records[0].tally.cases')),
  updated AS (json_extract(details, '$.updated'))))"};

auto advancement(const Run& run) {
  return std::pair(run.outcome.records.front().tally.cases, run.updated);
}

/// An id becomes a file's name.
bool is_sound(const Finding& finding) {
  return !finding.id.empty() && finding.id.find('/') == std::string::npos;
}

bool is_sound(const Run& run) {
  return !run.outcome.records.empty() && run.outcome.records.size() <= roles.size();
}

}  // namespace

Store::Store(const fs::path& folder, Access access)
    : lock_(lock(folder, access)), database_(folder / file_name, access == Access::write) {
  check_schema(access);
}

/// A POSIX lock ends with its process however that ends, and forked workers do not inherit it.
Store::Lock Store::lock(const fs::path& folder, Access access) {
  if (access == Access::read) {
    if (fs::exists(folder / file_name)) return {nullptr, std::fclose};
    throw StoreError(
        fmt::format("{} holds no campaign: `assay fuzz --out DIR` makes one", folder.string()));
  }
  fs::create_directories(folder);
  Lock file(std::fopen((folder / "campaign.lock").c_str(), "ae"), std::fclose);
  struct flock whole{.l_type = F_WRLCK};
  if (file && ::fcntl(::fileno(file.get()), F_SETLK, &whole) == 0) return file;
  if (file && (errno == EAGAIN || errno == EACCES)) {
    throw StoreError(
        fmt::format("{} is in use by another run of assay. Give each run or shard its own "
                    "--out, and join them with `assay merge`",
                    folder.string()));
  }
  throw StoreError(fmt::format("cannot lock {}: {}", folder.string(), std::strerror(errno)));
}

void Store::check_schema(Access access) {
  const auto number = [&](const std::string& sql) {
    return std::stol(database_.execute(sql).at(0));
  };
  if (access == Access::write && number("SELECT count(*) FROM sqlite_master") == 0) {
    database_.execute("BEGIN");
    for (const char* table : schema) database_.execute(table);
    database_.execute(fmt::format("PRAGMA application_id = {}", application_id));
    database_.execute(fmt::format("PRAGMA user_version = {}", store_version));
    database_.execute("COMMIT");
  }
  if (number("PRAGMA application_id") != application_id)
    throw database_.error("this is not a campaign of assay's");
  if (const long version = number("PRAGMA user_version"); version > store_version) {
    throw database_.error(
        fmt::format("its schema has version {}, and this assay knows up to {}: use a newer one",
                    version, store_version));
  }
}

template <class Data>
std::vector<Data> Store::read(const std::string& sql,
                              std::initializer_list<std::string_view> parameters) const {
  std::vector<Data> all;
  for (const std::string& row : database_.execute(sql, parameters)) {
    try {
      if (!is_sound(all.emplace_back(decoded<Data>(row))))
        throw std::runtime_error("it makes no sense");
    } catch (const std::runtime_error& error) {
      throw database_.error(fmt::format("a row is damaged: {}", error.what()));
    }
  }
  return all;
}

std::vector<Finding> Store::findings(std::size_t side) const {
  return read<Finding>("SELECT details FROM findings WHERE role = ? ORDER BY id", {roles.at(side)});
}

std::vector<Run> Store::runs() const {
  return read<Run>("SELECT details FROM runs ORDER BY updated, key");
}

std::optional<Run> Store::run_with(const std::string& key) const {
  std::vector<Run> found = read<Run>("SELECT details FROM runs WHERE key = ?", {key});
  return found.empty() ? std::nullopt : std::optional(std::move(found.front()));
}

Outcome Store::totals() const {
  const std::vector<Run> all = runs();
  Outcome totals;
  for (auto run = all.rbegin(); run != all.rend(); ++run) {
    if (run->origin.backend == all.back().origin.backend) totals.add_counts(run->outcome);
  }
  if (totals.records.empty()) totals.records.emplace_back();
  for (std::size_t side = 0; side < totals.records.size(); ++side)
    totals.records[side].findings = findings(side);
  return totals;
}

void Store::save(std::size_t side, const Finding& finding) {
  database_.execute("INSERT OR REPLACE INTO findings (role, id, details) VALUES (?, ?, ?)",
                    {roles.at(side), finding.id, encoded(finding)});
}

void Store::save(const Run& run) {
  database_.execute("INSERT OR REPLACE INTO runs (key, details) VALUES (?, ?)",
                    {run.key(), encoded(run)});
}

void Store::merge(const Store& other) {
  const std::vector<Run> their_runs = other.runs();
  const std::array their_findings{other.findings(0), other.findings(1)};
  database_.execute("BEGIN");
  for (const Run& theirs : their_runs) {
    const std::optional<Run> ours = run_with(theirs.key());
    if (!ours || advancement(*ours) < advancement(theirs)) save(theirs);
  }
  for (std::size_t side = 0; side < roles.size(); ++side) {
    std::vector<Finding> all = findings(side);
    for (const Finding& theirs : their_findings.at(side)) absorb(all, theirs);
    for (const Finding& finding : all) save(side, finding);
  }
  database_.execute("COMMIT");
}

}  // namespace assay::fuzz
