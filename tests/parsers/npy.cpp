#include "assay/core/npy.hpp"

#include "target.hpp"

bool parse(std::string_view bytes) {
  assay::Literal literal;
  try {
    literal = assay::read_npy_bytes(bytes, 1 << 20);
  } catch (const assay::NpyError&) {
    return false;
  }
  require(assay::read_npy_bytes(assay::npy_bytes(literal), 1 << 20).dense() == literal.dense());
  return true;
}
