// Reads the command line, and runs the command that it names.
#pragma once

namespace assay::cli {

inline constexpr int bad_usage = 2;

/// Returns the exit status.
int run_command_line(int argc, char** argv);

}  // namespace assay::cli
