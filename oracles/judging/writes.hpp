// Tensors that a step may update in place, as batch_norm does its running statistics.
#pragma once

#include <string>
#include <vector>

#include "assay/core/program.hpp"

namespace assay::oracles {

std::vector<std::string> written_by(const Step& step);

bool is_written(const Program& program, const std::string& name);

/// Whether a step gives or reads such a tensor, other than to update it. The reference does not
/// follow what it then holds.
bool meets_a_write(const Program& program, const Step& step);

}  // namespace assay::oracles
