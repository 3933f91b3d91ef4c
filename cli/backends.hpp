#pragma once

#include <filesystem>
#include "assay/cli/commands.hpp"
#include "assay/fuzz/search/backend_set.hpp"

namespace assay::cli {

/// Starts the back end that a --backend value names.
std::unique_ptr<oracles::Backend> open_backend(const std::string& name,
                                               const BackendOptions& options);

/// Runs assay's Python package with these arguments, in the interpreter that --python names.
std::vector<std::string> python_command(const BackendOptions& options,
                                        const std::vector<std::string>& arguments);
/// For exec:COMMAND and fd:IN,OUT. It is empty for any other name.
std::vector<std::string> own_command(const std::string& name);
/// A back end, a library or a device, with any Python file in it named from anywhere.
std::string with_lasting_file(const std::string& name);
oracles::Limits limits_of(const BackendOptions& options);
/// The flags that select a back end in a replay.
std::vector<std::string> backend_flags(const std::string& name, const BackendOptions& options);
/// Those flags for the back end and for its oracle.
std::vector<std::vector<std::string>> replay_flags(const BackendOptions& options);

fuzz::BackendSet open_backend_set(const BackendOptions& options);

/// Where the data that comes with the program lies.
std::filesystem::path shared_folder();

}  // namespace assay::cli
