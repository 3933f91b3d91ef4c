#include "assay/laws/laws.hpp"

#include "assay/fuzz/search/search.hpp"
#include "assay/oracles/backends/engine_backend.hpp"
#include "assay/properties/laws/catalogue.hpp"
#include "assay/reports/terminal.hpp"

namespace assay::laws {
namespace {

class Borrowed final : public oracles::Backend {
 public:
  explicit Borrowed(oracles::Backend& backend) : backend_(backend) {}

  const oracles::Declaration& declaration() const override { return backend_.declaration(); }
  std::vector<oracles::Execution> run_batch(std::span<const Program> programs) override {
    return backend_.run_batch(programs);
  }

 private:
  oracles::Backend& backend_;
};

std::vector<const properties::Law*> laws_for(std::string_view prefix) {
  std::vector<const properties::Law*> laws = properties::laws_under(prefix);
  std::erase_if(laws, [](const properties::Law* law) { return !law->concerns({&engine()}); });
  return laws;
}

Result run(fuzz::Plan plan, oracles::Backend& backend, const Options& options) {
  plan.seed = options.seed;
  plan.cases = options.cases;
  const auto start = std::chrono::steady_clock::now();
  const fuzz::BackendSet backend_set{std::make_unique<Borrowed>(backend)};
  fuzz::Search search(plan, backend_set);
  reports::Summary summary{.outcome = {.records = {{backend.declaration()}}},
                           .seed = options.seed,
                           .strict = options.strict};
  for (std::int64_t block = 0; block < plan.block_count(); ++block) {
    search.run_block(block, 0, std::nullopt, [&](const fuzz::Batch& batch) {
      summary.outcome.add_counts(batch.outcome);
      for (const fuzz::Finding& finding : batch.outcome.records.front().findings)
        absorb(summary.outcome.records.front().findings, finding);
    });
  }
  summary.outcome.elapsed = std::chrono::steady_clock::now() - start;
  return {summary.exit_status() == 0, reports::terminal_report(summary)};
}

}  // namespace

std::vector<std::string> names(std::string_view prefix) {
  std::vector<std::string> all;
  for (const properties::Law* law : laws_for(prefix)) all.emplace_back(law->name);
  return all;
}

Result check(std::string_view prefix, oracles::Backend& backend, const Options& options) {
  if (laws_for(prefix).empty())
    throw std::invalid_argument("no law of back ends starts with " + std::string(prefix));
  return run(
      {.scope = properties::Scope::everything(), .laws = laws_for(prefix), .only_laws = true},
      backend, options);
}

Result check_operator(std::string_view name, oracles::Backend& backend, const Options& options) {
  if (find_signature(name) == nullptr)
    throw std::invalid_argument("unknown operator " + std::string(name));
  fuzz::Plan plan{properties::Scope::everything()};
  plan.scope.operators = {find_signature(name)};
  return run(plan, backend, options);
}

oracles::Backend& engine() {
  static const std::unique_ptr<oracles::Backend> backend = oracles::engine_backend();
  return *backend;
}

}  // namespace assay::laws
