// Trials of a model: the whole as it ships, and each layer on the values that it really got.
#pragma once

#include "assay/checking/judge.hpp"

namespace assay::checking {

/// The whole, and then the layers that both sides have, if any. A failure comes with its blame.
Judgement judge_with_layers(Problem& problem, Judge& judge, const Trial& trial, Depth depth);

/// These two take a trial that names a layer.
Judgement judge_layer_alone(const Problem& problem, Judge& judge, const Trial& trial, Depth depth);
std::string script_of_layer(const Problem& problem, Judge& judge, const Trial& trial,
                            const Failure& failure, const std::string& data_file);

/// Its rows in a finding.
void add_blame(fuzz::Finding& finding, const Blame& blame);

}  // namespace assay::checking
