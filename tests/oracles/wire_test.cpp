#include <fmt/format.h>
#include <gmock/gmock.h>

#include "assay/core/notation.hpp"
#include "assay/oracles/wire/frames.hpp"
#include "assay/oracles/wire/line_buffer.hpp"

namespace assay::oracles::wire {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

Job negation() { return {7, parse_program("x: i16[2] = [1, 2]\ny = neg(x)")}; }

std::string reply_with(std::string_view tensor) {
  return fmt::format(R"({{"id":7,"results":[[{{"dtype":"i16",{}}}]]}})", tensor);
}

void expect_refusal(const std::string& line, const std::string& cause) {
  EXPECT_THAT([&] { read_reply(line, negation()); }, ThrowsMessage<ProtocolError>(HasSubstr(cause)))
      << line.substr(0, 200);
}

TEST(Wire, ADeclarationReadsBack) {
  const Declaration sent{"b", "2", {"exp"}, {DType::bf16}, {"vjp"}, {true, true, {{"exp", 50}}}};
  const Declaration read = read_declaration(declaration_line(sent));
  EXPECT_EQ(declaration_line(read), declaration_line(sent));
  EXPECT_EQ(read.conventions, sent.conventions);
}

TEST(Wire, ARequestReadsBack) {
  Program program = parse_program(R"(
    x: c64[2,2] strides(1,3) offset(2) = [[1j, nan], [-0.0, inf]]
    e: bool[0,2] = []
    a = add(x, -9223372036854775808, alpha=2.0)
    b = clamp(a, min=-inf, max=0.1-2j)
    c = sum(b, [0, -1], true, c128)
    d = div(c, true, "floor")
    dx = vjp(d, x, c))");
  program.steps[0].arguments[1] = {Argument::List{{Slice{1, {}, 2}}, {Ellipsis{}}}};
  const std::vector<Job> jobs{{1, program}, negation()};
  for (const std::string& request : {request_line(jobs), request_frame(jobs)}) {
    const std::vector<Job> read = read_request(request);
    ASSERT_EQ(read.size(), 2U);
    EXPECT_EQ(read[0].program, program);
    EXPECT_EQ(read[1].id, 7);
  }
}

TEST(Wire, ARequestSpellsOutDefaults) {
  const std::vector<Job> jobs{{0, parse_program("x: u8[] = 171\ny = add(x, 2.0)")}};
  EXPECT_EQ(
      request_line(jobs),
      R"({"kind":"run","programs":[{"id":0,"inputs":[{"data":"ab","dtype":"u8","name":"x",)"
      R"("offset":0,"shape":[],"strides":[]}],"outputs":["y"],"steps":[{"args":{)"
      R"("input":{"tensor":"x"},"other":{"float":"2.0"},"alpha":1},"op":"add","positional":["input","other"],"results":["y"]}]}]})");
}

TEST(Wire, AReplyKeepsStridesAndModifiedInputs) {
  const Literal view = parse_program("v: i16[2] strides(3) offset(1) = [5, 6]").inputs[0].literal;
  const Execution sent{{{view}}, {}, {"x"}, Aftermath{{{"x", view}}, {{"y", "x"}}}};
  for (const std::string& reply : {reply_line(7, sent), reply_frame(7, sent)})
    EXPECT_EQ(reply_line(7, read_reply(reply, negation())), reply_line(7, sent));
}

TEST(Wire, AFrameIsAMarkACountAndABody) {
  using namespace std::string_literals;
  const auto word = [](char low) { return low + std::string(7, '\0'); };
  const Literal byte = parse_program("y: u8[] = 171").inputs[0].literal;
  const std::string tensor = word(2) + "u8" + word(0) + word(0) + word(0) + word(1) + "\xab";
  const std::string body = word(7) + word(1) + word(1) + tensor + word(0) + "\1";
  EXPECT_EQ(reply_frame(7, {{{byte}}}), "\0bin"s + word(static_cast<char>(body.size())) + body);
}

TEST(Wire, RefusesALyingFrame) {
  const Literal right = negation().program.inputs[0].literal;
  const auto frame_with = [](const Literal& tensor) { return reply_frame(7, {{{tensor}}}); };
  expect_refusal(frame_with({DType::i16, {2}, {{2}}, right.storage}), "needs 6 bytes");
  expect_refusal(frame_with({DType::i16, {2}, {{-1}}, right.storage}), "negative");
  expect_refusal(frame_with({DType::i16, {-2}, {{1}}, right.storage}), "negative");
  expect_refusal(reply_frame(8, {{{right}}}), "has id 8");
  const std::string whole = frame_with(right);
  expect_refusal(whole + "?", "1 bytes too many");
  for (std::size_t size = frame_header_size; size < whole.size(); ++size)
    expect_refusal(whole.substr(0, size), "ends too soon");
  std::string vast = whole;
  vast[frame_header_size + 15] = 0x7f;
  expect_refusal(vast, "ends too soon");
}

TEST(Wire, AFrameMayHoldLineFeedsAndComeInPieces) {
  const std::string frame =
      reply_frame('\n', {{{parse_program("y: u8[] = 10").inputs[0].literal}}});
  std::array<int, 2> ends{};
  ASSERT_EQ(::pipe(ends.data()), 0);
  LineBuffer buffer;
  std::vector<std::string> messages;
  const std::string sent = frame + "\n{}\n" + frame + "\n";
  for (const char byte : sent) {
    ASSERT_EQ(::write(ends[1], &byte, 1), 1);
    buffer.fill(ends[0]);
    if (const auto message = buffer.take_line()) messages.emplace_back(*message);
  }
  EXPECT_THAT(messages, testing::ElementsAre(frame, "{}", frame));
  std::ranges::for_each(ends, ::close);
}

TEST(Wire, AMessageNeedNotBeUtf8) {
  const Execution sent{.stop = Stop{Stop::Kind::refused, "bad\n\xff"}};
  EXPECT_EQ(read_reply(reply_line(7, sent), negation()).stop->message, "bad\n\ufffd");
}

TEST(Wire, ADenseReplyNeedsNoStrides) {
  const Execution read = read_reply(reply_with(R"("shape":[2],"data":"FFFFfeff")"), negation());
  EXPECT_EQ(read.results[0][0], parse_program("y: i16[2] = [-1, -2]").inputs[0].literal);
}

TEST(Wire, RefusesALyingTensor) {
  expect_refusal(reply_with(R"("shape":[2],"data":"0000")"), "needs 8 hex digits");
  expect_refusal(reply_with(R"("shape":[1],"data":"00000000")"), "needs 4 hex digits");
  expect_refusal(reply_with(R"("shape":[2],"strides":[2],"data":"00000000")"), "needs 12 hex");
  expect_refusal(reply_with(R"("shape":[1],"data":"00zz")"), "not hexadecimal");
  expect_refusal(reply_with(R"("shape":[1.5],"data":"0000")"), "not an integer");
  expect_refusal(reply_with(R"("shape":[2],"strides":[-1],"data":"")"), "negative");
  expect_refusal(reply_with(R"("shape":[2],"strides":[],"data":"")"), "has 0 strides");
  expect_refusal(reply_with(R"("shape":[4294967296,4294967296],"data":"")"), "has over");
  expect_refusal(reply_with(R"("shape":[5],"strides":[4611686018427387904],"data":"0000")"),
                 "reach past");
}

TEST(Wire, RefusesAReplyToSomethingElse) {
  expect_refusal("hello \xff", "not a JSON object");
  expect_refusal(std::string(100000, '['), "not a JSON object");
  expect_refusal(R"({"id":7})", "'results' not found");
  expect_refusal(R"({"id":8,"results":[]})", "has id 8");
  expect_refusal(R"({"id":7,"results":[]})", "results for 0 of 1 steps");
  expect_refusal(R"({"id":7,"results":[[]]})", "neg has 0 results in place of 1");
  expect_refusal(R"({"stop":{"kind":"tired","message":""}})", "unknown kind of stop");
}

}  // namespace
}  // namespace assay::oracles::wire
