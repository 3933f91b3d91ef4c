#include "assay/properties/laws/subject.hpp"

#include "assay/properties/laws/carriers.hpp"
#include "assay/properties/laws/nested_library.hpp"

namespace assay::properties {

Subject engine_subject(oracles::Backend& backend) {
  return {&backend, &engine_carriers(), &engine_nested_library()};
}

}  // namespace assay::properties
