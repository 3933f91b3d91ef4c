#include "assay/checking/callee.hpp"

namespace assay::checking {

Reply resumed(Callee& callee, SharedMemory& memory, const Request& request, Reply waiting) {
  Directions directions = request.directions;
  if (!waiting.is_waiting || waiting.results.size() != directions.cotangents.size()) return waiting;
  for (const Result& output : waiting.results) {
    std::optional<Placed>& cotangent = directions.cotangents[output.key.index];
    if (!cotangent) continue;
    if (cotangent->values.shape != output.values.shape ||
        cotangent->values.type->category != output.values.type->category)
      return waiting;
    cotangent->values = memory.converted(cotangent->values, *output.values.type);
  }
  Reply rest = callee.resume(request.slot, directions);
  rest.results.insert(rest.results.begin(), waiting.results.begin(), waiting.results.end());
  rest.notes.insert(rest.notes.begin(), waiting.notes.begin(), waiting.notes.end());
  rest.compilations += waiting.compilations;
  return rest;
}

Reply call_to_the_end(Callee& callee, SharedMemory& memory, const Request& request) {
  return resumed(callee, memory, request, callee.call(request));
}

}  // namespace assay::checking
