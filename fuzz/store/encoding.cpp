#include "assay/fuzz/store/encoding.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "assay/fuzz/search/messages.hpp"
#include "assay/fuzz/store/run.hpp"
#include "assay/oracles/wire/messages.hpp"

namespace nlohmann {

template <class T>
struct adl_serializer<std::optional<T>> {
  static void to_json(json& out, const std::optional<T>& value) {
    out = value ? json(*value) : json();
  }
  static void from_json(const json& in, std::optional<T>& value) {
    value = in.is_null() ? std::nullopt : std::optional(in.get<T>());
  }
};

template <>
struct adl_serializer<assay::fuzz::Seconds> {
  static void to_json(json& out, assay::fuzz::Seconds value) { out = value.count(); }
  static void from_json(const json& in, assay::fuzz::Seconds& value) {
    value = assay::fuzz::Seconds(in.get<double>());
  }
};

template <>
struct adl_serializer<assay::oracles::Declaration> {
  static void to_json(json& out, const assay::oracles::Declaration& value) {
    if (!value.name.empty() || !value.operators.empty())
      out = json::parse(assay::oracles::wire::declaration_line(value));
  }
  static void from_json(const json& in, assay::oracles::Declaration& value) {
    if (!in.is_null()) value = assay::oracles::wire::read_declaration(in.dump());
  }
};

/// By the names that reports use.
template <class Enum, Enum last>
struct by_name {
  static void to_json(json& out, Enum value) { out = name(value); }
  static void from_json(const json& in, Enum& value) {
    for (int i = 0; i <= static_cast<int>(last); ++i) {
      value = static_cast<Enum>(i);
      if (in.get<std::string>() == name(value)) return;
    }
    throw std::runtime_error("unknown word " + in.dump());
  }
};

template <>
struct adl_serializer<assay::Verdict> : by_name<assay::Verdict, assay::Verdict::unsupported> {};
template <>
struct adl_serializer<assay::fuzz::Status>
    : by_name<assay::fuzz::Status, assay::fuzz::Status::unjudged> {};

}  // namespace nlohmann

namespace assay::fuzz {

#define ASSAY_KEYS NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT
ASSAY_KEYS(Origin, seed, backend, backend_version, assay_version, cpu_features, time)
ASSAY_KEYS(Answer, backend, text)
ASSAY_KEYS(ValueRow, element, truth, allowance, values)
ASSAY_KEYS(WorstElement, result, index, name, truth, expected, allowance, allowance_text, ulps,
           count, error_text, left_in)
ASSAY_KEYS(Rate, failures, runs)
ASSAY_KEYS(ErrorRange, least, most)
ASSAY_KEYS(Finding, features, error, rate, id, verdict, reason, law, op, mode, dtype, program, step,
           step_text, steps, elements, complexity, worst, true_types, answers, table, python,
           origin, status, checked, notes, ordinary, ordinary_error, mistake, first_bad, last_bad,
           misaliased, should_share, script_reproduces, is_internal)
ASSAY_KEYS(Counts, by_verdict)
ASSAY_KEYS(Cell, op, dtype, mode)
ASSAY_KEYS(Accuracy, steps, worst)
ASSAY_KEYS(Tally, sampled, cases, verdicts, not_reached, coverage, laws, labels, unsupported,
           undecided, accuracy, hits, errors, digests, failing, leaks, open_elements, shrunk_to,
           pairs, compiled_steps)
ASSAY_KEYS(Record, declaration, tally, findings, scope)
ASSAY_KEYS(CaseCost, what, block, whole, shrinking)
ASSAY_KEYS(Outcome, records, not_generated, worker_deaths, lost_blocks, elapsed, shrinking, slowest)
ASSAY_KEYS(Progress, begun, unfinished, complete)
ASSAY_KEYS(Run, origin, options, shard, backend_flags, outcome, progress, updated)

ASSAY_KEYS(Replay, program, side, times, rate)
ASSAY_KEYS(Replayed, tally, finding, is_open)
ASSAY_KEYS(Batch, outcome, done, finished, last)
ASSAY_KEYS(Task, replay, block, counted, left)
ASSAY_KEYS(Greeting, declarations, block_count)
ASSAY_KEYS(Message, greeting, batch, replayed, shrinking, death)

template <class Data>
std::string encoded(const Data& data) {
  return nlohmann::json(data).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

template <class Data>
Data decoded(std::string_view line) {
  try {
    return nlohmann::json::parse(line).get<Data>();
  } catch (const nlohmann::json::exception& error) {
    throw std::runtime_error(error.what());
  }
}

template std::string encoded(const Finding&);
template std::string encoded(const Run&);
template std::string encoded(const Task&);
template std::string encoded(const Message&);
template Finding decoded(std::string_view);
template Run decoded(std::string_view);
template Task decoded(std::string_view);
template Message decoded(std::string_view);

}  // namespace assay::fuzz
