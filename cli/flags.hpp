// The flags of each command.
#pragma once

#include <CLI/CLI.hpp>

#include "assay/cli/commands.hpp"

namespace assay::cli {

void add_json(CLI::App& command, CommonOptions& common);
CLI::Option* add_backend(CLI::App& command, CommonOptions& common,
                         const std::string& flag = "--backend");
void add_seed(CLI::App& command, CommonOptions& common);
void add_gradcheck(CLI::App& command, GradcheckOptions& options);
void add_check(CLI::App& command, CheckOptions& options, CommonOptions& common);
void add_judging(CLI::App& command, CommonOptions& common);
void add_reporting(CLI::App& command, CommonOptions& common);
void add_updating(CLI::App& command, CommonOptions& common);
void add_campaign(CLI::App& command, FuzzOptions& options);
void add_gate(CLI::App& command, FuzzOptions& options, GateOptions& gate);
void add_search(CLI::App& command, FuzzOptions& options);
int usual_jobs();
/// CLI11 takes 010 for 8, and refuses 08.
void read_integers_as_decimal(CLI::App& app);
void add_measures(CLI::App& command, MutantsOptions& options);
void add_mutants(CLI::App& command, MutantsOptions& options);

}  // namespace assay::cli
