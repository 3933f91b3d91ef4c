#include "engine/refusals.hpp"
#include "engine/tensors.hpp"

namespace assay::engine {
namespace {

Tensor cube() { return reshape(arange(12), {2, 2, 3}); }
Tensor mask() { return tensor({2, 2, 3}, {1, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0}, DType::boolean); }
Tensor integers(const Reals& values) { return row(values, DType::i64); }

void expect_tensor(const Tensor& x, const std::string& expected_type, const Reals& values) {
  EXPECT_EQ(type(x), expected_type);
  expect_values(x, values);
}

Tensor gradient(const Tensor& y, const Tensor& x) {
  return pull_back({y}, {x}, {ones_like(y)}, Recording::on).front();
}

TEST(EngineSubscript, ReadsAsPyTorchDoes) {
  const Tensor x = cube();
  expect_tensor(x[{1, 0, 2}], "i64[]", {8});
  expect_tensor(x[{1, 0}], "i64[3]", {6, 7, 8});
  expect_tensor(x[{Slice{}, Slice{}, 1}], "i64[2,2]", {1, 4, 7, 10});
  expect_tensor(x[{ellipsis, 1}], "i64[2,2]", {1, 4, 7, 10});
  expect_tensor(x[":,1:"], "i64[2,1,3]", {3, 4, 5, 9, 10, 11});
  expect_tensor(x[":,1:,0:1"], "i64[2,1,1]", {3, 9});
  expect_tensor(row({1, 2, 3, 4}, DType::f32)[-1], "f32[]", {4});
  expect_tensor(x["-1,-1,-1"], "i64[]", {11});
  expect_tensor(x[":,:,::2"], "i64[2,2,2]", {0, 2, 3, 5, 6, 8, 9, 11});
  expect_tensor(x[":,:,-2:"], "i64[2,2,2]", {1, 2, 4, 5, 7, 8, 10, 11});
  expect_tensor(x[":,:,-9:9"], "i64[2,2,3]", reals(x));
  expect_tensor(x[":,5:"], "i64[2,0,3]", {});
  expect_tensor(x[":,:,2:1"], "i64[2,2,0]", {});
  expect_tensor(x[{new_axis, 1}], "i64[1,2,3]", {6, 7, 8, 9, 10, 11});
  expect_tensor(x[true], "i64[1,2,2,3]", reals(x));
  expect_tensor(x[false], "i64[0,2,2,3]", {});
  expect_tensor(x[mask()], "i64[3]", {0, 1, 6});
  expect_tensor(x["[true,false]"], "i64[1,2,3]", {0, 1, 2, 3, 4, 5});
  expect_tensor(x["[1,1,0],0,0"], "i64[3]", {6, 6, 0});
  expect_tensor(x["[0,1],:,[2,0]"], "i64[2,2]", {2, 5, 6, 9});
  expect_tensor(x["0,:,[2,0]"], "i64[2,2]", {2, 0, 5, 3});
  expect_tensor(x[{from_host(1), 0}], "i64[3]", {6, 7, 8});
  EXPECT_EQ((x[{1, ellipsis, Slice{.start = 1}}].data()), x.data() + 7 * sizeof(std::int64_t));
}

TEST(EngineSubscript, ReadsEachFormOfText) {
  const Tensor x = arange(200);
  const std::vector<std::pair<std::string, Index>> forms{
      {"None", new_axis},
      {"Ellipsis", ellipsis},
      {"...", ellipsis},
      {"123", 123},
      {"-123", 77},
      {"True", true},
      {"False", false},
      {":", ellipsis},
      {"::", ellipsis},
      {"1:", arange(1, 200)},
      {"1::", arange(1, 200)},
      {":3", arange(3)},
      {":3:", arange(3)},
      {"::2", arange(0, 200, 2)},
      {"1:3", arange(1, 3)},
      {"1::2", arange(1, 200, 2)},
      {":3:2", arange(0, 3, 2)},
      {"1:3:2", arange(1, 2)},
      {"None , 5,None", {new_axis, 5, new_axis}}};
  for (const auto& [text, index] : forms)
    EXPECT_EQ(to_string(x[text]), to_string(x[index])) << text;
}

TEST(EngineSubscript, Refusals) {
  const auto expect_refused = [](const Index& index, const std::string& cause) {
    expect_refusal([&] { cube()[index]; }, cause);
  };
  expect_refused(2, "subscript(i64[2,2,3]): index 2 is out of range");
  expect_refused("[2]", "index 2 is out of range");
  expect_refused(1L << 32, "out of range");
  expect_refused("0,0,0,0", "covers 4 axes, of 3");
  expect_refused("::0", "must be positive");
  expect_refused("::-1", "must be positive");
  expect_refused("[true,false,true]", "a mask of shape [3] covers axes of shape [2]");
  expect_refused("...,0,...", "only one ellipsis");
  expect_refused("[0,1],[0,1,0]", "do not broadcast");
  for (const DType dtype : {DType::f32, DType::i16, DType::u8}) {
    expect_refused(row({1, 0}, dtype), "positions must be i64 or i32");
  }
  expect_refusal([] { zeros({})[0]; }, "covers 1 axes, of 0");
  expect_refusal([] { cube()["1:x"]; }, "the index '1:x'");
  expect_refusal([] { cube()["[[0],[0,1]]"]; }, "ragged");
  expect_refusal([] { cube()["1.5"]; }, "cannot hold 1.5");
}

TEST(EngineAssign, WritesToACopy) {
  const Tensor x = cube();
  expect_tensor(assign(x, "1,0,2", 9), "i64[2,2,3]", {0, 1, 2, 3, 4, 5, 6, 7, 9, 9, 10, 11});
  expect_values(assign(x, "1,0", integers({8, 8, 8})), {0, 1, 2, 3, 4, 5, 8, 8, 8, 9, 10, 11});
  expect_values(assign(x, mask(), integers({8, 8, 8})), {8, 8, 2, 3, 4, 5, 8, 7, 8, 9, 10, 11});
  expect_values(assign(zeros({6}), "0::2", row({1, 2, 3}, DType::f32)), {1, 0, 2, 0, 3, 0});
  expect_values(assign(x, mask(), integers({20, 21, 22})),
                {20, 21, 2, 3, 4, 5, 22, 7, 8, 9, 10, 11});
  expect_values(assign(x, mask(), -1), {-1, -1, 2, 3, 4, 5, -1, 7, 8, 9, 10, 11});
  expect_values(assign(x, ":,:,0", integers({50, 60})), {50, 1, 2, 60, 4, 5, 50, 7, 8, 60, 10, 11});
  expect_values(assign(x, "1,0", full({1, 1, 3}, 7)), {0, 1, 2, 3, 4, 5, 7, 7, 7, 9, 10, 11});
  expect_values(assign(x, ":,5:", 1), reals(x));
  expect_values(assign(arange(2), 0, 2.7), {2, 1});
  expect_values(x, reals(arange(12)));
  expect_refusal([&] { assign(x, mask(), integers({1, 2})); }, "the indexed shape [3]");
  expect_refusal([&] { assign(x, "1,0", integers({1, 2})); }, "assign(i64[2,2,3], i64[2])");
  EXPECT_EQ(assign(x, 0, from_host(2.7)).dtype(), x.dtype());
}

TEST(EngineIndexing, GathersAndScatters) {
  const Tensor x = tensor({2, 2}, {1, 2, 3, 4});
  const Tensor index = tensor({1, 2}, {1, 0}, DType::i64);
  expect_tensor(gather(x, 0, index), "f64[1,2]", {3, 2});
  expect_values(scatter(x, 0, index, 9), {1, 9, 9, 4});
  expect_values(scatter_add(x, 1, index, x), {3, 3, 3, 4});
  expect_values(index_select(x, 1, integers({1, 1})), {2, 2, 4, 4});
  expect_values(index_add(x, 0, integers({1, 1}), x, 2), {1, 2, 11, 16});
  expect_values(index_fill(x, 1, integers({-1}), 0), {1, 0, 3, 0});
  expect_refusal([&] { gather(x, 0, -index); }, "gather(f64[2,2], i64[1,2]): index -1");
}

TEST(EngineIndexing, ScatterReduces) {
  const auto reduced = [](Reduce reduce, bool include_self) {
    return scatter_reduce(row({5, 7}), 0, integers({0, 0, 0}), row({2, 3, 4}), reduce,
                          include_self);
  };
  expect_values(reduced(Reduce::sum, false), {9, 7});
  expect_values(reduced(Reduce::prod, true), {120, 7});
  expect_values(reduced(Reduce::mean, true), {3.5, 7});
  expect_values(reduced(Reduce::amax, false), {4, 7});
  expect_values(reduced(Reduce::amin, true), {2, 7});
}

TEST(EngineIndexing, AccumulatesBeyond16Bits) {
  const Tensor total = zeros({1}, DType::bf16), terms = ones({512}, DType::bf16);
  const Tensor index = zeros({512}, DType::i64);
  expect_values(scatter_add(total, 0, index, terms), {512});
  expect_values(index_add(total, 0, index, terms), {512});
  expect_values(index_put(total, {index}, terms, true), {512});
  const Tensor x = traced(total);
  expect_values(gradient(x[index], x), {512});
}

TEST(EngineIndexing, SharesOfAComplexHalfDerivativeAddUp) {
  const Tensor x = traced(ones({1}, DType::c32));
  expect_tensor(gradient(cat({x, x}), x), "c32[1]", {2});
}

TEST(EngineIndexing, AComplexMeanKeepsItsPartsApart) {
  const Tensor x = row({inf, inf}, DType::c64);
  expect_values(imag(scatter_reduce(x, 0, integers({0}), x, Reduce::mean)), {0, 0});
}

TEST(EngineIndexing, OnlyTheLastWriteHasADerivative) {
  const Tensor v = traced(row({1, 2}));
  expect_values(gradient(assign(row({0}), "[0,0]", v), v), {0, 1});
}

TEST(EngineIndexing, AScatteredProductHasASecondDerivativeAtZeros) {
  const Tensor v = traced(row({0, 0, 3}));
  const Tensor y = scatter_reduce(row({2}), 0, integers({0, 0, 0}), v, Reduce::prod);
  expect_values(gradient(gradient(y, v), v), {6, 6, 0});
}

TEST(EngineShape, ViewsCopyNothing) {
  const Tensor x = cube();
  for (const Tensor& view :
       {permute(x, {2, 0, 1}), unsqueeze(x, -1), squeeze(x), flatten(x, 1), narrow(x, 2, 0, 2),
        select(x, 1, 0), diagonal(x), unfold(x, 2, 2, 1), split(x, 1).front(), contiguous(x)}) {
    EXPECT_EQ(view.data(), x.data()) << type(view);
  }
}

TEST(EngineShape, Pads) {
  const Tensor x = tensor({1, 3}, {1, 2, 3});
  expect_values(pad(x, {-1, 2}, Padding::constant, 9), {2, 3, 9, 9});
  expect_values(pad(x, {2, 1}, Padding::reflect), {3, 2, 1, 2, 3, 2});
  expect_values(pad(x, {2, -1}, Padding::replicate), {1, 1, 1, 2});
  expect_values(pad(x, {-1, 2}, Padding::circular), {2, 3, 2, 3});
}

TEST(EngineShape, ExtremeArgumentsDoNotOverflow) {
  const Tensor x = tensor({2, 2}, {1, 2, 3, 4});
  expect_values(tril(x, INT64_MAX), {1, 2, 3, 4});
  expect_values(triu(x, INT64_MAX), {0, 0, 0, 0});
  expect_values(triu(x, INT64_MIN), {1, 2, 3, 4});
  expect_tensor(diagonal(x, INT64_MIN), "f64[0]", {});
  expect_values(roll(x, {INT64_MAX}), {2, 3, 4, 1});
  expect_values(roll(x, {INT64_MIN}, {0}), {1, 2, 3, 4});
  expect_values(x[Slice{INT64_MIN, INT64_MAX, INT64_MAX}], {1, 2});
  expect_values(unfold(x, 0, 1, INT64_MAX), {1, 2});
  expect_values(split(x, INT64_MAX).front(), {1, 2, 3, 4});
  expect_refusal([&] { narrow(x, 0, 1, INT64_MAX); }, "narrow(f64[2,2])");
  expect_refusal([&] { repeat(x, {INT64_MAX, 1}); }, "overflows");
  expect_refusal([&] { pad(x, {INT64_MAX, 1}); }, "overflows");
  expect_refusal([&] { split_with_sizes(x, {INT64_MAX, INT64_MAX, 4}); }, "does not divide");
}

TEST(EngineCreation, RangesAndIdentities) {
  expect_tensor(arange(1, 2, 0.25), "f32[4]", {1, 1.25, 1.5, 1.75});
  EXPECT_EQ(to_host<Shape>(arange(INT64_MIN, INT64_MAX, INT64_MAX)),
            (Shape{INT64_MIN, -1, INT64_MAX - 1}));
  expect_tensor(linspace(-1e308, 1e308, 3, DType::f64), "f64[3]", {-1e308, 0, 1e308});
  expect_tensor(eye(2, 3), "f32[2,3]", {1, 0, 0, 0, 1, 0});
  expect_tensor(full({1}, true), "bool[1]", {1});
  expect_refusal([] { arange(0, 1, -1); }, "leads away");
  expect_refusal([] { full({2}, nan, DType::i64); }, "beyond the range of i64");
}

}  // namespace
}  // namespace assay::engine
