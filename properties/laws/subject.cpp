#include "assay/properties/laws/subject.hpp"

#include "assay/properties/laws/carriers.hpp"
#include "assay/properties/laws/nested_library.hpp"
#include "assay/properties/laws/scalar_functions.hpp"
#include "assay/properties/laws/tape_library.hpp"
#include "assay/properties/laws/types/library.hpp"

namespace assay::properties {

Subject engine_subject(oracles::Backend& backend) {
  return {&backend,
          &engine_carriers(),
          &engine_nested_library(),
          &engine_tape_library(),
          &reference_scalar_functions(),
          &engine_type_library()};
}

}  // namespace assay::properties
