#pragma once

// Types as plain trees, with names for everything. The engine's types are held against these.

#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

namespace assay::reference::types {

enum class Form {
  variable,
  global,
  hole,
  tensor,   // the dtype's name; the parts are sizes
  prim,     // the dtype's name
  pointer,  // the scope's name
  ref,
  tuple,
  function,  // the parts are the constraints, the arguments and the result
  call,
  relation,
  data,  // the header's name; the parts are constructors
  constructor,
  constant,  // a size; its name is its digits
  symbol,
  any,
  position,  // "outward.index", in place of a bound variable
  placeholder,
};

/// Names that a solver made up start with '#'.
struct Term {
  Form form = Form::tuple;
  std::string name;
  std::vector<Term> parts;
  /// The type parameters of a function or a declaration.
  std::vector<std::string> binders;
  std::size_t constraints = 0;

  bool is_unknown() const { return form == Form::hole || form == Form::symbol; }
  bool is_size() const {
    return form == Form::constant || form == Form::symbol || form == Form::any;
  }
  bool operator==(const Term&) const = default;
};

using Terms = std::vector<Term>;
/// By the variable's name.
using Replacements = std::map<std::string, Term>;

inline Term tuple(Terms fields) { return {Form::tuple, "", std::move(fields)}; }
inline Term hole(std::string name) { return {Form::hole, std::move(name)}; }

/// Whether two terms agree in all but what their parts are.
bool same_head(const Term& a, const Term& b);
bool contains(const Term& term, const std::function<bool(const Term&)>& wanted);
/// Applies `rewrite` to every leaf.
Term map_leaves(Term term, const std::function<Term(const Term&)>& rewrite);
/// The holes and size symbols, each once, from left to right.
Terms unknowns(const Term& term);
std::set<std::string> free_variables(const Term& term);

/// Bound variables become positions, and the binders lose their names.
Term with_positions(const Term& term);
/// The reverse, with binders named by their depth. A loose position stays.
Term with_binders(const Term& term, const std::string& stem = "#");
/// Equal for terms that differ only in the names of bound variables and of made-up unknowns.
Term canonical(const Term& term);

Term substituted(const Term& term, const Replacements& replacements);
/// Whether values for the unknowns of `general` make it `special`.
bool is_instance(const Term& special, const Term& general);

std::string text(const Term& term);

}  // namespace assay::reference::types
