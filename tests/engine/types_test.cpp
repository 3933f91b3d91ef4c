#include <gmock/gmock.h>

#include "assay/engine/solver/binding.hpp"
#include "assay/engine/solver/notation.hpp"
#include "assay/engine/solver/traversal.hpp"

namespace assay::engine::types {
namespace {

class TypeValues : public testing::Test {
 protected:
  Type type(std::string_view text) { return parse_type(text, names); }
  std::string fault_in(const std::string& text) {
    try {
      type(text);
    } catch (const TypeError& error) {
      return std::to_string(error.diagnostic.span.first_column) + ": " + error.what();
    }
    return "";
  }

  Names names;
};

TEST_F(TypeValues, EveryFormPrintsAsItIsWritten) {
  for (const char* text : {"?a", "'a", "@G", "f32[]", "bf16[3,n,Any]", "Prim[i32]", "Ptr[Prim[u8]]",
                           "Ptr[(), shared]", "Ref[?a]", "()", "(?a,)", "Call[@G, ?a]",
                           "Broadcast(?a, ?b, ?c)", "fn<'a,'b>('a) where {Identity('a, 'b)} -> 'b",
                           "data @List<'a> {Nil(), Cons('a, Call[@List, 'a])}"})
    EXPECT_EQ(type_text(type(text)), text);
  EXPECT_EQ(type_text(type(" fn ( f32 [ 3 , ] ,\r\n\t?a , )->Ptr[(),global]")),
            "fn(f32[3], ?a) -> Ptr[()]");
}

TEST_F(TypeValues, BadTextGetsItsColumnAndCause) {
  EXPECT_EQ(fault_in("f32[N]"), "5: expected a size, a lower-case name or Any, but found 'N'");
  EXPECT_EQ(fault_in("(?a)"), "1: brackets do not group; a tuple of one is written (t,)");
  EXPECT_EQ(fault_in("fn(?a"), "6: expected ',' or ')', but found the end");
  EXPECT_EQ(fault_in("fn<'a,'a>() -> ()"), "7: the parameter 'a is listed twice");
  EXPECT_EQ(fault_in(std::string(100'000, '(')), "1001: the type nests over 1000 deep");
}

TEST_F(TypeValues, TheVisitorGoesInOrderAndTheBareDispatcherHasNoDefault) {
  std::string seen;
  Visitor visitor;
  for (const Form form : {Form::variable, Form::global})
    visitor.on(form, [&](const Type& leaf) { seen += leaf.name(); });
  visitor(type("(fn<'a>(@B) where {R(@C)} -> @D, data @L<'e> {N(), C(@F)})"));
  EXPECT_EQ(seen, "aCBDLeLLF");
  EXPECT_THROW(Dispatcher<int>()(type("()")), TypeError);
}

TEST_F(TypeValues, AMutatorKeepsAbsenceAndRefusesAParameterOfAnotherForm) {
  Mutator mutator;
  mutator.on(Form::variable, [](const Type&) { return tuple({}); });
  EXPECT_FALSE(mutator(Type()));
  EXPECT_EQ(type_text(mutator(type("Ref['a]"))), "Ref[()]");
  EXPECT_THROW(mutator(type("fn<'a>() -> ()")), TypeError);
}

TEST_F(TypeValues, BindNeitherCapturesNorTouchesAParameter) {
  const Type a = type("'a");
  const Type b = type("'b");
  const Type generic = function({a}, b, {a});
  EXPECT_EQ(type_text(bind_variables(generic, {{b, a}})), "fn<'a2>('a2) -> 'a");
  EXPECT_TRUE(bind_variables(generic, {{a, tuple({})}}).is_same_object(generic));
  EXPECT_EQ(type_text(bind_variables(tuple({a, b}), {{a, b}, {b, a}})), "('b, 'a)");
}

TEST_F(TypeValues, AlphaEqualityScopesItsPairsAndCanPairFreeVariables) {
  const Type a = variable("a");
  EXPECT_TRUE(alpha_equal(tuple({function({}, a, {a}), function({}, a, {a})}),
                          type("(fn<'x>() -> 'x, fn<'y>() -> 'y)")));
  EXPECT_FALSE(alpha_equal(function({}, tuple({}), {variable("a", Kind::base_type)}),
                           type("fn<'a>() -> ()")));
  EXPECT_FALSE(alpha_equal(relation("R", {}, {{"axis", "1"}}), type("R()")));
  EXPECT_FALSE(alpha_equal(type("(?a, 'b, f32[n])"), type("(?c, 'd, f32[m])")));
  EXPECT_TRUE(alpha_equal(type("(?a, 'b, f32[n])"), type("(?c, 'd, f32[m])"), Free::paired));
  EXPECT_FALSE(alpha_equal(type("(?a, ?b)"), type("(?c, ?c)"), Free::paired));
}

}  // namespace
}  // namespace assay::engine::types
