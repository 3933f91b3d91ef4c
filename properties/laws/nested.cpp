// The laws of nested kinds and values. Where two sides of an equation could be wrong alike, one of
// them is also held against the reference.

#include <algorithm>
#include <cmath>

#include "assay/properties/laws/catalogue.hpp"
#include "assay/properties/laws/nested_law.hpp"

namespace assay::properties {
namespace {

using nested::Flavour;
using nested::Kind;
using nested::Value;
using Library = NestedLibrary;

/// The full kinds that differ from `kind` in one size, one mark, one flavour or one scalar.
std::vector<Kind> near_misses(const Kind& kind) {
  if (kind.is_scalar()) return {kind.dtype ? Kind{} : Kind{DType::f32}};
  std::vector<Kind> misses;
  const bool is_mixed = kind.layer.flavour == Flavour::mixed;
  if (kind.is_array() && !is_mixed) misses.emplace_back(kind).layer.flavour = Flavour::mixed;
  for (std::size_t i = 0; i < kind.layer.axes.size(); ++i) {
    const auto& [size, is_fixed] = kind.layer.axes[i];
    misses.emplace_back(kind).layer.axes[i].size = *size + 1;
    if (is_mixed) misses.emplace_back(kind).layer.axes[i].is_fixed = !is_fixed;
  }
  for (std::size_t i = 0; i < kind.parts.size(); ++i) {
    for (const Kind& part : near_misses(kind.parts[i])) misses.emplace_back(kind).parts[i] = part;
  }
  return misses;
}

/// Small whole numbers that differ from their neighbours, in both parts.
Value numbered(const Kind& kind) {
  int count = 0;
  return tabulate(kind, [&](const Kind& scalar) {
    const double number = 1 + count++ % 97;
    return scalar_value(scalar, std::complex(number, -1 - number));
  });
}

void normal_form(const Library& library, const Kind& k) {
  const Kind normal = library.unwind_kind(k);
  if (!is_normal(normal)) break_law("unwind(k) is " + kind_text(normal) + ", which is not normal");
  expect_same("unwind(k)", normal, nested::normal_form(k));
  expect_same("unwind(unwind(k))", library.unwind_kind(normal), normal);
}

void ad_is_idempotent(const Library& library, const Kind& k) {
  const Kind once = library.ad(k);
  expect_same("ad(ad(k))", library.ad(once), once);
  expect_same("ad(k)", once, ad(k));
}

void ad_commutes(const Library& library, const Kind& k) {
  expect_same("unwind(ad(k))", library.unwind_kind(library.ad(k)),
              library.ad(library.unwind_kind(k)));
}

void erasure_commutes(const Library& library, const Kind& k) {
  const Kind bare = library.erased(k);
  expect_same("erased(unwind(k))", library.erased(library.unwind_kind(k)),
              library.unwind_kind(bare));
  expect_same("erased(ad(k))", library.erased(library.ad(k)), library.ad(bare));
  expect_same("erased(k)", bare, nested::erased(k));
}

void leaves_keep_order(const Library& library, const Kind& k) {
  const Kind normal = library.unwind_kind(k);
  if (!is_normal(normal) || scalars_of(normal) != scalars_of(k))
    break_law("unwind(k) is " + kind_text(normal) + ", whose leaves are not the scalars of k");
}

void wind_inverts(const Library& library, const Value& v) {
  const Value tree = accepted("unwind(v)", library.unwind(v));
  const Kind bare = nested::erased(v.kind);
  expect_same("wind(k, unwind(v))", library.wind(bare, tree), v);
  expect_same("wind(full kind, unwind(v))", library.wind(v.kind, tree), v);
  for (const Kind& miss : near_misses(nested::normal_form(v.kind))) {
    const Value w = numbered(miss);
    const Library::Answer wound = library.wind(bare, w);
    const std::string of_w = "wind(k, " + kind_text(miss) + ")";
    expect_same(of_w, wound, wind(bare, w));
    if (!wound) continue;
    expect_same("unwind(" + of_w + ")", library.unwind(*wound), w);
    expect_same(of_w + " with the full kind", library.wind(v.kind, w), std::nullopt);
  }
}

void unwound_kind(const Library& library, const Value& v) {
  expect_same("the kind of unwind(v)", accepted("unwind(v)", library.unwind(v)).kind,
              library.unwind_kind(v.kind));
}

void every_nest_inverts(const Library& library, const Value& v) {
  constexpr std::array flavours{Flavour::ranked, Flavour::shaped, Flavour::mixed};
  for (std::size_t rank = 0; rank <= v.kind.layer.axes.size(); ++rank) {
    for (std::size_t both = 0; both < 9; ++both) {
      const nested::Split split{rank, flavours[both / 3], flavours[both % 3]};
      const std::string of_v = "nest(v, " + std::to_string(rank) + ", " + "RSX"[both / 3] +
                               " over " + "RSX"[both % 3] + ")";
      const Library::Answer rows = library.nest(v, split);
      expect_same(of_v, rows, nest(v, split));
      if (rows) expect_same("unnest(" + of_v + ")", library.unnest(*rows), v);
    }
  }
}

void unnest_inverts(const Library& library, const Value& v) {
  const Library::Answer flat = library.unnest(v);
  expect_same("unnest(v)", flat, unnest(v));
  if (!flat) return;
  const nested::Layer &outer = v.kind.layer, &inner = v.kind.parts[0].layer;
  expect_same("nest(unnest(v))",
              library.nest(*flat, {outer.axes.size(), outer.flavour, inner.flavour}), v);
}

void zip_inverts(const Library& library, const Value& v) {
  const Library::Answer sides = library.unzip(v);
  expect_same("unzip(v)", sides, unzip(v));
  if (sides) expect_same("zip(unzip(v))", library.zip(sides->parts[0], sides->parts[1]), v);
  for (const Kind& miss : near_misses(array_kind(v.kind.layer, {}))) {
    const Value w = numbered(miss);
    const Library::Answer pairs = library.zip(v, w);
    const std::string of_w = "zip(v, " + kind_text(miss) + ")";
    expect_same(of_w, pairs, zip(v, w));
    if (pairs) expect_same("unzip(" + of_w + ")", library.unzip(*pairs), pair_value(v, w));
  }
}

void steps_invert(const Library& library, const Value& v) {
  every_nest_inverts(library, v);
  unnest_inverts(library, v);
  zip_inverts(library, v);
}

void unnest_associates(const Library& library, const Value& v) {
  const auto joined = [&](const Value& rows) { return accepted("unnest", library.unnest(rows)); };
  Value inner_first{array_kind(v.kind.layer, joined(zeros(v.kind.parts[0])).kind)};
  for (const Value& element : v.parts) inner_first.parts.push_back(joined(element));
  expect_same("unnest(unnest(v))", joined(joined(v)), joined(inner_first));
}

/// `position` joins the indices so far, and `tree` is where the pair sides so far lead.
void follow(const Value& part, const Value& tree, std::size_t position, const std::string& path) {
  const std::size_t count = part.parts.size();
  for (std::size_t i = 0; i < count; ++i) {
    if (part.kind.is_pair()) {
      follow(part.parts[i], tree.parts[i], position, path + (i == 0 ? ".first" : ".second"));
    } else {
      follow(part.parts[i], tree, position * count + i, path + "[" + std::to_string(i) + "]");
    }
  }
  if (!part.kind.is_scalar()) return;
  expect_same(path + " in unwind(v)", tree.kind.is_array() ? tree.parts.at(position) : tree, part);
}

void paths_agree(const Library& library, const Value& v) {
  const Value tree = accepted("unwind(v)", library.unwind(v));
  expect_same("the kind of unwind(v)", tree.kind, nested::normal_form(v.kind));
  follow(v, tree, 0, "v");
  expect_same("unwind(v)", tree, unwind(v));
}

void expect_converted(const std::string& what, const Converted& converted, const Value& v) {
  expect_same(what, converted.evaluated, v);
  const std::size_t leaves = scalars_of(v.kind).size();
  if (converted.leaves_made == leaves) return;
  break_law("the number of leaves made for " + what + " is " +
            std::to_string(converted.leaves_made) + ", not " + std::to_string(leaves));
}

void conversion(const Library& library, const Value& v) {
  expect_converted("v on a tape", library.through_tape(v), v);
  expect_converted("v as a program", library.through_program(v), v);
}

Value to_ad_of(const Library& library, const Value& value) {
  return accepted("to_ad", library.to_ad(value.kind, value));
}

Value from_ad_of(const Library& library, const Kind& kind, const Value& derivative) {
  return accepted("from_ad", library.from_ad(kind, derivative));
}

void to_ad_commutes(const Library& library, const Value& v) {
  const Value d = to_ad_of(library, v);
  expect_same("unwind(to_ad(v))", library.unwind(d),
              to_ad_of(library, accepted("unwind(v)", library.unwind(v))));
  expect_same("to_ad(to_ad(v))", to_ad_of(library, d), d);
  expect_same("to_ad(v)", d, to_ad(v.kind, v));
}

void to_ad_undoes_from_ad(const Library& library, const Value& v) {
  const Value d = to_ad(v.kind, v).value();
  expect_same("to_ad(from_ad(d))", to_ad_of(library, from_ad_of(library, v.kind, d)), d);
  for (const Kind& miss : near_misses(v.kind)) {
    const std::string with_miss = "(" + kind_text(miss) + ", ";
    expect_same("from_ad" + with_miss + "d)", library.from_ad(miss, d), from_ad(miss, d));
    expect_same("to_ad" + with_miss + "v)", library.to_ad(miss, v), std::nullopt);
  }
}

void from_ad_zeroes(const Library& library, const Value& v) {
  const std::vector<Value> scalars = scalars_of(v);
  auto next = scalars.begin();
  const Value zeroed = tabulate(v.kind, [&](const Kind& scalar) {
    const Value& own = *next++;
    return scalar.is_differentiable() ? own : zeros(scalar);
  });
  expect_same("from_ad(to_ad(v))", library.from_ad(v.kind, to_ad_of(library, v)), zeroed);
}

/// Then every partial sum of a dot product with `numbered` is a whole number below 2^53.
bool is_small_and_whole(const Value& scalar) {
  if (!scalar.kind.is_differentiable()) return true;
  const auto fits = [](double x) { return x == std::trunc(x) && std::abs(x) <= 0x1p24; };
  return fits(as_double(scalar.number())) && fits(as_complex(scalar.number()).imag());
}

void ad_is_adjoint(const Library& library, const Value& v) {
  const Value d = numbered(ad(v.kind));
  const double left = library.dot(to_ad_of(library, v), d);
  const auto expect_left = [&](const std::string& what, double other) {
    if (left == other || (std::isnan(left) && std::isnan(other))) return;
    break_law("with d: " + value_text(d) + ", dot(to_ad(v), d) is " + number_text(left) + ", but " +
              what + " is " + number_text(other));
  };
  expect_left("dot(v, from_ad(d))", library.dot(v, from_ad_of(library, v.kind, d)));
  if (std::ranges::all_of(scalars_of(v), is_small_and_whole))
    expect_left("the exact value", dot(to_ad(v.kind, v).value(), d).value());
}

}  // namespace

std::vector<Law> nested_laws() {
  return {
      kind_law("nested/normal-form", "unwind(k) is normal, is the closed form, and stays so",
               normal_form),
      kind_law("nested/ad-idempotent", "ad(ad(k)) is ad(k)", ad_is_idempotent),
      kind_law("nested/ad-commutes", "unwind(ad(k)) is ad(unwind(k))", ad_commutes),
      kind_law("nested/erasure-commutes", "erasing run-time sizes commutes with unwind and ad",
               erasure_commutes),
      kind_law("nested/leaf-order", "unwind(k) has one leaf for each scalar of k, in order",
               leaves_keep_order),
      value_law("nested/wind-inverts", "wind and unwind are inverses", wind_inverts),
      value_law("nested/unwound-kind", "the kind of unwind(v) is the unwound kind of v",
                unwound_kind),
      value_law("nested/steps-invert", "nest and unnest are inverses, and so are zip and unzip",
                steps_invert, 1),
      value_law("nested/unnest-associates", "three layers unnest alike in either order",
                unnest_associates, 3),
      value_law("nested/paths-agree", "a path leads to the same number in v and in unwind(v)",
                paths_agree),
      value_law("nested/conversion", "v converted to a target evaluates to v", conversion),
      value_law("nested/to-ad-commutes", "to_ad commutes with unwind, and is idempotent",
                to_ad_commutes),
      value_law("nested/to-ad-undoes-from-ad", "to_ad(from_ad(d)) is d", to_ad_undoes_from_ad),
      value_law("nested/from-ad-zeroes", "from_ad(to_ad(v)) zeroes what has no derivative",
                from_ad_zeroes),
      value_law("nested/ad-adjoint", "dot(to_ad(v), d) is dot(v, from_ad(d))", ad_is_adjoint),
  };
}

}  // namespace assay::properties
