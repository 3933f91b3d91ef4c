// All operators, each with what holds for its family.

#include "assay/core/operators/parameters.hpp"

namespace assay::signatures {
namespace {

Signatures memory_table() {
  Signatures all;
  const Facts writing{.traits = {.elementwise = true, .has_in_place = true},
                      .spelling = {Home::method}};
  add(all, {"clone"}, {input()}, {.traits = {.elementwise = true}});
  add(all, {"as_strided"},
      {input(), integers("size"), integers("stride"), optional(integer("storage_offset"))}, view());
  add(all, {"copy"}, {input(), tensor("src")}, writing);
  add(all, {"fill"}, {input(), operand("value")}, writing);
  for (Signature& op : all) op.family = Family::shape;
  return all;
}

Signatures table() {
  struct Members {
    void (*add)(Signatures&);
    /// What holds for all of them.
    OperatorTraits traits;
  };
  constexpr OperatorTraits each{.elementwise = true}, along{.accumulates = true};
  constexpr OperatorTraits arithmetic{.elementwise = true, .has_in_place = true, .has_out = true};
  // In the order of Family.
  constexpr Members families[]{{unary, arithmetic},
                               {logic, each},
                               {bits, arithmetic},
                               {casts, each},
                               {binary, each},
                               {ternary, each},
                               {reductions, along},
                               {scans, along},
                               {shape},
                               {indexing},
                               {creation, {.has_out = true}},
                               {products, along},
                               {activations},
                               {normalisation, along},
                               {layers, along},
                               {losses, along},
                               {linear_algebra, {.accumulates = true, .has_out = true}},
                               {sampling},
                               {transforms, along},
                               {narrow, along}};
  Signatures all;
  for (std::size_t family = 0; family < std::size(families); ++family) {
    const std::size_t first = all.size();
    families[family].add(all);
    for (Signature& signature : std::span(all).subspan(first)) {
      signature.family = static_cast<Family>(family);
      signature.traits.elementwise |= families[family].traits.elementwise;
      signature.traits.accumulates |= families[family].traits.accumulates;
      signature.traits.has_in_place |= families[family].traits.has_in_place;
      signature.traits.has_out |= families[family].traits.has_out;
      if (signature.family == Family::reductions) signature.traits.locality = Locality::along_dim;
    }
  }
  return all;
}

}  // namespace
}  // namespace assay::signatures

namespace assay {

std::span<const Signature> memory_operators() {
  static const signatures::Signatures all = signatures::memory_table();
  return all;
}

std::span<const Signature> operators() {
  static const signatures::Signatures all = signatures::table();
  return all;
}

}  // namespace assay
