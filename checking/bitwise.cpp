#include "assay/checking/bitwise.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace assay::checking {
namespace {

/// Of more arguments that may have the batch's axis, the others are taken to have it.
constexpr std::size_t most_choices = 5;

Array row_of(Array array, std::int64_t row) {
  array.shape.front() = 1;
  array.data += row * array.bytes();
  return array;
}

bool is_output(const Expected& each) { return each.result.key.kind == Key::Kind::output; }

bool has_rows(const Array& array, std::int64_t rows) {
  return !array.shape.empty() && array.shape.front() == rows;
}

bool is_near(const Array& given, const Array& wanted) {
  if (given.shape != wanted.shape) return false;
  const std::vector<double> values = wanted.numbers();
  std::vector<double> errors = given.numbers();
  std::ranges::transform(errors, values, errors.begin(), std::minus());
  return oracles::size_of(errors) <= oracles::size_of(values) / 16;
}

Failure unequal(const Expected& result, const Array& a, const Array& b, const std::string& words) {
  const std::vector<double> first = a.numbers(), second = b.numbers();
  const auto bits = [](double x) { return std::bit_cast<std::uint64_t>(x); };
  const auto [x, y] = std::ranges::mismatch(first, second, {}, bits, bits);
  const std::string numbers =
      x == first.end() || y == second.end() ? "" : fmt::format(": {} and {}", *x, *y);
  return {Failure::Kind::bits, result.name, words + numbers, result.result.key};
}

}  // namespace

std::optional<Failure> unequal_repeat(const Expectation& expected, const Observation& first,
                                      const Observation& second) {
  for (std::size_t r = 0; r < second.results.size() && !second.failure; ++r) {
    if (!first.results[r].has_same_bits(second.results[r]))
      return unequal(expected.results[r], first.results[r], second.results[r],
                     "two equal calls give other bits");
  }
  return second.failure;
}

std::optional<LoneRow> LoneRow::of(const Problem& problem, Reference& reference, const Call& call,
                                   const Expectation& expected) {
  const auto first = std::ranges::find_if(expected.results, [](const Expected& each) {
    return is_output(each) && !each.truth.shape.empty();
  });
  if (first == expected.results.end() || first->truth.count() == 0) return std::nullopt;
  const std::int64_t rows = first->truth.shape.front();
  Places batched;
  for (std::size_t place = 0; place < call.arguments.size(); ++place) {
    if (call.arguments[place].is_given() && has_rows(call.arguments[place].values, rows))
      batched.push_back(place);
  }
  const std::int64_t row = random_for(call.trial.seed, "row").between(0, rows - 1);
  for (unsigned whole = 0; whole + 1 < 1U << std::min(batched.size(), most_choices); ++whole) {
    LoneRow lone{row, call};
    lone.call.trial = {call.trial.seed, "value", call.trial.sizes};
    for (std::size_t k = 0; k < batched.size(); ++k) {
      Argument& each = lone.call.arguments[batched[k]];
      if (k < most_choices && (whole >> k & 1) == 1) continue;
      each.values = row_of(each.values, row);
      each.strides.clear();
    }
    try {
      const SharedMemory::Scope scope(*problem.memory);
      const std::vector<Result> results = reference.results_of(lone.call);
      const auto found = std::ranges::find(results, first->result.key, &Result::key);
      if (found != results.end() && is_near(found->values, row_of(first->truth, row))) return lone;
    } catch (const ReferenceFailed&) {
      // Those were not the arguments.
      continue;
    }
  }
  return std::nullopt;
}

Request LoneRow::request(const Problem& problem) const {
  Request request = call.laid_out_request(problem, {});
  request.slot = Slot::scratch;
  return request;
}

std::optional<Failure> LoneRow::unequal_to(const Problem& problem, const Expectation& expected,
                                           const Observation& batch) const {
  const Reply reply = problem.kernel->call(request(problem));
  if (reply.raised) throw Undecided("the kernel does not take one row alone");
  for (std::size_t r = 0; r < expected.results.size(); ++r) {
    const auto alone =
        std::ranges::find(reply.results, expected.results[r].result.key, &Result::key);
    const Array& all = batch.results[r];
    if (!is_output(expected.results[r]) || alone == reply.results.end() || all.shape.empty() ||
        all.shape.front() <= row || alone->values.shape != row_of(all, row).shape ||
        alone->values.has_same_bits(row_of(all, row)))
      continue;
    Failure failure = unequal(expected.results[r], alone->values, row_of(all, row),
                              fmt::format("row {} has other bits alone than in its batch", row));
    failure.kind = Failure::Kind::batch;
    failure.misfit.index = row;
    return failure;
  }
  return std::nullopt;
}

}  // namespace assay::checking
