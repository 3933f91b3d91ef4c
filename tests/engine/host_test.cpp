#include <cstring>
#include <random>

#include "engine/refusals.hpp"
#include "engine/tensors.hpp"

namespace assay::engine {
namespace {

using std::vector;

/// Arbitrary bits, so NaN payloads and subnormals occur.
template <class T>
vector<T> drawn(std::mt19937_64& random) {
  vector<T> values;
  for (int i = 0; i < 4; ++i) {
    const std::array bits{random(), random()};
    T value{};
    if constexpr (std::same_as<T, bool>) {
      value = bits[0] % 2 == 1;
    } else {
      std::memcpy(static_cast<void*>(&value), bits.data(), sizeof value);
    }
    values.push_back(value);
  }
  return values;
}

template <class T>
std::string bits_of(const T& value) {
  if constexpr (host::Nesting<T>::depth == 0) {
    return {reinterpret_cast<const char*>(&value), sizeof value};
  } else {
    std::string all = "[";
    for (const auto& item : value) all += bits_of<typename T::value_type>(item);
    return all + "]";
  }
}

template <class T>
void expect_round_trip(const T& value, const std::string& expected_type) {
  const Tensor x = from_host(value);
  EXPECT_EQ(type(x), expected_type);
  EXPECT_EQ(bits_of(to_host<T>(x)), bits_of(value)) << expected_type;
}

template <class T>
void expect_round_trips(const std::string& dtype) {
  std::mt19937_64 random(1);
  vector<vector<vector<T>>> cube(3);
  for (auto& matrix : cube) {
    for (int i = 0; i < 5; ++i) matrix.push_back(drawn<T>(random));
  }
  const T first = cube[0][0][0];
  expect_round_trip(first, dtype + "[]");
  expect_round_trip(cube[0][0], dtype + "[4]");
  expect_round_trip(cube[0], dtype + "[5,4]");
  expect_round_trip(cube, dtype + "[3,5,4]");
  expect_round_trip(vector<T>{}, dtype + "[0]");
  expect_round_trip(vector<vector<T>>(1), dtype + "[1,0]");

  const Tensor x = from_host(cube);
  EXPECT_EQ(bits_of(to_host<T>(x[{0, 0, 0}])), bits_of(first));
  EXPECT_EQ(bits_of(to_host<vector<T>>(x[{Slice{}, 1, 2}])),
            bits_of(vector<T>{cube[0][1][2], cube[1][1][2], cube[2][1][2]}));
  if constexpr (!is_complex(*host_dtype<T>())) {
    EXPECT_THAT(to_double(from_host(cube[0][0])[0]),
                testing::NanSensitiveDoubleEq(static_cast<double>(first)));
  }
}

TEST(EngineHost, EveryHostTypeMakesTheRoundTrip) {
  expect_round_trips<bool>("bool");
  expect_round_trips<std::uint8_t>("u8");
  expect_round_trips<std::int8_t>("i8");
  expect_round_trips<std::int16_t>("i16");
  expect_round_trips<std::int32_t>("i32");
  expect_round_trips<long>("i64");
  expect_round_trips<long long>("i64");
  expect_round_trips<Half>("f16");
  expect_round_trips<BFloat16>("bf16");
  expect_round_trips<float>("f32");
  expect_round_trips<double>("f64");
  expect_round_trips<ComplexHalf>("c32");
  expect_round_trips<std::complex<float>>("c64");
  expect_round_trips<std::complex<double>>("c128");
}

TEST(EngineHost, SpecialValuesKeepTheirBits) {
  expect_round_trip(Reals{nan, inf, -inf, -0.0, 5e-324}, "f64[5]");
  expect_round_trip(vector{INT64_MIN, INT64_MAX}, "i64[2]");
  expect_round_trip(vector{Half::from_bits(0x7c01), Half::from_bits(1), Half(-0.0F)}, "f16[3]");
}

TEST(EngineHost, ShortFloatsRoundToEven) {
  EXPECT_EQ(Half(2049).bits(), Half(2048).bits());
  EXPECT_EQ(BFloat16(1).bits(), 0x3f80);
  EXPECT_EQ(static_cast<float>(BFloat16(259)), 260);
}

TEST(EngineHost, ReadingNeverConverts) {
  EXPECT_EQ(to_host<long long>(from_host(10L)), 10);
  expect_refusal([] { to_host<double>(from_host(10L)); }, "i64 cannot be read as f64");
  expect_refusal([] { to_host<Reals>(arange(11)); }, "i64 cannot be read as f64");
  expect_refusal([] { to_host<double>(row({1, 2, 3})); }, "rank 1 cannot be read");
  expect_refusal([] { to_host<vector<float>>(zeros({2, 3})); }, "rank 2 cannot be read");
  expect_refusal([] { to_host<Reals>(from_host(1.0)); }, "rank 0 cannot be read");
  expect_refusal([] { to_double(zeros({2})); }, "exactly one element");
  EXPECT_TRUE(to_host<vector<vector<float>>>(zeros({0, 3})).empty());
}

TEST(EngineHost, RefusesRaggedLists) {
  expect_refusal([] { from_host(vector<Reals>{{1}, {1, 2}}); }, "ragged");
  expect_refusal([] { from_host(vector<Reals>{{}, {1}}); }, "ragged");
  expect_refusal([] { from_host(vector<vector<Reals>>{{{1, 2}}, {{3}, {4}}}); }, "ragged");
}

TEST(EngineHost, Casts) {
  EXPECT_EQ(type(to(arange(11), DType::f32)), "f32[11]");
  expect_values(to(row({2.7, -2.7}), DType::i64), {2, -2});
  expect_values(to(row({300, -1}, DType::i64), DType::u8), {44, 255});
  expect_values(to(row({0, 0.5, nan}), DType::boolean), {0, 1, 1});
  expect_values(to(row({2049, 2051, 65519, 65520}), DType::f16), {2048, 2052, 65504, inf});
  EXPECT_EQ(to_host<float>(to(from_host(std::complex(1.0, 2.0)), DType::f32)), 1);
  EXPECT_TRUE(to_host<bool>(to(from_host(std::complex(0.0, 2.0)), DType::boolean)));
}

TEST(EngineHost, TheSizeLimitBoundsAllocationsButNotViews) {
  const LimitedTo limit(1000);
  EXPECT_EQ(zeros({250}).size(), 250);
  expect_refusal([] { zeros({251}); }, "f32[251] is over the size limit of 1000 bytes");
  const Tensor wide = expand(zeros({1}), {1L << 50});
  EXPECT_EQ(type(wide["[5, -1]"]), "f32[2]");
  expect_refusal([&] { to_host<vector<float>>(wide); }, "size limit");
  expect_refusal([&] { to_string(wide); }, "size limit");
  expect_refusal([&] { split(wide, 1); }, "size limit");
  expect_refusal([] { to_host<vector<vector<float>>>(zeros({1L << 50, 0})); }, "size limit");
}

TEST(EnginePrinting, NamesEachDtype) {
  const auto text = [](DType dtype) { return to_string(row({1, 0, 1, 0}, dtype)); };
  EXPECT_EQ(text(DType::boolean), "Tensor Bool [4] [ 1,  0,  1,  0]");
  EXPECT_EQ(text(DType::u8), "Tensor UInt8 [4] [ 1,  0,  1,  0]");
  EXPECT_EQ(text(DType::i8), "Tensor Int8 [4] [ 1,  0,  1,  0]");
  EXPECT_EQ(text(DType::i16), "Tensor Int16 [4] [ 1,  0,  1,  0]");
  EXPECT_EQ(text(DType::i32), "Tensor Int32 [4] [ 1,  0,  1,  0]");
  EXPECT_EQ(text(DType::i64), "Tensor Int64 [4] [ 1,  0,  1,  0]");
  EXPECT_EQ(text(DType::bf16), "Tensor BFloat16 [4] [ 1.0000   ,  0.0000,  1.0000   ,  0.0000]");
  EXPECT_EQ(text(DType::f32), "Tensor Float [4] [ 1.0000   ,  0.0000,  1.0000   ,  0.0000]");
  EXPECT_EQ(text(DType::f64), "Tensor Double [4] [ 1.0000   ,  0.0000,  1.0000   ,  0.0000]");
  EXPECT_EQ(to_string(zeros({}, DType::c32)), "Tensor ComplexHalf []  0.0000 + i 0.0000");
  EXPECT_EQ(to_string(zeros({0}, DType::c128)), "Tensor ComplexDouble [0] []");
}

TEST(EnginePrinting, RoundsFromTheShortestDecimal) {
  const vector<std::pair<Tensor, std::string>> rows{
      {from_host(5L), "Int64 []  5"},
      {from_host(-5L), "Int64 [] -5"},
      {row({-1, 20, -128}, DType::i8), "Int8 [3] [-1,  20, -128]"},
      {from_host(1.0), "Double []  1.0000   "},
      {row({}), "Double [0] []"},
      {row({-1.5, 0.05, -0.05}), "Double [3] [-1.5000   ,  5.0000e-2, -5.0000e-2]"},
      {row({0.1, 123.456, 0.99999}), "Double [3] [ 0.1000   ,  123.4560   ,  1.0000   ]"},
      {row({0.12345, 0.12355, 1.00005}), "Double [3] [ 0.1234   ,  0.1236   ,  1.0000   ]"},
      {row({0.12345}, DType::f32), "Float [1] [ 0.1235   ]"},
      {row({0.1}, DType::f16), "Half [1] [ 9.9976e-2]"},
      {row({9999999, 1e7, 12345678}), "Double [3] [ 9999999.0000   ,  1.0000e7   ,  1.2346e7   ]"},
      {row({2.5e-10, 0.0999999}), "Double [2] [ 2.5000e-10,  1.0000e-1]"},
      {row({5e-324, -1.7976931348623157e308}), "Double [2] [ 5.0000e-324, -1.7977e308   ]"},
      {row({-0.0, inf, -inf, nan}), "Double [4] [ -0.0000,  Infinity   , -Infinity   , NaN]"},
      {from_host(vector<std::complex<float>>{{1, 2}, {0, -0.5}}),
       "ComplexFloat [2] [ 1.0000    + i 2.0000   ,  0.0000 + i-0.5000   ]"}};
  for (const auto& [x, text] : rows) EXPECT_EQ(to_string(x), "Tensor " + text);
}

TEST(EnginePrinting, AlignsOpeningBrackets) {
  EXPECT_EQ(to_string(zeros({1, 0}, DType::i64)), "Tensor Int64 [1,0] [[]]");
  EXPECT_EQ(to_string(ones({1, 1}, DType::i64)), "Tensor Int64 [1,1] [[ 1]]");
  EXPECT_EQ(to_string(zeros({0, 3}, DType::i64)), "Tensor Int64 [0,3] []");
  EXPECT_EQ(to_string(zeros({2, 0}, DType::i64)),
            "Tensor Int64 [2,0] [[],\n"
            "                    []]");
  EXPECT_EQ(to_string(tensor({2, 2}, {1, -2, 30, 4}, DType::i64)),
            "Tensor Int64 [2,2] [[ 1, -2],\n"
            "                    [ 30,  4]]");
  EXPECT_EQ(to_string(reshape(arange(12), {2, 2, 3})),
            "Tensor Int64 [2,2,3] [[[ 0,  1,  2],\n"
            "                       [ 3,  4,  5]],\n"
            "                      [[ 6,  7,  8],\n"
            "                       [ 9,  10,  11]]]");
}

}  // namespace
}  // namespace assay::engine
