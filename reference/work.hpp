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

/// About the least that an operator step takes, from its shapes, or 0 if an operand is not known.
/// A term of a sum counts as a scalar, and so does a product that is worked out off the tape.
double least_work(const Step& step, const Lookup& values);
/// The same for any step. A derivative takes the steps under it again, and then their partials.
double least_work(const Program& program, std::size_t step, const Lookup& values);

/// How many scalars the last evaluation on this thread took.
std::int64_t& last_work();
/// The work of all its evaluations so far, those that ended in an exception included.
std::int64_t& total_work();

}  // namespace assay::reference
