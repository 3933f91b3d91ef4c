#include "assay/properties/laws/nested_law.hpp"

#include "assay/properties/laws/law_of.hpp"
#include "assay/properties/laws/nested_cases.hpp"

namespace assay::properties {
namespace {

using nested::Kind;
using nested::Value;

bool has_nested_values(const Subject& subject) { return subject.nested != nullptr; }

/// The notation has one NaN, so each gets a payload from its place, and every other one a sign.
void mark_nans(Value& value, unsigned& marked) {
  for (Value& part : value.parts) mark_nans(part, marked);
  if (!value.kind.is_differentiable()) return;
  const DType part = part_dtype(*value.kind.dtype);
  const std::size_t width = byte_size(part);
  for (std::size_t at = 0; at < value.bits.size(); at += width) {
    if (!std::isnan(as_double(decode(part, &value.bits[at])))) continue;
    value.bits[at] |= static_cast<std::byte>(1 + marked % 31);
    if (marked++ % 2 == 0) value.bits[at + width - 1] |= std::byte{0x80};
  }
}

}  // namespace

Law kind_law(std::string_view name, std::string_view statement,
             void (*check)(const NestedLibrary&, const Kind&)) {
  const auto draw = [](Random& random, const Scope& scope) -> std::optional<Kind> {
    if (scope.dtypes.empty()) return std::nullopt;
    return draw_kind(random, scope, 0);
  };
  const auto judge = [check](const Subject& subject, const Kind& kind) {
    return judgement_of([&] {
      check(*subject.nested, kind);
      check(*subject.nested, nested::erased(kind));
    });
  };
  return erased(LawOf<Kind>{
      .name = name,
      .statement = statement,
      .concerns = has_nested_values,
      .draw = draw,
      .shrinkable = [](const Kind& kind) { return tree_of(kind, simpler_kinds); },
      .print = [](const Kind& kind) { return "k: " + kind_text(kind) + "\n"; },
      .parse = [](std::string_view body, const CaseSource&) { return parse_kind_case(body); },
      .check = judge,
      .features = [](const Kind& kind) { return features_of(kind); }});
}

Law value_law(std::string_view name, std::string_view statement,
              void (*check)(const NestedLibrary&, const Value&), int layers) {
  const auto draw = [layers](Random& random, const Scope& scope) -> std::optional<Value> {
    if (scope.dtypes.empty()) return std::nullopt;
    return draw_value(random, draw_kind(random, scope, layers));
  };
  const auto simpler = [layers](const Value& value) {
    std::vector<Value> values = simpler_values(value);
    std::erase_if(values, [&](const Value& each) { return outer_layers(each.kind) < layers; });
    return values;
  };
  const auto parse = [layers](std::string_view body, const CaseSource&) {
    return parse_value_case(body, layers);
  };
  const auto judge = [check](const Subject& subject, Value value) {
    unsigned marked = 0;
    mark_nans(value, marked);
    return judgement_of([&] { check(*subject.nested, value); });
  };
  return erased(
      LawOf<Value>{.name = name,
                   .statement = statement,
                   .concerns = has_nested_values,
                   .draw = draw,
                   .shrinkable = [simpler](const Value& value) { return tree_of(value, simpler); },
                   .print = [](const Value& value) { return "v: " + value_text(value) + "\n"; },
                   .parse = parse,
                   .check = judge,
                   .features = [](const Value& value) { return features_of(value); }});
}

void expect_same(std::string_view what, const Kind& actual, const Kind& expected) {
  if (actual == expected) return;
  break_law(std::string(what) + " is " + kind_text(actual) + ", not " + kind_text(expected));
}

void expect_same(std::string_view what, const NestedLibrary::Answer& actual,
                 const NestedLibrary::Answer& expected) {
  if (actual == expected) return;
  const std::string found = actual ? value_text(*actual) : "refused";
  const std::string wanted = expected ? value_text(*expected) : "refused";
  if (found == wanted) break_law("a NaN in " + std::string(what) + " lost its sign or payload");
  break_law(std::string(what) + " is " + found + ", not " + wanted);
}

Value accepted(std::string_view what, NestedLibrary::Answer answer) {
  if (!answer) break_law(std::string(what) + " is refused");
  return std::move(*answer);
}

}  // namespace assay::properties
