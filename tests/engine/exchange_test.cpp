#include <unistd.h>

#include <fstream>
#include <sstream>

#include "assay/core/notation.hpp"
#include "engine/refusals.hpp"
#include "engine/tensors.hpp"

namespace assay::engine {
namespace {

namespace fs = std::filesystem;

fs::path fixture(const std::string& name) {
  return fs::path(ASSAY_SOURCE_DIR) / "tests/fixtures/numpy" / name;
}

std::string contents(const fs::path& file) {
  std::ostringstream bytes;
  bytes << std::ifstream(file, std::ios::binary).rdbuf();
  return bytes.str();
}

Tensor grid(DType dtype) { return to(reshape(arange(6), {2, 3}), dtype); }

void expect_same(const Tensor& x, const Tensor& expected) {
  EXPECT_EQ(to_string(x), to_string(expected));
}

/// A file with this header and no elements.
std::string headed(const std::string& descr, const std::string& shape) {
  const std::string header =
      "{'descr': " + descr + ", 'fortran_order': False, 'shape': " + shape + "}";
  return std::string("\x93NUMPY\1\0", 8) + static_cast<char>(header.size()) + '\0' + header;
}

class EngineFiles : public testing::Test {
 protected:
  void SetUp() override { fs::create_directories(folder); }
  void TearDown() override { fs::remove_all(folder); }

  fs::path holding(const std::string& bytes) const {
    std::ofstream(folder / "given", std::ios::binary) << bytes;
    return folder / "given";
  }

  fs::path folder = fs::temp_directory_path() / ("assay-files-" + std::to_string(getpid()));
};

TEST(EngineNpy, ReadsAndWritesNumPysOwnBytes) {
  const Tensor columns = transpose(contiguous(transpose(grid(DType::f32), 0, 1)), 0, 1);
  const NamedTensors files{{"b1", grid(DType::boolean)}, {"u1", grid(DType::u8)},
                           {"i1", grid(DType::i8)},      {"i2", grid(DType::i16)},
                           {"i4", grid(DType::i32)},     {"i8", grid(DType::i64)},
                           {"f2", grid(DType::f16)},     {"f4", grid(DType::f32)},
                           {"f8", grid(DType::f64)},     {"c8", grid(DType::c64)},
                           {"c16", grid(DType::c128)},   {"fortran", columns},
                           {"scalar", from_host(2.5)},   {"empty", zeros({0, 3}, DType::i16)}};
  for (const auto& [name, x] : files) {
    expect_same(load_npy(fixture(name + ".npy")), x);
    EXPECT_EQ(to_npy(x), contents(fixture(name + ".npy"))) << name;
  }
  expect_same(from_npy(to_npy(columns[":, ::2"])), columns[":, ::2"]);
}

TEST(EngineNpy, ReadsOtherVersionsAndByteOrders) {
  expect_same(load_npy(fixture("version2.npy")), grid(DType::f32));
  expect_same(load_npy(fixture("version3.npy")), grid(DType::f32));
  expect_same(load_npy(fixture("big_endian.npy")), grid(DType::c64) * std::complex(1.0, 0.0) -
                                                       grid(DType::c64) * std::complex(0.0, 2.0));
}

TEST(EngineNpy, RefusesBadFiles) {
  const std::string good = contents(fixture("f4.npy"));
  for (std::size_t length = 0; length < good.size(); ++length) {
    expect_refusal([&] { from_npy(good.substr(0, length)); }, "truncated");
  }
  const std::vector<std::pair<std::string, std::string>> faults{
      {good + "x", "takes 24 bytes, but 25 follow"},
      {"not an array", "not an npy file"},
      {std::string("\x93NUMPY\4\0", 8), "version 4.0"},
      {std::string("\x93NUMPY\2\0\xff\xff\xff\xff", 12), "a header of 4294967295 bytes"},
      {contents(fixture("objects.npy")), "pickled"},
      {headed("'<f4'", "(1000000000,)"), "but 0 follow"},
      {headed("'<f4'", "(4294967296, 0, 4294967296)"), "overflows"},
      {headed("'<f4'", "(99999999999999999999,)"), "overflows"},
      {headed("'<f4'", "(-1,)"), "negative"},
      {headed("'<f4'", "[0]"), "malformed"},
      {headed("'<u4'", "(0,)"), "no dtype stands for NumPy's '<u4'"},
      {headed("[('a', '<f4')]", "(0,)"), "structured"}};
  for (const auto& fault : faults) expect_refusal([&] { from_npy(fault.first); }, fault.second);
  const LimitedTo limit(23);
  expect_refusal([&] { from_npy(good); }, "f32[2,3] is over the size limit of 23 bytes");
}

TEST(EngineNpy, ACaseLoadsAFileBesideIt) {
  const auto loaded = [](const std::string& declaration) {
    const std::string text =
        "# a lone CR ends a line\rx: " + declaration + " = load('fortran.npy')";
    return from_literal(parse_program(text, fixture("")).inputs.at(0).literal);
  };
  expect_same(loaded("f32[2,3] strides(7,2)"), grid(DType::f32));
  EXPECT_THAT([&] { loaded("f32[3,2]"); },
              testing::ThrowsMessage<NotationError>(testing::HasSubstr("it holds f32[2,3]")));
}

TEST_F(EngineFiles, ArchivesMakeTheRoundTrip) {
  for (const Compression compression : {Compression::stored, Compression::deflated}) {
    const char* name = compression == Compression::stored ? "stored.npz" : "deflated.npz";
    save_npz(folder / name, load_npz(fixture(name)), compression);
    const NamedTensors arrays = load_npz(folder / name);
    EXPECT_EQ(arrays.size(), 2);
    expect_same(arrays.at("grid"), grid(DType::f32));
    expect_same(arrays.at("größe"), from_host(7L));
  }
  save_npz(folder / "stored.npz", {});
  EXPECT_TRUE(load_npz(folder / "stored.npz").empty());
}

TEST_F(EngineFiles, RefusesBadArchives) {
  std::string bytes = contents(fixture("stored.npz"));
  expect_refusal([&] { load_npz(holding(bytes.substr(0, 200))); }, "Not a zip archive");
  bytes[bytes.find("\x93NUMPY") + 130] ^= 1;
  expect_refusal([&] { load_npz(holding(bytes)); }, "CRC");

  const Tensor blank = zeros({200'000});
  save_npz(folder / "bomb.npz", {{"a", blank}, {"b", blank}}, Compression::deflated);
  EXPECT_LT(fs::file_size(folder / "bomb.npz"), 10'000);
  const LimitedTo limit(1'000'000);
  expect_refusal([&] { load_npz(folder / "bomb.npz"); }, "over the size limit");
}

TEST_F(EngineFiles, AFailedSaveLeavesTheOldFile) {
  const fs::path file = holding("old");
  expect_refusal([&] { save_npy(file, grid(DType::bf16)); }, "NumPy has no bf16; cast it to f32");
  expect_refusal([&] { save_npz(file, {{"a", eye(1)}, {"b", grid(DType::c32)}}); }, "no c32");
  expect_refusal([&] { save_npy(folder / "missing/x.npy", eye(1)); }, "cannot write it");
  EXPECT_EQ(contents(file), "old");
  EXPECT_EQ(std::distance(fs::directory_iterator(folder), {}), 1);
  save_npy(file, eye(2));
  expect_same(load_npy(file), eye(2));
}

TEST(EngineDlpack, SharesAViewOfAnyDtype) {
  for (const DType dtype : all_dtypes) {
    const Tensor x = grid(dtype)[":, 1:"];
    const Tensor shared = from_dlpack(to_dlpack(x));
    EXPECT_EQ(shared.data(), x.data());
    expect_same(shared, x);
  }
}

/// Another library's tensor, which counts the calls of its deleter.
struct Producer {
  std::array<float, 3> data{1, 2, 3};
  std::int64_t size = 2, stride = 1;
  int releases = 0;
  DLManagedTensor managed{
      {data.data(), {kDLCPU, 0}, 1, {kDLFloat, 32, 1}, &size, &stride, sizeof(float)},
      &releases,
      [](DLManagedTensor* self) { ++*static_cast<int*>(self->manager_ctx); }};
};

TEST(EngineDlpack, KeepsTheProducerAliveUntilTheLastView) {
  Producer producer;
  std::optional<Tensor> view = from_dlpack(&producer.managed)[1];
  EXPECT_EQ(producer.releases, 0);
  expect_values(*view, {3});
  view.reset();
  EXPECT_EQ(producer.releases, 1);
}

TEST(EngineDlpack, LeavesARefusedTensorToItsOwner) {
  const auto expect_refused = [](void (*spoil)(DLTensor&), const std::string& cause) {
    Producer producer;
    spoil(producer.managed.dl_tensor);
    expect_refusal([&] { from_dlpack(&producer.managed); }, cause);
    EXPECT_EQ(producer.releases, 0);
  };
  expect_refused([](DLTensor& t) { t.device.device_type = kDLCUDA; }, "not the CPU");
  expect_refused([](DLTensor& t) { *t.strides = -1; }, "negative strides");
  expect_refused([](DLTensor& t) { *t.strides = INT64_MAX; }, "overflow");
  expect_refused([](DLTensor& t) { *t.shape = INT64_MAX; }, "overflows");
  expect_refused([](DLTensor& t) { t.dtype.code = kDLUInt; }, "no dtype");
  expect_refused([](DLTensor& t) { t.byte_offset = 1; }, "not aligned");
}

}  // namespace
}  // namespace assay::engine
