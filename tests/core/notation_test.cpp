#include "assay/core/notation.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <cstring>
#include <random>

#include "assay/core/notation/arguments.hpp"

namespace assay {
namespace {

constexpr std::string_view clean = R"(x: f32[2,2] = [[-1, 0], [1.5, 2]]
g: f32[2] strides(2) offset(1) = [1, 3]
y = gelu(x, approximate="tanh")
s = sum(y, dim=[0, 1], keepdim=true)
dx = vjp(s, x, g)
return dx, s
)";

std::string reprinted(const std::string& step) {
  return step_text(parse_program("x: f32[2]\nz: f32[2]\n" + step).steps.back());
}

std::string reprinted_index(std::string_view text) {
  notation::Lexer lexer(text);
  return argument_text(notation::read_index(lexer).argument);
}

void expect_round_trip(const Literal& literal) {
  const Program program{.inputs = {{"x", literal}}, .outputs = {"x"}};
  EXPECT_TRUE(parse_program(program_text(program)) == program)
      << program_text(program).substr(0, 200);
}

/// The bytes as elements of `dtype`, with every NaN made the one that "nan" reads as.
Literal from_bytes(DType dtype, const std::vector<std::byte>& bytes) {
  const auto plain = [](double x) { return std::isnan(x) ? std::nan("") : x; };
  const Shape shape{std::ssize(bytes) / byte_size(dtype)};
  std::vector<Number> values = Literal{dtype, shape, Layout::dense(shape), bytes}.values();
  for (Number& value : values) {
    const std::complex<double> z = as_complex(value);
    if (is_inexact(dtype)) value = std::complex(plain(z.real()), plain(z.imag()));
  }
  return Literal::of(dtype, shape, values);
}

TEST(Notation, PrintsACleanFileAsItIs) { EXPECT_EQ(program_text(parse_program(clean)), clean); }

TEST(Notation, ReadsAnUntidyFileAsTheCleanOne) {
  constexpr std::string_view untidy =
      "\xef\xbb\xbf# caf\xc3\xa9\r\n\r\n\tx :f32[ 2 , 2, ]=[\r\n [- 1, 0,], # row\r\n"
      " (15e-1, +2.),\r\n]\r\ng: f32[2]\tstrides(2,)  offset( 1 ) = [1, 3]  \r\n"
      "y, = gelu(input = x, approximate='tanh',)\r\n\r\ns = sum(y, (0, 1), True, None)\r\n"
      "dx = vjp([s], [x], g=[g])\r\nreturn dx, s,";
  EXPECT_EQ(program_text(parse_program(untidy)), clean);
}

TEST(Notation, FillsInDefaultsAndOutputs) {
  const Program program = parse_program("x: f32[2]\ny, i = sum(x, 0)");
  EXPECT_TRUE(program.inputs[0].awaits_values);
  EXPECT_EQ(program.steps[0].argument("dim"), Argument::integers({0}));
  EXPECT_FALSE(program.steps[0].argument("keepdim").as_flag());
  EXPECT_TRUE(program.steps[0].argument("dtype").is<None>());
  EXPECT_EQ(program_text(program), "x: f32[2]\ny, i = sum(x, dim=0)\nreturn y, i\n");
}

TEST(Notation, ArgumentsKeepTheirCategory) {
  for (const std::string step :
       {"y = add(x, 2, alpha=2.0)", "y = add(x, true, alpha=1.0)", "y = mul(x, -inf+nanj)",
        "y = mul(x, -0.0)", "y = mul(x, -9223372036854775808)", "y = mul(x, 1e+20)",
        "y = to(x, dtype=bool)", "y = clamp(x, max=z)", "y = sum(x, dim=[])",
        "y = reshape(x, shape=[2])", "a, b = vjp(x, [x, z], z)"}) {
    EXPECT_EQ(reprinted(step), step);
  }
  EXPECT_EQ(reprinted("y = mul(x, (3j))"), "y = mul(x, 0+3j)");
}

TEST(Notation, ATensorMayBeNamedLikeADType) {
  const Program program = parse_program("i8: f32[]\ny = to(i8, i8)");
  EXPECT_EQ(program.steps[0].operands(), std::vector<std::string>{"i8"});
  EXPECT_EQ(program.steps[0].argument("dtype").as<DType>(), DType::i8);
}

TEST(Notation, ReadsPythonIndices) {
  EXPECT_EQ(reprinted_index("[1, ..., ::2, None, True, m, [0, -1]]"),
            "[1, ..., ::2, None, true, m, [0, -1]]");
  EXPECT_EQ(reprinted_index("[::, 1::, :3:, -1:3:2, None:None, Ellipsis,]"),
            "[:, 1:, :3, -1:3:2, :, ...]");
  EXPECT_EQ(reprinted_index("[(0, 1)]"), "[0, 1]");
  EXPECT_EQ(reprinted_index("[(0, 1),]"), "[[0, 1]]");
}

TEST(Notation, PrintsSubscriptsAndAssignments) {
  const Signature subscript{"subscript", {{"input", Takes::tensor}, {"index", Takes::index}}};
  Signature assign{"assign", subscript.parameters};
  assign.parameters.push_back({"value", Takes::operand});
  const Argument x{Name{"x"}};
  const Argument index{Argument::List{Argument::integer(1), {Slice{.step = 2}}}};
  EXPECT_EQ(step_text({{"y"}, &subscript, {x, index}}), "y = x[1, ::2]");
  EXPECT_EQ(step_text({{"y"}, &subscript, {x, Argument::integers({})}}), "y = x[()]");
  EXPECT_EQ(step_text({{"y"}, &assign, {x, index, x}}), "y = assign(x[1, ::2], x)");
}

TEST(Notation, PrintsTheFillFormOnlyForIdenticalElements) {
  EXPECT_EQ(program_text(parse_program("x: f16[2] strides(0) = [nan, nan]")),
            "x: f16[2] strides(0) = nan\n");
  EXPECT_EQ(program_text(parse_program("x: f16[2] = [0, -0]")), "x: f16[2] = [0, -0.0]\n");
}

TEST(Notation, EmptyTensorsReadBack) {
  for (const Shape& shape : {Shape{0}, Shape{2, 0}, Shape{0, 3}, Shape{2, 0, 3}}) {
    expect_round_trip(Literal::of(DType::i32, shape, {}));
    expect_round_trip(Literal::of(DType::f32, shape, {}, {Shape(shape.size(), 5), 3}));
  }
  EXPECT_EQ(parse_program("x: f32[2,0,3] = [[], []]"), parse_program("x: f32[2,0,3] = 7"));
}

TEST(Notation, Every16BitFloatReadsBack) {
  std::vector<std::byte> bytes(std::size_t{2} << 16);
  for (std::size_t bits = 0; bits < bytes.size() / 2; ++bits) {
    std::memcpy(&bytes[2 * bits], &bits, 2);
  }
  expect_round_trip(from_bytes(DType::f16, bytes));
  expect_round_trip(from_bytes(DType::bf16, bytes));
}

TEST(Notation, RandomBitsReadBackInEveryDType) {
  std::mt19937 random(1);
  std::vector<std::byte> bytes(16384);
  for (std::byte& byte : bytes) byte = static_cast<std::byte>(random());
  for (const DType dtype : all_dtypes) expect_round_trip(from_bytes(dtype, bytes));
}

TEST(Notation, ADamagedFileIsRefusedOrReadsBack) {
  std::mt19937 random(2);
  constexpr std::string_view alphabet = "[](),:=.-+#'\" \n019ejxy\x80";
  for (int trial = 0; trial < 5000; ++trial) {
    std::string text(clean);
    const std::size_t place = random() % text.size();
    const std::size_t removed = random() % 3;
    text.replace(place, removed, 1, alphabet[random() % alphabet.size()]);
    Program program;
    try {
      program = parse_program(text);
    } catch (const NotationError& error) {
      EXPECT_GT(error.position.column, 0) << text;
      continue;
    }
    EXPECT_TRUE(parse_program(program_text(program)) == program) << text;
  }
}

}  // namespace
}  // namespace assay
