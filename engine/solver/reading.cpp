#include <algorithm>
#include <charconv>

#include "assay/engine/solver/diagnostic.hpp"
#include "assay/engine/solver/notation.hpp"

namespace assay::engine::types {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_lower(char c) { return c >= 'a' && c <= 'z'; }
bool is_upper(char c) { return c >= 'A' && c <= 'Z'; }
bool is_word_character(char c) { return is_digit(c) || is_lower(c) || is_upper(c) || c == '_'; }

bool is_reserved(std::string_view word) {
  constexpr std::array<std::string_view, 8> words{"Prim", "Ptr", "Ref",   "Call",
                                                  "Any",  "fn",  "where", "data"};
  return dtype_named(word) || std::ranges::count(words, word) > 0;
}

class Reader {
 public:
  Reader(std::string_view text, Names& names, const Span& start)
      : rest_(text),
        names_(names),
        source_(start.source),
        line_(start.first_line),
        column_(start.first_column) {
    advance(0);
  }

  bool at_end() const { return rest_.empty(); }

  Type type() {
    const Span start = here();
    if (++depth_ > max_depth) throw TypeError(too_deep(start));
    const Type read = unplaced_type();
    --depth_;
    return read.at(since(start));
  }

 private:
  Span here() const { return {source_, line_, column_, line_, column_}; }
  Span since(const Span& start) const {
    return {source_, start.first_line, start.first_column, last_line_, last_column_};
  }

  [[noreturn]] void fail_expecting(std::string_view wanted) const {
    const std::string_view next = rest_.substr(0, std::clamp<std::size_t>(word().size(), 1, 40));
    const std::string found = at_end() ? "the end" : "'" + std::string(next) + "'";
    throw TypeError(
        {Code::syntax, "expected " + std::string(wanted) + ", but found " + found, here()});
  }

  /// Passes a token of this length, and the spaces after it.
  void advance(std::size_t length) {
    rest_.remove_prefix(length);
    column_ += static_cast<int>(length);
    last_line_ = line_;
    last_column_ = column_ - 1;
    for (; !at_end() && std::string_view(" \t\r\n").find(rest_.front()) != std::string_view::npos;
         rest_.remove_prefix(1)) {
      line_ += rest_.front() == '\n' ? 1 : 0;
      column_ = rest_.front() == '\n' ? 1 : column_ + 1;
    }
  }

  std::string_view word() const {
    return {rest_.begin(), std::ranges::find_if_not(rest_, is_word_character)};
  }

  bool take(std::string_view token) {
    if (is_word_character(token.front()) ? word() != token : !rest_.starts_with(token))
      return false;
    advance(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!take(token)) fail_expecting("'" + std::string(token) + "'");
  }

  std::string name(std::string_view wanted = "a name") {
    std::string read(word());
    if (read.empty()) fail_expecting(wanted);
    advance(read.size());
    return read;
  }

  /// The items up to `closer`, which may follow a last comma.
  template <class Read>
  auto list(std::string_view closer, const Read& read) {
    std::vector<decltype(read())> items;
    for (ended_in_comma_ = false; !take(closer);) {
      items.push_back(read());
      ended_in_comma_ = take(",");
      if (!ended_in_comma_ && !rest_.starts_with(closer))
        fail_expecting("',' or '" + std::string(closer) + "'");
    }
    return items;
  }

  Types types(std::string_view opener, std::string_view closer) {
    expect(opener);
    return list(closer, [&] { return type(); });
  }

  Type unplaced_type() {
    if (take("?")) return shared(names_.holes, name(), hole);
    if (take("'")) return variable_named(name());
    if (take("@")) return global(name());
    if (rest_.starts_with("(")) return read_tuple();
    if (take("fn")) return read_function();
    if (take("data")) return read_data();
    if (dtype_named(word())) return read_tensor();
    if (is_reserved(word())) return read_bracketed();
    if (at_end() || !is_upper(rest_.front())) fail_expecting("a type");
    std::string rule = name();
    return relation(std::move(rule), types("(", ")"));
  }

  static Type shared(std::map<std::string, Type>& known, const std::string& name,
                     Type (*make)(std::string, Kind)) {
    Type& found = known[name];
    if (!found) found = make(name, Kind::type);
    return found;
  }

  Type variable_named(const std::string& name) {
    const auto found = std::ranges::find(bound_.rbegin(), bound_.rend(), name, &Type::name);
    return found != bound_.rend() ? *found : shared(names_.variables, name, variable);
  }

  Type read_tuple() {
    const Span start = here();
    Types fields = types("(", ")");
    if (fields.size() == 1 && !ended_in_comma_)
      throw TypeError(
          {Code::syntax, "brackets do not group; a tuple of one is written (t,)", start});
    return tuple(std::move(fields));
  }

  DType read_dtype() {
    const std::optional<DType> dtype = dtype_named(word());
    if (!dtype) fail_expecting("a dtype");
    advance(word().size());
    return *dtype;
  }

  Dim read_dim() {
    const Span start = here();
    if (take("Any")) return Dim::any(since(start));
    const std::string_view text = word();
    std::int64_t size = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), size);
    const bool is_number = error == std::errc{} && end == text.end();
    if (!is_number && (text.empty() || !is_lower(text.front()) || is_reserved(text)))
      fail_expecting("a size, a lower-case name or Any");
    advance(text.size());
    return is_number ? Dim::constant(size, since(start))
                     : Dim::symbol(std::string(text), since(start));
  }

  Type read_tensor() {
    const DType dtype = read_dtype();
    expect("[");
    return tensor(dtype, list("]", [&] { return read_dim(); }));
  }

  Type read_bracketed() {
    if (word() == "Any" || word() == "where") fail_expecting("a type");
    const std::string keyword = name();
    expect("[");
    Type read = keyword == "Prim" ? prim(read_dtype()) : type();
    if (keyword == "Call") {
      if (!take(",") && !rest_.starts_with("]")) fail_expecting("',' or ']'");
      return call(read, list("]", [&] { return type(); }));
    }
    if (keyword == "Ref") read = ref(read);
    if (keyword == "Ptr") read = pointer(read, take(",") ? name("a storage scope") : "");
    expect("]");
    return read;
  }

  /// They stay in scope until the caller drops them from `bound_`.
  Types read_parameters() {
    if (!take("<")) return {};
    const std::size_t first = bound_.size();
    return list(">", [&] {
      const Span start = here();
      expect("'");
      const std::string read = name();
      if (std::ranges::count(std::span(bound_).subspan(first), read, &Type::name) > 0)
        throw TypeError(
            {Code::syntax, "the parameter '" + read + " is listed twice", since(start)});
      return bound_.emplace_back(variable(read).at(since(start)));
    });
  }

  Type read_constraint() {
    if (at_end() || !is_upper(rest_.front()) || is_reserved(word())) fail_expecting("a relation");
    return type();
  }

  Type read_function() {
    const Types parameters = read_parameters();
    const Types arguments = types("(", ")");
    Types constraints;
    if (take("where")) {
      expect("{");
      constraints = list("}", [&] { return read_constraint(); });
    }
    expect("->");
    const Type result = type();
    bound_.resize(bound_.size() - parameters.size());
    return function(arguments, result, parameters, constraints);
  }

  Type read_data() {
    expect("@");
    const Type header = global(name());
    const Types parameters = read_parameters();
    expect("{");
    const auto constructors =
        list("}", [&] { return Constructor{name("a constructor"), types("(", ")")}; });
    bound_.resize(bound_.size() - parameters.size());
    return data(header, parameters, constructors);
  }

  std::string_view rest_;
  Names& names_;
  std::string source_;
  int line_, column_;
  int last_line_ = 0, last_column_ = 0;
  int depth_ = 0;
  bool ended_in_comma_ = false;
  Types bound_;
};

}  // namespace

Types parse_types(std::string_view text, Names& names, const Span& start) {
  Reader reader(text, names, start);
  Types types;
  while (!reader.at_end()) types.push_back(reader.type());
  return types;
}

Type parse_type(std::string_view text, Names& names) {
  const Types types = parse_types(text, names);
  if (types.size() == 1) return types.front();
  throw TypeError(
      {Code::syntax, "expected one type", types.empty() ? Span{"", 1, 1, 1, 1} : types[1].span()});
}

}  // namespace assay::engine::types
