#pragma once

namespace assay::engine {

/// How many threads share a large operation: at first one for each core. No result depends on it.
int thread_count();
/// Returns the count that it replaces.
int set_thread_count(int count);

}  // namespace assay::engine
