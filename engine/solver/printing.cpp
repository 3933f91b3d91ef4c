#include <algorithm>
#include <set>

#include "assay/engine/solver/environment.hpp"
#include "assay/engine/solver/notation.hpp"

namespace assay::engine::types {
namespace {

class Printer {
 public:
  explicit Printer(std::size_t most) : most_(most) {}

  std::string text_of(const Type& type) && {
    std::set<const void*> seen;
    name_free(type, type, seen);
    for (const Type& leaf : unnamed_) free_[leaf.head().identity] = claim(leaf);
    print(type);
    return text_.size() > most_ ? text_.substr(0, most_) + "..." : std::move(text_);
  }

 private:
  static std::string written(const Type& leaf) {
    return (leaf.is(Form::hole) ? "?" : "'") + leaf.name();
  }

  /// The first to ask for a name gets it. The others wait until all have asked.
  void name_free(const Type& root, const Type& type, std::set<const void*>& seen) {
    if (!seen.insert(type.address()).second) return;
    for (const Type& child : type.children()) name_free(root, child, seen);
    const std::uint64_t identity = type.head().identity;
    const bool is_free =
        type.is(Form::hole) || std::ranges::binary_search(root.free_variables(), identity);
    if (!is_free || !free_.emplace(identity, written(type)).second) return;
    if (type.name().empty() || !taken_.insert(written(type)).second) unnamed_.push_back(type);
  }

  std::string claim(const Type& leaf) {
    const std::string stem = written(leaf) + (leaf.name().empty() ? "t" : "");
    std::string name = stem;
    for (int number = 2; !taken_.insert(name).second; ++number)
      name = stem + std::to_string(number);
    return name;
  }

  void print_list(std::string_view opener, std::span<const Type> types, std::string_view closer,
                  std::string_view separator = ", ") {
    text_ += opener;
    for (const Type& type : types) {
      if (text_.size() > most_) return;
      if (&type != types.data()) text_ += separator;
      print(type);
    }
    text_ += closer;
  }

  void print_tensor(const Type& type) {
    text_ += name(type.dtype());
    text_ += '[';
    for (const Dim& dim : type.dims())
      text_ += (&dim == type.dims().data() ? "" : ",") + dim.text();
    text_ += ']';
  }

  void print_function(const Type& type) {
    print_list("(", type.arguments(), ")");
    if (!type.constraints().empty()) print_list(" where {", type.constraints(), "}");
    print_list(" -> ", {&type.result(), 1}, "");
  }

  void print_constructors(const Type& type) {
    auto rest = std::span(type.children()).subspan(1 + type.parameters().size());
    text_ += " {";
    for (const auto& [name, inputs] : type.head().constructors) {
      print_list(name + "(", rest.subspan(1, inputs), rest.size() > 1 + inputs ? "), " : ")");
      rest = rest.subspan(1 + inputs);
    }
    text_ += '}';
  }

  void print_quantified(const Type& type) {
    text_ += type.is(Form::data) ? "data @" + type.children().front().name() : "fn";
    for (const Type& parameter : type.parameters()) bound_.push(parameter, claim(parameter));
    if (!type.parameters().empty()) print_list("<", type.parameters(), ">", ",");
    type.is(Form::data) ? print_constructors(type) : print_function(type);
    for (const Type& parameter : type.parameters())
      taken_.erase(*bound_.find(parameter.head().identity));
    bound_.pop(type.parameters());
  }

  void print(const Type& type) {
    const Types& children = type.children();
    switch (type.form()) {
      case Form::variable:
      case Form::hole: {
        const std::string* bound = bound_.find(type.head().identity);
        text_ += bound != nullptr ? *bound : free_.at(type.head().identity);
        return;
      }
      case Form::global: return print_list("@", {}, type.name());
      case Form::tensor: return print_tensor(type);
      case Form::prim: return print_list("Prim[" + std::string(name(type.dtype())), {}, "]");
      case Form::pointer:
        return print_list("Ptr[", children,
                          type.name() == "global" ? "]" : ", " + type.name() + "]");
      case Form::ref: return print_list("Ref[", children, "]");
      case Form::tuple: return print_list("(", children, children.size() == 1 ? ",)" : ")");
      case Form::call: return print_list("Call[", children, "]");
      case Form::relation: return print_list(type.name() + "(", children, ")");
      case Form::function:
      case Form::data: return print_quantified(type);
    }
  }

  std::size_t most_;
  std::string text_;
  std::set<std::string> taken_;
  std::map<std::uint64_t, std::string> free_;
  Types unnamed_;
  Environment<std::string> bound_;
};

}  // namespace

std::string type_text(const Type& type, std::size_t most) {
  return type ? Printer(most).text_of(type) : "";
}

}  // namespace assay::engine::types
