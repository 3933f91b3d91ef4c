// How much the reference may do for one step. The unit is one scalar on its tape.
#pragma once

#include <cstdint>

#include "assay/reference/evaluate.hpp"

namespace assay::reference {

/// For the whole process. The default is 20 million scalars, which take some 5 GB.
void set_work_limit(std::int64_t scalars);
std::int64_t work_limit();

/// A step that passes the limit while it is worked out.
struct TooMuchWork : NotModelled {
  TooMuchWork() : NotModelled("a step that is past --max-work") {}
};

/// No more than an operator step takes, from the shapes of the operands that are known.
double least_work(const Step& step, const Lookup& values);

/// How many scalars the last evaluation on this thread took.
std::int64_t& last_work();

}  // namespace assay::reference
