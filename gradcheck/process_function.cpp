#include "assay/gradcheck/process_function.hpp"

#include <filesystem>
#include <fstream>

#include <unistd.h>
#include "assay/gradcheck/components.hpp"
#include "assay/oracles/processes/greeting.hpp"
#include "assay/oracles/wire/json.hpp"

namespace assay::gradcheck {
namespace {

namespace fs = std::filesystem;
namespace wire = oracles::wire;
using oracles::Stop;
using wire::json;

/// Larger tensors go through files, where the process takes them: hexadecimal is ten times slower.
constexpr std::size_t largest_inline_bytes = std::size_t{1} << 16;

class Connection {
 public:
  Connection(std::vector<std::string> command, std::chrono::milliseconds time_limit)
      : command_(std::move(command)), time_limit_(time_limit) {}
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection() {
    std::error_code ignored;
    if (!folder_.empty()) fs::remove_all(folder_, ignored);
  }

  Served start() {
    Served served;
    child_ = oracles::greet(command_, time_limit_, [&](std::string_view line) {
      served =
          wire::read_message(line, [&](const json& greeting) { return read_greeting(greeting); });
    });
    return served;
  }

  /// A process that died is started again, since it may only have refused these inputs.
  Answer call(const Call& call) {
    if (!child_ && oracles::names_descriptors(command_))
      return {.stop = Stop{Stop::Kind::died, "lost its connection"}};
    if (!child_) start();
    files_sent_ = 0;
    child_->send(wire::line_of(request(call)));
    const auto reply = child_->receive({time_limit_, INT64_MAX});
    if (const Stop* stop = std::get_if<Stop>(&reply)) return lost(stop->kind, stop->message);
    try {
      return wire::read_message(std::get<std::string_view>(reply),
                                [&](const json& message) { return read_answer(message, call); });
    } catch (const wire::ProtocolError& error) {
      return lost(Stop::Kind::died, fmt::format("broke the protocol: {}", error.what()));
    }
  }

 private:
  Answer lost(Stop::Kind kind, const std::string& cause) {
    Answer answer{.stop = Stop{kind, child_->with_error_output(cause)}};
    child_.reset();
    return answer;
  }

  Served read_greeting(const json& greeting) {
    wire::check_version(greeting);
    wire::require(greeting.contains("inputs"),
                  "it serves no function, since its first line has no inputs");
    Served served{wire::read_text(greeting.at("name"))};
    for (const json& input : greeting.at("inputs"))
      served.inputs.push_back(
          {wire::read_text(input.at("name")), wire::read_tensor(input), input.value("wrt", true)});
    if (greeting.value("files", false) && folder_.empty()) {
      // Files there are shared memory, and never reach a disk.
      std::error_code absent;
      const bool has_room = ::access("/dev/shm", W_OK) == 0 &&
                            fs::space("/dev/shm", absent).available > std::uintmax_t{1} << 31;
      std::string pattern = (has_room ? "/dev/shm" : fs::temp_directory_path()) / "assay-XXXXXX";
      if (::mkdtemp(pattern.data()) == nullptr)
        throw std::system_error(errno, std::generic_category(), pattern);
      folder_ = pattern;
    }
    return served;
  }

  json tensor_json(const Literal& tensor) {
    if (folder_.empty() || tensor.storage.size() <= largest_inline_bytes)
      return wire::tensor_json(tensor);
    const fs::path path = folder_ / fmt::format("sent-{}", files_sent_++);
    fs::remove(path);
    std::ofstream file(path, std::ios::binary);
    if (!file.write(reinterpret_cast<const char*>(tensor.storage.data()),
                    std::ssize(tensor.storage))
             .flush())
      throw std::system_error(errno, std::generic_category(), path);
    json message = wire::tensor_json({tensor.dtype, tensor.shape, tensor.layout});
    message["file"] = path;
    return message;
  }

  json request(const Call& call) {
    json message{{"kind", "call"},
                 {"of", "function"},
                 {"mode", call.mode},
                 {"wrt", chosen_places(call.inputs)},
                 {"describe", call.describe},
                 {"folder", folder_.empty() ? json() : json(folder_)},
                 {"inputs", json::array()},
                 {"directions", json::array()},
                 {"cotangents", json::array()}};
    for (const Leaf& leaf : call.inputs)
      message["inputs"].emplace_back(tensor_json(leaf.value))["name"] = leaf.path;
    for (const Literal& direction : call.directions)
      message["directions"].push_back(tensor_json(direction));
    for (const Literal& cotangent : call.cotangents)
      message["cotangents"].push_back(tensor_json(cotangent));
    return message;
  }

  /// Only a file in the folder is read, and it is removed then.
  Literal read_tensor(const json& tensor) const {
    if (!tensor.contains("file")) return wire::read_tensor(tensor);
    wire::require(!folder_.empty(),
                  "a tensor is in a file, but the first line did not ask for files");
    const fs::path path = folder_ / fs::path(wire::read_text(tensor.at("file"))).filename();
    Literal literal = wire::read_tensor_type(tensor);
    literal.storage.resize(literal.layout.extent(literal.shape) * byte_size(literal.dtype));
    const bool is_whole =
        std::ifstream(path, std::ios::binary)
            .read(reinterpret_cast<char*>(literal.storage.data()), std::ssize(literal.storage))
            .good();
    wire::require(is_whole, "a tensor's file is missing or too short");
    fs::remove(path);
    return literal;
  }

  Answer read_answer(const json& message, const Call& call) const {
    if (const json* stop = wire::member(message, "stop")) return {.stop = wire::read_stop(*stop)};
    const auto tensors = [&](const char* key) {
      return wire::read_list(message.value(key, json::array()),
                             [&](const json& each) { return read_tensor(each); });
    };
    Answer answer{tensors("outputs"), tensors("derivatives"),
                  message.value("names", std::vector<std::string>{}),
                  message.value("modified_inputs", std::vector<std::size_t>{})};
    if (!call.wants_all)
      std::erase_if(answer.outputs,
                    [](const Literal& output) { return !is_inexact(output.dtype); });
    return answer;
  }

  std::vector<std::string> command_;
  std::chrono::milliseconds time_limit_;
  std::unique_ptr<oracles::ChildProcess> child_;
  fs::path folder_;
  int files_sent_ = 0;
};

}  // namespace

Served serve_function(const std::vector<std::string>& command,
                      std::chrono::milliseconds time_limit) {
  const auto connection = std::make_shared<Connection>(command, time_limit);
  Served served = connection->start();
  served.function = std::bind_front(&Connection::call, connection);
  return served;
}

}  // namespace assay::gradcheck
