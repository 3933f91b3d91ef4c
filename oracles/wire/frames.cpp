#include "assay/oracles/wire/frames.hpp"

#include <cereal/cereal.hpp>
#include <cereal/types/complex.hpp>
#include <cereal/types/map.hpp>
#include <cereal/types/optional.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/variant.hpp>
#include <cereal/types/vector.hpp>

#include "assay/oracles/wire/json.hpp"
#include "assay/oracles/wire/line_buffer.hpp"

namespace assay::oracles::wire {

// cereal's own binary archives need streams, and believe any count.

struct FrameWriter : cereal::OutputArchive<FrameWriter> {
  FrameWriter() : OutputArchive(this) {}
  void move(const void* from, std::size_t size) {
    bytes.append(static_cast<const char*>(from), size);
  }

  std::string bytes = std::string(frame_header_size, '\0');
};

struct FrameReader : cereal::InputArchive<FrameReader> {
  explicit FrameReader(std::string_view frame)
      : InputArchive(this), rest(frame.substr(frame_header_size)) {}
  void expect(std::size_t size) const { require(size <= rest.size(), "a frame ends too soon"); }
  void move(void* to, std::size_t size) {
    expect(size);
    rest.remove_prefix(rest.copy(static_cast<char*>(to), size));
  }

  std::string_view rest;
};

template <class Archive>
concept Frame = std::same_as<Archive, FrameWriter> || std::same_as<Archive, FrameReader>;

template <class T>
  requires std::is_arithmetic_v<T>
void serialize(Frame auto& frame, T& number) {
  frame.move(&number, sizeof number);
}

template <class T>
void serialize(Frame auto& frame, cereal::NameValuePair<T>& named) {
  frame(named.value);
}

template <class T>
void serialize(Frame auto& frame, cereal::BinaryData<T>& block) {
  frame.move(block.data, block.size);
}

template <Frame Archive, class T>
void serialize(Archive& frame, cereal::SizeTag<T>& count) {
  frame(count.size);
  if constexpr (Archive::is_loading::value) frame.expect(count.size);
}

/// It goes by its name, which is all that two builds need agree on.
template <Frame Archive, class T, class Name, class Find>
void serialize_by_name(Archive& frame, T& value, Name name_of, Find find) {
  std::string text;
  if constexpr (Archive::is_saving::value) text = name_of(value);
  frame(text);
  if constexpr (Archive::is_loading::value) {
    const auto found = find(text);
    require(static_cast<bool>(found), "unknown name {:?}", text.substr(0, 40));
    if constexpr (std::is_pointer_v<T>) {
      value = found;
    } else {
      value = *found;
    }
  }
}

void serialize(Frame auto& frame, DType& dtype) {
  serialize_by_name(frame, dtype, [](DType each) { return name(each); }, dtype_named);
}

template <Frame Archive>
void serialize(Archive& frame, Literal& literal) {
  cereal::size_type size = literal.storage.size();
  frame(literal.dtype, literal.shape, literal.layout.strides, literal.layout.offset,
        cereal::make_size_tag(size));
  if constexpr (Archive::is_loading::value) literal.storage.resize(size);
  frame.move(literal.storage.data(), size);
}

void serialize(Frame auto& /*frame*/, None& /*none*/) {}
void serialize(Frame auto& /*frame*/, Ellipsis& /*ellipsis*/) {}
void serialize(Frame auto& frame, Name& tensor) { frame(tensor.text); }
void serialize(Frame auto& frame, Slice& slice) { frame(slice.start, slice.stop, slice.step); }
void serialize(Frame auto& frame, Argument& argument) { frame(argument.value); }
void serialize(Frame auto& frame, Input& input) { frame(input.name, input.shares, input.literal); }
void serialize(Frame auto& frame, Aftermath& left) { frame(left.finals, left.aliases); }

void serialize(Frame auto& frame, Step& step) {
  serialize_by_name(frame, step.op, [](const Signature* op) { return op->name; }, find_signature);
  frame(step.arguments, step.results, step.is_in_place, step.out);
  require(step.arguments.size() == step.op->parameters.size(), "{} has {} arguments", step.op->name,
          step.arguments.size());
}

void serialize(Frame auto& frame, Job& job) {
  frame(job.id, job.program.inputs, job.program.steps, job.program.outputs);
}

void serialize(Frame auto& frame, Execution& execution) {
  frame(execution.results, execution.modified_inputs, execution.aftermath);
}

}  // namespace assay::oracles::wire

CEREAL_SPECIALIZE_FOR_ALL_ARCHIVES(assay::DType, cereal::specialization::non_member_serialize)
CEREAL_SETUP_ARCHIVE_TRAITS(assay::oracles::wire::FrameReader, assay::oracles::wire::FrameWriter)

namespace assay::oracles::wire {
namespace {

std::string finished(FrameWriter& frame) {
  const std::uint64_t size = frame.bytes.size() - frame_header_size;
  frame_mark.copy(frame.bytes.data(), frame_mark.size());
  std::memcpy(&frame.bytes[frame_mark.size()], &size, sizeof size);
  return std::move(frame.bytes);
}

template <class... Parts>
void read_frame(std::string_view bytes, Parts&... parts) try {
  FrameReader frame(bytes);
  frame(parts...);
  require(frame.rest.empty(), "a frame has {} bytes too many", frame.rest.size());
} catch (const cereal::Exception& error) {
  throw ProtocolError(error.what());
}

}  // namespace

std::string request_frame(std::span<const Job> jobs) {
  FrameWriter frame;
  frame(cereal::size_type{jobs.size()});
  for (const Job& job : jobs) frame(job);
  return finished(frame);
}

std::string reply_frame(std::int64_t id, const Execution& execution) {
  FrameWriter frame;
  frame(id, execution);
  return finished(frame);
}

std::vector<Job> read_request_frame(std::string_view frame) {
  std::vector<Job> jobs;
  read_frame(frame, jobs);
  return jobs;
}

std::pair<std::int64_t, Execution> read_reply_frame(std::string_view frame) {
  std::pair<std::int64_t, Execution> reply;
  read_frame(frame, reply.first, reply.second);
  return reply;
}

}  // namespace assay::oracles::wire
