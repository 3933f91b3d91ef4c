#pragma once

// The storages of a program's inputs, which several of them may share.

#include "assay/core/program.hpp"

namespace assay {

/// Whether the step writes, or says where elements lie.
bool uses_memory(const Step& step);
/// Whether a step does, or inputs share a storage.
bool uses_memory(const Program& program);

/// Whether another input lies on the storage of this one.
bool is_shared(std::span<const Input> inputs, const Input& input);

/// The storage of an input as a vector, gaps and all. The inputs must be settled.
Literal whole_storage(std::span<const Input> inputs, const Input& input);

/// Makes the inputs on each storage agree. Where they overlap, the first one's values stay. One
/// whose dtype differs from the first's gets a storage of its own.
void settle(std::vector<Input>& inputs);

/// With its inputs settled, and with the same inputs in every call.
Program settled(Program program);

}  // namespace assay
