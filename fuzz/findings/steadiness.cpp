#include "assay/fuzz/findings/steadiness.hpp"

#include <chrono>

namespace assay::fuzz {
namespace {

bool fails_again(const Failure& failure, const Subject& subject) {
  if (failure.law_case) return is_finding(check(*failure.law_case, subject).verdict);
  return gravest_failure(failure.program, oracles::judge(*subject.backend, failure.program))
      .has_value();
}

}  // namespace

Rate measure_rate(const Failure& failure, const Subject& subject) {
  const auto end = std::chrono::steady_clock::now() + std::chrono::seconds(3);
  Rate rate;
  for (; rate.runs < 400 && rate.failures < 20 && std::chrono::steady_clock::now() < end;
       ++rate.runs)
    rate.failures += fails_again(failure, subject) ? 1 : 0;
  return rate;
}

void confirm(Finding& finding, const Failure& failure, const Subject& subject) {
  // A hang has ended its process, and is not sat through twice.
  if (failure.judgement.hung) return;
  subject.backend->renew();
  const bool fails_afresh = fails_again(failure, subject);
  if (fails_afresh && finding.status != Status::flaky) return;
  finding.status = Status::flaky;
  finding.rate = measure_rate(failure, subject);
  finding.rate->failures += fails_afresh ? 1 : 0;
  ++finding.rate->runs;
}

}  // namespace assay::fuzz
