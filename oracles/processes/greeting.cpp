#include "assay/oracles/processes/greeting.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <system_error>

#include "assay/oracles/wire/messages.hpp"

namespace assay::oracles {

std::unique_ptr<ChildProcess> greet(const std::vector<std::string>& command,
                                    std::chrono::milliseconds time_limit,
                                    const std::function<void(std::string_view)>& read) {
  // Loading a library can take far longer than running a program.
  constexpr std::chrono::milliseconds start_limit = std::chrono::seconds(60);
  std::unique_ptr<ChildProcess> child;
  std::string cause;
  try {
    child = connect(command);
    const auto answer = child->receive({std::max(start_limit, time_limit), INT64_MAX});
    if (const auto* line = std::get_if<std::string_view>(&answer)) {
      read(*line);
      return child;
    }
    cause = child->with_error_output("it " + std::get<Stop>(answer).message);
  } catch (const wire::ProtocolError& error) {
    cause = child->with_error_output(fmt::format("bad declaration: {}", error.what()));
  } catch (const std::system_error& error) {
    cause =
        fmt::format("cannot run {}: {}", command.empty() ? "it" : command.front(), error.what());
  }
  throw StartError(
      fmt::format("the back end '{}' did not start: {}", fmt::join(command, " "), cause));
}

}  // namespace assay::oracles
