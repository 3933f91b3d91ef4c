#include "assay/properties/generate/pairs.hpp"

#include "assay/properties/generate/chain.hpp"

namespace assay::properties {

std::span<const ReaderKind> reader_kinds() {
  using enum DType;
  static const std::vector<ReaderKind> kinds{
      {"sum", {"sum", "sum", "mean", "nansum", "nanmean", "prod"}},
      {"extreme", {"amax", "amin"}},
      {"position", {"argmax", "argmin", "argmax", "argmin", "max", "min"}},
      {"spread", {"var", "std", "vector_norm", "logsumexp", "softmax", "log_softmax"}},
      {"truth", {"any", "all"}},
      {"scan", {"cumsum", "cumprod", "cummax", "logcumsumexp", "sort", "topk", "median"}},
      {"reshape", {"reshape", "flatten", "squeeze", "unsqueeze", "expand"}},
      {"reorder", {"permute", "transpose", "flip", "roll"}},
      {"part", {"subscript", "narrow", "select", "diagonal", "unfold", "split"}},
      {"float cast", {"to"}, {f16, bf16, f32, f64}},
      {"exact cast", {"to"}, {boolean, u8, i8, i16, i32, i64}}};
  return kinds;
}

const ReaderKind* reader_kind_of(const Step& step) {
  for (const ReaderKind& kind : reader_kinds()) {
    if (std::ranges::count(kind.operators, step.op->name) > 0 &&
        (kind.dtypes.empty() ||
         std::ranges::count(kind.dtypes, step.argument("dtype").as<DType>()) > 0))
      return &kind;
  }
  return nullptr;
}

std::int64_t count_pairs(const std::set<std::string>& operators) {
  const auto is_there = [&](std::string_view op) { return operators.contains(std::string(op)); };
  return std::ssize(operators) * std::ranges::count_if(reader_kinds(), [&](const ReaderKind& kind) {
           return std::ranges::any_of(kind.operators, is_there);
         });
}

bool append_reader(Draft& draft, const Signature& op) {
  const std::string read = (draft.focus = draft.last())->name;
  return try_step(draft, op) &&
         std::ranges::count(draft.program().steps.back().operands(), read) > 0;
}

bool append_pair(Draft& draft, const Signature& op, const ReaderKind& kind) {
  std::vector<std::string_view> readers = kind.operators;
  std::erase_if(readers, [&](std::string_view name) { return !has_operator(draft.scope, name); });
  if (readers.empty() || !try_step(draft, op)) return false;
  if (kind.dtypes.empty()) return append_reader(draft, *find_signature(draft.random.pick(readers)));
  const DType dtype = draft.random.pick(kind.dtypes);
  return dtype != draft.last().dtype && std::ranges::count(draft.scope.dtypes, dtype) > 0 &&
         draft.put("to", {draft.last(), {dtype}});
}

}  // namespace assay::properties
