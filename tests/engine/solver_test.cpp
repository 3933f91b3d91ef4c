#include <gmock/gmock.h>

#include <fstream>
#include <nlohmann/json.hpp>

#include "assay/engine/solver/binding.hpp"
#include "assay/engine/solver/notation.hpp"
#include "assay/engine/solver/solver.hpp"

namespace assay::engine::types {
namespace {

using nlohmann::json;

class Solving : public testing::Test {
 protected:
  Type type(std::string_view text) { return parse_type(text, names); }
  std::string resolved(std::string_view text) {
    return type_text(solver.resolve(type(text)).value());
  }
  bool unify(std::string_view left, std::string_view right) {
    return solver.unify(type(left), type(right)).has_value();
  }
  const Diagnostic& only_diagnostic() {
    EXPECT_EQ(solver.diagnostics().size(), 1);
    return solver.diagnostics().at(0);
  }

  /// Printing forgets which unnamed size is which.
  void expect_same(const std::optional<Type>& actual, const Type& expected) {
    ASSERT_TRUE(actual);
    EXPECT_TRUE(alpha_equal(type(type_text(*actual)), expected))
        << type_text(*actual) << " is not " << type_text(expected);
  }

  std::string solve() {
    return std::array{"solved", "stuck", "error"}[static_cast<std::size_t>(solver.solve())];
  }

  void obey(const std::string& step) {
    const std::string verb = step.substr(0, step.find(' '));
    const std::string rest = step.substr(std::min(verb.size() + 1, step.size()));
    if (verb == "solve") {
      EXPECT_THAT(solve(), testing::StartsWith(rest));
      return;
    }
    const Types types = parse_types(rest, names);
    if (verb == "relation") {
      solver.add_relation(types[0]);
    } else if (verb == "check") {
      expect_same(solver.resolve(types[0]), types[1]);
    } else {
      result = solver.unify(types[0], types[1], {},
                            verb == "unify"          ? Protect::neither
                            : verb.ends_with("left") ? Protect::left
                                                     : Protect::right);
    }
  }

  Names names;
  Solver solver;
  std::optional<Type> result;
};

std::vector<json> scenarios() {
  return json::parse(std::ifstream(ASSAY_SOURCE_DIR "/tests/fixtures/solver_cases.json"));
}

class Scenario : public Solving, public testing::WithParamInterface<int> {};

INSTANTIATE_TEST_SUITE_P(Solver, Scenario, testing::Range(0, 70), [](const auto& info) {
  return scenarios().at(info.param).at("name").template get<std::string>();
});

TEST_P(Scenario, EndsAsExpected) {
  const json scenario = scenarios().at(GetParam());
  for (const json& step : scenario["steps"]) obey(step);
  const std::string status = solve();
  ASSERT_EQ(solver.diagnostics().empty(), scenario["expect"] != "error");
  if (scenario["expect"] == "error") return;
  for (const auto& [key, value] : scenario["expect"].items()) {
    if (key == "$solve") {
      EXPECT_EQ(status, value.get<std::string>());
    } else {
      expect_same(key == "$result" ? result : solver.resolve(type(key)),
                  type(value.get<std::string>()));
    }
  }
}

TEST_F(Solving, EachFaultHasItsCode) {
  const std::vector<std::tuple<const char*, const char*, Code>> rows{
      {"()", "f32[]", Code::mismatch},
      {"f32[]", "i32[]", Code::dtype},
      {"f32[]", "f32[1]", Code::rank},
      {"f32[n,n]", "f32[1,2]", Code::dim},
      {"?a", "Ref[?a]", Code::occurs},
      {"(fn<'c>(?x) -> (), ?x)", "(fn<'a>('a) -> (), ?y)", Code::escape},
      {"fn<'a>('a) -> ?x", "fn<'a,'b>('a) -> 'a", Code::escape},
      {"data @L {C(?x)}", "?y", Code::mismatch}};
  for (const auto& [left, right, code] : rows) {
    EXPECT_FALSE(unify(left, right));
    EXPECT_EQ(solver.diagnostics().back().code, code) << left;
  }
  EXPECT_EQ(solver.diagnostics().size(), rows.size());
  EXPECT_EQ(resolved("(?a, ?x, ?y, f32[n])"), "(?a, ?x, ?y, f32[n])");
}

TEST_F(Solving, ADiagnosticHasItsSpanTypesPathAndEveryClashingAxis) {
  ASSERT_TRUE(unify("?a", "f32[2,5,4]"));
  solver.unify(type("((), Ref[?a])"), type("((), Ref[f32[3,5,6]])"), {"file", 7, 1, 7, 9});
  const Diagnostic& fault = only_diagnostic();
  EXPECT_EQ(fault.span, (Span{"file", 7, 1, 7, 9}));
  EXPECT_EQ(type_text(fault.left), "((), Ref[f32[2,5,4]])");
  EXPECT_EQ(type_text(fault.right), "((), Ref[f32[3,5,6]])");
  EXPECT_THAT(fault.path, testing::ElementsAre(1, 0));
  ASSERT_EQ(fault.clashes.size(), 2);
  EXPECT_EQ(fault.clashes[1].left_axis, 2);
  EXPECT_TRUE(fault.clashes[1].left.is(4) && fault.clashes[1].right.is(6));
  EXPECT_EQ(fault.clashes[1].left.origin.first_column, 9);
}

TEST_F(Solving, AHoleThatHoldsABoundVariableDoesNotResolveAlone) {
  ASSERT_TRUE(unify("fn<'c>(?x) -> ()", "fn<'a>('a) -> ()"));
  EXPECT_FALSE(solver.resolve(type("?x")));
  EXPECT_EQ(only_diagnostic().code, Code::escape);
  EXPECT_EQ(resolved("fn<'b>() -> ?x"), "fn<'b>() -> 'b");
}

TEST_F(Solving, AUsersRelationAssertsNowOrWhenTheSizesArrive) {
  solver.define("Halve", [](const Type& relation, Reporter& reporter) {
    const Type& input = relation.children()[0];
    if (input.is(Form::hole)) return Progress::waiting;
    const Dim half = reporter.new_size();
    reporter.assert_that(
        {input.dims().at(0), half}, [](auto n) { return n[0] == 2 * n[1]; }, "no half");
    reporter.assign(relation.children()[1], tensor(input.dtype(), {half}));
    return Progress::finished;
  });
  for (const char* step :
       {"relation Halve(?a, ?b)", "solve stuck", "unify ?a f32[n]", "solve solved",
        "check ?b f32[Any]", "unify (?a, ?b) (f32[6], f32[4])", "solve error"})
    obey(step);
  EXPECT_EQ(only_diagnostic().message, "no half");
}

TEST_F(Solving, AFailedRunIsUndoneAndTheOthersGoOn) {
  solver.define("Throws", [](const Type& relation, Reporter& reporter) -> Progress {
    reporter.assign(relation.children()[0], tuple({}));
    throw std::runtime_error("broken");
  });
  for (const char* step :
       {"relation Throws(?a)", "relation Identity(?b, f32[])", "solve error", "solve error"})
    obey(step);
  EXPECT_EQ(only_diagnostic().message, "broken");
  EXPECT_EQ(resolved("(?a, ?b)"), "(?a, f32[])");
  EXPECT_FALSE(solver.add_relation(type("Unknown(?a)")));
}

TEST_F(Solving, RelationsWakeInTheOrderTheyWereAddedAndByTheirOwnDoing) {
  std::string order;
  solver.define("Note", [&](const Type& relation, Reporter& reporter) {
    order += relation.children()[0].name();
    if (relation.children().size() == 3) reporter.assign(relation.children()[1], tuple({}));
    return Progress::waiting;
  });
  for (const char* step : {"relation Note(@A, ?y)", "relation Note(@B, ?x)", "solve",
                           "unify (?x, ?y) ((), ())", "relation Note(@C, ?z, ())", "solve stuck"})
    obey(step);
  EXPECT_EQ(order, "ABABCC");
}

TEST_F(Solving, ATypeThatIsHugeAsATreeCostsItsSizeAsAGraph) {
  const Type a = variable("a");
  const auto doubled = [&](Type part) {
    for (int level = 0; level < 200; ++level)
      part = tuple({function({}, part, {variable("p")}), function({}, part, {variable("q")})});
    return function({}, part, {a});
  };
  const Type wanted = doubled(tuple({a, type("f32[3]")}));
  EXPECT_TRUE(alpha_equal(solver.unify(doubled(type("?x")), wanted).value(), wanted));
  EXPECT_EQ(bind_variables(wanted.result(), {{a, tuple({})}}).free_variables().size(), 0);
  EXPECT_LE(type_text(wanted, 100).size(), 103);
  EXPECT_FALSE(solver.unify(type("?y"), doubled(type("?y"))));
  EXPECT_EQ(only_diagnostic().code, Code::occurs);
}

TEST_F(Solving, AnInstanceCannotPutAHoleInADeclaration) {
  EXPECT_FALSE(unify("fn<'a>() -> data @List {Cons('a)}", "fn() -> ?h"));
  EXPECT_EQ(only_diagnostic().code, Code::mismatch);
  EXPECT_EQ(resolved("?h"), "?h");
  EXPECT_TRUE(unify("fn<'a>('a) -> data @List<'b> {Cons('b)}", "fn(f32[]) -> ?h"));
  EXPECT_TRUE(unify("fn<'a,'b>('a) -> 'b", "fn<'c>('c) -> data @List {Cons('c)}"));
}

TEST_F(Solving, ALongChainOfHolesGetsADiagnosticAndNoOverflow) {
  Types holes(20'000);
  for (Type& each : holes) each = hole();
  for (std::size_t i = 0; i + 1 < holes.size(); ++i)
    ASSERT_TRUE(solver.unify(holes[i], ref(holes[i + 1])));
  EXPECT_FALSE(solver.resolve(holes.front()));
  EXPECT_EQ(only_diagnostic().code, Code::limit);
  EXPECT_FALSE(solver.unify(holes.back(), holes.front()));
  EXPECT_EQ(solver.diagnostics().back().code, Code::occurs);
}

}  // namespace
}  // namespace assay::engine::types
